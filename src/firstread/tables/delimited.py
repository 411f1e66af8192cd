"""Reading CSV and other delimited text, with recovery from bad quoting."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

from firstread import limits
from firstread.tables.columns import Columns
from firstread.tables.grid import HEADER_WITHIN, Line, filled, find_grid
from firstread.tables.rows import Row

_SEPARATORS = (",", ";", "\t", "|")
_NO_SEPARATOR = "\x1f"
_BAD_QUOTE = 'a quoted cell does not end properly; inside one, write " as ""'


def delimited_rows(text: Iterable[str], columns: Columns, *, live: bool = False) -> Iterator[Row]:
    """Yield the rows. A `live` text has its header first, so no row waits for later ones."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MESSAGE_BYTES))
    text = iter(text)
    top = list(islice(text, 1 if live else 2 * HEADER_WITHIN))
    separator = _choose_separator(top, columns)
    if grid := find_grid(_lines(chain(top, text), separator), columns, live=live):
        yield from grid.rows(separator)


def is_header(line: str, columns: Columns) -> bool:
    return has_header(f"{line.strip()}\nrow", columns)


def has_header(opening: str, columns: Columns) -> bool:
    """Whether a text that might be prose starts with a header, and has rows under it."""
    top = opening.strip().splitlines(keepends=True)[: 2 * HEADER_WITHIN]
    separator = _choose_separator(top, columns)
    lines = list(filled(_lines(top, separator)))
    widths = {len(line.cells) for line in lines[:3]}
    if len(lines) > 1 and len(widths) == 1 and columns.fit(lines[0].cells)[1] > 1:
        return True
    lines = lines[:-1]
    if lines and list(map(str.lower, map(str, lines[0].cells))) in (["body"], ["text"]):
        return True
    return any(columns.fit(line.cells) >= (True, 2) for line in lines[:5])


def _choose_separator(top: list[str], columns: Columns) -> str:
    """Return the separator under which some row names the most columns.

    The header is a surer guide than statistics on the rows, which are full of prose commas.
    """

    def fit(separator: str) -> tuple[bool, int, int]:
        lines = islice(filled(_lines(top, separator)), HEADER_WITHIN)
        fits = [(*columns.fit(line.cells), len(line.cells)) for line in lines]
        return max(fits, default=(False, 0, 0))

    best = max(_SEPARATORS, key=fit)
    # Under a single heading, commas are the customer's own.
    return _NO_SEPARATOR if fit(best) == (True, 1, 1) else best


def _lines(text: Iterable[str], separator: str) -> Iterator[Line]:
    source = iter(text)
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := (returned.popleft() if returned else next(source, "")):
            taken.append(line)
            was_inside_quote = bool(returned)
            yield line
            # A row that runs on from here would fail where the last one did. Finding that out
            # again for every line would take quadratic time.
            if was_inside_quote and taken:
                return

    reader = _reader(feed(), separator)
    for number in count(1):
        taken.clear()
        try:
            yield Line(str(number), next(reader))
        except StopIteration:
            return
        except csv.Error:
            if len(taken[0]) > limits.MESSAGE_BYTES:
                cause = f"the row is past the limit of {limits.MESSAGE_BYTES:,} bytes"
                yield Line(str(number), (), cause)
            elif cells := _padded_cells(taken, separator):
                yield Line(str(number), cells)
            else:
                # A quote that is never closed swallows the rows below it, so they are read again.
                returned.extendleft(reversed(taken[1:]))
                cells = _hand_quoted_cells(taken[0], separator)
                yield Line(str(number), cells, None if cells else _BAD_QUOTE)
            reader = _reader(feed(), separator)


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _padded_cells(taken: list[str], separator: str) -> list[str] | None:
    """Return the cells of a row whose only fault is spaces after its last quote."""
    try:
        return next(_reader(["".join(taken).rstrip()], separator))
    except csv.Error:
        return None


def _hand_quoted_cells(line: str, separator: str) -> list[str]:
    """Return the cells of a line whose quotes pair up but are not doubled: `"Dead" screen`."""
    cells: list[str] = []
    pieces: list[str] = []
    quotes = 0
    for piece in line.split(separator):
        pieces.append(piece)
        quotes += piece.count('"')
        if quotes % 2 == 0:
            cell = separator.join(pieces).strip()
            is_wrapped = cell.startswith('"') and cell.endswith('"')
            cells.append(cell[1:-1].replace('""', '"') if is_wrapped else cell)
            pieces.clear()
    return [] if pieces else cells
