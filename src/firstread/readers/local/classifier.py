"""Classifying one short text: by its words where they suffice, and otherwise with the encoder."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from firstread.desk.schema import DeskSpec
from firstread.language.detection import language_of
from firstread.readers.local.encoder import Encoder, workers
from firstread.readers.local.model import Model, Stage
from firstread.readers.local.word_model import Floats, Lookup, WordModel, features_of
from firstread.util.text import split_sentences, split_words

# Past this, one sentence counts for too little for the word model's confidence to be trusted.
_MAX_WORDS_ALONE = 70
_WATCH_MARGIN = 10
_STATES_A_FACT = 0.4
# Shorter sentences are often a subject line or an error message, and too short to judge.
_MIN_ASIDE_WORDS = 5


@dataclass(frozen=True, slots=True)
class Prediction:
    lookup: Lookup
    language: str | None
    """Set only if the desk has no examples in it."""
    stage: Stage
    answer: Floats | Future[Floats]

    @property
    def probabilities(self) -> Floats:
        """Waits for the encoder, so start many predictions before looking at any."""
        return self.answer.result() if isinstance(self.answer, Future) else self.answer


class Classifier:
    def __init__(self, spec: DeskSpec, model: Model, open_encoder: Callable[[], Encoder]) -> None:
        self._settings, self._model, self._open_encoder = spec.reader, model, open_encoder
        main = model.heads[spec.main_fact]
        self.watched = {
            value: (main.column(value), watch.chance)
            for value, watch in spec.watched.items()
            if value in main.values
        }
        self._stated = [
            head.column(value)
            for head in model.heads
            if (fact := spec.facts.get(head.name))
            for value in head.values
            if value != fact.unknown
        ]

    def predict(self, text: str) -> Prediction:
        """Return a prediction at once. The encoder's part, if any, runs in the background."""
        model = self._model
        text, lookup = self._without_asides(text)
        scores = model.words.score(lookup)
        probs = model.probabilities(Stage.WORDS, scores)
        language = language_of(text) if model.languages and lookup.coverage < 0.7 else None
        language = None if language in model.languages else language
        if language:
            stage = Stage.ENCODER if language in self._settings.languages else Stage.WORDS
        else:
            stage = Stage.WORDS if self._is_sure(lookup, probs) else Stage.BOTH
        if stage is Stage.WORDS or model.vectors is None:
            return Prediction(lookup, language, Stage.WORDS, probs)
        encoder, vectors = self._encoder, model.vectors

        def with_encoder() -> Floats:
            return model.probabilities(stage, scores, vectors.score(encoder.result().encode(text)))

        return Prediction(lookup, language, stage, workers().submit(with_encoder))

    def _without_asides(self, text: str) -> tuple[str, Lookup]:
        """Return the text without sentences that only demand or instruct, and its lookup."""
        lookup, asides = self._look_up(text), self._model.asides
        found = asides and set(filter(self._is_safe_to_drop, _asides_in(asides, text, lookup)))
        kept = "\n".join(s for s in split_sentences(text) if s not in found) if found else ""
        return (kept, self._look_up(kept)) if kept else (text, lookup)

    def _is_safe_to_drop(self, sentence: str) -> bool:
        """Return whether a sentence states no fact. A demand may also state one."""
        model = self._model
        probs = model.probabilities(Stage.WORDS, model.words.score(self._look_up(sentence)))
        return bool(probs[self._stated].max(initial=0) < _STATES_A_FACT)

    def _look_up(self, text: str) -> Lookup:
        return self._model.words.lexicon.look_up(features_of(text))

    def _is_sure(self, lookup: Lookup, probs: Floats) -> bool:
        return (
            len(lookup.features.words) <= _MAX_WORDS_ALONE
            and self._model.heads.best(probs).prod() > self._settings.sure_above
            and not any(
                threshold / _WATCH_MARGIN < probs[column] < 0.5
                for column, threshold in self.watched.values()
            )
        )

    @cached_property
    def _encoder(self) -> Future[Encoder]:
        """The encoder, loaded in the background ahead of every text in the workers' queue."""
        return workers().submit(self._open_encoder)


def _asides_in(model: WordModel, text: str, lookup: Lookup) -> Iterator[str]:
    """Yield the sentences that `model`, which has one column, scores above zero."""
    sentences = split_sentences(text)
    if len(sentences) < 2:
        return
    support, start = np.cumsum(model.support(lookup, 0)).tolist(), 0
    for sentence in sentences:
        end = min(start + len(split_words(sentence)), len(support))
        # The whole text's features are at hand, and they rule out nearly every sentence.
        may_be = end - start >= _MIN_ASIDE_WORDS and support[end - 1] > (
            support[start - 1] if start else 0
        )
        if may_be and model.score(model.lexicon.look_up(features_of(sentence)))[0] > 0:
            yield sentence
        start = end
