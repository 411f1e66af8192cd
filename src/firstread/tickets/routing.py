"""The result for one message: a line of `route --format jsonl`."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from firstread.message import Device
from firstread.reading import Facts, Value
from firstread.tickets.repeats import Prior

Status = Literal["routed", "reply", "held", "duplicate", "failed"]
NEVER_A_TICKET = ("reply", "held", "duplicate", "failed")
_NOT_PLAIN = (
    *("received", "due_at", "device_families", "attachments"),
    *("suspected", "relied_on", "flags"),
)


@dataclass(frozen=True, kw_only=True)
class Routing:
    """docs/reference/output.md describes each field."""

    id: str
    status: Status
    reason: str | None = None
    parent_id: str | None = None
    sender: str | None = None
    received: datetime | None = None
    channel: str | None = None
    customer_id: str | None = None
    known_customer: bool | None = None
    plan: str | None = None
    device_family: str | None = None
    device_families: tuple[str, ...] = ()
    serial: str | None = None
    matched_by: str | None = None
    candidates: tuple[Device, ...] = ()
    text: str | None = None
    full_text: str | None = None
    language: str | None = None
    attachments: tuple[str, ...] = ()
    reading: Facts | None = None
    confidence: float | None = None
    runner_up: Value = None
    suspected: tuple[str, ...] = ()
    unreadable: str | None = None
    relied_on: tuple[str, ...] = ()
    reader: str | None = None
    reader_version: str | None = None
    desk_version: str
    queue: str | None = None
    priority: str | None = None
    sla_hours: float | None = None
    due_at: datetime | None = None
    flags: tuple[str, ...] = ()
    repeat_count: int | None = None
    priors: tuple[Prior, ...] = ()
    rule: str | None = None
    priority_rule: str | None = None
    why: str | None = None

    def to_dict(self) -> dict[str, object]:
        """The same fields as plain JSON values."""
        line = dict(vars(self))
        for name in _NOT_PLAIN:
            line[name] = _plain(line[name])
        line["priors"] = [
            {"id": prior.id, "received": _plain(prior.received)} for prior in self.priors
        ]
        line["candidates"] = [
            {"serial": each.serial, "device_family": each.family, "name": each.name or None}
            for each in self.candidates
        ]
        return line


FIELDS = tuple(field.name for field in fields(Routing))


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return list(value) if isinstance(value, tuple) else value
