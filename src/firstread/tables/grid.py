"""Finding the header and the rows in a grid of cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from firstread import limits
from firstread.errors import InputError
from firstread.tables.choice import Candidates, Choice
from firstread.tables.columns import Columns
from firstread.tables.helpdesks import is_report_notice
from firstread.tables.rows import Row, is_blank

HEADER_WITHIN = 30
_SAMPLE_ROWS = 500
_SAMPLE_CHARACTERS = 2_000_000
_FOOTERS = ("total", "totals", "grand total", "subtotal", "sum")
_FOOTER_LINES = 8


class Line(NamedTuple):
    """A line of a grid, before its cells are matched to columns."""

    place: str
    cells: Sequence[object]
    error: str | None = None


class NoHeaderError(InputError):
    """No row names the columns that are needed."""


@dataclass(frozen=True)
class Grid:
    """The lines under a header, which can be read once."""

    columns: Columns
    header: Sequence[object]
    choice: Choice
    lines: Iterator[Line]

    @property
    def is_named(self) -> bool:
        """Whether every required column has a heading that we know."""
        return self.columns.find(self.header).keys() >= set(self.columns.required)

    def rows(self, separator: str = "") -> Iterator[Row]:
        """Yield the rows. Given the `separator` that split them, too many cells are an error."""
        header, width = self.header, len(self.header)
        headings = {
            column: " or ".join(dict.fromkeys(str(header[at]).strip() for at in positions))
            for column, positions in self.choice.items()
        }
        for place, cells, error in self.lines:
            if cells == header or (len(cells) == 1 and cells[0] == "```"):
                continue
            if separator and any(map(_is_filled, cells[width:])):
                error = (
                    f"it has {len(cells)} cells under {width} headings;"
                    f" put quotes around a cell that holds {separator!r}"
                )
            named = {column: _cell(column, cells, at) for column, at in self.choice.items()}
            if error or not _is_footer(cells, named, self.columns, width):
                yield Row(place, named, error, headings)


def find_grid(lines: Iterable[Line], columns: Columns, *, live: bool = False) -> Grid | None:
    """Find the header and choose the columns, or return None if there are no lines.

    `live` lines have their header first, and the columns are chosen on the first row alone.
    """
    lines = filled(lines)
    if not (top := list(islice(lines, 1 if live else HEADER_WITHIN))):
        return None
    at = max(range(len(top)), key=lambda number: columns.fit(top[number].cells))
    if not columns.find(header := top[at].cells):
        at = max(range(len(top[:5])), key=lambda number: _count_filled(top[number]))
        header = top[at].cells
    if len(header) > limits.TABLE_COLUMNS:
        raise InputError(f"it has {len(header):,} columns; the limit is {limits.TABLE_COLUMNS:,}")
    lines = chain(top[at + 1 :], lines)
    if not live and len(header) > 2:
        lines = _without_report_footer(lines)
    sample, is_whole = _sample(lines, 1 if live else _SAMPLE_ROWS)
    rows = [line.cells for line in sample if not line.error and line.cells != header]
    # With no heading that we know, the first row may be a ticket, which a guess would lose.
    candidates = Candidates(columns, header, hinted=not columns.find(header))
    choice = candidates.choose(rows, is_whole=is_whole)
    try:
        columns.check(header, choice)
    except InputError as error:
        if columns.fit(header)[0]:
            raise
        raise NoHeaderError(str(error)) from None
    return Grid(columns, header, choice, chain(sample, lines))


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    """Skip the blank lines."""
    return (line for line in lines if line.error or any(map(_is_filled, line.cells)))


def _sample(lines: Iterator[Line], most: int) -> tuple[list[Line], bool]:
    """Take the first lines, and say whether they are all that there is."""
    sample: list[Line] = []
    characters = 0
    for line in lines:
        sample.append(line)
        characters += sum(len(cell) for cell in line.cells if isinstance(cell, str))
        if len(sample) == most or characters > _SAMPLE_CHARACTERS:
            return sample, False
    return sample, True


def _without_report_footer(lines: Iterator[Line]) -> Iterator[Line]:
    """Drop the last lines of one cell each, if they are a report's name, author and notice."""
    held: list[Line] = []
    for line in lines:
        held.append(line)
        keep = _FOOTER_LINES if _count_filled(line) == 1 else 0
        while len(held) > keep:
            yield held.pop(0)
    notices = (at for at, line in enumerate(held) if any(map(is_report_notice, line.cells)))
    notice = next(notices, None)
    yield from held if notice is None else held[: max(notice - 1, 0)]


def _cell(column: str, cells: Sequence[object], positions: list[int]) -> object:
    """Return a column's cell. A repeated heading has a cell for each of its values."""
    if len(positions) == 1:
        return cells[positions[0]] if positions[0] < len(cells) else ""
    values = [cells[at] for at in positions if at < len(cells) and _is_filled(cells[at])]
    if column == "attachments":
        return values
    return "\n\n".join(map(str, values)) if column == "body" else next(iter(values), "")


def _is_filled(cell: object) -> bool:
    return not is_blank(cell)


def _count_filled(line: Line) -> int:
    return sum(map(_is_filled, line.cells))


def _is_footer(
    cells: Sequence[object], named: dict[str, object], columns: Columns, width: int
) -> bool:
    """Whether this is a row of totals or a `#` comment, and lacks what a real row needs."""
    first = str(next(filter(_is_filled, cells))).strip().lower()
    # A subject may start with "# " too, and is a ticket even with no body.
    is_marked = first.rstrip(":") in _FOOTERS or (
        first.startswith("# ") and not (len(cells) >= width and _is_filled(named.get("subject")))
    )
    return is_marked and not all(_is_filled(named.get(column)) for column in columns.required)
