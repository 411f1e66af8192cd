"""An uploaded table: its masked cells, a guess at its columns, and its rows as tickets."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC

from firstread import limits
from firstread.errors import InputError, format_value
from firstread.intake.inputs import Intake, Item
from firstread.masking import mask
from firstread.parts.markup import plain_text
from firstread.server.setup.files import File
from firstread.starter.labels import LABEL_COLUMNS
from firstread.tables.choice import Candidates
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.dates import Dates
from firstread.tables.rows import Row
from firstread.tables.table import Table, TableOptions
from firstread.util.progress import Progress
from firstread.util.text import normalize_name, storable

MOST_ROWS = 20_000
Cells = dict[str, str]

_SYNONYMS = {
    **with_synonyms("id", "parent_id", "subject", "body", "from", "received", "customer_id"),
    **LABEL_COLUMNS,
}
_HEADED = "headed "
_ROWS_JUDGED = 500


class _EveryHeading(Columns):
    """Finds the header as usual, but takes every heading as a column, and requires none."""

    def find(self, header: Sequence[object]) -> dict[str, list[int]]:
        return {column: found[0] for column, found in super().named(header).items()}

    def named(self, header: Sequence[object]) -> dict[str, list[list[int]]]:
        every: dict[str, list[list[int]]] = {}
        for position, heading in enumerate(header):
            every.setdefault(f"{_HEADED}{heading}", [[]])[0].append(position)
        return super().named(header) | every

    def check(self, header: Sequence[object], found: Mapping[str, Sequence[int]]) -> None:
        pass


def masked_rows(file: File, progress: Progress) -> list[Cells]:
    """Return each row's cells by heading. Of too many rows, a random sample is kept."""
    chance, count = random.Random(0), 0
    sample: list[tuple[int, Row]] = []
    progress.start(f"Reading {file.name}")
    for row in Table(file.data, _EveryHeading(_SYNONYMS, ("body",)), TableOptions()):
        progress.advance()
        if row.error:
            progress.skipped(mask(f"{file.name}:{row.place}: {row.error}"))
            continue
        if len(sample) < MOST_ROWS:
            sample.append((count, row))
        elif (place := chance.randint(0, count)) < MOST_ROWS:
            sample[place] = count, row
        count += 1
    if count > MOST_ROWS:
        progress.note(f"Of its {count:,} rows, {MOST_ROWS:,} were taken at random.")
    progress.start("Hiding card numbers", len(sample))
    rows = []
    for _, row in sorted(sample, key=lambda each: each[0]):
        progress.advance()
        try:
            rows.append(dict(_masked_cells(row)))
        except InputError as error:
            progress.skipped(mask(f"{file.name}:{row.place}: {error}"))
    return [row for row in rows if any(row.values())]


def _masked_cells(row: Row) -> Iterator[tuple[str, str]]:
    for column, cell in row.cells.items():
        if column.startswith(_HEADED) and not (cell is None or isinstance(cell, list | dict)):
            if len(text := storable(format_value(cell))) > limits.TEXT_CHARACTERS:
                raise InputError(f"a cell has more than {limits.TEXT_CHARACTERS:,} characters")
            heading = mask(storable(row.headings[column]))[:200].strip() or "(no heading)"
            yield heading, mask(plain_text(text)).strip()


def guess_columns(headings: Sequence[str], rows: Sequence[Cells]) -> dict[str, str]:
    """Return the heading that each of our columns most likely has."""
    # Spread over the table, which may be sorted by its labels.
    spread = rows[:: len(rows) // _ROWS_JUDGED + 1]
    sample = [[row.get(heading, "") for heading in headings] for row in spread]
    candidates = Candidates(Columns(_SYNONYMS, ("body", "label")), headings)
    return {c: headings[at[0]] for c, at in candidates.choose(sample, is_whole=True).items()}


def by_column(row: Cells, columns: Mapping[str, str]) -> Cells:
    return {
        column: row[heading] for column, heading in columns.items() if heading and heading in row
    }


def messages_of(
    intake: Intake, name: str, rows: Iterable[Cells], columns: Mapping[str, str]
) -> Iterator[tuple[Item, str]]:
    """Yield each row as a message, with its label if it has one."""
    named = [by_column(row, columns) for row in rows]
    dates = Dates(UTC, "dmy", lambda: (row.get("received") for row in named))
    for number, row in enumerate(named, 1):
        label, written = row.pop("label", ""), row.get("received")
        is_none = not normalize_name(label) or label.casefold() in ("null", "nan", "n/a", "\\n")
        fields: dict[str, object] = {"body": "", **row, "received": None}
        # A date only says which tickets are the newest, so a bad one costs no ticket.
        with suppress(InputError):
            fields["received"] = dates.parse(written)
        yield intake.from_fields(fields, f"{name}:{number}"), "" if is_none else label


def headings_of(rows: Iterable[Cells]) -> list[str]:
    return list(dict.fromkeys(heading for row in rows for heading in row))
