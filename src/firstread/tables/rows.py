"""A table's row, and its cells as text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from firstread import limits
from firstread.errors import InputError, format_value
from firstread.util.text import storable

_LAST_NUMBER = re.compile(r"\d[\d\W_]*$")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|ERROR!)")


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    """Its number as an editor or a spreadsheet shows it, after the sheet's name if it needs one."""
    cells: Mapping[str, object] = field(default_factory=dict)
    """By our name for each column. Columns that the table lacks are absent."""
    error: str | None = None
    headings: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The table's own heading for each of `cells`."""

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


def plain_cell(cell: object) -> object:
    """Return 7 for 7.0, which is what spreadsheets and data frames make of a whole number."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def excerpt(cell: object, length: int) -> str:
    """Return a cell's start for an error. Half a number is left out: it could not be masked."""
    text = str(cell)
    return text if len(text) <= length else _LAST_NUMBER.sub("", text[:length]) + "..."


def is_blank(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell is None
