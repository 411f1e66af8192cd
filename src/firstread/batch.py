"""Routing many messages, in memory that does not grow with their text."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from firstread.message import Failure, Message
from firstread.parts.boilerplate import RECURS_AT
from firstread.pipeline import Pipeline, Read
from firstread.tickets.routing import Routing
from firstread.tickets.threads import Key, TicketStore
from firstread.util.progress import QUIET, Progress

# What is spooled has no __slots__, with which a dataclass is several times slower to pickle.
_BATCH_MESSAGES = 256
_BATCH_CHARACTERS = 2_000_000

Items = Iterable[Message | Failure]


def route_in_time_order(
    pipeline: Pipeline, store: TicketStore[Key], items: Items, progress: Progress = QUIET
) -> Iterator[Routing]:
    """Decide in order of arrival, and yield the routings in the order of the input.

    The spool is a private database that SQLite keeps in memory while it is small, and otherwise in
    a file that has no name and is gone when the process ends.
    """
    with closing(sqlite3.connect("", check_same_thread=False)) as spool:
        spool.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;"
            "CREATE TABLE unread (batch BLOB);"
            "CREATE TABLE sighting (key, beside, PRIMARY KEY (key, beside)) WITHOUT ROWID;"
            "CREATE TABLE waiting (position INTEGER PRIMARY KEY, received REAL, item BLOB);"
            "CREATE INDEX arrival ON waiting (received, position);"
            "CREATE TABLE done (position INTEGER PRIMARY KEY, item BLOB);"
        )
        finish = "INSERT INTO done VALUES (?, ?)"
        waiting = 0
        for position, item in enumerate(_read(pipeline, items, spool, progress)):
            if isinstance(item, Read):
                row = position, item.message.received.timestamp(), pickle.dumps(item)
                spool.execute("INSERT INTO waiting VALUES (?, ?, ?)", row)
                waiting += 1
            else:
                spool.execute(finish, (position, pickle.dumps(item)))
        progress.start("Deciding", waiting)
        in_turn = "SELECT position, item FROM waiting ORDER BY received, position"
        for position, blob in spool.execute(in_turn):
            routing = pipeline.decide(pickle.loads(blob), store)
            spool.execute(finish, (position, pickle.dumps(routing)))
            progress.advance()
        progress.finish()
        for (blob,) in spool.execute("SELECT item FROM done ORDER BY position"):
            yield pickle.loads(blob)


def route_as_they_come(
    pipeline: Pipeline, store: TicketStore[Key], items: Items
) -> Iterator[Routing]:
    """Yield each message's routing before taking the next message."""
    for item in items:
        (read,) = pipeline.read([item])
        yield pipeline.decide(read, store) if isinstance(read, Read) else read


def _read(
    pipeline: Pipeline, items: Items, spool: sqlite3.Connection, progress: Progress
) -> Iterator[Read | Routing]:
    """Take in every item before reading any, since the last may show what is boilerplate."""
    progress.start("Loading")
    total = 0
    for batch in batches_of(items):
        spool.execute("INSERT INTO unread VALUES (?)", (pickle.dumps(batch),))
        seen = (each for item in batch if isinstance(item, Message) for each in item.sightings)
        spool.executemany("INSERT OR IGNORE INTO sighting VALUES (?, ?)", seen)
        total += len(batch)
        progress.advance(len(batch))
    often = "SELECT key FROM sighting GROUP BY key HAVING count(*) >= ?"
    recurring = {key for (key,) in spool.execute(often, (RECURS_AT,))}
    progress.start("Reading", total)
    for (blob,) in spool.execute("SELECT batch FROM unread ORDER BY rowid"):
        yield from pipeline.read(batch := pickle.loads(blob), recurring)
        progress.advance(len(batch))


def batches_of(items: Items) -> Iterator[list[Message | Failure]]:
    """Group the items into batches of a bounded number and size."""
    batch: list[Message | Failure] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(item.full_body or item.body) if isinstance(item, Message) else 0
        if len(batch) >= _BATCH_MESSAGES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
