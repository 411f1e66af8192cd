"""Stored messages as `route`'s lines, with what people then did."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from django.db.models import Prefetch, QuerySet

from firstread.server.desks.live import live
from firstread.server.desks.versions import rulebook_of
from firstread.server.tickets.events import first_under_theme
from firstread.server.tickets.models import StoredMessage, StoredTicket, TicketEvent
from firstread.tickets.output import routing_of
from firstread.tickets.routing import Routing, Status
from firstread.tickets.ticket import Ticket
from firstread.util.serialization import to_json_value

_CHUNK = 500


def lines_of(rows: QuerySet[StoredMessage]) -> Iterator[dict[str, object]]:
    """Yield each message's line of `export`."""
    events = TicketEvent.objects.only("ticket", "snapshot")
    rows = rows.select_related("ticket").prefetch_related(Prefetch("ticket__events", events))
    return map(_with_thread, rows.iterator(_CHUNK))


def _with_thread(row: StoredMessage) -> dict[str, object]:
    """Once replies have joined a ticket, its rules have seen more than its own `text`."""
    line = line_of(row)
    is_ticket = row.status == StoredMessage.Status.ROUTED
    thread = row.ticket.ticket.case.thread if row.ticket and is_ticket else None
    return line | {"thread": None if thread == line["text"] else thread}


def line_of(row: StoredMessage) -> dict[str, object]:
    stored = row.ticket if row.status != StoredMessage.Status.HELD else None
    is_ticket = row.status == StoredMessage.Status.ROUTED
    return routing_for(row).to_dict() | {
        "number": stored.pk if stored else None,
        "revision": stored.revision if stored else None,
        "state": stored.state if stored else None,
        "first": _first(stored) if stored and is_ticket else None,
        "refiled": _refiled(stored) if stored and is_ticket else None,
        "confirmation": _confirmation(stored) if stored and is_ticket else None,
        "incident": stored.incident_id if stored else None,
        "first_response_at": to_json_value(stored.first_response_at)
        if stored and is_ticket
        else None,
        "outcome": stored.outcome if stored and is_ticket else None,
    }


def routing_for(row: StoredMessage) -> Routing:
    """A ticket, and every reply to it, has the ticket's routing as it now stands."""
    spec, status, reason = live.current.spec, cast(Status, row.status), row.reason or None
    version = row.desk_version or spec.version
    if not row.data or row.status == StoredMessage.Status.FAILED:
        return Routing(id=row.ref, status=status, reason=reason, desk_version=version)
    if not row.ticket or row.status == StoredMessage.Status.HELD:
        line = routing_of(spec, row.matched_message, status, reason=reason)
        return replace(line, parent_id=row.original_ref or None, desk_version=version)
    spec = rulebook_of(row.ticket.desk_version).spec
    line = routing_of(spec, row.message, status, row.ticket.ticket, reason)
    due = None if row.ticket.state == StoredTicket.State.HISTORY else row.ticket.due_at
    return replace(line, due_at=due and due.astimezone(spec.zone))


def _results(stored: StoredTicket) -> Iterator[Ticket]:
    if stored.revision == 1:
        return iter([stored.ticket])
    return (row.result for row in sorted(stored.events.all(), key=lambda row: row.pk))


def _first(stored: StoredTicket) -> dict[str, object]:
    return _as_decided(next(_results(stored)))


def _refiled(stored: StoredTicket) -> dict[str, object] | None:
    if not stored.was_corrected:
        return None
    found = first_under_theme(live.current.spec, stored.theme, _results(stored))
    return _as_decided(found) if found else None


def _as_decided(ticket: Ticket) -> dict[str, object]:
    reading, decision = ticket.case.reading, ticket.decision
    return {
        "reading": dict(reading.facts),
        "confidence": reading.confidence,
        "runner_up": reading.runner_up,
        "unreadable": reading.unreadable,
        "repeat_count": ticket.repeat_count,
        "desk_version": ticket.desk_version,
        "queue": decision.queue,
        "priority": decision.priority,
        "rule": decision.rule,
        "priority_rule": decision.priority_rule,
    }


def _confirmation(stored: StoredTicket) -> dict[str, object] | None:
    if not stored.confirmed_at:
        return None
    return {
        "how": stored.confirmed_how,
        "by": stored.confirmed_by,
        "at": to_json_value(stored.confirmed_at),
        "corrected": stored.was_corrected,
        "reason": stored.forced_because or None,
    }
