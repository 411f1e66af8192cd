"""A reader whose model was trained before the desk last changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from firstread.desk.examples import Example, relabelled
from firstread.desk.schema import DeskSpec
from firstread.encoders.encoder import Encoder
from firstread.message import Message
from firstread.readers.keywords import KeywordReader
from firstread.readers.local.model import Model
from firstread.readers.local.multilingual import Multilingual
from firstread.readers.local.reader import LocalReader
from firstread.reading import Reading, Value


class CarriedReader(LocalReader):
    """Gives only the facts and values that the desk has today.

    `themes` has today's name for each of the model's themes. `open_encoder` opens the encoder that
    the model was trained with, which may no longer be the desk's.
    """

    def __init__(
        self,
        spec: DeskSpec,
        model: Model,
        themes: Mapping[Value, Value],
        open_encoder: Callable[[], Encoder | None],
        multilingual: Multilingual | None = None,
    ) -> None:
        # The model must look out for each watched value under the names that it knows.
        watched = {
            old: spec.watched[str(new)] for old, new in themes.items() if new in spec.watched
        }
        as_known = spec.model_copy(update={"watched": {**spec.watched, **watched}})
        super().__init__(as_known, model, open_encoder, multilingual)
        self._today, self._themes = spec, themes
        # Until it is retrained, only its phrases can reveal a new watched value.
        self._unlearnt = [value for value in spec.watched if value not in themes.values()]
        self._by_phrases = KeywordReader(spec)

    def read(self, messages: Sequence[Message]) -> list[Reading]:
        spec, readings = self._today, super().read(messages)
        renamed = [
            Example(message.text, {spec.main_fact: self._theme(each.facts[spec.main_fact])}, "")
            for message, each in zip(messages, readings, strict=True)
        ]
        return [
            self._as_of_today(reading, example.text, example.facts[spec.main_fact])
            for reading, example in zip(readings, relabelled(spec, renamed), strict=True)
        ]

    def _as_of_today(self, reading: Reading, text: str, theme: Value) -> Reading:
        spec = self._today
        facts = spec.unknown_facts | {
            name: value
            for name, value in {**reading.facts, spec.main_fact: theme}.items()
            if name in spec.facts and value in spec.facts[name].domain
        }
        theme, runner_up = facts[spec.main_fact], self._theme(reading.runner_up)
        if theme == spec.main.unknown != reading.facts[spec.main_fact]:
            # It was sure of a theme that has gone, which says nothing for any other.
            reading = replace(reading, confidence=0.0, all_right=0.0, relied_on=())
        suspected = [*map(self._theme, reading.suspected), *self._unlearnt_in(text)]
        return replace(
            reading,
            facts=facts,
            runner_up=runner_up if runner_up != theme and runner_up in spec.themes else None,
            suspected=tuple(v for v in spec.watched if v in suspected and v != theme),
        )

    def _theme(self, value: Value) -> Value:
        return self._themes.get(value, value)

    def _unlearnt_in(self, text: str) -> list[str]:
        if not self._unlearnt:
            return []
        reading = self._by_phrases.read_text(text)
        found = reading.facts[self._today.main_fact], *reading.suspected
        return [value for value in self._unlearnt if value in found]
