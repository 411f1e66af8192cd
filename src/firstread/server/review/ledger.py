"""The store's tickets, for a review and for a replay."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.review.changes import Change
from firstread.review.periods import MOST_SINCE, Period, Window, calendar_windows
from firstread.review.recount import months_counted
from firstread.review.samples import sample_ids
from firstread.review.tickets import Gradings, PastTicket, as_counted, informative
from firstread.rules.rulebook import Rulebook
from firstread.server.config import retention_period
from firstread.server.db.models import Setting
from firstread.server.desks.versions import rulebook_of
from firstread.server.review.models import ReviewRun
from firstread.server.review.schedule import windows_of
from firstread.server.sync.sources import days_that_worked
from firstread.server.tickets.events import first_under_theme
from firstread.server.tickets.models import TICKET_JSON, StoredTicket, TicketEvent
from firstread.tickets.ledger import RecordedTicket, RoutedFields, fields_of
from firstread.tickets.ticket import State, Ticket

_CHUNK = 1000


def periods_of(spec: DeskSpec, windows: Sequence[Window]) -> list[Period]:
    """Return a period for each window. The first also has the newest tickets from after it."""
    latest, *earlier = (period_of(spec, window) for window in windows)
    later = StoredTicket.objects.filter(received__gte=windows[0].end)
    if too_old := later.order_by("-received").values_list("received")[MOST_SINCE:].first():
        later = later.filter(received__gt=too_old[0])
    return [replace(latest, since=_counted(spec, later)), *earlier]


def periods_for(desk: DeskFolder, change: Change) -> list[Period]:
    """Return the periods that a change is about, with their tickets as they are today."""
    return periods_of(
        desk.spec, _windows_of(desk.spec, change)[: months_counted(desk.spec, change)]
    )


def _windows_of(spec: DeskSpec, change: Change) -> Sequence[Window]:
    if change.windows:
        return change.windows
    run = ReviewRun.objects.filter(month=change.month).first()
    return windows_of(spec, run) if run else calendar_windows(spec, change.month)


def sample_tickets(change: Change) -> dict[str, StoredTicket]:
    """Return, by the review's ids for them, a new theme's samples that are still in the store."""
    ids = sample_ids(change)
    numbers = [int(id[1:]) for id in ids if re.fullmatch(r"#[0-9]{1,18}", id)]
    found = StoredTicket.objects.filter(Q(ref__in=ids) | Q(ref="", pk__in=numbers))
    if windows := change.windows:
        # An export may use an id again.
        found = found.filter(received__gte=windows[-1].start, received__lt=windows[0].end)
    return {stored.ref or f"#{stored.pk}": stored for stored in found.order_by("received")}


def period_of(spec: DeskSpec, window: Window) -> Period:
    stored = StoredTicket.objects.filter(received__gte=window.start, received__lt=window.end)
    return Period(window, _counted(spec, stored), _days_on_record(spec, window))


def _counted(spec: DeskSpec, stored: QuerySet[StoredTicket]) -> list[PastTicket]:
    """Return these tickets, without spam or the history's copies of live tickets."""
    stored = stored.exclude(state=State.SPAM)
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
    return as_counted(tickets)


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
