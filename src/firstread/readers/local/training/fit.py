"""Fitting a model: cross-validation, calibration, the choice of stages, and the aside detector."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from firstread.desk.schema import DeskSpec
from firstread.language.detection import languages_of
from firstread.readers.local.heads import ON_TOPIC, Heads
from firstread.readers.local.model import Model, Stage
from firstread.readers.local.training.asides import Asides
from firstread.readers.local.training.examples import (
    PARTS,
    UNLABELLED,
    TrainingExample,
    heads_of,
    targets_of,
)
from firstread.readers.local.training.learners import Mask, VectorLearner, WordLearner, WordTable
from firstread.readers.local.training.vectors import Vectors
from firstread.readers.local.word_model import Floats, Lexicon, WordModel, features_of
from firstread.util.progress import Progress
from firstread.util.text import split_sentences

# Few rows, or rows that are all right, would push a scale without limit, so it is drawn gently
# towards what is usual for scores of that spread.
_USUAL_SCALE = 2.0
_REGULARISATION = 0.5
_SOURCES = {Stage.WORDS: [0], Stage.BOTH: [0, 1], Stage.ENCODER: [1]}

# With fewer, too little is known of what the desk's own sentences are like to leave any out.
_MIN_SENTENCES = 3_000
_MAX_SENTENCES = 5_000
_SENTENCES_HELD_OUT = 1_000
# Real tickets have demands in them too, so some of their sentences should go.
_OWN_LEFT_OUT = 0.03
_MIN_ASIDE_SCORE = -0.4

_ENOUGH_TO_CALIBRATE = 1_500
_LARGEST_FOLD = 0.22
_MIN_OFF_TOPIC_THRESHOLD = 0.6
_OWN_REFUSED_AS_OFF_TOPIC = 0.003


@dataclass(frozen=True)
class Validation:
    """Held-out examples, with their scores from fits that had not seen them."""

    heads: Heads
    examples: list[TrainingExample]
    scores: Floats
    """By source (words, and perhaps the encoder), then example, then column."""

    @property
    def targets(self) -> NDArray[np.int64]:
        return targets_of(self.heads, self.examples)

    def probabilities(self, scales: Floats, stage: Stage) -> Floats:
        return self.heads.probabilities(
            np.einsum("sc,slc->lc", scales[stage, : len(self.scores)], self.scores)
        )

    def quality(self, probs: Floats) -> tuple[int, float]:
        """Return how many examples are wholly right and, to break a tie, the log-likelihood."""
        targets = self.targets
        answers = np.stack([probs[:, h.columns].argmax(axis=1) for h in self.heads], axis=1)
        right = ((answers == targets) | (targets == UNLABELLED)).all(axis=1)
        columns = targets + [head.columns.start for head in self.heads]
        given = np.take_along_axis(probs, columns, axis=1)[targets != UNLABELLED]
        return int(right.sum()), float(np.log(given + 1e-12).sum())


def fit_model(
    spec: DeskSpec,
    examples: Sequence[TrainingExample],
    asides: Asides,
    vectors: Vectors | None,
    progress: Progress,
    *,
    thorough: bool = False,
) -> tuple[Model, Validation]:
    """Return a model fitted to all the examples, and the validation that calibrated it.

    `thorough` validates every example, for a report. The model is the same either way.
    """
    heads = heads_of(spec, examples)
    encoder = VectorLearner(heads, examples, vectors) if vectors else None
    progress.start("Training")
    own = [example.text for example in examples if example.origin]
    languages = languages_of(own)
    words = WordLearner(spec, heads, examples, asides)
    learners: list[WordLearner | VectorLearner] = [words, encoder] if encoder else [words]
    word_model = words.fit()

    seen = Validation(heads, [], np.empty((len(learners), 0, heads.width)))
    validations = []
    for held in _folds(examples, encoder.can_validate if encoder else None):
        if len(seen.examples) >= _ENOUGH_TO_CALIBRATE and not thorough:
            break
        progress.start("Validating")
        scores = np.stack([learner.score_held_out(held) for learner in learners])
        more = [examples[row] for row in np.flatnonzero(held).tolist()]
        seen = Validation(
            heads, seen.examples + more, np.concatenate([seen.scores, scores], axis=1)
        )
        validations.append(seen)
    basis = next((v for v in validations if len(v.examples) >= _ENOUGH_TO_CALIBRATE), seen)

    scales = fit_scales(heads, basis.scores, basis.targets)
    stages = [Stage.BOTH, Stage.WORDS] if encoder else [Stage.WORDS]
    # Other languages can be read by the encoder alone, however well words do on the examples.
    if not spec.reader.languages:
        stages.sort(
            key=lambda stage: basis.quality(basis.probabilities(scales, stage)), reverse=True
        )
    model = Model(
        heads,
        word_model,
        encoder.fit() if encoder and stages[0] is Stage.BOTH else None,
        scales,
        _off_topic_threshold(spec, basis, basis.probabilities(scales, stages[0])),
        languages,
        asides=_fit_asides(word_model.lexicon, own, asides),
    )
    return model, seen


def _folds(examples: Sequence[TrainingExample], allowed: Mask | None = None) -> Iterator[Mask]:
    """Yield masks of whole parts, each leaving about four fifths of the examples to train on."""
    parts = np.array([-1 if example.part is None else example.part for example in examples])
    fold = np.zeros(len(examples), bool)
    for part in range(PARTS):
        held = parts == part if allowed is None else (parts == part) & allowed
        if fold.any() and (fold | held).mean() > _LARGEST_FOLD:
            yield fold
            fold = held
        else:
            fold = fold | held
    if fold.any():
        yield fold


def fit_scales(heads: Heads, scores: Floats, targets: NDArray[np.int64]) -> Floats:
    """Return `Model.scales`, by temperature scaling. `scores` is by source, row and column."""
    scales = np.zeros((len(Stage), 2, heads.width))
    for stage, sources in _SOURCES.items():
        if max(sources) >= len(scores):
            continue
        for head, wanted in zip(heads, targets.T, strict=True):
            labelled = wanted != UNLABELLED
            own = scores[sources][:, labelled, head.columns].astype(np.float64)
            scales[stage, sources, head.columns] = _fit_head_scales(own, wanted[labelled])[:, None]
    return scales


def _fit_head_scales(scores: Floats, wanted: NDArray[np.int64]) -> Floats:
    if not len(wanted):
        return np.full(len(scores), _USUAL_SCALE)
    spread = np.maximum((scores.max(axis=2) - scores.mean(axis=2)).mean(axis=1), 0.05)
    usual = np.log(_USUAL_SCALE * np.log(scores.shape[2] + 1) / len(scores) / spread)

    def loss(logs: Floats) -> float:
        logits = np.tensordot(np.exp(logs), scores, axes=1)
        log_loss = -log_softmax(logits, axis=1)[np.arange(len(wanted)), wanted].sum()
        return float(log_loss + _REGULARISATION * np.square(logs - usual).sum())

    best: Floats = np.exp(minimize(loss, usual, method="L-BFGS-B").x)
    return best


def _off_topic_threshold(spec: DeskSpec, validation: Validation, probs: Floats) -> float:
    """Return a threshold high enough to spare nearly all of the desk's own examples."""
    own = [
        bool(example.origin) and example.labels[spec.main_fact] != spec.main.unknown
        for example in validation.examples
    ]
    off_topic = probs[own, validation.heads[ON_TOPIC].column(False)]
    spared = np.quantile(off_topic, 1 - _OWN_REFUSED_AS_OFF_TOPIC) if any(own) else 1
    return max(_MIN_OFF_TOPIC_THRESHOLD, float(spared))


def _fit_asides(lexicon: Lexicon, texts: Sequence[str], asides: Asides) -> WordModel | None:
    """Fit a detector of demands and instructions. None if the desk has too few sentences."""
    parts = (split_sentences(text) for text in texts)
    own = [sentence for sentences in parts if len(sentences) > 1 for sentence in sentences]
    if len(own) < _MIN_SENTENCES:
        return None
    own = random.Random(0).sample(own, min(len(own), _MAX_SENTENCES))
    demands = (text for kind in ("claim", "note", "argue") for text in asides[kind])
    theirs = [sentence for text in demands for sentence in split_sentences(text)]
    table = WordTable.in_lexicon(lexicon, (features_of(text).hashes for text in [*own, *theirs]))
    targets = np.array(
        [UNLABELLED] * _SENTENCES_HELD_OUT
        + [1] * (len(own) - _SENTENCES_HELD_OUT)
        + [0] * len(theirs)
    )
    model = table.fit(Heads({"aside": (True, False)}), targets[:, None])
    held_out = table.score(model, range(_SENTENCES_HELD_OUT))[:, 0]
    threshold = max(_MIN_ASIDE_SCORE, float(np.quantile(held_out, 1 - _OWN_LEFT_OUT)))
    return WordModel(lexicon, model.weights[:, :1].copy(), model.bias[:1] - np.float32(threshold))
