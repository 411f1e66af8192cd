"""Making a routing from a message and its ticket, and writing routings as JSONL and CSV."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from firstread.desk.conditions import LANGUAGE
from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.language.detection import language_of
from firstread.message import Failure, Message
from firstread.tickets.routing import FIELDS, Routing, Status
from firstread.tickets.ticket import Ticket

# JSON leaves these alone, but many programs split lines at them.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def write_jsonl(routings: Iterable[Routing], out: TextIO) -> None:
    write_lines(map(Routing.to_dict, routings), out)


def write_lines(lines: Iterable[dict[str, object]], out: TextIO) -> None:
    for fields in lines:
        line = _encode(fields)
        out.write((line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n")


def write_csv(spec: DeskSpec, routings: Iterable[Routing], out: TextIO) -> None:
    """Write a column for each field and fact. No cell runs as a formula in a spreadsheet."""
    from defusedcsv import csv

    # A desk may have a fact called "priority", which must not take the routing's column.
    facts = {fact: f"reading_{fact}" if fact in FIELDS else fact for fact in spec.facts}
    columns = [
        name for field in FIELDS for name in (facts.values() if field == "reading" else [field])
    ]
    writer = csv.writer(out)
    # A fact called "language" had that heading before tickets had a language, and keeps it.
    headings = (
        {LANGUAGE: "detected_language", facts[LANGUAGE]: LANGUAGE} if LANGUAGE in facts else {}
    )
    writer.writerow([headings.get(column, column) for column in columns])
    for routing in routings:
        cells = routing.to_dict()
        cells |= {facts[fact]: value for fact, value in (routing.reading or {}).items()}
        cells["priors"] = [prior.id or prior.received.isoformat() for prior in routing.priors]
        cells["candidates"] = [
            each.serial or each.name or format_value(each.family) for each in routing.candidates
        ]
        writer.writerow([_cell(cells.get(column)) for column in columns])


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else format_value(value)


def failed(spec: DeskSpec, failure: Failure) -> Routing:
    return Routing(id=failure.id, status="failed", reason=str(failure), desk_version=spec.version)


def routing_of(
    spec: DeskSpec,
    message: Message,
    status: Status,
    ticket: Ticket | None = None,
    reason: str | None = None,
) -> Routing:
    record = ticket.case.record if ticket else message.record
    return Routing(
        id=message.id,
        status=status,
        reason=reason,
        parent_id=_parent_id(ticket, status) if ticket else None,
        sender=message.sender,
        received=message.received.astimezone(spec.zone),
        channel=message.channel,
        customer_id=record.customer_id,
        known_customer=record.plan is not None,
        plan=ticket.decision.plan if ticket else record.plan,
        device_family=record.device_family,
        device_families=record.families,
        serial=record.serial,
        matched_by=record.matched_by,
        candidates=record.candidates,
        text=message.text,
        full_text=message.full_text,
        language=ticket.case.language if ticket else language_of(message.text),
        attachments=tuple(attachment.name for attachment in message.attachments),
        desk_version=spec.version,
        **(_decided(ticket) if ticket else {"flags": tuple(sorted(map(str, message.flags)))}),
    )


def _parent_id(ticket: Ticket, status: Status) -> str | None:
    if status == "reply":
        return ticket.case.id
    return ticket.came_from.id if ticket.came_from else None


def _decided(ticket: Ticket) -> dict[str, Any]:
    reading, decision = ticket.case.reading, ticket.decision
    return {
        "reading": dict(reading.facts),
        "confidence": reading.confidence,
        "runner_up": reading.runner_up,
        "suspected": reading.suspected,
        "unreadable": reading.unreadable,
        "relied_on": reading.relied_on,
        "reader": reading.reader,
        "reader_version": reading.reader_version,
        "queue": decision.queue,
        "priority": decision.priority,
        "sla_hours": decision.sla_hours,
        "due_at": ticket.due_at,
        "flags": ticket.flags,
        "repeat_count": ticket.repeat_count,
        "priors": ticket.priors,
        "rule": decision.rule,
        "priority_rule": decision.priority_rule,
        "why": decision.why,
    }
