"""A desk's unlabelled tickets, which its reader teaches itself from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from firstread.desk.examples import Example, watched_phrases
from firstread.desk.folder import DeskFolder
from firstread.errors import DeskError, InputError, Problem
from firstread.message import Message
from firstread.parts.own_words import cut_together, own_words
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.table import Table, TableOptions
from firstread.util.text import split_words

# The start of the tables' names.
UNLABELLED = "unlabelled"
# More would take longer to encode, and teach little.
MOST_UNLABELLED = 5_000


class Unlabelled(NamedTuple):
    id: str
    text: str


def row_of(message: Message) -> dict[str, str]:
    """Return a masked message as a row. Erasure finds it by its sender, and retention by date."""
    cells = {
        "id": message.id,
        "subject": message.subject,
        "body": message.uncut_body,
        "from": message.sender,
        "customer_id": message.record.customer_id,
        "received": message.received.isoformat(),
    }
    return {column: cell for column, cell in cells.items() if cell}


def read_unlabelled(desk: DeskFolder, examples: Sequence[Example] = ()) -> list[Unlabelled]:
    """Return the masked own words of the tickets, less those that are now among `examples`."""
    if not (rows := list(_rows(desk))[-MOST_UNLABELLED:]):
        return []
    messages = cut_together([message for _, message in rows], watched_phrases(desk.spec))
    ids, texts = {each.id for each in examples}, {wording_of(each.text) for each in examples}
    return [
        Unlabelled(id, message.text)
        for (id, _), message in zip(rows, messages, strict=True)
        if message.text and id not in ids and wording_of(message.text) not in texts
    ]


def wording_of(text: str) -> str:
    """Return what two copies of a text share, whatever a spreadsheet did to one."""
    return " ".join(split_words(text))


def _rows(desk: DeskFolder) -> Iterator[tuple[str, Message]]:
    columns = Columns(with_synonyms("id", "subject", "body"), ("body",))
    for path in desk.tables(UNLABELLED):
        try:
            for row in Table(path, columns, TableOptions()):
                row.check()
                id = row.key("id") or f"{path.name}:{row.place}"
                yield id, own_words(row.text("subject"), row.text("body"))
        except InputError as error:
            raise DeskError([Problem(str(path), None, str(error))]) from None
