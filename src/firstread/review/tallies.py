"""Tallies: a reviewed month's counts, kept for a later review whose ledger lacks that month."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.reading import Value
from firstread.review.changes import Change
from firstread.review.folder import FOLDER
from firstread.review.periods import Month, Period
from firstread.review.tickets import PastTicket
from firstread.tickets.ledger import RoutedFields, fields_of
from firstread.util.files import atomic_write

_MOST_ALIKE = 10_000_000


class _Kind(BaseModel):
    """The fields of a ticket that a vote needs. None quotes or identifies a customer."""

    theme: Value
    reading: dict[str, Value]
    queue: str
    priority: str | None
    rule: str | None
    priority_rule: str | None
    desk_version: str | None
    plan: str | None
    device_family: str | None
    channel: str | None
    language: str | None = None
    repeat_count: int


class _Group(BaseModel):
    kind: _Kind
    revealed: str | None
    tickets: int = Field(ge=1, le=_MOST_ALIKE)


class _Tally(BaseModel):
    intake_days: list[date]
    groups: list[_Group]


def write_tally(desk: Path, period: Period, month: Month) -> None:
    """Save the period's tickets as counts by their fields and revealed grade."""
    if not period.tickets:
        return
    counts = Counter(
        (
            _Kind(theme=ticket.theme, **fields_of(ticket.first)).model_dump_json(),
            month.revealed(ticket),
        )
        for ticket in period.tickets
    )
    first, end = period.window.start.date(), period.window.end.date()
    tally = _Tally(
        intake_days=sorted(day for day in period.intake_days if first <= day < end),
        groups=[
            _Group(kind=_Kind.model_validate_json(kind), revealed=revealed, tickets=tickets)
            for (kind, revealed), tickets in counts.items()
        ],
    )
    with atomic_write(_path(desk, period)) as out:
        out.write(tally.model_dump_json().encode() + b"\n")


def with_tally(desk: Path, spec: DeskSpec, period: Period, history: Sequence[Change]) -> Period:
    """Return the period as its tally has it, unless the ledger has as many of its tickets."""
    if not (path := _path(desk, period)).exists():
        return period
    try:
        tally = _Tally.model_validate_json(path.read_bytes())
    except ValidationError:
        cause = "this file is damaged; remove it, and put that month in the ledger"
        raise InputError(f"{path}: {cause}") from None
    if sum(group.tickets for group in tally.groups) <= len(period.tickets):
        return period
    # Without their words, nothing says which tickets a change made since has put right.
    changed = {
        theme
        for change in history
        if change.status == "applied" and change.month >= period.window.month
        for theme in (change.theme, *change.others)
    }
    tickets: list[PastTicket] = []
    for group in tally.groups:
        votes = group.revealed in spec.priorities and group.kind.theme not in changed
        first = RoutedFields(**vars(group.kind)).ticket("", period.window.start)
        ticket = PastTicket(first, group.kind.theme, revealed=group.revealed if votes else None)
        tickets += [ticket] * group.tickets
    return Period(period.window, tickets, tally.intake_days)


def _path(desk: Path, period: Period) -> Path:
    return desk / FOLDER / "tallies" / f"{period.window.month}.json"
