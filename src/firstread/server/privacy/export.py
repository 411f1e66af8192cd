"""Exports all that the store holds about one person, to hand to them."""

from firstread.server.accounts.models import AuditEntry
from firstread.server.db.queries import in_chunks
from firstread.server.desks.models import CustomerRow
from firstread.server.desks.versions import rulebook_of
from firstread.server.judge.findings import finding_of
from firstread.server.judge.models import StoredFinding
from firstread.server.privacy.desk import rows_in_desk
from firstread.server.privacy.personal_data import PersonalData, addresses_on
from firstread.server.tickets.events import replaced_decisions
from firstread.server.tickets.export import line_of
from firstread.server.tickets.models import StoredMessage, TicketEvent
from firstread.tickets.output import routing_of
from firstread.tickets.ticket import Ticket
from firstread.util.serialization import to_json_value

_BECAUSE = {
    "replied": "a reply",
    "rerouted": "a reply",
    "corrected": "a correction",
    "forced": "a forced queue",
    "recounted": "its priors changed",
    "joined an incident": "it joined an incident",
}
_DECISION_FIELDS = ("desk_version", "customer_id", "serial", "reading", "queue", "priority", "why")


def export_personal_data(person: PersonalData, by: str) -> dict[str, object]:
    """Return their messages, rows and findings, and note the export in the audit log."""
    messages = StoredMessage.objects.select_related("ticket").order_by("pk")
    lines = [
        _line(row)
        for numbers in in_chunks(person.messages)
        for row in messages.filter(pk__in=numbers)
    ]
    AuditEntry.add(by, "person exported", messages=len(lines))
    return {
        "messages": lines,
        "customer_rows": [_cells(row, person) for row in person.customer_rows],
        "desk_rows": rows_in_desk(person),
        "findings": [
            finding_of(row).model_dump(mode="json", exclude_defaults=True)
            | {"outcome": row.outcome or None}
            for row in StoredFinding.objects.in_bulk(person.findings).values()
        ],
    }


def _line(row: StoredMessage) -> dict[str, object]:
    """Return a message's line of `export`. One that opened a ticket has that ticket's past too."""
    events = list(row.ticket.events.order_by("pk")) if row.ticket else []
    if not events or events[0].message_id != row.pk:
        return line_of(row)
    results = [event.result for event in events]
    answers = (each.outcome.answer for each in results if each.outcome)
    reasons = (each.forced.reason for each in results if each.forced)
    return line_of(row) | {
        "earlier": [_earlier_decision(row, *each) for each in replaced_decisions(events)],
        "answers": list(dict.fromkeys(filter(None, answers))),
        "forced_reasons": list(dict.fromkeys(filter(None, reasons))),
    }


def _earlier_decision(row: StoredMessage, earlier: Ticket, event: TicketEvent) -> dict[str, object]:
    spec = rulebook_of(earlier.desk_version).spec
    line = routing_of(spec, row.message, "routed", earlier).to_dict()
    change = {
        "replaced_at": to_json_value(event.at),
        "because": _BECAUSE.get(event.kind, event.kind),
    }
    return {name: line[name] for name in _DECISION_FIELDS} | change


def _cells(row: CustomerRow, person: PersonalData) -> object:
    """Return a customer row, without the addresses of the person's colleagues."""
    if person.customer_key:
        return row.cells
    return row.cells | {"email": ", ".join(sorted(addresses_on(row) & person.addresses))}
