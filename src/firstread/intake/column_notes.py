"""Telling the operator which of a table's columns were used, and which were not found."""

from collections.abc import Collection, Iterable, Iterator

from firstread.masking import mask
from firstread.tables.rows import Row
from firstread.util.progress import Progress

_EFFECT_IF_MISSING = {
    "body": "No body column, so only subjects are read",
    "received": "No date column, so clocks start now",
    "from": "No sender column",
}


def noting_columns(
    rows: Iterable[Row],
    name: str,
    shown: Collection[str],
    progress: Progress,
    *,
    live: bool = False,
) -> Iterator[Row]:
    """Yield the rows, and make one note of the headings that served for the columns `shown`.

    JSON's rows may differ, so the note comes after the last row, or before the first `live` one.
    """
    used: dict[str, str] = {}
    has_address = is_noted = False
    for row in rows:
        if not is_noted:
            used = {**row.headings, **used}
            has_address = has_address or "@" in str(row.cells.get("from"))
            if is_noted := live and bool(used):
                progress.note(_note(name, used, shown, has_address))
        yield row
    if used and not is_noted:
        progress.note(_note(name, used, shown, has_address))


def _note(name: str, used: dict[str, str], shown: Collection[str], has_address: bool) -> str:
    pairs = [
        column if used[column] == column else f"{column}={mask(used[column])}"
        for column in shown
        if column in used
    ]
    sentences = [f"{name}: using {', '.join(pairs) or 'no column'}."]
    for column, effect in _EFFECT_IF_MISSING.items():
        if column in shown and column not in used:
            sentences.append(f"{effect} (--map {column}=HEADING).")
    if "from" in used and not has_address:
        sentences.append("No sender is an address (--map from=HEADING).")
    return " ".join(sentences)
