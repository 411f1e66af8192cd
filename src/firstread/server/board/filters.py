"""Which tickets an agent asked to see. It travels in the address, so it can be bookmarked."""

from dataclasses import asdict, dataclass, fields
from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from firstread.server.board.pagination import BY_URGENCY, LATEST_RECEIVED, LATEST_STORED, Order
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.search import QUERY_CHARACTERS

State = StoredTicket.State
ALL = "all"
TABS: dict[str, str] = {
    State.OPEN: "Open",
    State.DISPATCH_HELD: "Dispatch held",
    State.CONFIRMED: "Confirmed",
    State.RESOLVED: "Resolved",
    ALL: "All",
}
AWAITING = StoredTicket.AWAITING
# Each of these columns leads an index in the order of urgency.
_INDEXED = ("queue", "theme", "priority")
_COLUMNS = (*_INDEXED, "plan")
TESTED_COLUMNS = (*_COLUMNS, "state", "flags")


@dataclass(frozen=True, slots=True)
class Filter:
    show: str = ""
    q: str = ""
    queue: str = ""
    theme: str = ""
    priority: str = ""
    plan: str = ""
    flag: str = ""

    @classmethod
    def of(cls, query: QueryDict) -> "Filter":
        asked = {
            each.name: query.get(each.name, "").strip()[:QUERY_CHARACTERS] for each in fields(cls)
        }
        return cls(**asked | {"show": asked["show"] if asked["show"] in TABS else ""})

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
        return BY_URGENCY if self.tab in AWAITING else LATEST_RECEIVED

    @property
    def seek(self) -> dict[str, str]:
        """As much of the filter as one index answers. `admits` tests the rest."""
        if self.tab == ALL:
            return {}
        indexed = _INDEXED if self.tab in AWAITING else ()
        chosen = [(name, value) for name in indexed if (value := getattr(self, name))]
        return {"state": self.tab, **dict(chosen[:1])}

    @property
    def is_all_sought(self) -> bool:
        asked = {name for name in (*_COLUMNS, "flag") if getattr(self, name)}
        return self.tab == ALL and not asked if self.q else asked <= self.seek.keys()

    def admits(self, row: Any) -> bool:
        return (
            self.tab in (ALL, row.state)
            and all(getattr(self, name) in ("", getattr(row, name)) for name in _COLUMNS)
            and (not self.flag or f" {self.flag} " in row.flags)
        )

    def query(self, **changes: str) -> str:
        text = urlencode({name: value for name, value in (asdict(self) | changes).items() if value})
        return f"?{text}" if text else ""

    def list_url(self, **changes: str) -> str:
        return reverse("board") + self.query(**changes)

    def ticket_url(self, row: Any) -> str:
        """It holds the ticket's place, so that "next" is still next once a correction moves it."""
        return reverse("ticket", args=[row.id]) + self.query(at=self.order.cursor_of(row))
