"""The `cascade` reader: the LLM is asked only about tickets that the first reader is unsure of."""

from collections.abc import Sequence
from dataclasses import replace

from firstread.desk.schema import DeskSpec
from firstread.message import Failure, Flag, Message
from firstread.readers.base import Reader
from firstread.reading import Reading
from firstread.util.progress import Progress

# A misread main fact nearly always changes the routing, and any other only now and then.
_OTHER_FACTS_WEIGHT = 0.25


class CascadeReader:
    name = "cascade"

    def __init__(self, spec: DeskSpec, first: Reader, second: Reader, progress: Progress) -> None:
        self._spec, self._first, self._second, self._progress = spec, first, second, progress
        self._reported_causes: set[str] = set()

    def read(self, messages: Sequence[Message]) -> list[Reading | Failure]:
        readings = list(self._first.read(messages))
        unsure = {
            index: reading
            for index, reading in enumerate(readings)
            if isinstance(reading, Reading) and _is_unsure(self._spec, reading)
        }
        seconds = self._second.read([messages[index] for index in unsure])
        for (index, first), second in zip(unsure.items(), seconds, strict=True):
            readings[index] = self._combine(first, second)
        return readings

    def _combine(self, first: Reading, second: Reading | Failure) -> Reading:
        if isinstance(second, Failure):
            if second.cause not in self._reported_causes:
                self._reported_causes.add(second.cause)
                self._progress.note(f"A ticket keeps its {first.reader} reading: {second.cause}.")
            return replace(first, flags=(*first.flags, Flag.LLM_UNAVAILABLE))
        # A ticket can talk an LLM out of a watched value, so the first reader's alarm stands.
        main = self._spec.main_fact
        before, theme = first.facts[main], second.facts[main]
        suspected = tuple(
            value
            for value in self._spec.watched
            if value != theme and (value == before or value in first.suspected)
        )
        if before == theme:
            return replace(
                second, suspected=suspected, runner_up=first.runner_up, relied_on=first.relied_on
            )
        return replace(second, suspected=suspected, runner_up=before)


def _is_unsure(spec: DeskSpec, reading: Reading) -> bool:
    """Return whether the reading's confidence, over all its facts, is below `ask_below`."""
    main = reading.confidence
    every = main if reading.all_right is None else reading.all_right
    return bool(
        main ** (1 - _OTHER_FACTS_WEIGHT) * every**_OTHER_FACTS_WEIGHT < spec.reader.ask_below
    )
