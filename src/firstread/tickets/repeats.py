"""Earlier tickets on the same device and theme."""

import itertools
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.reading import Value
from firstread.tickets.routing import Prior
from firstread.util.text import fold

_timestamp = attrgetter("timestamp")


class _Ticket(NamedTuple):
    timestamp: float
    id: str | None
    theme: Value
    history_row: int | None = None


_ByThemeAndDevice = dict[Value, dict[str, list[_Ticket]]]


def window_start(spec: DeskSpec, received: datetime) -> datetime:
    """The first moment at which a prior counts: whole days, in the desk's zone."""
    day = received.astimezone(spec.zone).date() - timedelta(days=spec.repeat_window_days or 0)
    return datetime.combine(day, time(), spec.zone)


class Repeats:
    """Holds the history, and then each ticket of a run as it is decided."""

    def __init__(self, spec: DeskSpec) -> None:
        self._spec = spec
        self._tickets: _ByThemeAndDevice = defaultdict(dict)
        self._shared: _ByThemeAndDevice = {}
        self._rows = itertools.count()
        # By serial too: ids made of a file's name and row come round again with each export.
        self._history: dict[str, dict[str | None, _Ticket]] = {}

    def for_one_run(self) -> "Repeats":
        """Shares the history, however long it is, and keeps what is added to itself."""
        twin = Repeats(self._spec)
        twin._shared, twin._history = self._tickets, self._history
        return twin

    def add_history(self, serial: str, theme: Value, received: datetime, id: str | None) -> None:
        device = intern(fold(serial))
        ticket = _Ticket(received.timestamp(), id, theme, next(self._rows))
        if self._insert(device, ticket) and id is not None:
            self._history.setdefault(device, {})[id] = ticket

    def add(self, serial: str, theme: Value, received: datetime, id: str | None) -> None:
        self._insert(fold(serial), _Ticket(received.timestamp(), id, theme))

    def remove(self, serial: str, theme: Value, received: datetime, id: str | None) -> None:
        tickets, ticket = self._own(fold(serial), theme), _Ticket(received.timestamp(), id, theme)
        first = bisect_left(tickets, ticket.timestamp, key=_timestamp)
        for place in range(first, bisect_right(tickets, ticket.timestamp, key=_timestamp)):
            if tickets[place] == ticket:
                del tickets[place]
                return

    def count(
        self, serial: str, theme: Value, received: datetime, id: str
    ) -> tuple[int, tuple[Prior, ...]]:
        """The count, this ticket included, and the latest of the priors in it."""
        device = fold(serial)
        if not (tickets := self._tickets[theme].get(device, self._shared_of(device, theme))):
            return 1, ()
        start, end = window_start(self._spec, received).timestamp(), received.timestamp()
        first = bisect_left(tickets, start, key=_timestamp)
        last = bisect_right(tickets, end, key=_timestamp)
        own = self._history.get(device, {}).get(id)
        if own and own.theme == theme:
            tickets = [ticket for ticket in tickets[first:last] if not _is_from(own, ticket, end)]
            first, last = 0, len(tickets)
        priors = tuple(
            Prior(datetime.fromtimestamp(ticket.timestamp, self._spec.zone), ticket.id)
            for ticket in tickets[max(first, last - limits.LISTED_PRIORS) : last]
        )
        return last - first + 1, priors

    def _insert(self, device: str, ticket: _Ticket) -> bool:
        # A serial such as "-" folds to nothing, and names no device.
        counts = bool(device) and self._spec.repeat_window_days is not None
        if not counts or ticket.id in self._history.get(device, ()):
            return False
        insort(self._own(device, ticket.theme), ticket, key=_timestamp)
        return True

    def _own(self, device: str, theme: Value) -> list[_Ticket]:
        if device not in (devices := self._tickets[theme]):
            devices[device] = list(self._shared_of(device, theme))
        return devices[device]

    def _shared_of(self, device: str, theme: Value) -> Sequence[_Ticket]:
        return self._shared.get(theme, {}).get(device, ())


def _is_from(own: _Ticket, other: _Ticket, now: float) -> bool:
    """Whether `other` is the ticket's own history row, or a later row of the same moment."""
    if other.history_row is None or own.history_row is None:
        return False
    tied = other.timestamp == own.timestamp == now
    return other is own or (tied and other.history_row > own.history_row)
