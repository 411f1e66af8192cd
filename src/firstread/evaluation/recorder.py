"""Recording a reader's answers for a saved run, and giving them again for `--rescore`."""

import hashlib
import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.message import Failure, Message
from firstread.readers.base import Reader
from firstread.reading import Call, Reading

# Timed in batches, so that one run shows how much its own speed drifts.
_TIMED_BATCH = 32


def digest(value: object) -> str:
    """Return a short, stable hash of any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]


@dataclass(frozen=True, slots=True)
class SavedReading:
    """A reader's answer for one row. The id and labels tell apart rows that have the same text."""

    id: str
    text_hash: str
    labels_hash: str
    reading: Reading | None
    failure: str | None = None

    @classmethod
    def of(cls, message: Message, result: Reading | Failure) -> "SavedReading":
        row = message.id, digest(message.text), digest(dict(message.labels))
        return cls(*row, result) if isinstance(result, Reading) else cls(*row, None, result.cause)


@dataclass
class Recorder:
    """Wraps a reader, and keeps its answers and timings."""

    reader: Reader
    readings: list[SavedReading] = field(default_factory=list)
    seconds_per_ticket: list[float] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.reader.name

    @property
    def calls(self) -> list[Call]:
        """The LLM calls: one for each distinct text, since a repeated text is not sent again."""
        calls: dict[str, Call] = {}
        for each in self.readings:
            if each.reading and each.reading.call:
                calls.setdefault(each.text_hash, each.reading.call)
        return list(calls.values())

    def read(self, messages: Sequence[Message]) -> list[Reading | Failure]:
        results: list[Reading | Failure] = []
        for start in range(0, len(messages), _TIMED_BATCH):
            some, began = messages[start : start + _TIMED_BATCH], time.perf_counter()
            results += self.reader.read(some)
            self.seconds_per_ticket.append((time.perf_counter() - began) / len(some))
        self.readings += [SavedReading.of(*pair) for pair in zip(messages, results, strict=True)]
        return results


class SavedReader:
    """Returns each row's saved reading, even if the file has since been sorted or edited."""

    def __init__(self, spec: DeskSpec, name: str, readings: Iterable[SavedReading]) -> None:
        self._spec, self.name = spec, name
        self._by_text: dict[str, list[SavedReading]] = {}
        for each in readings:
            if each.reading and (unread := spec.facts.keys() - each.reading.facts.keys()):
                raise InputError(
                    f"the saved run did not read {', '.join(sorted(unread))}, which the"
                    f" {spec.name} desk needs; name the run's own desk with --desk"
                )
            self._by_text.setdefault(each.text_hash, []).append(each)

    def read(self, messages: Sequence[Message]) -> list[Reading | Failure]:
        return [self._read(message) for message in messages]

    def _read(self, message: Message) -> Reading | Failure:
        try:
            return self._for_this_desk(self._find(message))
        except InputError as error:
            return Failure(message.id, message.origin, str(error))

    def _find(self, message: Message) -> Reading:
        if not (same_text := self._by_text.get(digest(message.text))):
            raise InputError("the saved run has no reading of this text")
        labels = digest(dict(message.labels))

        def similarity(each: SavedReading) -> tuple[bool, bool, bool]:
            # An id that was made from a row's number moves when the file is sorted.
            same_id = each.id == message.id
            return same_id and message.has_own_id, each.labels_hash == labels, same_id

        best = max(same_text, key=similarity)
        facts = [each.reading and each.reading.facts for each in same_text]
        if not any(similarity(best)) and facts.count(facts[0]) < len(facts):
            raise InputError("the saved run read this text in several ways, under other ids")
        if best.reading is None:
            raise InputError(best.failure)
        return best.reading

    def _for_this_desk(self, reading: Reading) -> Reading:
        spec = self._spec
        for name, fact in spec.facts.items():
            if (value := reading.facts[name]) not in fact.domain:
                raise InputError(
                    f"the saved {name}, {format_value(value)}, is no longer in the desk"
                )
        return replace(
            reading,
            facts={name: reading.facts[name] for name in spec.facts},
            suspected=tuple(value for value in reading.suspected if value in spec.watched),
        )
