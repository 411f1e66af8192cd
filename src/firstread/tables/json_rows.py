"""Reading JSON and JSONL. Nested keys are columns: {"gold": {"queue": ...}} is "gold queue"."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import TextIO

from firstread import limits
from firstread.errors import InputError
from firstread.tables.choice import Candidates
from firstread.tables.columns import Columns
from firstread.tables.helpdesks import unwrapped, with_glpi_text
from firstread.tables.rows import Row, plain_cell

_DEEPEST_COLUMN = 4
# Lenient about raw tabs and line breaks inside strings, which pasted text brings.
_decode = json.JSONDecoder(strict=False).decode
_decode_verbatim = json.JSONDecoder(strict=False, parse_float=str).decode
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[\]}])', re.DOTALL)

RowMaker = Callable[[str, object], Row]


def json_rows(text: TextIO, columns: Columns, *, verbatim: bool = False) -> Iterator[Row]:
    """Yield the rows of one JSON document or of JSONL, whichever the text is.

    With `verbatim`, a row's cells are its object, nesting and all, and a decimal stays text.
    """
    lines = bounded_lines(text)
    top: list[str] = []
    for line in lines:
        top.append(line)
        if not _is_filler(line):
            break
    opening = top[-1].strip() if top else ""
    if opening.startswith("{") and _is_whole(opening):
        yield from line_rows(chain(top, lines), columns, verbatim=verbatim)
        return
    document = "".join(top) + text.read(limits.DOCUMENT_BYTES)
    if len(document) > limits.DOCUMENT_BYTES:
        raise InputError(f"past the limit of {limits.DOCUMENT_BYTES:,} bytes; save it as JSONL")
    rows = document.split("\n")
    try:
        parsed = _parse("\n".join("" if _is_filler(row) else row for row in rows), verbatim)
    except InputError:
        # Whole objects on unindented lines: JSONL whose first line happens to be broken.
        if opening.startswith("[") or not any(r.startswith("{") and _is_whole(r) for r in rows):
            if opening:
                raise
            return
        yield from line_rows(rows, columns, verbatim=verbatim)
        return
    make = row_maker(columns, verbatim=verbatim)
    for number, item in enumerate(_items(parsed, make, columns), 1):
        yield make(str(number), item)


def line_rows(
    lines: Iterable[str],
    columns: Columns,
    prose_column: str | None = None,
    *,
    verbatim: bool = False,
) -> Iterator[Row]:
    """Yield the rows of JSONL. With `prose_column`, a line of plain text fills that column."""
    make = row_maker(columns, verbatim=verbatim)
    for number, line in enumerate(lines, 1):
        if prose_column and _bare(line)[:1] not in ("", "{"):
            yield Row(str(number), {prose_column: line})
            continue
        if _is_filler(line):
            continue
        try:
            if len(line) > limits.MESSAGE_BYTES:
                raise InputError(f"the line is past the limit of {limits.MESSAGE_BYTES:,} bytes")
            parsed = _parse(_bare(line), verbatim)
        except InputError as error:
            yield Row(str(number), error=str(error))
            continue
        items = _items(parsed, make, columns)
        for inner, item in enumerate(items, 1):
            yield make(f"{number}.{inner}" if len(items) > 1 else str(number), item)


def row_maker(columns: Columns, *, verbatim: bool = False) -> RowMaker:
    """Return a function that makes a row from its place and a parsed object."""
    if verbatim:
        return _whole_row

    @lru_cache(maxsize=64)
    def candidates_of(keys: tuple[str, ...]) -> Candidates:
        # Each object is its own sample, and one cell is too little to go by without a hint.
        return Candidates(columns, keys, hinted=True)

    @lru_cache(maxsize=64)
    def names_text(keys: tuple[str, ...]) -> bool:
        return not columns.find(keys).keys().isdisjoint(("subject", "body"))

    def make(place: str, item: object) -> Row:
        if not isinstance(item, Mapping):
            return Row(place, error='expected an object, such as {"body": "..."}')
        flat = dict(_flatten(with_glpi_text(item)))
        if len(flat) > limits.TABLE_COLUMNS:
            return Row(place, error=f"more keys than the limit of {limits.TABLE_COLUMNS:,}")
        # An object that names its own text is no envelope, whatever else it holds.
        if "body" in columns.synonyms and not names_text(tuple(flat)):
            inner = dict(_flatten(unwrapped(item)))
            flat = inner if names_text(tuple(inner)) else flat
        keys, cells = tuple(flat), list(map(_shallow, flat.values()))
        choice = candidates_of(keys).choose([cells]).items()
        headings = {column: keys[at[0]].replace("\0", ".") for column, at in choice}
        return Row(place, {column: cells[at[0]] for column, at in choice}, None, headings)

    return make


def bounded_lines(text: TextIO) -> Iterator[str]:
    """Yield lines. One past the size limit is cut just after it, and never held whole."""
    while line := text.readline(limits.MESSAGE_BYTES + 1):
        yield line
        while len(line) > limits.MESSAGE_BYTES and not line.endswith("\n"):
            line = text.readline(limits.MESSAGE_BYTES + 1)


def is_json_line(line: bytes) -> bool:
    text = _bare(line.decode("utf-8", "replace"))
    return text.startswith("{") and _is_whole(text)


def _whole_row(place: str, item: object) -> Row:
    return Row(place, item) if isinstance(item, Mapping) else Row(place, error="expected an object")


def _parse(text: str, verbatim: bool = False) -> object:
    decode = _decode_verbatim if verbatim else _decode
    try:
        try:
            return decode(text)
        except json.JSONDecodeError:
            # A space in the comma's place keeps the column numbers of other mistakes right.
            return decode(_STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", text))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " if "\n" in text.strip() else ""
        cause = error.msg.removesuffix(" at")
        raise InputError(f"not valid JSON: {cause} at {place}column {error.colno}") from None
    except (RecursionError, ValueError):
        raise InputError("the JSON is nested too deeply, or has an absurd number") from None


def _bare(line: str) -> str:
    """Strip the byte-order mark of a concatenated file, and the comma of a list."""
    return line.strip().lstrip("\ufeff").removesuffix(",")


def _is_whole(line: str) -> bool:
    try:
        _parse(_bare(line))
    except InputError:
        return False
    return True


def _is_filler(line: str) -> bool:
    return not (bare := line.strip()) or bare.startswith(("```", "#", "//"))


def _items(parsed: object, make: RowMaker, columns: Columns) -> list[object]:
    """Return a list's items, also from inside a wrapper such as {"tickets": [...], "count": 2}."""
    if isinstance(parsed, list):
        return parsed
    if isinstance(parsed, dict):
        lists = [v for v in parsed.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if lists and not _has_required(make("", parsed), columns):
            # Beside its tickets, an API may list their users or groups.
            if len(lists) > 1:
                lists = [each for each in lists if _has_required(make("", each[0]), columns)]
            if len(lists) == 1:
                return lists[0]
    return [parsed]


def _has_required(row: Row, columns: Columns) -> bool:
    return any(columns.is_among(column, row.cells) for column in columns.required)


def _shallow(cell: object) -> object:
    """Drop deeper nesting, which no column uses and which could overflow the stack."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple):
        return list(map(_shallow_item, cell))
    return {} if isinstance(cell, Mapping) else plain_cell(cell)


def _shallow_item(item: object) -> object:
    if isinstance(item, Mapping):
        return {key: value for key, value in item.items() if isinstance(value, str)}
    return [] if isinstance(item, list | tuple) else item


def _flatten(item: Mapping[object, object], path: str = "") -> Iterator[tuple[str, object]]:
    for key, value in item.items():
        if isinstance(value, Mapping) and path.count("\0") + 1 < _DEEPEST_COLUMN:
            yield from _flatten(value, f"{path}{key}\0")
        else:
            yield f"{path}{key}", value
