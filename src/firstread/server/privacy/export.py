"""All that the store holds about one person, to hand to them."""

from firstread.server.accounts.models import AuditEntry
from firstread.server.db.queries import in_chunks
from firstread.server.desks.models import CustomerRow
from firstread.server.desks.versions import rulebook_of
from firstread.server.judge.findings import finding_of
from firstread.server.judge.models import StoredFinding
from firstread.server.privacy.holdings import Holdings, addresses_on
from firstread.server.tickets.events import replaced_decisions
from firstread.server.tickets.export import line_of
from firstread.server.tickets.models import StoredMessage, TicketEvent
from firstread.tickets.output import routing_of
from firstread.tickets.ticket import Ticket
from firstread.util.serialization import plain

_BECAUSE = {
    "replied": "a reply",
    "rerouted": "a reply",
    "corrected": "a correction",
    "forced": "a forced queue",
    "recounted": "its priors changed",
    "joined an incident": "it joined an incident",
}
_DECISIVE = ("desk_version", "customer_id", "serial", "reading", "queue", "priority", "why")


def disclose(held: Holdings, by: str) -> dict[str, object]:
    messages = StoredMessage.objects.select_related("ticket").order_by("pk")
    lines = [
        _line(row)
        for numbers in in_chunks(held.messages)
        for row in messages.filter(pk__in=numbers)
    ]
    AuditEntry.add(by, "person exported", messages=len(lines))
    return {
        "messages": lines,
        "customer_rows": [_cells(row, held) for row in held.customer_rows],
        "findings": [
            finding_of(row).model_dump(mode="json", exclude_defaults=True)
            | {"outcome": row.outcome or None}
            for row in StoredFinding.objects.in_bulk(held.findings).values()
        ],
    }


def _line(row: StoredMessage) -> dict[str, object]:
    line = line_of(row)
    if row.ticket and row.status == StoredMessage.Status.ROUTED:
        events = list(row.ticket.events.order_by("pk"))
        line["earlier"] = [_earlier(row, *each) for each in replaced_decisions(events)]
    return line


def _earlier(row: StoredMessage, earlier: Ticket, event: TicketEvent) -> dict[str, object]:
    spec = rulebook_of(earlier.desk_version).spec
    line = routing_of(spec, row.message, "routed", earlier).to_dict()
    change = {"replaced_at": plain(event.at), "because": _BECAUSE.get(event.kind, event.kind)}
    return {name: line[name] for name in _DECISIVE} | change


def _cells(row: CustomerRow, held: Holdings) -> object:
    """A colleague's address on the same row is not this person's data."""
    if held.customer_key:
        return row.cells
    return row.cells | {"email": ", ".join(sorted(addresses_on(row) & held.addresses))}
