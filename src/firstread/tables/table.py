"""Reading a table from a file or a pipe, in the format that its name and first bytes show."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from firstread.errors import InputError, cause_of
from firstread.tables.columns import Columns
from firstread.tables.dates import DateOrder, Dates
from firstread.tables.delimited import delimited_rows, is_header
from firstread.tables.json_rows import bounded_lines, json_rows, line_rows
from firstread.tables.rows import Row
from firstread.tables.workbook import workbook_rows
from firstread.util.encoding import encoding_note, encoding_of, open_text
from firstread.util.progress import Progress

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (*_JSON_SUFFIXES, *WORKBOOK_SUFFIXES, ".csv", ".tsv")
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ROWS_SAMPLED = 100


@dataclass(frozen=True)
class TableOptions:
    """The operator's choices for what cannot be detected from a table."""

    renames: Mapping[str, str] = field(default_factory=dict)
    """Our name for a column, and the table's heading for it."""
    date_order: DateOrder | None = None
    encoding: str | None = None
    found_in_records: set[str] = field(default_factory=set, init=False, repr=False, compare=False)
    """Mapped headings that this run's customers or history have, and so its tickets may lack."""

    def __post_init__(self) -> None:
        try:
            b"  ".decode(self.encoding or "ascii", "replace")
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}; try one like cp1250") from None


@dataclass(frozen=True)
class Table:
    """The rows of a file or of its bytes. Each iteration reads it again."""

    source: Path | bytes
    columns: Columns
    options: TableOptions

    def __iter__(self) -> Iterator[Row]:
        """Yield the rows, each with its own error. Raises InputError if the file is unusable."""
        try:
            with self._open() as stream:
                if not self._encoding:
                    yield from workbook_rows(stream, self.columns)
                    return
                text = open_text(stream, self._encoding)
                opening = text.read(1000).lstrip()
                text.seek(0)
                suffix = self.source.suffix.lower() if isinstance(self.source, Path) else ""
                if suffix in _JSON_SUFFIXES or is_json(opening):
                    yield from json_rows(text, self.columns)
                else:
                    yield from delimited_rows(text, self.columns)
        except OSError as error:
            raise InputError(cause_of(error)) from None

    def noted(self, name: str, progress: Progress) -> Iterator[Row]:
        """Yield the rows, and then note a detected encoding that is not UTF-8."""
        yield from self
        is_detected = not self.options.encoding
        if is_detected and self._encoding and (note := encoding_note(name, self._encoding)):
            progress.note(note)

    def dates(self, zone: tzinfo) -> Dates:
        """Return a parser for the table's `received` column."""
        return Dates(
            zone, self.options.date_order, lambda: (row.cells.get("received") for row in self)
        )

    @cached_property
    def _encoding(self) -> str | None:
        """The text's encoding, or None for a workbook."""
        with self._open() as stream:
            if stream.read(4) in WORKBOOK_MAGIC:
                return None
            stream.seek(0)
            return self.options.encoding or encoding_of(stream)

    def _open(self) -> BinaryIO:
        return self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source)


def mapped_headings_in(path: Path, options: TableOptions) -> set[str]:
    """Return those headings named in `options.renames` that the table has."""
    if not options.renames:
        return set()
    columns = Columns(dict.fromkeys(options.renames.values(), ()), required=())
    try:
        rows = islice(Table(path, columns, options), _ROWS_SAMPLED)
        return {heading for row in rows for heading in row.cells}
    except InputError:
        return set()


def is_json(opening: str) -> bool:
    return "".join(opening[:1000].split()).startswith(('{"', '[{"', "[]"))


def piped_rows(
    start: bytes, pipe: BinaryIO, columns: Columns, options: TableOptions, *, by_line: bool
) -> Iterator[Row]:
    """Yield rows as they arrive. `start` is the whole lines already taken from `pipe`.

    The input is JSONL or, with `by_line`, also plain lines or delimited rows under a header.
    """
    encoding = options.encoding or "utf-8-sig"
    text = io.TextIOWrapper(pipe, encoding, errors="replace")
    try:
        lines = chain(io.TextIOWrapper(io.BytesIO(start), encoding, "replace"), bounded_lines(text))
        if not (first := next(lines, "")):
            return
        lines = chain([first], lines)
        if by_line and not first.startswith("{") and is_header(first, columns):
            yield from delimited_rows(lines, columns, live=True)
        else:
            yield from line_rows(lines, columns, prose_column="body" if by_line else None)
    except InputError as error:
        yield Row("", error=str(error))
    finally:
        # The pipe is the caller's, and a wrapper closes what it still holds.
        if not text.closed:
            text.detach()
