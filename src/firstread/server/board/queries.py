"""The list's queries. None reads more than a fixed number of rows, however many are stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from django.db.models import QuerySet

from firstread.server.board.filters import TESTED_COLUMNS, Filter
from firstread.server.board.pagination import BY_URGENCY, Place
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.search import search, search_upwards

Urgency = StoredTicket.Urgency
PAGE = 50
LOOKED_AT = 2_000
COUNTED = 999
_PINNED_OF_EACH = 4
_FIRST_LOOK = 200


@dataclass(frozen=True, slots=True)
class Found:
    rows: list[Any]
    """Each has the order's keys and TESTED_COLUMNS."""
    next_cursor: str | None = None
    gave_up: bool = False
    """LOOKED_AT tickets did not fill the page, and there may be more."""


def find(wanted: Filter, after: str | None, size: int, *, upwards: bool = False) -> Found:
    order, place = wanted.order, wanted.order.place_of(after)
    rows: list[Any] = []
    first = size + 1 if wanted.is_all_sought else _FIRST_LOOK
    for limit in (first, LOOKED_AT - first):
        looked = list(_candidates(wanted, place, limit, upwards))
        rows += filter(wanted.admits, looked)
        if len(rows) > size:
            return Found(rows[:size], order.cursor_of(rows[size - 1]))
        if len(looked) < limit:
            return Found(rows)
        place = order.place_of(order.cursor_of(looked[-1]))
    return Found(rows, order.cursor_of(looked[-1]), gave_up=True)


def _candidates(wanted: Filter, place: Place | None, limit: int, upwards: bool) -> Iterator[Any]:
    order = wanted.order.reversed() if upwards else wanted.order
    if not wanted.q:
        return order.walk(StoredTicket.objects.filter(**wanted.seek), place, TESTED_COLUMNS, limit)
    number = cast(int, place[0]) if place else 0
    numbers = (search_upwards if upwards else search)(wanted.q, limit, number)
    return order.walk(StoredTicket.objects.filter(pk__in=numbers), None, TESTED_COLUMNS, limit)


def unsinkable() -> list[int]:
    """The soonest due of each kind, so that a flood of one cannot hide the other."""
    return [
        row.id
        for urgency in (Urgency.WATCHED, Urgency.REFUSED)
        for row in BY_URGENCY.walk(open_with(urgency), None, (), _PINNED_OF_EACH)
    ]


def open_with(urgency: Urgency) -> QuerySet[StoredTicket]:
    return StoredTicket.objects.filter(state=StoredTicket.State.OPEN, urgency=urgency)


def count_of(rows: QuerySet[Any]) -> str:
    """Empty for none."""
    count = rows.values("pk")[: COUNTED + 1].count()
    return f"{COUNTED}+" if count > COUNTED else str(count or "")
