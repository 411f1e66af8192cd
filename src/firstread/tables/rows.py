"""A table's row, and finding the header and the rows in a grid of cells."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from firstread import limits
from firstread.errors import InputError, format_value
from firstread.tables.columns import Columns
from firstread.util.text import storable

_WHOLE_NUMBER = re.compile(r"(\d+)\.0")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|ERROR!)")

HEADER_WITHIN = 30
_FOOTERS = ("total", "totals", "grand total", "subtotal", "sum")


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    """Its number as an editor or a spreadsheet shows it, after the sheet's name if it needs one."""
    cells: Mapping[str, object] = field(default_factory=dict)
    """By our name for each column. Columns that the table lacks are absent."""
    error: str | None = None

    def check(self) -> None:
        """Raise InputError if the row could not be read."""
        if self.error:
            raise InputError(self.error)

    def text(self, column: str, limit: int = limits.TEXT_CHARACTERS) -> str:
        """Return a cell as stripped text, or "" if it is absent. Raises InputError if unusable."""
        cell = self.cells.get(column)
        if cell is None:
            return ""
        if not isinstance(cell, str):
            if isinstance(cell, dict | list):
                raise InputError(f"{column} should be text, not a list or an object")
            cell = format_value(cell)
        text = cell.strip()
        if len(text) > limit:
            raise InputError(f"{column} has {len(text):,} characters; the limit is {limit:,}")
        if text[:1] == "#" and _SPREADSHEET_ERROR.fullmatch(text):
            raise InputError(f"{column} holds the spreadsheet error {text}")
        return text if text.isprintable() else storable(text).replace("\r\n", "\n")

    def name(self, column: str) -> str | None:
        """Return a short field, or None if it is blank or a placeholder such as "n/a"."""
        if column not in self.cells:
            return None
        name = self.text(column, limits.FIELD_CHARACTERS)
        return None if name.lower() in ("", "-", "n/a", "null", "nan") else name

    def key(self, column: str) -> str | None:
        """Return an id or a serial, which a spreadsheet may have taken for a number."""
        name = self.name(column)
        if not name or not name[0].isdigit():
            return name
        if _ROUNDED_NUMBER.fullmatch(name):
            raise InputError(
                f"a spreadsheet has rounded {column} to {name}; format the column as text"
            )
        return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(name)) else name


class Line(NamedTuple):
    """A line of a grid, before its cells are matched to columns."""

    place: str
    cells: Sequence[object]
    error: str | None = None


class NoHeaderError(InputError):
    """No row names the columns that are needed."""


def grid_rows(
    lines: Iterable[Line], columns: Columns, separator: str = "", within: int = HEADER_WITHIN
) -> Iterator[Row]:
    """Find the header `within` the first lines, and yield the rows below it.

    Given the `separator` that split the cells, a row with too many of them is an error.
    """
    lines = filled(lines)
    if not (top := list(islice(lines, within))):
        return
    at = max(range(len(top)), key=lambda number: columns.fit(top[number].cells))
    header = top[at].cells
    if len(header) > limits.TABLE_COLUMNS:
        raise InputError(f"it has {len(header):,} columns; the limit is {limits.TABLE_COLUMNS:,}")
    if not columns.fit(header)[0]:
        widest = max(top[:5], key=lambda line: sum(map(_is_filled, line.cells))).cells
        try:
            columns.resolve(header if columns.find(header) else widest)
        except InputError as missing:
            raise NoHeaderError(str(missing)) from None
    positions = columns.resolve(header)
    width = len(header)
    for place, cells, error in chain(top[at + 1 :], lines):
        if cells == header or (len(cells) == 1 and cells[0] == "```"):
            continue
        if separator and any(map(_is_filled, cells[width:])):
            error = (
                f"it has {len(cells)} cells under {width} headings;"
                f" put quotes around a cell that holds {separator!r}"
            )
        named = {column: cells[i] if i < len(cells) else "" for column, i in positions.items()}
        if error or not _is_footer(cells, named, columns, width):
            yield Row(place, named, error)


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    """Skip the blank lines."""
    return (line for line in lines if line.error or any(map(_is_filled, line.cells)))


def plain_cell(cell: object) -> object:
    """Return 7 for 7.0, which is what spreadsheets and data frames make of a whole number."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def is_blank(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell is None


def _is_filled(cell: object) -> bool:
    return not is_blank(cell)


def _is_footer(
    cells: Sequence[object], named: dict[str, object], columns: Columns, width: int
) -> bool:
    """Whether this is a row of totals or a `#` comment, and lacks what a real row needs."""
    first = str(next(filter(_is_filled, cells))).strip().lower()
    # A subject may start with "# " too, and is a ticket even with no body.
    is_marked = first.rstrip(":") in _FOOTERS or (
        first.startswith("# ") and not (len(cells) >= width and _is_filled(named.get("subject")))
    )
    return is_marked and not all(_is_filled(named[column]) for column in columns.required)
