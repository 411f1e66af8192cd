"""What every report is made of, and its table as a page and as CSV."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from defusedcsv import csv

from firstread.errors import InputError
from firstread.server.reports.charts import Chart

Cell = str | int | float | date | None
_FORMATS = {"text": "", "count": ",", "share": ".1%", "money": ",.4f"}


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    kind: Literal["text", "count", "share", "money"] = "count"
    when_none: str = "missing"

    def show(self, cell: Cell) -> str:
        return self.when_none if cell is None else format(cell, _FORMATS[self.kind])


@dataclass(frozen=True, slots=True)
class Report:
    about: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    charts: Sequence[Chart]
    figures: Sequence[tuple[str, str]] = ()
    """The headlines: each a figure, and what it is of."""
    warnings: Sequence[str] = ()

    def shown_rows(self) -> Iterator[list[tuple[Column, str]]]:
        for row in self.rows:
            yield [(each, each.show(cell)) for each, cell in zip(self.columns, row, strict=True)]

    def as_csv(self) -> str:
        """What is not known is an empty cell. The mark at the start tells Excel it is UTF-8."""
        out = io.StringIO()
        rows = [[column.name for column in self.columns], *self.rows]
        csv.writer(out).writerows(map(_for_csv, row) for row in rows)
        return f"\ufeff{out.getvalue()}"


def _for_csv(cell: Cell) -> Cell:
    if isinstance(cell, str):
        # defusedcsv looks only at the first character, and a spreadsheet skips white space.
        return " ".join(cell.split())
    return round(cell, 6) if isinstance(cell, float) else cell


_DAY = timedelta(days=1)
_DEFAULT_DAYS = 30
_MOST_DAYS = 3660
_MOST_STEPS = 62
_YEARS = range(1970, 3000)


@dataclass(frozen=True, slots=True)
class Period:
    """Both days are included."""

    first: date
    last: date
    zone: ZoneInfo

    @classmethod
    def parse(cls, first: str, last: str, zone: ZoneInfo, now: datetime) -> "Period":
        end = _date(last) if last else now.astimezone(zone).date()
        start = _date(first) if first else end - (_DEFAULT_DAYS - 1) * _DAY
        if start > end:
            raise InputError(f"The first day, {start}, is after the last, {end}.")
        if (end - start).days >= _MOST_DAYS:
            raise InputError(f"A report covers at most {_MOST_DAYS:,} days.")
        return cls(start, end, zone)

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, time(), self.zone).astimezone(UTC)

    @property
    def end(self) -> datetime:
        """The first moment after it."""
        return datetime.combine(self.last + _DAY, time(), self.zone).astimezone(UTC)

    @property
    def step(self) -> str:
        days = (self.last - self.first).days + 1
        return "day" if days <= _MOST_STEPS else "week" if days <= 7 * _MOST_STEPS else "month"

    @property
    def step_heading(self) -> str:
        return "day" if self.step == "day" else f"{self.step} from"

    def steps(self) -> Iterator["Period"]:
        """Weeks start on Monday. The first and last step may be cut short."""
        day = self.first
        while day <= self.last:
            following = {
                "day": day + _DAY,
                "week": day + (7 - day.weekday()) * _DAY,
                "month": day + relativedelta(months=1, day=1),
            }[self.step]
            yield Period(day, min(following - _DAY, self.last), self.zone)
            day = following

    def label(self, step: "Period") -> str:
        day = step.first
        return f"{day:%b %Y}" if self.step == "month" else f"{day.day} {day:%b}"


def _date(written: str) -> date:
    try:
        day = date.fromisoformat(written.strip())
    except ValueError:
        raise InputError(f"{written[:40]!r} is not a date. Write it as YYYY-MM-DD.") from None
    if day.year not in _YEARS:
        raise InputError(f"The year must be from {_YEARS[0]} to {_YEARS[-1]}, not {day.year}.")
    return day
