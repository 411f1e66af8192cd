"""The store as a review's ledger: how each ticket was first graded, and how it ended."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils import timezone

from firstread.desk.schema import DeskSpec
from firstread.review.periods import Period, Window
from firstread.review.tickets import Filed, Outcome, PastTicket, as_counted
from firstread.rules.rulebook import Rulebook
from firstread.server.config import retention_period
from firstread.server.db.models import Setting
from firstread.server.desks.versions import rulebook_of
from firstread.server.sync.intake_log import days_that_worked
from firstread.server.tickets.events import first_under_theme
from firstread.server.tickets.models import (
    TICKET_JSON,
    StoredMessage,
    StoredTicket,
    TicketEvent,
)
from firstread.tickets.replay.decided import DecidedTicket
from firstread.tickets.ticket import Ticket

State = StoredTicket.State
Status = StoredMessage.Status
_COLUMNS = (
    *("pk", "ref", "device", "state", "standing", "desk_version", "theme", "queue", "priority"),
    *("was_corrected", "confirmed_at", "outcome"),
)
_SIGNS = ("answer", "remedy", "at_risk", "lost")


def period_of(spec: DeskSpec, window: Window) -> Period:
    span = {"received__gte": window.start, "received__lt": window.end}
    stored = StoredTicket.objects.filter(**span).exclude(state=State.SPAM)
    earlier: dict[int, list[str]] = defaultdict(list)
    events = TicketEvent.objects.filter(ticket__in=stored.filter(revision__gt=1)).order_by("pk")
    for number, snapshot in events.values_list("ticket_id", "snapshot"):
        earlier[number].append(snapshot)
    rows: list[Any] = list(stored.order_by("received", "pk").values_list(*_COLUMNS, named=True))
    live_twins = {(row.ref, row.device) for row in rows if row.state != State.HISTORY}
    rows = [r for r in rows if r.state != State.HISTORY or (r.ref, r.device) not in live_twins]
    tickets = []
    for row in rows:
        now, snapshots = TICKET_JSON.validate_json(row.standing), earlier.get(row.pk)
        first = TICKET_JSON.validate_json(snapshots[0]) if snapshots else now
        results = map(TICKET_JSON.validate_json, snapshots or ())
        again = first_under_theme(spec, row.theme, results) if row.was_corrected else None
        # Only the opening message, since replies may be other people's words.
        text = now.case.text
        refiled = _past(spec, row, again, again.desk_version, text) if again else None
        tickets.append(Filed(_past(spec, row, first, first.desk_version, text), refiled))
    return Period(window, as_counted(tickets), _days_on_record(spec, window))


def _days_on_record(spec: DeskSpec, window: Window) -> set[date]:
    """A day whose tickets retention may have deleted says nothing about volume."""
    days = days_that_worked(window.start, window.end, spec.zone)
    if kept_for := retention_period():
        return {day for day in days if day > timezone.localdate(timezone=spec.zone) - kept_for}
    return days


def _past(spec: DeskSpec, row: Any, first: Ticket, version: str, text: str) -> PastTicket:
    case, decision = first.case, first.decision
    reading, record = case.reading, case.record
    is_sent = row.priority and (row.confirmed_at or row.was_corrected)
    return PastTicket(
        id=row.ref or f"#{row.pk}",
        received=case.received,
        text=text,
        theme=reading.facts.get(spec.main_fact),
        reading=reading.facts,
        confidence=reading.confidence,
        runner_up=reading.runner_up,
        unreadable=reading.unreadable,
        queue=decision.queue,
        priority=decision.priority,
        rule=decision.rule,
        priority_rule=decision.priority_rule,
        desk_version=version,
        plan=record.plan,
        device_family=record.device_family,
        customer_id=record.customer_id,
        serial=record.serial,
        channel=case.channel,
        repeat_count=first.repeat_count,
        outcome=_outcome(row.outcome or {}),
        sent_to=row.queue if is_sent else None,
    )


def _outcome(fields: dict[str, Any]) -> Outcome | None:
    """Closing a ticket with nothing filled in does not say that it needed no answer."""
    if fields.get("exchanges") is None and not any(map(fields.get, _SIGNS)):
        return None
    return Outcome(
        exchanges=fields.get("exchanges") or 0,
        remedy=fields.get("remedy"),
        at_risk=bool(fields.get("at_risk")),
        lost=bool(fields.get("lost")),
        hours_to_resolve=fields.get("hours_to_resolve"),
        answer=fields.get("answer") or "",
    )


# A page must answer in seconds. The command has no limit.
MOST_FOR_A_PAGE = 25_000
_CHUNK = 1000


def rules_in_service() -> Rulebook | None:
    """As the store last served them, whatever has since been done to the desk's folder."""
    version = Setting.get("desk_version")
    return rulebook_of(version) if version else None


def stored_tickets(
    since: datetime | None = None, most: int | None = None
) -> Iterator[DecidedTicket]:
    """As they now stand, with people's corrections, the newest first."""
    replies = StoredMessage.objects.filter(ticket=OuterRef("pk"), status=StoredMessage.Status.REPLY)
    rows = StoredTicket.objects.exclude(state=StoredTicket.State.SPAM).order_by("-received", "-pk")
    if since:
        rows = rows.filter(received__gte=since)
    columns = rows.values_list("standing", "desk_version", "was_corrected", Exists(replies))
    for standing, version, is_corrected, has_replies in columns[:most].iterator(_CHUNK):
        ticket = TICKET_JSON.validate_json(standing)
        ticket = replace(ticket, case=replace(ticket.case, text=ticket.case.thread, replies=()))
        decided = DecidedTicket.of(ticket, version, has_own_clock=not has_replies)
        yield replace(decided, is_corrected=True) if is_corrected else decided
