"""Routing many messages, in memory that does not grow with their text."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from firstread.message import Failure, Message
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
            "CREATE TABLE waiting (position INTEGER PRIMARY KEY, received REAL, item BLOB);"
            "CREATE INDEX arrival ON waiting (received, position);"
            "CREATE TABLE done (position INTEGER PRIMARY KEY, item BLOB);"
        )
        finish = "INSERT INTO done VALUES (?, ?)"
        waiting = 0
        for position, item in enumerate(_read(pipeline, items, progress)):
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


def _read(pipeline: Pipeline, items: Items, progress: Progress) -> Iterator[Read | Routing]:
    progress.start("Reading")
    for batch in batches_of(items):
        yield from pipeline.read(batch)
        progress.advance(len(batch))


def batches_of(items: Items) -> Iterator[list[Message | Failure]]:
    """Group the items into batches of a bounded number and size."""
    batch: list[Message | Failure] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(item.body) if isinstance(item, Message) else 0
        if len(batch) >= _BATCH_MESSAGES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
