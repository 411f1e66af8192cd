"""The chances of every value for one short text: from its words, and if need be from an encoder."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property

from firstread.desk.schema import DeskSpec
from firstread.readers.local.encoder import Encoder, workers
from firstread.readers.local.language import foreign_language
from firstread.readers.local.model import Model, Stage
from firstread.readers.local.passages import asides_in
from firstread.readers.local.word_model import Floats, Lookup, features_of
from firstread.util.text import split_sentences

# Past this, one sentence counts for too little among the words for their sureness to be trusted.
_MOST_WORDS_ALONE = 70
_WATCH_MARGIN = 10
_SAYS_SOMETHING = 0.4


@dataclass(frozen=True, slots=True)
class Opinion:
    lookup: Lookup
    language: str | None
    """Set only if the desk has no examples in it."""
    stage: Stage
    answer: Floats | Future[Floats]

    @property
    def chances(self) -> Floats:
        """Waits for the encoder, so ask for many opinions before looking at any."""
        return self.answer.result() if isinstance(self.answer, Future) else self.answer


class Cascade:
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

    def ask(self, text: str) -> Opinion:
        model = self._model
        text, lookup = self._without_asides(text)
        scores = model.words.score(lookup)
        chances = model.chances(Stage.WORDS, scores)
        language = foreign_language(text, lookup, model.languages)
        if language:
            stage = Stage.ENCODER if language in self._settings.languages else Stage.WORDS
        else:
            stage = Stage.WORDS if self._is_sure(lookup, chances) else Stage.BOTH
        if stage is Stage.WORDS or model.vectors is None:
            return Opinion(lookup, language, Stage.WORDS, chances)
        encoder, vectors = self._encoder, model.vectors

        def with_encoder() -> Floats:
            return model.chances(stage, scores, vectors.score(encoder.result().encode(text)))

        return Opinion(lookup, language, stage, workers().submit(with_encoder))

    def _without_asides(self, text: str) -> tuple[str, Lookup]:
        lookup, asides = self._look_up(text), self._model.asides
        found = asides and set(filter(self._is_safe_to_drop, asides_in(asides, text, lookup)))
        kept = "\n".join(s for s in split_sentences(text) if s not in found) if found else ""
        return (kept, self._look_up(kept)) if kept else (text, lookup)

    def _is_safe_to_drop(self, sentence: str) -> bool:
        """A demand may also state a fact, or run on into the ticket with no full stop."""
        model = self._model
        chances = model.chances(Stage.WORDS, model.words.score(self._look_up(sentence)))
        return bool(chances[self._stated].max(initial=0) < _SAYS_SOMETHING)

    def _look_up(self, text: str) -> Lookup:
        return self._model.words.lexicon.look_up(features_of(text))

    def _is_sure(self, lookup: Lookup, chances: Floats) -> bool:
        return (
            len(lookup.features.words) <= _MOST_WORDS_ALONE
            and self._model.heads.best(chances).prod() > self._settings.sure_above
            and not any(
                least / _WATCH_MARGIN < chances[column] < 0.5
                for column, least in self.watched.values()
            )
        )

    @cached_property
    def _encoder(self) -> Future[Encoder]:
        """Loaded beside the reading of words, and ahead of every text in the workers' queue."""
        return workers().submit(self._open_encoder)
