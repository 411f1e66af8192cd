"""A desk's tables of examples: their rows, and the same tables with a draft's changes made."""

import csv
import hashlib
import io
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from firstread.desk.examples import LABELLED_BY, MODEL, fact_columns
from firstread.desk.files import encoded_like
from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.server.editor.models import ExampleChange
from firstread.tables import rows as tables
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.table import Table, TableOptions
from firstread.util.encoding import read_text

OWN_TABLE = "examples-own.jsonl"
# Erasure finds a person's rows by these, so they are kept when a table is written anew.
_ALSO_KEPT = ("batch", "id", "from", "customer_id")

# New cells by our names for their columns, or None to delete the row.
_Cells = Mapping[str, str] | None


@dataclass(frozen=True, slots=True)
class Row:
    """An example as its table has it, which may not be masked."""

    key: str
    table: str
    place: str
    subject: str
    body: str
    label: str
    is_model_labelled: bool
    searched: str

    @classmethod
    def of(cls, cells: Mapping[str, object], label: str, table: str, place: str, key: str) -> "Row":
        subject, body = (str(cells.get(column) or "") for column in ("subject", "body"))
        is_model = str(cells.get(LABELLED_BY)).strip() == MODEL
        return cls(
            key, table, place, subject, body, label, is_model, f"{subject}\n{body}".casefold()
        )


def columns_of(spec: DeskSpec, *, needs_label: bool = True) -> Columns:
    synonyms = with_synonyms("subject", "body", *_ALSO_KEPT) | fact_columns(spec)
    required = ("body", spec.main_fact) if needs_label else ("body",)
    return Columns(synonyms | {LABELLED_BY: ()}, required)


def key_of(subject: str, body: str, copy: int = 0) -> str:
    """Return an example's key. Copies of one text are numbered."""
    return hashlib.blake2b(json.dumps([subject, body, copy]).encode(), digest_size=10).hexdigest()


def rows_of(desk: DeskFolder) -> list[Row]:
    """Return every example that can be read. The result is cached, so do not change it."""
    found = [(path, path.stat()) for path in desk.tables("examples")]
    stamps = tuple((path, status.st_size, status.st_mtime_ns) for path, status in found)
    return _rows(_Tables(desk.source.text, stamps, desk.spec))


@dataclass(frozen=True)
class _Tables:
    desk_file: str
    stamps: tuple[tuple[Path, int, int], ...]
    spec: DeskSpec

    def __hash__(self) -> int:
        return hash((self.desk_file, self.stamps))


@lru_cache(maxsize=1)
def _rows(source: _Tables) -> list[Row]:
    spec, rows, copies = source.spec, [], Counter[tuple[str, str]]()
    labels = spec.vocabularies[spec.main_fact]
    for path, *_ in source.stamps:
        # Publishing names a table or a row that cannot be read.
        with suppress(InputError):
            for row in Table(path, columns_of(spec), TableOptions()):
                with suppress(InputError):
                    row.check()
                    text = row.text("subject"), row.text("body")
                    label = format_value(labels.parse(row.cells.get(spec.main_fact)))
                    key = key_of(*text, copies[text])
                    copies[text] += 1
                    rows.append(Row.of(row.cells, label, path.name, row.place, key))
    return rows


def changed_tables(desk: DeskFolder, changes: Iterable[ExampleChange]) -> dict[str, bytes | None]:
    """Return the tables that these changes touch, with the changes made."""
    if not (changes := list(changes)):
        return {}
    main, rows = desk.spec.main_fact, {row.key: row for row in rows_of(desk)}
    by_table: dict[str, dict[str, _Cells]] = defaultdict(dict)
    added = []
    for change in changes:
        if change.cells is not None and change.key not in rows:
            added.append({**change.cells, main: change.label})
        elif change.cells is None and (row := rows.get(change.key)):
            by_person = {LABELLED_BY: ""} if row.is_model_labelled else {}
            cells = {main: change.label, **by_person} if change.label else None
            by_table[row.table][row.place] = cells
    files: dict[str, bytes | None] = {}

    def append(name: str, more: list[dict[str, object]]) -> None:
        path = desk.path / name
        old = files.get(name, path.read_bytes() if path.exists() else None) or b""
        text = old.decode("utf-8-sig", "replace").rstrip("\n") + "\n" * bool(old.strip())
        files[name] = (text + "".join(map(_json_line, more))).encode()

    for name, edits in by_table.items():
        files[name], converted = _revised(desk.path / name, columns_of(desk.spec), edits)
        if converted:
            append(f"{name}.jsonl", converted)
    if added:
        append(OWN_TABLE, added)
    return files


def _revised(
    path: Path, columns: Columns, edits: Mapping[str, _Cells]
) -> tuple[bytes | None, list[dict[str, object]]]:
    """Return the table with the edits, or else None and its rows, to be written as JSONL.

    A table keeps its form, and its other columns, if it then reads back as it should.
    """
    rows = list(Table(path, columns, TableOptions()))
    expected = [
        {**row.cells, **new} for row in rows if (new := edits.get(row.place, {})) is not None
    ]
    if not expected:
        return None, []
    with suppress(InputError):
        text, edited = read_text(path), {row.place: row for row in rows if row.place in edits}
        writers: list[Callable[..., Iterator[str]]] = [_json_lines]
        writers += [partial(_delimited_lines, separator=each) for each in ",;\t|"]
        for lines in writers:
            with suppress(InputError, ValueError, LookupError, TypeError, csv.Error):
                content = encoded_like(path.read_bytes(), "".join(lines(text, edited, edits)))
                if [row.cells for row in Table(content, columns, TableOptions())] == expected:
                    return content, []
    return None, expected


def _json_lines(
    text: str, rows: Mapping[str, tables.Row], edits: Mapping[str, _Cells]
) -> Iterator[str]:
    for number, line in enumerate(io.StringIO(text), 1):
        if (place := str(number)) not in edits:
            yield line
        elif cells := edits[place]:
            headings = rows[place].headings
            yield _json_line(json.loads(line) | {headings[k]: v for k, v in cells.items()})


def _delimited_lines(
    text: str, rows: Mapping[str, tables.Row], edits: Mapping[str, _Cells], separator: str
) -> Iterator[str]:
    lines = list(io.StringIO(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    headings = {*next(iter(rows.values())).headings.values()}
    header: list[str] = []
    start = 0
    for number, record in enumerate(reader, 1):
        written, start = lines[start : reader.line_num], reader.line_num
        # A title may stand above the header.
        if not headings.issubset(header):
            header = [cell.strip() for cell in record]
        if (place := str(number)) not in edits:
            yield from written
        elif cells := edits[place]:
            for column, cell in cells.items():
                record[header.index(rows[place].headings[column])] = cell
            csv.writer(out := io.StringIO(), delimiter=separator, lineterminator="\n").writerow(
                record
            )
            yield out.getvalue()


def _json_line(cells: Mapping[str, object]) -> str:
    return json.dumps(cells, ensure_ascii=False, default=str) + "\n"
