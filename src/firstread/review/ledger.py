"""A review's periods from a ledger file, which is read once, keeping only the months needed."""

import json
from collections import OrderedDict, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.review.periods import MOST_SINCE, Period, Window, calendar_windows
from firstread.review.tickets import Gradings, PastTicket, as_counted, informative
from firstread.tickets.ledger import Line, LineParser, read_rows
from firstread.tickets.ticket import Outcome

MOST_BAD_LINES = 10_000
# What another program writes for a ticket that nobody has yet dealt with.
_UNTOUCHED = (Outcome(exchanges=0), Outcome(exchanges=0, resolved=True))
# These may be written into the desk's folder.
_NAMES = (
    *("id", "queue", "priority", "rule", "priority_rule", "desk_version"),
    *("plan", "device_family", "channel"),
)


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
    """Return the periods, newest first, for a review of `month` or else the ledger's latest."""
    months, bad = _Months(spec, month), list[BadLine]()
    try:
        for row, written in read_rows(path):
            try:
                row.check()
                months.add(row.cells, row.place)
            except InputError as error:
                text = written or json.dumps(row.cells, ensure_ascii=False, default=str)
                bad.append(BadLine(int(row.place.partition(".")[0]), str(error), text.rstrip("\n")))
                if len(bad) > MOST_BAD_LINES:
                    raise InputError(f"more than {MOST_BAD_LINES:,} lines are bad") from None
        if not months.windows:
            raise InputError("it has no dated line of `route --format jsonl`")
    except (InputError, OSError) as error:
        first = f"; line {bad[0].number}: {bad[0].cause}" if bad else ""
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}{first}") from None
    return months.periods(), LedgerProblems(path.name, bad)


class _Months:
    """Sorts lines into months, and drops each month that a later one makes too old."""

    def __init__(self, spec: DeskSpec, month: str | None) -> None:
        self._spec, self._parser = spec, LineParser(spec)
        self._follows_the_ledger = month is None
        self.windows: list[Window] = [] if month is None else calendar_windows(spec, month)
        self._tickets: dict[str, dict[tuple[str, datetime], Gradings]] = defaultdict(dict)
        self._since: OrderedDict[tuple[str, datetime], Gradings] = OrderedDict()
        self._days: set[date] = set()
        self._reply_outcomes: dict[str, Outcome] = {}

    def add(self, line: Line, place: str) -> None:
        parser = self._parser
        status, id, received = parser.status(line), parser.id(line), parser.received(line)
        outcome, ticket = informative(parser.outcome(line)), None
        if outcome in _UNTOUCHED:
            outcome = None
        if status == "routed" and line.get("state") != "spam":
            if received is None:
                raise InputError("received is missing")
            ticket = self._gradings(
                line, id or f"#{line.get('number') or place}", received, outcome
            )
        if received is None:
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
        elif ticket:
            self._keep(self._since, ticket)
            if len(self._since) > MOST_SINCE:
                self._since.popitem(last=False)
        elif status == "reply" and outcome and (parent := line.get("parent_id")):
            self._reply_outcomes[str(parent)] = outcome

    def periods(self) -> list[Period]:
        latest, *earlier = (
            Period(window, self._counted(self._tickets[window.month]), self._days)
            for window in self.windows
        )
        return [replace(latest, since=self._counted(self._since)), *earlier]

    def _counted(self, kept: Mapping[tuple[str, datetime], Gradings]) -> list[PastTicket]:
        return list(map(self._with_reply_outcome, as_counted(list(kept.values()))))

    def _gradings(
        self, line: Line, id: str, received: datetime, outcome: Outcome | None
    ) -> Gradings:
        """A line of `export` shows the ticket as it stands, and has its gradings under two keys."""
        main, sent_to = self._spec.main_fact, self._sent_to(line)

        def graded(fields: Line) -> PastTicket:
            for name in _NAMES:
                if len(str(fields.get(name))) > limits.FIELD_CHARACTERS:
                    raise InputError(f"{name}: longer than {limits.FIELD_CHARACTERS:,} characters")
            routed = self._parser.routed(fields)
            if main not in routed.reading:
                raise InputError(f"the reading has no {main}; is this another desk's ticket?")
            routed.text = routed.text[: limits.TEXT_CHARACTERS]
            ticket = routed.ticket(id, received)
            return PastTicket(ticket, ticket.case.theme(self._spec), outcome, sent_to)

        first, refiled = (
            graded({**line, **line[key]}) if isinstance(line.get(key), Mapping) else None
            for key in ("first", "refiled")
        )
        return Gradings(first or graded(line), refiled)

    def _sent_to(self, line: Line) -> str | None:
        outcome = line.get("outcome") or {}
        if queue := line.get("sent_to") or outcome.get("sent_to") or outcome.get("queue"):
            return str(queue)[: limits.FIELD_CHARACTERS]
        is_checked, queue = line.get("confirmation") or line.get("refiled"), str(line.get("queue"))
        return queue if is_checked and queue in self._spec.queues else None

    def _keep(self, kept: dict[tuple[str, datetime], Gradings], ticket: Gradings) -> None:
        """Count a ticket that is listed twice once, with its first grade and its last outcome."""
        last = ticket.first
        if before := kept.get(key := (last.id, last.case.received)):
            first, refiled = before.first, ticket.refiled or before.refiled
            outcome, sent_to = last.outcome or first.outcome, last.sent_to or first.sent_to
            ticket = Gradings(
                replace(first, outcome=outcome, sent_to=sent_to),
                refiled and replace(refiled, outcome=outcome, sent_to=sent_to),
            )
        kept[key] = ticket

    def _with_reply_outcome(self, ticket: PastTicket) -> PastTicket:
        late = None if ticket.outcome else self._reply_outcomes.get(ticket.id)
        return replace(ticket, outcome=late) if late else ticket
