"""A ticket that was decided once, with all that it takes to decide it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from firstread.errors import InputError
from firstread.message import Flag, Record
from firstread.reading import Facts, Reading, Value
from firstread.rules.rulebook import Decision
from firstread.tickets.ticket import Case, Ticket

_ENGINE_FLAGS = frozenset(map(str, Flag))
# What the rules can test, and a line that another program wrote may lack.
_NEEDED = ("plan", "known_customer", "device_family", "channel", "unreadable", "suspected")


class Ruling(NamedTuple):
    """What a desk made of a ticket. Hours, a due time or flags that are not known are None."""

    queue: str
    priority: str | None
    sla_hours: float | None
    due_at: datetime | None
    flags: frozenset[str] | None
    rule: str | None
    priority_rule: str | None

    @classmethod
    def of(cls, decision: Decision, due_at: datetime | None) -> Self:
        flags = frozenset(decision.flags) - _ENGINE_FLAGS
        rules = decision.rule, decision.priority_rule
        return cls(decision.queue, decision.priority, decision.sla_hours, due_at, flags, *rules)


@dataclass(frozen=True, slots=True)
class DecidedTicket:
    case: Case
    repeat_count: int
    priors: tuple[datetime, ...]
    recorded: Ruling
    desk_version: str | None
    missing: tuple[str, ...] = ()
    """The fields that its line lacked."""
    is_corrected: bool = False
    new_reading: Reading | None = None
    """How the changed desk would read it, if that is not as it was read."""

    @classmethod
    def of(cls, ticket: Ticket, desk_version: str, *, has_own_clock: bool) -> Self:
        """`has_own_clock`: its due time runs from its arrival, and from no reply."""
        priors = tuple(prior.received for prior in ticket.priors)
        recorded = Ruling.of(ticket.decision, ticket.due_at if has_own_clock else None)
        return cls(ticket.case, ticket.repeat_count, priors, recorded, desk_version)

    def read_as(self, facts: Facts, confidence: float | None = None) -> Self:
        """With a `confidence`, the reader is taken to have no other doubt about it."""
        reading = replace(self.case.reading, facts={**self.case.reading.facts, **facts})
        if confidence is not None:
            reading = replace(reading, confidence=confidence, unreadable=None)
        return replace(self, new_reading=reading)


class _Prior(BaseModel):
    received: datetime


class _Confirmation(BaseModel):
    corrected: bool = False


class _Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    id: str
    received: datetime
    reading: dict[str, Value]
    queue: str
    priority: str | None = None
    sla_hours: float | None = None
    due_at: datetime | None = None
    flags: frozenset[str] | None = None
    rule: str | None = None
    priority_rule: str | None = None
    desk_version: str | None = None
    text: str | None = None
    thread: str | None = None
    channel: str | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    unreadable: str | None = None
    suspected: tuple[str, ...] | None = None
    customer_id: str | None = None
    known_customer: bool | None = None
    plan: str | None = None
    device_family: str | None = None
    device_families: tuple[str, ...] | None = None
    serial: str | None = None
    repeat_count: Annotated[int, Field(ge=1)] | None = None
    priors: tuple[_Prior, ...] | None = None
    confirmation: _Confirmation | None = None


def decided_ticket(fields: Mapping[str, object], zone: tzinfo) -> DecidedTicket:
    """From a routed line of `route` or `export`. A time with no zone is in `zone`."""
    try:
        line = _Line.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg'].lower()}") from None

    def placed(moment: datetime) -> datetime:
        if not 1900 < moment.year < 9000:
            raise InputError(f"the year {moment.year} is out of range")
        return moment if moment.tzinfo else moment.replace(tzinfo=zone)

    reading = Reading(
        line.reading,
        1.0 if line.confidence is None else line.confidence,
        "recorded",
        suspected=line.suspected or (),
        unreadable=line.unreadable,
    )
    plan = None if line.known_customer is False else line.plan
    families = line.device_families or ((line.device_family,) if line.device_family else ())
    record = Record(line.customer_id, plan, families, line.serial)
    raised = (line.flags or frozenset()) & _ENGINE_FLAGS
    text = line.thread or line.text or ""
    recorded = Ruling(
        line.queue,
        line.priority,
        line.sla_hours,
        placed(line.due_at) if line.due_at and line.thread is None else None,
        None if line.flags is None else line.flags - raised,
        line.rule,
        line.priority_rule,
    )
    return DecidedTicket(
        Case(line.id, placed(line.received), text, line.channel, reading, record, raised),
        line.repeat_count or 1,
        tuple(placed(prior.received) for prior in line.priors or ()),
        recorded,
        line.desk_version,
        missing=tuple(name for name in _NEEDED if name not in fields),
        is_corrected=bool(line.confirmation and line.confirmation.corrected),
    )
