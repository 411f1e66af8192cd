"""Recognising the rows of a desk's tables that must go, and rewriting a table without them."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

from firstread.desk.files import REVIEWS, TRAINING_TABLES, is_table
from firstread.errors import InputError
from firstread.masking import mask
from firstread.message import Message, join_text
from firstread.parts.own_words import own_text
from firstread.server.privacy.personal_data import PersonalData
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.table import Table, TableOptions
from firstread.util.text import split_words

_NAMES = "subject", "body", "from", "customer_id", "id", "received"
_COLUMNS = Columns(with_synonyms(*_NAMES), ("body",))
_REVIEW_EXAMPLES = ("examples-review-*.jsonl", f"{REVIEWS}/examples/*.jsonl")
# A shorter text, such as "it is broken", is inside many examples that are nobody's.
_DISTINCTIVE_WORDS = 8


@dataclass(frozen=True, slots=True)
class TableRow:
    place: str = field(compare=False)
    subject: str
    body: str
    sender: str
    customer_id: str
    id: str
    received: str


class Purge:
    """The rows that must go: a person's, or those from before `cutoff`.

    A table that loses any for their age also loses those that would follow within `ahead`.
    A review's examples hold keywords and not sentences, so they are found by the `tickets`' ids.
    """

    def __init__(
        self,
        tickets: Collection[str],
        person: PersonalData | None = None,
        cutoff: datetime | None = None,
        ahead: timedelta = timedelta(0),
    ) -> None:
        self._ahead = ahead
        self._tickets, self._person, self._cutoff = tickets, person, cutoff
        self._texts: set[str] = set()
        self._long_texts: set[str] = set()
        self._unlabelled: dict[str, str] = {}

    def add_messages(self, messages: Iterable[Message]) -> None:
        """Cover the rows that have one of these texts too."""
        self._add(t for m in messages for t in (m.text, m.body, m.full_text, m.full_body))

    def add_unlabelled(self, content: bytes) -> None:
        """Cover the examples that were made from the person's rows of this table too."""
        for row in rows_of_person(content, self._person) if self._person else ():
            subject, body = mask(row.subject), mask(row.body)
            self._add((body, join_text(subject, body), own_text(subject, body)))
            self._unlabelled[row.id] = _words(join_text(subject, body))

    def concerns(self, name: str) -> bool:
        """Return whether a desk's file of this name may have such rows."""
        kinds = ("unlabelled",) if self._person is None else TRAINING_TABLES
        return is_table(name, kinds) or (bool(self._tickets) and _is_review_examples(name))

    def covers(
        self,
        subject: str,
        body: str,
        sender: str = "",
        customer_id: str = "",
        received: datetime | None = None,
    ) -> bool:
        if self._cutoff and received and received < self._cutoff:
            return True
        if self._person and self._person.is_in(subject, body, sender, customer_id):
            return True
        if not self._texts:
            return False
        if (whole := _words(join_text(mask(subject), mask(body)))) in self._texts:
            return True
        is_long = len(whole.split()) >= _DISTINCTIVE_WORDS
        return is_long and any(text in whole or whole in text for text in self._long_texts)

    def places(self, name: str, content: bytes) -> list[str]:
        """Return where a table has such rows. Raise InputError if it cannot be read."""
        dates = Table(content, _COLUMNS, TableOptions()).dates(UTC)

        def received_of(row: TableRow) -> datetime | None:
            with suppress(InputError):
                return dates.parse(row.received) if self._cutoff and is_unlabelled(name) else None
            return None

        def must_go(row: TableRow, ahead: timedelta = timedelta(0)) -> bool:
            received = (at := received_of(row)) and at - ahead
            if _is_review_examples(name) and row.id in self._tickets:
                return True
            # An example may have only a few of its ticket's words, but then it has the id too.
            if row.id and _words(row.body) in self._unlabelled.get(row.id, ""):
                return True
            return self.covers(row.subject, row.body, row.sender, row.customer_id, received)

        rows = list(_rows(content))
        if self._ahead and not any(map(must_go, rows)):
            return []
        return [row.place for row in rows if must_go(row, self._ahead)]

    def _add(self, texts: Iterable[str | None]) -> None:
        found = {words for text in texts if (words := _words(text or "")).strip()}
        self._texts |= found
        self._long_texts |= {text for text in found if len(text.split()) >= _DISTINCTIVE_WORDS}


def is_unlabelled(name: str) -> bool:
    return is_table(name, ("unlabelled",))


def rows_of_person(content: bytes, person: PersonalData) -> list[TableRow]:
    """Return the rows that a person sent, or that name them. An unreadable table has none."""
    with suppress(InputError):
        return [
            r for r in _rows(content) if person.is_in(r.subject, r.body, r.sender, r.customer_id)
        ]
    return []


def without_rows(content: bytes, places: Collection[str]) -> bytes | None:
    """Return a table less these rows, or None if no rewriting of it reads as just the others."""
    gone = set(places)
    expected = [row for row in _rows(content) if row.place not in gone]
    # A UTF-16 file's line ends are not single bytes.
    for encoding in ("utf-8", "utf-16"):
        with suppress(ValueError, csv.Error):
            for draft in _drafts(content.decode(encoding, "surrogateescape"), gone):
                if _reads_as(data := draft.encode(encoding, "surrogateescape"), expected):
                    return data
    return None


def _is_review_examples(name: str) -> bool:
    return any(map(PurePosixPath(name).match, _REVIEW_EXAMPLES))


def _words(text: str) -> str:
    return f" {' '.join(split_words(text))} "


def _rows(content: bytes) -> list[TableRow]:
    rows = Table(content, _COLUMNS, TableOptions()) if content.strip() else ()
    return [TableRow(row.place, *map(row.text, _NAMES)) for row in rows]


def _reads_as(data: bytes, expected: list[TableRow]) -> bool:
    try:
        return _rows(data) == expected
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
