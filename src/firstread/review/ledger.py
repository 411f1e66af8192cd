"""A ledger file, read once, keeping only the months that a review needs."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import ConfigDict, Field, ValidationError, field_validator

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.desk.sections import Remedy
from firstread.errors import InputError
from firstread.masking import mask
from firstread.reading import Value
from firstread.review.periods import Period, Window, calendar_windows
from firstread.review.tickets import Filed, Outcome, PastTicket, as_counted
from firstread.tables.columns import Columns
from firstread.tables.dates import Dates
from firstread.tables.json_rows import bounded_lines, json_rows, line_rows
from firstread.tables.rows import Row
from firstread.tickets.routing import Status
from firstread.util.encoding import open_text
from firstread.util.serialization import BlankIsAbsent

_Name = Annotated[str, Field(max_length=limits.FIELD_CHARACTERS)]
_Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]


class _Part(BlankIsAbsent):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _Outcome(_Part):
    exchanges: Annotated[int, Field(ge=0)] | None = None
    remedy: Remedy | Literal["none"] = "none"
    at_risk: bool = False
    lost: bool = False
    hours_to_resolve: Annotated[float, Field(ge=0)] | None = None
    answer: _Text = ""
    queue: _Name | None = None
    sent_to: _Name | None = None

    @field_validator("remedy", mode="before")
    @classmethod
    def _any_case(cls, remedy: object) -> object:
        return remedy.strip().lower() if isinstance(remedy, str) else remedy


class Envelope(_Part):
    """What any line has, be it a ticket or not."""

    status: Status = "routed"
    id: _Name
    parent_id: _Name | None = None
    received: _Name | None = None
    outcome: _Outcome | None = None

    def arrival(self, spec: DeskSpec) -> datetime | None:
        moment = Dates(spec.zone, spec.date_order).parse(self.received)
        return moment and moment.astimezone(spec.zone)

    def ending(self) -> Outcome | None:
        """An outcome in which nothing has happened yet is no outcome."""
        if not (given := self.outcome):
            return None
        remedy = None if given.remedy == "none" else given.remedy
        hours, answer = given.hours_to_resolve, mask(given.answer.strip())
        signs = remedy, given.at_risk, given.lost
        if given.exchanges is None and not (answer or any(signs)):
            return None
        outcome = Outcome(given.exchanges or 0, *signs, hours, answer)
        return None if outcome == Outcome() else outcome


class _Routed(_Part):
    text: _Text = ""
    reading: dict[str, Value]
    confidence: Annotated[float, Field(ge=0, le=1)] = 1
    runner_up: Value = None
    unreadable: str | None = None
    queue: _Name
    priority: _Name | None = None
    rule: _Name | None = None
    priority_rule: _Name | None = None
    desk_version: _Name | None = None
    plan: _Name | None = None
    device_family: _Name | None = None
    customer_id: _Name | None = None
    serial: _Name | None = None
    channel: _Name | None = None
    repeat_count: Annotated[int, Field(ge=1)] = 1
    sent_to: _Name | None = None


_Model = TypeVar("_Model", bound=_Part)


def envelope_of(line: Mapping[str, Any]) -> Envelope:
    return _validated(Envelope, line)


def ticket_of(spec: DeskSpec, line: Mapping[str, Any], envelope: Envelope) -> Filed:
    """From a routed line. One from `export` shows the ticket as it stands, and how it began."""
    first, refiled = (
        _as_it_stood(spec, line, envelope, line[key])
        if isinstance(line.get(key), Mapping)
        else None
        for key in ("first", "refiled")
    )
    return Filed(first or _as_it_stood(spec, line, envelope, {}), refiled)


def _as_it_stood(
    spec: DeskSpec, line: Mapping[str, Any], envelope: Envelope, then: Mapping[str, Any]
) -> PastTicket:
    if (received := envelope.arrival(spec)) is None:
        raise InputError("received is missing")
    routed = _validated(_Routed, {**line, **then})
    if spec.main_fact not in routed.reading:
        raise InputError(f"the reading has no {spec.main_fact}; is this another desk's ticket?")
    if line.get("known_customer") is False:
        routed.plan = None
    if envelope.outcome:
        routed.sent_to = routed.sent_to or envelope.outcome.sent_to or envelope.outcome.queue
    if (line.get("confirmation") or line.get("refiled")) and str(line.get("queue")) in spec.queues:
        routed.sent_to = routed.sent_to or str(line["queue"])
    theme = routed.reading[spec.main_fact]
    return PastTicket(
        id=envelope.id, received=received, theme=theme, outcome=envelope.ending(), **vars(routed)
    )


def _validated(model: type[_Model], line: Mapping[str, Any]) -> _Model:
    try:
        return model.model_validate(line)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(step)[:40] for step in first["loc"][:2])
        if first["type"] == "missing":
            raise InputError(f"{place} is missing") from None
        cause = "expected an object" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{place}: {cause.replace('Input should be', 'expected')}") from None


MOST_BAD_LINES = 10_000
_COLUMNS = Columns({}, required=("id", "status"))


class BadLine(NamedTuple):
    number: int
    cause: str
    text: str


@dataclass(frozen=True)
class LedgerProblems:
    name: str = ""
    bad_lines: list[BadLine] = field(default_factory=list)


def read_ledger(
    path: Path, spec: DeskSpec, month: str | None = None
) -> tuple[list[Period], LedgerProblems]:
    """The periods, newest first. With no `month`, the review is of the ledger's latest."""
    months, bad = _Months(spec, month), list[BadLine]()
    try:
        for row, written in _rows(path):
            try:
                row.check()
                months.add(row.cells)
            except InputError as error:
                bad.append(BadLine(int(row.place.partition(".")[0]), str(error), written))
                if len(bad) > MOST_BAD_LINES:
                    raise InputError(f"more than {MOST_BAD_LINES:,} lines are bad") from None
        if not months.windows:
            raise InputError("it has no dated line of `route --format jsonl`")
    except (InputError, OSError) as error:
        first = f"; line {bad[0].number}: {bad[0].cause}" if bad else ""
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}{first}") from None
    return months.periods(), LedgerProblems(path.name, bad)


def _rows(path: Path) -> Iterator[tuple[Row, str]]:
    """Each row, and its line as it was written."""
    with path.open("rb") as stream:
        text = open_text(stream)
        is_one_list = "".join(text.read(1000).split()).startswith('[{"')
        text.seek(0)
        if is_one_list:
            for row in json_rows(text, _COLUMNS, verbatim=True):
                yield row, json.dumps(row.cells, ensure_ascii=False, default=str)
            return
        latest = ""
        lines = (latest := line for line in bounded_lines(text))
        for row in line_rows(lines, _COLUMNS, verbatim=True):
            yield row, latest.rstrip("\n")


class _Months:
    def __init__(self, spec: DeskSpec, month: str | None) -> None:
        self._spec, self._follows_the_ledger = spec, month is None
        self.windows: list[Window] = [] if month is None else calendar_windows(spec, month)
        self._tickets: dict[str, dict[tuple[str, datetime], Filed]] = defaultdict(dict)
        self._days: set[date] = set()
        self._late_outcomes: dict[str, Outcome] = {}

    def add(self, line: Mapping[str, Any]) -> None:
        envelope = envelope_of(line)
        is_ticket = envelope.status == "routed" and line.get("state") != "spam"
        ticket = ticket_of(self._spec, line, envelope) if is_ticket else None
        if (received := ticket.first.received if ticket else envelope.arrival(self._spec)) is None:
            return
        month = f"{received:%Y-%m}"
        if self._follows_the_ledger and (not self.windows or month > self.windows[0].month):
            self.windows = calendar_windows(self._spec, month)
            for old in [each for each in self._tickets if each < self.windows[-1].month]:
                del self._tickets[old]
        if month < self.windows[-1].month:
            return
        self._days.add(received.date())
        if ticket and month <= self.windows[0].month:
            self._keep(self._tickets[month], ticket)
        elif envelope.status == "reply" and envelope.parent_id and (ending := envelope.ending()):
            self._late_outcomes[envelope.parent_id] = ending

    def _keep(self, kept: dict[tuple[str, datetime], Filed], ticket: Filed) -> None:
        """A ticket that is listed again has one vote: its first grade, and its last outcome."""
        last = ticket.first
        if before := kept.get(key := (last.id, last.received)):
            first, refiled = before.first, before.refiled
            outcome, sent_to = last.outcome or first.outcome, last.sent_to or first.sent_to
            refiled = ticket.refiled or refiled
            ticket = Filed(
                replace(first, outcome=outcome, sent_to=sent_to),
                refiled and replace(refiled, outcome=outcome, sent_to=sent_to),
            )
        kept[key] = ticket

    def periods(self) -> list[Period]:
        counted = (as_counted(list(self._tickets[each.month].values())) for each in self.windows)
        return [
            Period(window, list(map(self._ended, tickets)), self._days)
            for window, tickets in zip(self.windows, counted, strict=True)
        ]

    def _ended(self, ticket: PastTicket) -> PastTicket:
        late = None if ticket.outcome else self._late_outcomes.get(ticket.id)
        return replace(ticket, outcome=late) if late else ticket
