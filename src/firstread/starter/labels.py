"""Reading what a desk is started from: a table of labelled tickets, or a list of themes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from firstread.desk.examples import LABELLED_BY, MODEL
from firstread.errors import InputError, cause_of
from firstread.intake.column_notes import noting_columns
from firstread.parts.own_words import own_words
from firstread.tables.columns import SYNONYMS, Columns, with_synonyms
from firstread.tables.rows import Row
from firstread.tables.table import TABLE_SUFFIXES, Table, TableOptions
from firstread.util.encoding import read_text
from firstread.util.progress import Progress

T = TypeVar("T")

LABEL_COLUMNS = {"label": (*SYNONYMS["label"], "queue")}
MOST_LABELS = 500

# What databases and spreadsheets write in a cell that nobody filled in.
_PLACEHOLDERS = frozenset(("", "null", "nan", "n/a", "\\n", "-", "–", "—"))
_LONGEST_LABEL, _LONGEST_DESCRIPTION = 120, 2_000
_THEME_COLUMNS = {
    "name": ("theme name", "team name", "team", "queue", "group", "label", *SYNONYMS["label"]),
    "description": ("definition", "details", "about", "notes"),
}


def read_themes(path: Path, options: TableOptions | None = None) -> dict[str, str]:
    """Return each theme's description by its name, from a table or from a name on each line."""
    options = options or TableOptions()
    try:
        if path.suffix.lower() in TABLE_SUFFIXES:
            renames = {k: v for k, v in options.renames.items() if k in _THEME_COLUMNS}
            table = Table(path, Columns(_THEME_COLUMNS, ("name",), renames), options)
            return clean_themes(map(_theme_of, table))
        return clean_themes((line, "") for line in read_text(path, options.encoding).split("\n"))
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {cause_of(error)}") from None


def _theme_of(row: Row) -> tuple[str, str]:
    try:
        row.check()
        if row.text("description").strip() and not row.text("name").strip():
            raise InputError("the theme has a description but no name")
    except InputError as error:
        raise InputError(f"row {row.place}: {error}") from None
    return row.text("name"), row.text("description")


def clean_themes(written: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the themes in order. A name that comes again, however spelt, is the same theme."""
    themes: dict[str, str] = {}
    names: dict[str, str] = {}
    for name, description in written:
        if name.strip():
            name = names.setdefault(spelling_key(label := clean_label(name)), label)
            themes[name] = themes.get(name) or _one_line(description)
            if len(themes[name]) > _LONGEST_DESCRIPTION:
                raise InputError(f"a description may have {_LONGEST_DESCRIPTION:,} characters")
            if len(themes) > MOST_LABELS:
                raise InputError(f"a desk may have {MOST_LABELS} themes, and this lists more")
    if len(themes) < 2:
        raise InputError(f"a desk needs 2 themes or more, one a line, and this has {len(themes)}")
    return themes


def labelled_rows(
    path: Path,
    labels: Mapping[str, Sequence[str]],
    main: str,
    parse: Callable[[Row], T],
    options: TableOptions,
    progress: Progress,
) -> Iterator[tuple[dict[str, str], T]]:
    """Yield each usable row's cells with its words masked, and what `parse` makes of the row.

    Boilerplate stays, since examples are cut when they are read, as tickets are.
    `labels` gives the headings of the label columns. A row with nothing in `main` is left out.
    """
    columns = Columns(
        with_synonyms("subject", "body", LABELLED_BY) | dict(labels),
        ("body", main),
        options.renames,
    )
    unlabelled = 0
    try:
        rows = Table(path, columns, options).noted(path.name, progress)
        for row in noting_columns(rows, path.name, ("subject", "body", main), progress):
            try:
                row.check()
                said = own_words(row.text("subject"), row.text("body"))
                text = {"subject": said.subject, "body": said.uncut_body}
                if not any(text.values()):
                    raise InputError("the row has no text")
                if row.text(LABELLED_BY) == MODEL:
                    text[LABELLED_BY] = MODEL
                if row.text(main).strip().casefold() in _PLACEHOLDERS:
                    unlabelled += 1
                else:
                    yield {name: part for name, part in text.items() if part}, parse(row)
            except InputError as error:
                progress.skipped(f"{path}:{row.place}: {error}")
    except InputError as error:
        # A row's error that `progress.skipped` raised already names the file.
        if str(error).startswith(f"{path}:"):
            raise
        raise InputError(f"{path}: {error}") from None
    if unlabelled:
        progress.note(f"{unlabelled:,} rows of {path.name} have no label, and were left out.")


def clean_label(written: str) -> str:
    if not 0 < len(label := _one_line(written)) <= _LONGEST_LABEL:
        raise InputError(
            f"a label needs 1 to {_LONGEST_LABEL} characters, and this has {len(label):,}"
        )
    return label


def _one_line(text: str) -> str:
    """Return the text on one line, without characters that YAML forbids."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", text).split())


def spelling_key(label: str) -> str:
    """Return what is left of a label without its case, its spacing and a full stop."""
    plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
    return " ".join(re.split(r"[\s_-]+", plain))


def commonest_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Return the commonest spelling of each label, by its key."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label in labels:
        spellings[spelling_key(label)][label] += 1
    return {key: seen.most_common(1)[0][0] for key, seen in spellings.items()}
