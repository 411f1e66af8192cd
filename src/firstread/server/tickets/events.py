"""The event log. A stored ticket changes only here, together with the event that changed it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

from django.db import connection
from django.utils import timezone
from pydantic import TypeAdapter

from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.rules.rulebook import Rulebook
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.queries import insert_rows
from firstread.server.desks.versions import rulebook_of
from firstread.server.tickets.models import TICKET_JSON, StoredTicket, TicketEvent
from firstread.server.tickets.signals import routing_confirmed
from firstread.tickets import events
from firstread.tickets.events import EVENT_TYPES, Event, apply
from firstread.tickets.ticket import State, Ticket

ERASED = "erased"
# The customer's words are kept with their messages, where erasure finds them, and not in the log.
_WORDS: Any = {"case": {"text", "replies"}}
EventRow = tuple[object, ...]
_COLUMNS = ("ticket_id", "message_id", "kind", "at", "actor", "desk_version", "data", "snapshot")


def append(stored: StoredTicket, event: Event, rulebook: Rulebook | None = None) -> None:
    """Apply an event and store it. By default the ticket's own version of the rules applies.

    Call it within `write_transaction()`, on a ticket that was read there.
    """
    rulebook = rulebook or rulebook_of(stored.desk_version)
    write(stored, event, rulebook, apply(stored.ticket, event, rulebook))


def write(
    stored: StoredTicket,
    event: Event,
    rulebook: Rulebook,
    after: Ticket,
    message: int | None = None,
) -> None:
    """Store an event that has been applied, with the ticket that it gave."""
    assert connection.in_atomic_block
    before = stored.ticket
    stored.project(after)
    stored.save()
    insert_events([(stored, event_row(event, after, rulebook, message))])
    _audit(stored, event, before)
    if _is_newly_confirmed(event, before, after):
        routing_confirmed.send(StoredTicket, ticket=stored)


def event_row(event: Event, after: Ticket, rulebook: Rulebook, message: int | None) -> EventRow:
    """Return the log's columns for an event, its result and the message that caused it."""
    at = connection.ops.adapt_datetimefield_value(event.at)
    data = _json_of(event.kind).dump_json(event, exclude=_WORDS).decode()
    return message, event.kind, at, event.by, rulebook.spec.version, data, _snapshot_of(after)


def insert_events(entries: Iterable[tuple[StoredTicket, EventRow]]) -> None:
    insert_rows(TicketEvent, _COLUMNS, ((stored.pk, *row) for stored, row in entries))


def replay(stored: StoredTicket) -> Ticket:
    """Rebuild a ticket from its events and messages alone."""
    texts = {row.pk: row.message.text for row in stored.messages.exclude(data="")}
    ticket, thread = None, []
    for row in stored.events.order_by("pk"):
        if adds_to_thread(row):
            thread.append(texts[row.message_id] if row.message_id else "")
        if row.data:
            event = _json_of(row.kind).validate_json(row.data)
            if isinstance(event, events.Received | events.Replied):
                event = replace(event, case=replace(event.case, text=thread[-1]))
            ticket = apply(ticket, event, rulebook_of(row.desk_version))
        else:
            case = replace(row.result.case, text=thread[0], replies=tuple(thread[1:]))
            ticket = replace(row.result, case=case)
    assert ticket
    return ticket


def adds_to_thread(row: TicketEvent) -> bool:
    """Return whether an event brought one of the texts that its ticket's case has."""
    is_reply = row.kind == events.Replied.kind and row.message_id is not None
    return is_reply or row.kind == events.Received.kind


def erase_replies(stored: StoredTicket, by: str) -> None:
    """Take replies whose messages were just deleted out of a ticket's history.

    The decisions stand. They cannot be worked out again, so each event keeps its result alone.
    """
    texts = {row.pk: row.message.text for row in stored.messages.exclude(data="")}
    said = " ".join(texts.values()).casefold()
    rows = list(stored.events.order_by("pk"))
    # The replies that are left have moved, and so lose their places.
    awaiting = tuple(place for place in stored.ticket.awaiting_reader if not place)
    last = _snapshot_of(
        replace(stored.ticket, revision=stored.revision + 1, awaiting_reader=awaiting)
    )
    version, now = stored.desk_version, timezone.now()
    note = TicketEvent(kind=ERASED, at=now, actor=by, desk_version=version, snapshot=last)
    note.ticket = stored
    for row in (*rows, note):
        result = row.result
        reading = result.case.reading
        relied_on = tuple(words for words in reading.relied_on if words.casefold() in said)
        case = replace(result.case, reading=replace(reading, relied_on=relied_on))
        row.data, row.snapshot = "", _snapshot_of(replace(result, case=case))
        if row.message_id and row.message_id not in texts:
            row.message_id, row.actor = None, ""
    # The database refuses an update, so that nothing but this can rewrite history.
    stored.events.all().delete()
    TicketEvent.objects.bulk_create(rows)
    note.save()
    stored.project(replay(stored))
    stored.save()


def replaced_decisions(rows: Sequence[TicketEvent]) -> Iterator[tuple[Ticket, TicketEvent]]:
    """Yield each earlier decision of a ticket, with the event that replaced it."""
    for earlier, row in pairwise(rows):
        if row.kind != ERASED and _decision_of(earlier.result) != _decision_of(row.result):
            yield earlier.result, row


def first_under_theme(spec: DeskSpec, theme: str, results: Iterable[Ticket]) -> Ticket | None:
    """Return the ticket as it was first given a priority under this theme."""
    graded = (each for each in results if each.decision.priority)
    return next((each for each in graded if format_value(each.case.theme(spec)) == theme), None)


def _decision_of(ticket: Ticket) -> tuple[object, ...]:
    decided = ticket.desk_version, ticket.decision, ticket.repeat_count, ticket.due_at
    return *decided, ticket.case.reading, ticket.case.record


def _snapshot_of(ticket: Ticket) -> str:
    return TICKET_JSON.dump_json(ticket, exclude=_WORDS).decode()


@cache
def _json_of(kind: str) -> TypeAdapter[Event]:
    return TypeAdapter(EVENT_TYPES[kind])


def _is_newly_confirmed(event: Event, before: Ticket, after: Ticket) -> bool:
    if not (after.confirmation and after.decision.priority):
        return False
    if isinstance(event, events.Corrected):
        is_kept = after.forced and after.state != State.OPEN
        return bool(is_kept) or after.confirmation != before.confirmation
    return isinstance(event, events.Confirmed | events.Forced)


def _audit(stored: StoredTicket, event: Event, before: Ticket) -> None:
    """The audit log outlives the ticket, so it has no words, names or reasons."""
    after, by, number = stored.ticket, event.by, stored.pk
    if before.incident and not (after.incident or after.is_spam):
        AuditEntry.add(by or events.SYSTEM, "left an incident", number, incident=before.incident)
    match event:
        case events.Confirmed() | events.Forced():
            how = after.confirmation and after.confirmation.how
            routing = {"queue": stored.queue, "priority": stored.priority}
            AuditEntry.add(by, "confirmed", number, how=how, **routing)
        case events.Corrected():
            was = before.case.reading.facts
            facts = {name: value for name, value in event.facts.items() if value != was.get(name)}
            has_record = bool(event.record)
            AuditEntry.add(
                by, event.kind, number, facts=facts, record=has_record, queue=stored.queue
            )
        case events.Responded():
            AuditEntry.add(by, "first response", number)
        case events.OutcomeRecorded():
            AuditEntry.add(by, event.kind, number, resolved=bool(after.resolved_at))
        case events.JoinedIncident():
            AuditEntry.add(by, event.kind, number, incident=event.incident)
        case events.DispatchHeld():
            AuditEntry.add(by, event.kind, number, queue=stored.queue)
        case events.MarkedAsSpam():
            AuditEntry.add(by, event.kind, number)
