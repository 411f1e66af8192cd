"""Counting the earlier tickets on the same device and theme. All repeats are counted here."""

import itertools
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.intake.redaction import mask_key
from firstread.reading import Value
from firstread.util.text import normalize_name

_timestamp = attrgetter("timestamp")


class Occurrence(NamedTuple):
    """One report of a theme on a device."""

    serial: str
    theme: Value
    received: datetime
    id: str | None


@dataclass(frozen=True)
class Prior:
    """An earlier ticket on the same device and theme."""

    received: datetime
    id: str | None = None


@dataclass(frozen=True)
class RepeatCount:
    count: int = 1
    """The ticket itself included."""
    priors: tuple[Prior, ...] = ()
    """The latest of the earlier tickets."""
    theme: Value = None


NO_REPEATS = RepeatCount()


class _Entry(NamedTuple):
    timestamp: float
    id: str | None
    theme: Value
    history_row: int | None = None


_ByThemeAndDevice = dict[Value, dict[str, list[_Entry]]]


def window_start(spec: DeskSpec, received: datetime) -> datetime:
    """Return the first moment at which an earlier ticket counts: whole days, in the desk's zone."""
    day = received.astimezone(spec.zone).date() - timedelta(days=spec.repeat_window_days or 0)
    return datetime.combine(day, time(), spec.zone)


class Repeats:
    """An index of occurrences: those of the history, and then each ticket as it is decided."""

    def __init__(self, spec: DeskSpec) -> None:
        self._spec = spec
        self._entries: _ByThemeAndDevice = defaultdict(dict)
        self._shared: _ByThemeAndDevice = {}
        self._rows = itertools.count()
        # By serial too: ids made of a file's name and row come round again with each export.
        self._history: dict[str, dict[str | None, _Entry]] = {}

    def for_one_run(self) -> "Repeats":
        """Return an index that shares this one's entries, and keeps what is added to itself."""
        copy = Repeats(self._spec)
        copy._shared, copy._history = self._entries, self._history
        return copy

    def add_history(self, serial: str, theme: Value, received: datetime, id: str | None) -> None:
        """Add a row of the history. A ticket with the same id and serial is not counted again."""
        device = intern(_device(serial))
        entry = _Entry(received.timestamp(), id, theme, next(self._rows))
        if self._insert(device, entry) and id is not None:
            self._history.setdefault(device, {})[id] = entry

    def add(self, serial: str, theme: Value, received: datetime, id: str | None) -> None:
        self._insert(_device(serial), _Entry(received.timestamp(), id, theme))

    def move(self, before: Occurrence | None, after: Occurrence | None) -> None:
        """Follow a ticket that is new, or whose device or theme has changed."""
        if before and before != after:
            self._remove(*before)
        if after and before != after:
            self.add(*after)

    def count(
        self,
        serial: str | None,
        theme: Value,
        received: datetime,
        id: str,
        listed: int = limits.LISTED_EARLIER_TICKETS,
    ) -> RepeatCount:
        """Count a ticket that is not in the index yet, and list the latest earlier ones.

        With no certain serial it is the first.
        """
        device = _device(serial) if serial else ""
        if not (entries := self._entries[theme].get(device, self._shared_of(device, theme))):
            return RepeatCount(theme=theme)
        start, end = window_start(self._spec, received).timestamp(), received.timestamp()
        first = bisect_left(entries, start, key=_timestamp)
        last = bisect_right(entries, end, key=_timestamp)
        own = self._history.get(device, {}).get(id)
        if own and own.theme == theme:
            entries = [entry for entry in entries[first:last] if not _is_from(own, entry, end)]
            first, last = 0, len(entries)
        priors = tuple(
            Prior(datetime.fromtimestamp(entry.timestamp, self._spec.zone), entry.id)
            for entry in entries[max(first, last - listed) : last]
        )
        return RepeatCount(last - first + 1, priors, theme)

    def _insert(self, device: str, entry: _Entry) -> bool:
        # A serial such as "-" folds to nothing, and names no device.
        counts = bool(device) and self._spec.repeat_window_days is not None
        if not counts or entry.id in self._history.get(device, ()):
            return False
        insort(self._own(device, entry.theme), entry, key=_timestamp)
        return True

    def _remove(self, serial: str, theme: Value, received: datetime, id: str | None) -> None:
        entries, entry = (
            self._own(_device(serial), theme),
            _Entry(received.timestamp(), id, theme),
        )
        first = bisect_left(entries, entry.timestamp, key=_timestamp)
        for place in range(first, bisect_right(entries, entry.timestamp, key=_timestamp)):
            if entries[place] == entry:
                del entries[place]
                return

    def _own(self, device: str, theme: Value) -> list[_Entry]:
        if device not in (devices := self._entries[theme]):
            devices[device] = list(self._shared_of(device, theme))
        return devices[device]

    def _shared_of(self, device: str, theme: Value) -> Sequence[_Entry]:
        return self._shared.get(theme, {}).get(device, ())


def _device(serial: str) -> str:
    """A history row's serial may look like a card, and must count for the ticket's masked one."""
    return normalize_name(mask_key(serial))


def _is_from(own: _Entry, other: _Entry, now: float) -> bool:
    """Whether `other` is the ticket's own history row, or a later row of the same moment."""
    if other.history_row is None or own.history_row is None:
        return False
    tied = other.timestamp == own.timestamp == now
    return other is own or (tied and other.history_row > own.history_row)
