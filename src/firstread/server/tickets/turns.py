"""Reading side by side, and deciding in the order of arrival.

A process marks the oldest messages that nobody is reading, with advisory locks, and reads them.
It decides them once nothing older waits. A mark dies with its process, and whoever is waiting
behind it then reads those messages too. Marks only save work: deciding checks that a message
still waits.
"""

import threading
import time
from collections.abc import Callable, Sequence
from itertools import groupby, takewhile

from firstread.server.db.locks import advisory_lock, query_column, release_locks
from firstread.server.tickets.models import StoredMessage

Decide = Callable[[Sequence[StoredMessage]], object]
Read = Callable[[Sequence[StoredMessage]], Decide]

# Set as a worker stops, so that it takes on no more.
STOPPING = threading.Event()
# So many processes can read at once.
_BATCHES_AHEAD = 32
_POLL_SECONDS = 0.05
# Then the process in front is taken to be frozen.
_PATIENCE_SECONDS = 120


def take_turn(lane: str, size: int, read: Read) -> int:
    """Read a batch and see it decided. Return its size, which is 0 only if nothing waits."""
    return 0 if STOPPING.is_set() else _Turn(lane, size, read).take()


class _Turn:
    def __init__(self, lane: str, size: int, read: Read) -> None:
        waiting = StoredMessage.objects.filter(status=StoredMessage.Status.WAITING, lane=lane)
        self._waiting = waiting.order_by("received", "pk")
        self._numbers = self._waiting.values_list("pk", flat=True)
        self._size, self._read = size, read
        self._marked: list[int] = []
        self._rows: dict[int, StoredMessage] = {}
        self._deciders: dict[int, Decide] = {}

    def take(self) -> int:
        if not (line := list(self._numbers[: self._size * _BATCHES_AHEAD])):
            return 0
        try:
            self._read_ahead(ours := self._mark(line))
            # With nothing left to read it still waits, since an import must see its own end.
            self._see_through(awaited := ours or line[: self._size])
        finally:
            if self._marked:
                release_locks(
                    "SELECT pg_advisory_unlock(n) FROM unnest(%s::bigint[]) n", self._marked
                )
        return len(awaited)

    def _see_through(self, awaited: list[int]) -> None:
        first, since = 0, time.monotonic()
        while self._waiting.filter(pk__in=awaited).exists():
            front = list(self._numbers[: self._size])
            if due := list(takewhile(self._rows.__contains__, front)):
                for decide, numbers in groupby(due, self._deciders.pop):
                    decide([self._rows.pop(number) for number in numbers])
            elif ahead := list(takewhile(lambda number: number not in self._rows, front)):
                if ahead[0] != first:
                    first, since = ahead[0], time.monotonic()
                is_stuck = time.monotonic() - since > _PATIENCE_SECONDS
                if abandoned := ahead if is_stuck else self._mark(ahead):
                    self._read_ahead(abandoned)
                else:
                    time.sleep(_POLL_SECONDS)

    def _mark(self, numbers: list[int]) -> list[int]:
        # One at a time, or two processes would take alternate messages.
        with advisory_lock("marking"):
            query = "SELECT n FROM unnest(%s::bigint[]) n WHERE pg_try_advisory_lock(n) LIMIT %s"
            marked = query_column(query, numbers, self._size)
            self._marked += marked
        return marked

    def _read_ahead(self, numbers: list[int]) -> None:
        if rows := {row.pk: row for row in self._waiting.filter(pk__in=numbers)}:
            self._deciders |= dict.fromkeys(rows, self._read(list(rows.values())))
            self._rows |= rows
