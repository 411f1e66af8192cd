"""Removes a person's words from the tables that a desk is trained on."""

import csv
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from django.db.models import QuerySet

from firstread.desk.folder import DeskFolder
from firstread.errors import InputError
from firstread.masking import mask
from firstread.message import Message, join_text
from firstread.readers.local.training.cache import DeskCache
from firstread.review.folder import active_examples_path, inactive_examples_path
from firstread.server.db import is_postgresql
from firstread.server.desks import readers
from firstread.server.desks.live import live
from firstread.server.tickets.models import StoredTicket
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.table import Table, TableOptions
from firstread.util.files import atomic_write
from firstread.util.text import split_words

_COLUMNS = Columns(with_synonyms("subject", "body", "from", "customer_id"), ("body",))
# A shorter text, such as "it is broken", is inside many examples that are nobody's.
_DISTINCTIVE_WORDS = 8


@dataclass
class Pruned:
    """How many rows were deleted, and a phrase for each table that is left to the operator."""

    rows: int = 0
    leftovers: list[str] = field(default_factory=list)


def prune_examples(
    desk: DeskFolder, messages: Iterable[Message], mention: re.Pattern[str]
) -> Pruned:
    """Delete the rows that have one of these messages' texts, or that `mention` finds."""
    pruned = Pruned()
    if desk.is_built_in:
        return pruned
    is_theirs = _recogniser(messages, mention)
    for path in (*desk.tables("examples"), *desk.tables("translations"), *desk.tables("junk")):
        try:
            rows = _rows(path)
        except InputError:
            pruned.leftovers.append(f"{path}, which could not be read")
            continue
        if not (places := [place for place, cells in rows if is_theirs(cells)]):
            continue
        _delete_trained_models(desk)
        if _rewrite(path, set(places), [cells for place, cells in rows if place not in places]):
            pruned.rows += len(places)
        else:
            pruned.leftovers.append(f"{path}: delete by hand row {', '.join(places)}")
    return pruned


def forget_review_examples(tickets: Iterable[QuerySet[StoredTicket]]) -> int:
    """Delete the examples that reviews made from these tickets, and return how many went.

    They hold keywords and not sentences, so they are found by the ticket's id.
    """
    desk, removed = live.current.folder, 0
    patterns = active_examples_path(desk.path, "*"), inactive_examples_path(desk.path, "*")
    if not (paths := [path for each in patterns for path in each.parent.glob(each.name)]):
        return 0
    ids = {ref for part in tickets for ref in part.values_list("ref", flat=True)}
    for path in paths:
        lines = path.read_bytes().splitlines(keepends=True)
        kept = [line for line in lines if _id_of(line) not in ids]
        if len(kept) == len(lines):
            continue
        _delete_trained_models(desk)
        with atomic_write(path) as out:
            out.writelines(kept)
        removed += len(lines) - len(kept)
    return removed


def _delete_trained_models(desk: DeskFolder) -> None:
    """Call it first, so that a crash cannot leave a model whose examples are no longer known."""
    shutil.rmtree(DeskCache(desk).folder, ignore_errors=True)
    if is_postgresql():
        readers.keep_model_files(readers.OWN_PREFIX, [])


def _recogniser(
    messages: Iterable[Message], mention: re.Pattern[str]
) -> Callable[[list[str]], bool]:
    """Return a test of whether a row's cells are the person's."""
    texts = {_words(t) for m in messages for t in (m.text, m.body, m.full_text, m.full_body) if t}
    long = [text for text in texts if len(text.split()) >= _DISTINCTIVE_WORDS]

    def is_theirs(cells: list[str]) -> bool:
        if any(map(mention.search, cells)):
            return True
        subject, body = map(mask, cells[:2])
        whole = _words(join_text(subject, body))
        if whole.strip() and whole in texts:
            return True
        is_long = len(whole.split()) >= _DISTINCTIVE_WORDS
        return is_long and any(text in whole or whole in text for text in long)

    return is_theirs


def _words(text: str) -> str:
    return f" {' '.join(split_words(text))} "


def _rows(source: Path | bytes) -> list[tuple[str, list[str]]]:
    table = Table(source, _COLUMNS, TableOptions())
    return [(row.place, [row.text(column) for column in _COLUMNS.synonyms]) for row in table]


def _rewrite(path: Path, places: set[str], expected: list[list[str]]) -> bool:
    """Write the table without these rows, and return False if no draft reads as `expected`."""
    try:
        text, mode = path.read_bytes().decode(errors="surrogateescape"), path.stat().st_mode
        for draft in _drafts(text, places):
            data = draft.encode(errors="surrogateescape")
            if _reads_as(data, expected):
                with atomic_write(path.resolve()) as out:
                    out.write(data)
                path.chmod(mode)
                return True
    except (OSError, ValueError, csv.Error):
        pass
    return False


def _reads_as(data: bytes, expected: list[list[str]]) -> bool:
    try:
        return [cells for _, cells in (_rows(data) if data.strip() else ())] == expected
    except InputError:
        return False


def _drafts(text: str, places: set[str]) -> Iterator[str]:
    """Yield the text without these rows, in each format that it may have. The rest is kept."""

    def without(parts: Iterable[object]) -> list[object]:
        return [part for number, part in enumerate(parts, 1) if str(number) not in places]

    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    if text.lstrip().startswith("["):
        yield json.dumps(without(json.loads(text)), indent=2, ensure_ascii=False) + "\n"
        return
    yield "".join(map(str, without(lines)))
    for separator in ",;\t|":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        ends = [reader.line_num for _ in reader]
        records = ("".join(lines[a:b]) for a, b in zip([0, *ends], ends, strict=False))
        yield "".join(map(str, without(records)))


def _id_of(line: bytes) -> str | None:
    try:
        return str(json.loads(line)["id"])
    except (ValueError, KeyError, TypeError):
        return None
