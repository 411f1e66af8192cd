"""Finding who last changed a part of a ticket, from its events."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from firstread.server.tickets.models import StoredTicket, TicketEvent
from firstread.server.tickets.timeline import SHOWN
from firstread.tickets.events import SYSTEM, Replied
from firstread.tickets.ticket import Ticket


def latest_events(stored: StoredTicket, count: int = SHOWN) -> list[TicketEvent]:
    """Return the latest `count` events and the one before them, the newest first."""
    return list(stored.events.order_by("-pk")[: min(count, SHOWN) + 1])


def author_of_change(events: Sequence[TicketEvent], part: Callable[[Ticket], object]) -> str | None:
    """Return who last changed `part`: "" for a reply or firstread, and None if nothing did."""
    for event, earlier in pairwise(events):
        if part(event.result) != part(earlier.result):
            # A reply's actor only submitted it.
            return "" if event.kind == Replied.kind or event.actor == SYSTEM else event.actor
    return None
