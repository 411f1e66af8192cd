"""Keyset pagination: reading an index from a cursor, which costs the same on every page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import QuerySet

Place = tuple[int | datetime, ...]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_TIME_KEYS = ("due_at", "received")


@dataclass(frozen=True, slots=True)
class Order:
    """A sort order. A place in it is a row's values for the keys, and a cursor is that as text."""

    keys: tuple[str, ...]
    is_descending: bool = False

    def reversed(self) -> "Order":
        return Order(self.keys, not self.is_descending)

    def cursor_of(self, row: object) -> str:
        values = (getattr(row, key) for key in self.keys)
        return "_".join(
            str((each - _EPOCH) // _MICROSECOND if isinstance(each, datetime) else each)
            for each in values
        )

    def place_of(self, cursor: str | None) -> Place | None:
        """Return the cursor's place, or None for the start if it is not one of this order's."""
        try:
            numbers = [int(part) for part in (cursor or "").split("_")]
            place = tuple(
                _EPOCH + number * _MICROSECOND if key in _TIME_KEYS else number
                for key, number in zip(self.keys, numbers, strict=True)
            )
        except (ValueError, OverflowError):
            return None
        return place if all(abs(number) < 2**63 for number in numbers) else None

    def walk(
        self, rows: QuerySet[Any], after: Place | None, columns: Sequence[str], limit: int
    ) -> Iterator[Any]:
        """Yield up to `limit` rows after a place, as named tuples of the keys and `columns`."""
        sign = "-" * self.is_descending
        rows = rows.order_by(*(sign + key for key in self.keys))
        wanted = dict.fromkeys([*self.keys, *columns])
        for part in self._ranges(rows, after):
            for row in part.values_list(*wanted, named=True)[:limit]:
                limit -= 1
                yield row
            if not limit:
                return

    def _ranges(self, rows: QuerySet[Any], after: Place | None) -> Iterator[QuerySet[Any]]:
        """Yield a query for each key. Given one with ORs, SQLite would scan through ties."""
        if after is None:
            yield rows
            return
        beyond = "lt" if self.is_descending else "gt"
        for depth in reversed(range(len(self.keys))):
            tied = dict(zip(self.keys[:depth], after, strict=False))
            yield rows.filter(**tied, **{f"{self.keys[depth]}__{beyond}": after[depth]})


BY_URGENCY = Order(("urgency", "due_at", "id"))
LATEST_RECEIVED = Order(("received", "id"), is_descending=True)
LATEST_STORED = Order(("id",), is_descending=True)
