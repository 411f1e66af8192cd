"""Fitting a model: cross-validation, calibration, and the choices that they settle."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import TypeVar

import numpy as np

from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.language.codes import ENGLISH
from firstread.language.detection import language_of, languages_of
from firstread.readers.local.heads import ON_TOPIC, Heads
from firstread.readers.local.model import Model, Source, Stage
from firstread.readers.local.training.asides import Asides, fit_asides
from firstread.readers.local.training.calibration import Validation
from firstread.readers.local.training.examples import (
    PARTS,
    TrainingExample,
    heads_of,
    training_examples,
)
from firstread.readers.local.training.guesses import Guesser
from firstread.readers.local.training.learners import (
    WEIGHTINGS,
    Fold,
    Mask,
    VectorLearner,
    WordLearner,
)
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.word_model import Floats, WordModel
from firstread.util.progress import Progress

T = TypeVar("T")
Scorer = Callable[[Fold], Floats]

_ENOUGH_TO_CALIBRATE = 1_500
_LARGEST_FOLD = 0.22
_MIN_OFF_TOPIC_THRESHOLD = 0.6
# A handful of examples shows little of what the topic is, so the minimum starts nearer to 1.
_HANDFUL = 10
_OWN_REFUSED_AS_OFF_TOPIC = 0.003
# Held-out examples are in the desk's own language, and another is read less surely.
_UNSEEN_LANGUAGE_SCALE = 0.85


def fit_model(
    spec: DeskSpec,
    own: Sequence[Example],
    asides: Asides,
    vectors: Mapping[Source, Vectors],
    progress: Progress,
    unlabelled: Sequence[str] = (),
    *,
    thorough: bool = False,
    parts: Sequence[int] = range(PARTS),
) -> tuple[Model, Validation]:
    """Return a model fitted to all the examples, and the validation that calibrated it.

    `thorough` validates every example, for a report. The model is the same either way.
    Only the examples in `parts` are ever held out.
    """
    progress.start("Preparing the examples")
    texts = [*(example.text for example in own), *unlabelled]
    aside_model = fit_asides(texts, asides)
    examples = training_examples(spec, own, aside_model, unlabelled)
    heads = heads_of(spec, examples)
    guesser = Guesser(heads, spec.main_fact, examples, vectors.get(Source.ENCODER))
    examples = guesser.labelled()
    encoders = {key: VectorLearner(spec, heads, examples, each) for key, each in vectors.items()}

    # The multilingual encoder comes later, and must not change what was learnt without it.
    main = encoders.get(Source.ENCODER)
    masks = list(_folds(examples, parts, main.can_validate if main else None))
    sizes = accumulate(int(mask.sum()) for mask in masks)
    count = 1 + sum(size < _ENOUGH_TO_CALIBRATE for size in sizes)
    folds = [
        Fold(mask, guesser.targets_without(mask)) for mask in masks[: None if thorough else count]
    ]
    needed = folds[:count]

    search = _Search(heads, examples, needed, folds, progress)
    progress.start("Training", len(needed) * (len(WEIGHTINGS) - 1) + len(folds))
    word_model, word_scores = _fit_words(WordLearner(spec, heads, examples, asides), search)
    progress.start("Validating")
    scores, vector_models = {Source.WORDS: word_scores}, {}
    for source, learner in encoders.items():
        # Languages line up only in an encoder's last layer.
        may_use_inner = source is Source.ENCODER and not spec.reader.languages
        options = (False, True) if may_use_inner and learner.has_inner_layer else (False,)
        designs = {each: partial(learner.score_held_out, each) for each in options}
        with_inner, scores[source] = search.best(source, designs, {Source.WORDS: word_scores})
        vector_models[source] = learner.fit(with_inner)
    validation = Validation(heads, _held(examples, folds), scores)
    basis = validation.only(np.arange(len(word_scores)) < len(_held(examples, needed)))

    scales, off_topic = np.zeros((len(Stage), len(Source), heads.width)), [1.0] * len(Stage)
    for stage in basis.stages:
        scales[stage] = basis.of(stage).fit_scales()
        if Source.WORDS not in stage.sources:
            scales[stage] *= _UNSEEN_LANGUAGE_SCALE
        off_topic[stage] = _off_topic_threshold(spec, basis.of(stage), scales[stage])
    languages = languages_of(
        texts or [". ".join(each.text for each in examples if each.part is None)]
    )
    model = Model(
        heads,
        word_model,
        vector_models,
        scales,
        tuple(off_topic),
        languages,
        _stage_for(set(languages) - {ENGLISH}, basis),
        asides=aside_model,
    )
    return model, validation


def _folds(
    examples: Sequence[TrainingExample], parts: Sequence[int], allowed: Mask | None
) -> Iterator[Mask]:
    """Yield masks of whole parts, each leaving about four fifths of the examples to train on."""
    part_of = np.array([-1 if example.part is None else example.part for example in examples])
    fold = np.zeros(len(examples), bool)
    for part in parts:
        held = part_of == part if allowed is None else (part_of == part) & allowed
        if fold.any() and (fold | held).mean() > _LARGEST_FOLD:
            yield fold
            fold = held
        else:
            fold = fold | held
    if fold.any():
        yield fold


def _held(examples: Sequence[TrainingExample], folds: Sequence[Fold]) -> list[TrainingExample]:
    return [examples[row] for fold in folds for row in np.flatnonzero(fold.held).tolist()]


@dataclass(frozen=True)
class _Search:
    """Chooses between designs on the `needed` folds, which are the first of `folds`."""

    heads: Heads
    examples: Sequence[TrainingExample]
    needed: Sequence[Fold]
    folds: Sequence[Fold]
    progress: Progress

    def best(
        self, source: Source, designs: Mapping[T, Scorer], beside: Mapping[Source, Floats]
    ) -> tuple[T, Floats]:
        """Return the design that adds most to the scores `beside` it, and its held-out scores."""
        held = _held(self.examples, self.needed)
        others = {key: each[: len(held)] for key, each in beside.items()}
        found = {design: self._scores(score, self.needed) for design, score in designs.items()}

        def merit(design: T) -> float:
            return Validation(self.heads, held, {**others, source: found[design]}).log_likelihood()

        best = max(designs, key=merit) if len(designs) > 1 else next(iter(designs))
        rest = self._scores(designs[best], self.folds[len(self.needed) :])
        return best, np.concatenate([found[best], rest])

    def _scores(self, score: Scorer, folds: Sequence[Fold]) -> Floats:
        found: list[Floats] = [np.empty((0, self.heads.width), np.float32)]
        for fold in folds:
            found.append(score(fold))
            self.progress.advance()
        return np.concatenate(found)


def _fit_words(learner: WordLearner, search: _Search) -> tuple[WordModel, Floats]:
    tables = {weighting: learner.table(weighting) for weighting in WEIGHTINGS}
    designs = {key: partial(learner.score_held_out, table) for key, table in tables.items()}
    weighting, scores = search.best(Source.WORDS, designs, {})
    return learner.fit(tables[weighting]), scores


def _off_topic_threshold(spec: DeskSpec, validation: Validation, scales: Floats) -> float:
    """Return a threshold high enough to spare nearly all of the desk's own texts."""
    own = [
        bool(example.source) and example.labels.get(spec.main_fact, ...) != spec.main.unknown
        for example in validation.examples
    ]
    off_topic = validation.only(own).probabilities(scales)[
        :, validation.heads[ON_TOPIC].column(False)
    ]
    spared = np.quantile(off_topic, 1 - _OWN_REFUSED_AS_OFF_TOPIC) if any(own) else 1
    least = (_MIN_OFF_TOPIC_THRESHOLD * sum(own) + _HANDFUL) / (sum(own) + _HANDFUL)
    return max(least, float(spared))


def _stage_for(languages: set[str], validation: Validation) -> Stage:
    """Return the stage that does best on the examples in these languages."""
    stages = Stage.WORDS_AND_ENCODER, Stage.WORDS_AND_MULTILINGUAL
    if not (languages and set(stages) <= set(validation.stages)):
        return stages[0]
    theirs = validation.only([language_of(each.text) in languages for each in validation.examples])
    theirs = theirs.only(np.isfinite(theirs.scores[Source.MULTILINGUAL][:, 0]))
    return max(stages, key=lambda stage: theirs.of(stage).log_likelihood())
