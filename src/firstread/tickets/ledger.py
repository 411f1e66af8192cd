"""Reading a ledger: the lines of `route --format jsonl` or `export`, as tickets and outcomes.

Replay and the review each validate only the fields that they use, so a line that another program
wrote is not rejected for a field that does not matter.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SkipValidation,
    TypeAdapter,
    ValidationError,
    field_validator,
)

from firstread import limits
from firstread.desk.fields import Vocabulary
from firstread.desk.schema import DeskSpec
from firstread.desk.sections import Remedy
from firstread.errors import InputError
from firstread.language.codes import CODES
from firstread.language.detection import language_of
from firstread.masking import mask
from firstread.message import Flag, Record
from firstread.reading import Facts, Reading, Value
from firstread.rules.rulebook import Decision
from firstread.tables.columns import Columns
from firstread.tables.dates import Dates
from firstread.tables.json_rows import bounded_lines, is_json_line, json_rows, line_rows
from firstread.tables.rows import Row
from firstread.tickets.repeats import Prior
from firstread.tickets.routing import Status
from firstread.tickets.ticket import Case, Outcome, Ticket
from firstread.util.encoding import open_text

Line = Mapping[str, Any]
_Model = TypeVar("_Model", bound=BaseModel)

_COLUMNS = Columns({}, required=("id", "status"))
# `export` also prints the messages that are not routed yet.
_STATUSES = Vocabulary("status", (*get_args(Status), "waiting"), blank="routed")
_ENGINE_FLAGS = frozenset(map(str, Flag))
_NO_FLAGS = frozenset[str]()
# What the rules can test, and a line that another program wrote may lack.
_TESTED = ("plan", "known_customer", "device_family", "channel", "unreadable", "suspected")
# A file with this many bad lines before a good one is no ledger.
_FIRST_LINES = 20
_TIME = TypeAdapter(datetime)


def read_rows(path: Path) -> Iterator[tuple[Row, str | None]]:
    """Yield each row with its line as written, or with None if the file is one JSON document."""
    with path.open("rb") as stream:
        text = open_text(stream)
        if rows := _document_rows(text):
            yield from ((row, None) for row in rows)
            return
        text.seek(0)
        latest = ""
        lines = (latest := line for line in bounded_lines(text))
        for row in line_rows(lines, _COLUMNS, verbatim=True):
            yield row, latest


def _document_rows(text: TextIO) -> Iterator[Row] | None:
    """Return the rows of a text that is one JSON document, or None if it is to be read by line."""
    top = [line.strip() for line in islice(bounded_lines(text), _FIRST_LINES)]
    first = next((line for line in top if line.startswith(("{", "["))), None)
    if not first or is_json_line(first.encode(errors="replace")):
        return None
    is_list = "".join("".join(line[:100] for line in top).split()).startswith('[{"')
    text.seek(0)
    rows = json_rows(text, _COLUMNS, verbatim=True)
    if is_list:
        return rows
    with suppress(InputError):
        if (row := next(rows, None)) and not row.error:
            return chain([row], rows)
    return None


def is_ledger(path: Path) -> bool:
    """Return whether the file starts with routed lines. A queue and a status do not prove that."""
    if not path.is_file():
        return False
    try:
        first = [row.cells for row, _ in islice(read_rows(path), _FIRST_LINES)]
    except InputError:
        return False
    return any("desk_version" in line or {"reading", "queue"} <= line.keys() for line in first)


@dataclass(frozen=True, slots=True)
class RecordedTicket:
    """A ticket to replay, and what its record leaves unknown."""

    ticket: Ticket
    missing: tuple[str, ...] = ()
    """The fields that rules can test, and its line lacked."""
    has_flags: bool = True
    has_due_at: bool = True
    """False too for a thread, whose clock may run from a reply."""
    new_reading: Reading | None = None
    """How the changed desk would read it, if that is not as it was read."""

    @property
    def due_at(self) -> datetime | None:
        return self.ticket.due_at if self.has_due_at else None

    @property
    def flags(self) -> frozenset[str] | None:
        """The flags that rules raised."""
        return frozenset(self.ticket.decision.flags) - _ENGINE_FLAGS if self.has_flags else None


class _Fields(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class RoutedFields(_Fields):
    """How a ticket was read and routed, under the names that a line gives these fields."""

    text: str = ""
    channel: str | None = None
    language: SkipValidation[str | None] = None
    reading: dict[str, Value]
    confidence: Annotated[float, Field(ge=0, le=1)] = 1
    runner_up: Value = None
    unreadable: str | None = None
    customer_id: str | None = None
    known_customer: SkipValidation[bool | None] = None
    plan: str | None = None
    device_family: str | None = None
    serial: str | None = None
    repeat_count: Annotated[int, Field(ge=1)] = 1
    desk_version: str | None = None
    queue: str
    priority: str | None = None
    rule: str | None = None
    priority_rule: str | None = None

    def ticket(self, id: str, received: datetime) -> Ticket:
        """Return a ticket with these fields and no others. It has no clock."""
        reading, record, language = self.to_reading(), self.to_record(), self.to_language()
        case = Case(
            id, received, self.text, self.channel, reading, record, _NO_FLAGS, language=language
        )
        decision = _decision(self.queue, self.priority, self.rule, self.priority_rule)
        return Ticket(case, decision, received, self.repeat_count, (), self.desk_version or "")

    def to_reading(self, suspected: tuple[str, ...] = ()) -> Reading:
        return Reading(
            _shared_facts(*self.reading.items()),
            self.confidence,
            "recorded",
            runner_up=self.runner_up,
            suspected=suspected,
            unreadable=self.unreadable,
        )

    def to_language(self) -> str | None:
        """An older line has none, and another program's may mean something else by the name."""
        return self.language if self.language in CODES else language_of(self.text)

    def to_record(self, families: tuple[str, ...] = ()) -> Record:
        plan = None if self.known_customer is False else self.plan
        families = families or ((self.device_family,) if self.device_family else ())
        return Record(self.customer_id, plan, families, self.serial)


def fields_of(ticket: Ticket) -> dict[str, Any]:
    """Return the ticket's `RoutedFields`, as a dict."""
    case, decision = ticket.case, ticket.decision
    reading, record = case.reading, case.record
    return {
        "text": case.text,
        "channel": case.channel,
        "language": case.language,
        "reading": reading.facts,
        "confidence": reading.confidence,
        "runner_up": reading.runner_up,
        "unreadable": reading.unreadable,
        "customer_id": record.customer_id,
        "plan": record.plan,
        "device_family": record.device_family,
        "serial": record.serial,
        "repeat_count": ticket.repeat_count,
        "desk_version": ticket.desk_version or None,
        "queue": decision.queue,
        "priority": decision.priority,
        "rule": decision.rule or None,
        "priority_rule": decision.priority_rule,
    }


# A review holds months of tickets, which have few distinct decisions and readings between them.
@lru_cache(maxsize=4096)
def _decision(
    queue: str,
    priority: str | None,
    rule: str | None,
    priority_rule: str | None,
    hours: float | None = None,
    flags: frozenset[str] = _NO_FLAGS,
) -> Decision:
    ordered = tuple(sorted(flags))
    return Decision(queue, priority, hours, ordered, "", hours or 0, rule or "", priority_rule, "")


@lru_cache(maxsize=4096)
def _shared_facts(*facts: tuple[str, Value]) -> Facts:
    return dict(facts)


class _Prior(BaseModel):
    received: datetime


class _Confirmation(BaseModel):
    corrected: bool = False


class _ReplayFields(RoutedFields):
    runner_up: SkipValidation[Value] = None
    known_customer: bool | None = None
    thread: str | None = None
    suspected: tuple[str, ...] = ()
    device_families: tuple[str, ...] = ()
    priors: tuple[_Prior, ...] = ()
    sla_hours: float | None = None
    due_at: datetime | None = None
    flags: frozenset[str] | None = None
    confirmation: _Confirmation | None = None


class _OutcomeFields(_Fields):
    exchanges: Annotated[int, Field(ge=0)] | None = None
    remedy: Remedy | Literal["none"] = "none"
    at_risk: bool = False
    lost: bool = False
    hours_to_resolve: Annotated[float, Field(ge=0)] | None = None
    answer: Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)] = ""

    @field_validator("remedy", mode="before")
    @classmethod
    def _any_case(cls, remedy: object) -> object:
        return remedy.strip().lower() if isinstance(remedy, str) else remedy


class LineParser:
    """Parses one desk's lines. Each method raises InputError for a bad one."""

    def __init__(self, spec: DeskSpec) -> None:
        self._zone, self._dates = spec.zone, Dates(spec.zone, spec.date_order)
        self._tests_language = spec.tests_language

    def status(self, line: Line) -> Value:
        return _STATUSES.parse(line.get("status"))

    def id(self, line: Line) -> str:
        """Return the id, which is empty for a row of the history that had none."""
        if isinstance(id := line.get("id"), str | int):
            return str(id)
        raise InputError("id is missing" if id is None else "id: expected a valid string")

    def received(self, line: Line) -> datetime | None:
        """Return the time in the desk's zone. One that is written with no zone is in it."""
        try:
            moment = self._dates.parse(written := line.get("received"))
        except InputError as error:
            # Tables' dates have a narrower range of years than a line's may.
            try:
                moment = self._placed(_TIME.validate_python(written))
            except (ValidationError, InputError):
                raise error from None
        return moment and moment.astimezone(self._zone)

    def routed(self, line: Line) -> RoutedFields:
        return _validated(RoutedFields, line)

    def outcome(self, line: Line) -> Outcome | None:
        if (written := line.get("outcome")) in (None, ""):
            return None
        if not isinstance(written, Mapping):
            raise InputError("outcome: expected an object")
        given = _validated(_OutcomeFields, written, "outcome.")
        return Outcome(
            exchanges=given.exchanges,
            answer=mask(given.answer.strip()) or None,
            remedy=None if given.remedy == "none" else given.remedy,
            at_risk=given.at_risk,
            lost=given.lost,
            resolved=written.get("resolved") is True,
            hours_to_resolve=given.hours_to_resolve,
        )

    def recorded(self, line: Line) -> RecordedTicket:
        """Return a routed line's ticket as it now stands, with all that a replay compares."""
        if (received := self.received(line)) is None:
            raise InputError("received is missing")
        given = _validated(_ReplayFields, line)
        flags = given.flags or _NO_FLAGS
        case = Case(
            self.id(line),
            received,
            given.thread or given.text,
            given.channel,
            given.to_reading(given.suspected),
            given.to_record(given.device_families),
            flags & _ENGINE_FLAGS,
            language=given.to_language(),
        )
        rules = given.rule, given.priority_rule
        due_at = self._placed(given.due_at) if given.due_at and line.get("thread") is None else None
        ticket = Ticket(
            case,
            _decision(given.queue, given.priority, *rules, given.sla_hours, flags),
            due_at or received,
            given.repeat_count,
            tuple(Prior(self._placed(prior.received)) for prior in given.priors),
            given.desk_version or "",
            was_corrected=bool(given.confirmation and given.confirmation.corrected),
        )
        missing = tuple(name for name in _TESTED if name not in line)
        if self._tests_language and not (given.text or "language" in line):
            missing += ("language",)
        return RecordedTicket(ticket, missing, given.flags is not None, due_at is not None)

    def _placed(self, moment: datetime) -> datetime:
        if not 1900 < moment.year < 9000:
            raise InputError(f"the year {moment.year} is out of range")
        return moment if moment.tzinfo else moment.replace(tzinfo=self._zone)


def _validated(model: type[_Model], fields: Line, prefix: str = "") -> _Model:
    """Validate the fields, of which a null or empty one counts as absent."""
    try:
        return model.model_validate({k: v for k, v in fields.items() if v is not None and v != ""})
    except ValidationError as error:
        first = error.errors()[0]
        place = prefix + ".".join(str(step)[:40] for step in first["loc"][: 1 if prefix else 2])
        if first["type"] == "missing":
            raise InputError(f"{place} is missing") from None
        cause = "expected an object" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{place}: {cause.replace('Input should be', 'expected')}") from None
