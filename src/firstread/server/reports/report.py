"""A report's table and CSV, and the period of days that it covers."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from defusedcsv import csv

from firstread.server.reports.charts import Chart

Cell = str | int | float | date | None
_FORMATS = {"text": "", "count": ",", "share": ".1%", "money": ",.4f"}
_DAY = timedelta(days=1)
_MOST_STEPS = 62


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
    """The headline figures, each with its caption."""
    warnings: Sequence[str] = ()

    def shown_rows(self) -> Iterator[list[tuple[Column, str]]]:
        """Yield each row as pairs of a column and its formatted cell."""
        for row in self.rows:
            yield [(each, each.show(cell)) for each, cell in zip(self.columns, row, strict=True)]

    def as_csv(self) -> str:
        """Return the table as CSV. An unknown is an empty cell, and the BOM is for Excel."""
        out = io.StringIO()
        rows = [[column.name for column in self.columns], *self.rows]
        csv.writer(out).writerows(map(_for_csv, row) for row in rows)
        return f"\ufeff{out.getvalue()}"


def _for_csv(cell: Cell) -> Cell:
    if isinstance(cell, str):
        # defusedcsv looks only at the first character, and a spreadsheet skips white space.
        return " ".join(cell.split())
    return round(cell, 6) if isinstance(cell, float) else cell


@dataclass(frozen=True, slots=True)
class Period:
    """A range of days in the desk's time zone. Both ends are included."""

    first: date
    last: date
    zone: ZoneInfo

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, time(), self.zone).astimezone(UTC)

    @property
    def end(self) -> datetime:
        """The first moment after the period."""
        return datetime.combine(self.last + _DAY, time(), self.zone).astimezone(UTC)

    @property
    def step(self) -> str:
        """The unit that charts count by: day, week or month."""
        days = (self.last - self.first).days + 1
        return "day" if days <= _MOST_STEPS else "week" if days <= 7 * _MOST_STEPS else "month"

    @property
    def step_heading(self) -> str:
        return "day" if self.step == "day" else f"{self.step} from"

    def steps(self) -> Iterator["Period"]:
        """Yield the period's days, weeks (from Monday) or months. The ends may be cut short."""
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
        """Return the axis label of one of this period's steps."""
        day = step.first
        return f"{day:%b %Y}" if self.step == "month" else f"{day.day} {day:%b}"
