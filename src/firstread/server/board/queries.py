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
PAGE_SIZE = 50
MAX_SCANNED = 2_000
_MAX_COUNT = 999
_PINNED_OF_EACH = 4
_FIRST_SCAN = 200


@dataclass(frozen=True, slots=True)
class Page:
    rows: list[Any]
    """Each has the order's keys and TESTED_COLUMNS."""
    next_cursor: str | None = None
    gave_up: bool = False
    """MAX_SCANNED tickets did not fill the page, and there may be more."""


def find(wanted: Filter, after: str | None, size: int, *, upwards: bool = False) -> Page:
    """Return up to `size` tickets that match, after a cursor, or before it if `upwards`."""
    order, place = wanted.order, wanted.order.place_of(after)
    rows: list[Any] = []
    first = size + 1 if wanted.is_fully_indexed else _FIRST_SCAN
    for limit in (first, MAX_SCANNED - first):
        scanned = list(_candidates(wanted, place, limit, upwards))
        rows += filter(wanted.matches, scanned)
        if len(rows) > size:
            return Page(rows[:size], order.cursor_of(rows[size - 1]))
        if len(scanned) < limit:
            return Page(rows)
        place = order.place_of(order.cursor_of(scanned[-1]))
    return Page(rows, order.cursor_of(scanned[-1]), gave_up=True)


def _candidates(wanted: Filter, place: Place | None, limit: int, upwards: bool) -> Iterator[Any]:
    order = wanted.order.reversed() if upwards else wanted.order
    if not wanted.q:
        rows = StoredTicket.objects.filter(**wanted.index_lookup)
        return order.walk(rows, place, TESTED_COLUMNS, limit)
    number = cast(int, place[0]) if place else 0
    numbers = (search_upwards if upwards else search)(wanted.q, limit, number)
    return order.walk(StoredTicket.objects.filter(pk__in=numbers), None, TESTED_COLUMNS, limit)


def pinned_numbers() -> list[int]:
    """Return the soonest-due watched tickets and refusals. Neither can crowd out the other."""
    return [
        row.id
        for urgency in (Urgency.WATCHED, Urgency.REFUSED)
        for row in BY_URGENCY.walk(open_with(urgency), None, (), _PINNED_OF_EACH)
    ]


def open_with(urgency: Urgency) -> QuerySet[StoredTicket]:
    return StoredTicket.objects.filter(state=StoredTicket.State.OPEN, urgency=urgency)


def languages() -> list[str]:
    """Return the codes of the tickets' languages. It reads one entry of the index for each."""
    tickets = StoredTicket.objects.exclude(state=StoredTicket.State.SPAM)
    codes, found = tickets.order_by("language").values_list("language", flat=True), [""]
    while code := codes.filter(language__gt=found[-1]).first():
        found.append(code)
    return found[1:]


def capped_count(rows: QuerySet[Any]) -> str:
    """Return a count for a badge: "" for none, and "999+" at most."""
    count = rows.values("pk")[: _MAX_COUNT + 1].count()
    return f"{_MAX_COUNT}+" if count > _MAX_COUNT else str(count or "")
