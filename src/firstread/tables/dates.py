"""Parsing the dates and times in a table, in any common format."""

import re
import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cached_property
from typing import Literal

from firstread.errors import InputError
from firstread.tables.rows import excerpt, is_blank

DateOrder = Literal["dmy", "mdy"]

_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-] ?| )(\d{1,2})\2(\d{4}|\d{2})(?![\d/:])")
_TIME_OF_DAY = re.compile(r"\d{1,2}([:.]\d\d){1,2}( ?[ap]m)?|\d{1,2} ?[ap]m", re.IGNORECASE)
_NUMBER = re.compile(r"\d{5}([.,]\d+)?|\d{10}(\d{3})?(\.\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_YEARS = range(1980, 2200)
# The abbreviations that mail allows, and those with one common meaning.
_OFFSETS = {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "GMT": 0,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "AEST": 10,
    "AEDT": 11,
}


class Dates:
    """Parses the times of one column. A time with no zone is in `zone`."""

    def __init__(
        self,
        zone: tzinfo,
        order: DateOrder | None = None,
        column: Callable[[], Iterable[object]] = tuple,
    ) -> None:
        """`column` yields all the cells. It is called only for an ambiguous date like 01/02/26."""
        self._zone, self._order, self._column = zone, order, column

    def parse(self, cell: object, clock: object = None) -> datetime | None:
        """Return a cell's time in UTC, or None if it is blank.

        `clock` is the time of day, from a table that keeps it in a column of its own.
        """
        if is_blank(cell):
            return None
        try:
            moment = self._parse_cell(cell)
            if moment.year not in _YEARS:
                raise ValueError
            if moment.tzinfo is None:
                if moment.time() == time() and _TIME_OF_DAY.fullmatch(hour := str(clock).strip()):
                    cell = f"{moment.date()} {hour.replace('.', ':')}"
                    moment = self._parse_cell(cell)
                moment = moment.replace(tzinfo=self._zone)
            return moment.astimezone(UTC)
        except (ValueError, OverflowError, OSError, UserWarning, RuntimeWarning):
            raise InputError(
                f"cannot read the time {excerpt(cell, 60)!r}; write it like 2026-09-08 14:30"
            ) from None

    def _parse_cell(self, cell: object) -> datetime:
        if isinstance(cell, date):
            return cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        text = str(cell).strip()
        if _NUMBER.fullmatch(text):
            number = float(text.replace(",", "."))
            if number < 1e5:
                return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
            return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return self._parse_free_form(text[:100])

    def _parse_free_form(self, text: str) -> datetime:
        from dateutil import parser

        text = " ".join(text.split())
        if match := _NUMERIC_DATE.search(text):
            first, second, year = int(match[1]), int(match[3]), int(match[4])
            year += 2000 if year < 100 else 0
            order = _order_shown(text) or (
                "dmy" if first == second else self._ambiguous_order(match)
            )
            day, month = (first, second) if order == "dmy" else (second, first)
            text = text.replace(match[0], f"{year}-{month:02}-{day:02}")
        # dateutil reads "GMT+1" as POSIX does, an hour behind. People mean an hour ahead.
        text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)
        with warnings.catch_warnings(action="error"):
            # Parts that the text leaves out come from the default, so two defaults expose them.
            moments: set[datetime] = {
                parser.parse(text, default=default, tzinfos=self._named_zones)
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
            }
        (moment,) = moments
        return moment

    def _ambiguous_order(self, match: re.Match[str]) -> DateOrder:
        # What the column itself shows beats the desk's setting. Dots are only written day first.
        if order := self._column_order or self._order or ("dmy" if "." in match[2] else None):
            return order
        raise InputError(
            f"the date {match[0]!r} could have its day or its month first;"
            " say which with --date-order dmy or --date-order mdy"
        )

    @cached_property
    def _column_order(self) -> DateOrder | None:
        orders = {_order_shown(cell) for cell in self._column() if isinstance(cell, str)} - {None}
        return orders.pop() if len(orders) == 1 else None

    @cached_property
    def _named_zones(self) -> dict[str | None, tzinfo]:
        zones: dict[str | None, tzinfo] = {
            name: timezone(timedelta(hours=hours)) for name, hours in _OFFSETS.items()
        }
        for month in (1, 7):
            local = datetime(2026, month, 1, tzinfo=self._zone)
            zones[local.tzname()] = timezone(local.utcoffset() or timedelta())
        return zones


def _order_shown(text: str) -> DateOrder | None:
    if match := _NUMERIC_DATE.search(text[:100]):
        return "dmy" if int(match[1]) > 12 else "mdy" if int(match[3]) > 12 else None
    return None
