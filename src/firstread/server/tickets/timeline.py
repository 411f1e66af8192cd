"""A ticket's events in words: who did what, and what changed from what to what."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from firstread.errors import format_value
from firstread.server.tickets.models import StoredTicket, TicketEvent
from firstread.tickets.events import SYSTEM
from firstread.tickets.ticket import How, Outcome, Ticket

SHOWN = 100
_NAMED_IN_A_CONFLICT = 3
# The last event of a ticket that an upgrade brought in. Nothing happened to it then.
_UPGRADED = "upgraded"
_TITLES = {
    "replied": "the customer replied",
    "colleague wrote": "a colleague wrote in the thread",
    "split": "a reply about a new matter opened its own ticket",
    "read again": "read again, now that the reader is ready for it",
    "rerouted": "routed again after a reply",
    "forced": "queue forced",
    "responded": "first response recorded",
    "recounted": "repeats counted again",
    "superseded": "no longer counted as a repeat",
    "sampled": "kept for a person to check",
    "erased": "a reply was erased",
}
_CONFIRMED = {How.BULK: "confirmed in bulk", How.AUTO: "confirmed automatically"}
_FROM_A_MESSAGE = ("received", "replied", "colleague wrote", "split")


@dataclass(frozen=True)
class Change:
    what: str
    before: str | datetime
    after: str | datetime


@dataclass(frozen=True)
class Entry:
    at: datetime
    title: str
    actor: str
    """As "by ana", or for a message as "through token:shop". Empty if firstread did it."""
    changes: list[Change]
    note: str = ""


def timeline(stored: StoredTicket) -> list[Entry]:
    """Return the ticket's latest SHOWN events, the newest first."""
    rows = list(stored.events.order_by("-pk")[: SHOWN + 1])
    pairs = zip(rows[:SHOWN], [*rows[1:], None], strict=False)
    return [_entry(row, earlier) for row, earlier in pairs if row.kind != _UPGRADED]


def recent_changes(stored: StoredTicket, seen_revision: int) -> str:
    """Say what has happened since a revision, as "the customer replied; confirmed by ana"."""
    count = min(max(stored.revision - seen_revision, 1), SHOWN)
    rows = list(stored.events.exclude(kind=_UPGRADED).order_by("-pk")[:count])[::-1]
    # A reply comes first, so that it is never among those left out.
    replies = [_title(row) for row in rows if row.kind in _FROM_A_MESSAGE]
    actions = [f"{_title(r)} {_actor(r)}".strip() for r in rows if r.kind not in _FROM_A_MESSAGE]
    phrases = list(dict.fromkeys([*replies, *actions]))
    more = len(phrases) - _NAMED_IN_A_CONFLICT
    return "; ".join(phrases[:_NAMED_IN_A_CONFLICT]) + (f"; and {more} more" if more > 0 else "")


def _entry(row: TicketEvent, earlier: TicketEvent | None) -> Entry:
    after = row.result
    if not earlier:
        return Entry(row.at, _title(row), _actor(row), [], after.decision.why)
    before = earlier.result
    was, now = dict(_values(before)), dict(_values(after))
    changes = [
        Change(what, was.get(what, ""), now.get(what, ""))
        for what in {**now, **was}
        if was.get(what, "") != now.get(what, "")
    ]
    note = ""
    if row.kind == "forced" and after.forced:
        note = f"Reason: {after.forced.reason}"
    elif row.data and before.confirmation and not after.confirmation:
        note = f"It was confirmed by {before.confirmation.by}, and needs confirming again."
    return Entry(row.at, _title(row), _actor(row), changes, note)


def _title(row: TicketEvent) -> str:
    if row.kind == "confirmed" and (confirmation := row.result.confirmation):
        # An earlier single confirmation outlasts a bulk one.
        how = confirmation.how if confirmation.by == row.actor else How.BULK
        return _CONFIRMED.get(how, row.kind)
    return _TITLES.get(row.kind, row.kind)


def _actor(row: TicketEvent) -> str:
    if row.actor in ("", SYSTEM):
        return ""
    return f"through {row.actor}" if row.kind in _FROM_A_MESSAGE else f"by {row.actor}"


def _values(ticket: Ticket) -> Iterator[tuple[str, str | datetime]]:
    """Everything whose change is worth showing, by its label. What is empty is left out."""
    record, decision, outcome = ticket.case.record, ticket.decision, ticket.outcome or Outcome()
    facts = ticket.case.reading.facts
    suggested = ticket.suggestion.facts if ticket.suggestion else {}
    values = {
        **{name: None if value is None else format_value(value) for name, value in facts.items()},
        "customer": record.customer_id,
        "device": record.serial or record.device_family,
        "plan": decision.plan,
        "queue": decision.queue,
        "priority": decision.priority,
        "due": ticket.due_at,
        "repeat count": str(ticket.repeat_count),
        "flags": ", ".join(ticket.flags),
        **{f"suggested {name}": format_value(value) for name, value in suggested.items()},
        "incident": ticket.incident and str(ticket.incident),
        "first response": ticket.first_response_at,
        "answer": outcome.answer,
        "exchanges": None if outcome.exchanges is None else str(outcome.exchanges),
        "remedy": outcome.remedy,
        "at risk": outcome.at_risk and "yes",
        "lost": outcome.lost and "yes",
        "resolved": ticket.resolved_at,
    }
    return ((label, value) for label, value in values.items() if isinstance(value, str | datetime))
