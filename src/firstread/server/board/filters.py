"""The list's filter: which tickets an agent asked to see, and the addresses that carry it."""

from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from firstread.server.board.pagination import BY_URGENCY, LATEST_RECEIVED, LATEST_STORED, Order
from firstread.server.tickets.models import StoredTicket
from firstread.tickets.ticket import State

ALL = "all"
TABS: dict[str, str] = {
    State.OPEN: "Open",
    State.DISPATCH_HELD: "Dispatch held",
    State.CONFIRMED: "Confirmed",
    State.RESOLVED: "Resolved",
    ALL: "All",
}
# Each of these columns has an index in the order of urgency.
_INDEXED = ("queue", "theme", "priority", "language")
_COLUMNS = (*_INDEXED, "plan")
TESTED_COLUMNS = (*_COLUMNS, "state", "flags")


@dataclass(frozen=True, slots=True)
class Filter:
    """Its fields are named as in the query string. An empty one does not filter."""

    show: str = ""
    q: str = ""
    queue: str = ""
    theme: str = ""
    priority: str = ""
    plan: str = ""
    flag: str = ""
    language: str = ""

    @property
    def tab(self) -> str:
        return self.show or (ALL if self.q else State.OPEN)

    @property
    def is_narrowed(self) -> bool:
        return self != Filter(self.show)

    @property
    def order(self) -> Order:
        if self.q:
            return LATEST_STORED
        return BY_URGENCY if self.tab in StoredTicket.AWAITING else LATEST_RECEIVED

    @property
    def index_lookup(self) -> dict[str, str]:
        """As much of the filter as one index answers. `matches` tests the rest."""
        if self.tab == ALL:
            return {}
        indexed = _INDEXED if self.tab in StoredTicket.AWAITING else ()
        chosen = [(name, value) for name in indexed if (value := getattr(self, name))]
        return {"state": self.tab, **dict(chosen[:1])}

    @property
    def is_fully_indexed(self) -> bool:
        """Whether every row that the index or the search gives will match."""
        asked = {name for name in (*_COLUMNS, "flag") if getattr(self, name)}
        return self.tab == ALL and not asked if self.q else asked <= self.index_lookup.keys()

    def matches(self, row: Any) -> bool:
        return (
            self.tab in (ALL, row.state)
            and all(getattr(self, name) in ("", getattr(row, name)) for name in _COLUMNS)
            and (not self.flag or f" {self.flag} " in row.flags)
        )

    def query(self, **changes: str) -> str:
        """Return the query string with its "?", or "" if there is nothing to put in it."""
        text = urlencode({name: value for name, value in (asdict(self) | changes).items() if value})
        return f"?{text}" if text else ""

    def list_url(self, **changes: str) -> str:
        return reverse("board") + self.query(**changes)

    def ticket_url(self, row: Any) -> str:
        """Return an address with the ticket's place, so that a correction cannot move "next"."""
        return reverse("ticket", args=[row.id]) + self.query(at=self.order.cursor_of(row))
