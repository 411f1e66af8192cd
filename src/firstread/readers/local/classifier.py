"""Classifying one digest: by its words where they suffice, and otherwise with an encoder too."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from firstread.desk.schema import DeskSpec
from firstread.encoders import MULTILINGUAL_ENCODER, MULTILINGUAL_LANGUAGES
from firstread.encoders.encoder import Encoder, workers
from firstread.encoders.hub import UnavailableError
from firstread.language.codes import ENGLISH, NAMES
from firstread.language.detection import is_in_none_of, language_of
from firstread.readers.local.model import Model, Source, Stage
from firstread.readers.local.multilingual import Multilingual
from firstread.readers.local.word_model import Features, Floats, Lookup
from firstread.reading import NOT_READY

# A text whose words the examples mostly have is in their language, whatever it looks like.
_FAMILIAR_COVERAGE = 0.7
# The encoder's cost grows with a text's length, and so does the doubt that is worth it.
_DOUBT_PER_WORD, _MOST_DOUBT = 0.002, 0.2
# Past this, a watched value in one sentence counts for too little for words to be trusted alone.
_MAX_WORDS_ALONE = 70
_WATCH_MARGIN = 10
_REOPEN_SECONDS = 600


class Answer(NamedTuple):
    stage: Stage
    probabilities: Floats


@dataclass(frozen=True, slots=True)
class Prediction:
    model: Model
    lookup: Lookup
    pending: Answer | Future[Answer]
    unreadable: str | None = None
    """Why the text's language cannot be read."""

    @property
    def answer(self) -> Answer:
        """Waits for the encoder, so start many predictions before looking at any."""
        return self.pending.result() if isinstance(self.pending, Future) else self.pending


class Classifier:
    def __init__(
        self,
        spec: DeskSpec,
        model: Model,
        open_encoder: Callable[[], Encoder | None],
        multilingual: Multilingual | None,
    ) -> None:
        self._spec, self._settings, self._model = spec, spec.reader, model
        self._open_encoder, self._multilingual = open_encoder, multilingual
        self._opened: Future[Encoder | None] | None = None
        self._reopen_at = 0.0

    def predict(self, text: str, features: Features) -> Prediction:
        """Return a prediction at once. An encoder's part, if any, runs in the background."""
        model = self._model
        lookup = model.words.lexicon.look_up(features)
        scores = model.words.score(lookup)
        alone = Answer(Stage.WORDS, model.probabilities(Stage.WORDS, {Source.WORDS: scores}))
        language = language_of(text)
        if self.is_foreign(text) and lookup.coverage < _FAMILIAR_COVERAGE:
            if language in self._settings.languages and Source.ENCODER in model.vectors:
                return self._with_encoder(Stage.ENCODER, text, lookup, alone)
            try:
                return self._with_multilingual(Stage.MULTILINGUAL, text, features, language)
            except UnavailableError as error:
                # A few plain words of no clear language may well be the desk's own jargon.
                if language or not text.isascii() or str(error) == NOT_READY:
                    name = NAMES.get(language or "", "another language")
                    return Prediction(model, lookup, alone, f"it is in {name}, and {error}")
        if is_sure(self._spec, model, len(features.words), alone.probabilities):
            return Prediction(model, lookup, alone)
        if (
            model.other_than_english is Stage.WORDS_AND_MULTILINGUAL
            and language in model.languages
            and language != ENGLISH
        ):
            try:
                return self._with_multilingual(model.other_than_english, text, features, None)
            except UnavailableError:
                return Prediction(model, lookup, alone)
        if Source.ENCODER not in model.vectors:
            return Prediction(model, lookup, alone)
        return self._with_encoder(Stage.WORDS_AND_ENCODER, text, lookup, alone)

    def is_foreign(self, text: str) -> bool:
        """Return whether a text looks to be in a language that the examples are not in."""
        return bool(self._model.languages) and is_in_none_of(self._model.languages, text)

    def is_surely_foreign(self, text: str) -> bool:
        return bool(language_of(text)) and self.is_foreign(text)

    def _with_encoder(self, stage: Stage, text: str, lookup: Lookup, alone: Answer) -> Prediction:
        model, opened = self._model, self._encoder()

        def answer() -> Answer:
            encoder = opened.result()
            return _answer(model, encoder, stage, text, lookup) if encoder else alone

        if stage is Stage.ENCODER and not opened.result():
            return Prediction(model, lookup, alone, "its language needs the desk's encoder")
        return Prediction(model, lookup, workers().submit(answer))

    def _with_multilingual(
        self, stage: Stage, text: str, features: Features, unseen: str | None
    ) -> Prediction:
        is_default = self._settings.multilingual == MULTILINGUAL_ENCODER
        is_beyond_it = is_default and unseen and unseen not in MULTILINGUAL_LANGUAGES
        if is_beyond_it or not self._multilingual:
            raise UnavailableError("the desk has no examples in that language")
        model, encoder = self._multilingual.get()
        lookup = model.words.lexicon.look_up(features)
        pending = workers().submit(_answer, model, encoder, stage, text, lookup)
        return Prediction(model, lookup, pending)

    def _encoder(self) -> Future[Encoder | None]:
        """Return the encoder, loaded in the background ahead of every text in the queue."""
        opened, now = self._opened, time.monotonic()
        if not opened or (now > self._reopen_at and opened.done() and not opened.result()):
            self._opened = opened = workers().submit(self._open_encoder)
            self._reopen_at = now + _REOPEN_SECONDS
        return opened


def is_sure(spec: DeskSpec, model: Model, words: int, probs: Floats) -> bool:
    """Return whether the word model may answer alone, with `probs`, for a text of this length."""
    if (least := spec.reader.sure_above) is None:
        least = 1 - min(words * _DOUBT_PER_WORD, _MOST_DOUBT)
    if model.heads.best(probs).prod() <= least:
        return False
    return not any(
        words > _MAX_WORDS_ALONE or threshold / _WATCH_MARGIN < probs[column] < 0.5
        for column, threshold in watched_columns(spec, model).values()
    )


def watched_columns(spec: DeskSpec, model: Model) -> dict[str, tuple[int, float]]:
    """Return each watched value's column, and the probability at which it is suspected."""
    main = model.heads[spec.main_fact]
    return {
        value: (main.column(value), watch.chance)
        for value, watch in spec.watched.items()
        if value in main.values
    }


def _answer(model: Model, encoder: Encoder, stage: Stage, text: str, lookup: Lookup) -> Answer:
    *others, source = stage.sources
    vectors = model.vectors[source]
    scores = {source: vectors.score(encoder.encode_layers(text, vectors.style, vectors.tokens))}
    if others:
        scores[Source.WORDS] = model.words.score(lookup)
    return Answer(stage, model.probabilities(stage, scores))
