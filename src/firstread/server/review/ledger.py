"""The store's tickets, for a review and for a replay."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime

from django.utils import timezone

from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.review.periods import Period, Window
from firstread.review.tickets import Gradings, PastTicket, as_counted, informative
from firstread.rules.rulebook import Rulebook
from firstread.server.config import retention_period
from firstread.server.db.models import Setting
from firstread.server.desks.versions import rulebook_of
from firstread.server.sync.sources import days_that_worked
from firstread.server.tickets.events import first_under_theme
from firstread.server.tickets.models import TICKET_JSON, StoredTicket, TicketEvent
from firstread.tickets.ledger import RecordedTicket, RoutedFields, fields_of
from firstread.tickets.ticket import State, Ticket

# A page must answer in seconds. The command has no limit.
MOST_FOR_A_PAGE = 25_000
_CHUNK = 1000


def period_of(spec: DeskSpec, window: Window) -> Period:
    """Return the window's tickets, without spam or the history's copies of live tickets."""
    span = {"received__gte": window.start, "received__lt": window.end}
    stored = StoredTicket.objects.filter(**span).exclude(state=State.SPAM)
    snapshots: dict[int, list[str]] = defaultdict(list)
    events = TicketEvent.objects.filter(ticket__in=stored.filter(revision__gt=1)).order_by("pk")
    for number, snapshot in events.values_list("ticket_id", "snapshot"):
        snapshots[number].append(snapshot)
    live = set(stored.exclude(state=State.HISTORY).values_list("ref", "device"))
    rows = stored.order_by("received", "pk").values_list("pk", "ref", "device", "snapshot")
    tickets = []
    for number, ref, device, data in rows.iterator(_CHUNK):
        now = TICKET_JSON.validate_json(data)
        if not (now.is_history and (ref, device) in live):
            tickets.append(_gradings(spec, ref or f"#{number}", now, snapshots.pop(number, [])))
    return Period(window, as_counted(tickets), _days_on_record(spec, window))


def _gradings(spec: DeskSpec, id: str, now: Ticket, snapshots: list[str]) -> Gradings:
    is_sent = now.decision.priority and (now.confirmation or now.was_corrected)
    outcome, sent_to = informative(now.outcome), now.decision.queue if is_sent else None

    def graded(ticket: Ticket) -> PastTicket:
        # Only the opening message, since replies may be other people's words.
        fields = RoutedFields(
            **fields_of(ticket) | {"text": now.case.text, "language": now.case.language}
        )
        first = fields.ticket(id, ticket.case.received)
        return PastTicket(first, first.case.theme(spec), outcome, sent_to)

    first, refiled = TICKET_JSON.validate_json(snapshots[0]) if snapshots else now, None
    if now.was_corrected:
        history = map(TICKET_JSON.validate_json, snapshots)
        refiled = first_under_theme(spec, format_value(now.case.theme(spec)), history)
    return Gradings(graded(first), graded(refiled) if refiled else None)


def _days_on_record(spec: DeskSpec, window: Window) -> set[date]:
    """Return the days on which intake worked, less those whose tickets retention may have taken."""
    days = days_that_worked(window.start, window.end, spec.zone)
    if kept_for := retention_period():
        return {day for day in days if day > timezone.localdate(timezone=spec.zone) - kept_for}
    return days


def rules_in_service() -> Rulebook | None:
    """Return the rules that the store last served, whatever the desk's folder now holds."""
    version = Setting.get("desk_version")
    return rulebook_of(version) if version else None


def stored_tickets(
    since: datetime | None = None, most: int | None = None
) -> Iterator[RecordedTicket]:
    """Yield the tickets as they now stand, with people's corrections, newest first."""
    rows = StoredTicket.objects.exclude(state=State.SPAM).order_by("-received", "-pk")
    if since:
        rows = rows.filter(received__gte=since)
    for data in rows.values_list("snapshot", flat=True)[:most].iterator(_CHUNK):
        ticket = TICKET_JSON.validate_json(data)
        yield RecordedTicket(ticket, has_due_at=not ticket.case.replies)
