"""The tickets of one run of `route`, which are gone when it ends."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterable

from firstread.message import Message
from firstread.tickets.events import Event
from firstread.tickets.repeats import Repeats
from firstread.tickets.ticket import Ticket


class NoThreads:
    """A store that keeps only repeats, so that every message is a ticket of its own."""

    def __init__(self, repeats: Repeats) -> None:
        self.repeats = repeats

    def seen(self, digest: str, since: float, until: float) -> tuple[str, int | None] | None:
        return None

    def remember(self, message: Message, digests: Iterable[str], ticket: int | None) -> None:
        pass

    def thread(self, key: str) -> tuple[int, Ticket] | None:
        return None

    def link(self, keys: Iterable[str], ticket: int) -> None:
        pass

    def save(self, ticket: int | None, event: Event, after: Ticket) -> int:
        return 0


class RunStore:
    """A store in a private SQLite database, which moves from memory to a nameless file."""

    def __init__(self, repeats: Repeats) -> None:
        self.repeats = repeats
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
            "CREATE TABLE seen (digest TEXT, sent REAL, id TEXT, number INTEGER,"
            " PRIMARY KEY (digest, sent)) WITHOUT ROWID;"
            "CREATE TABLE threads (key TEXT PRIMARY KEY, number INTEGER) WITHOUT ROWID;"
            "CREATE TABLE tickets (number INTEGER PRIMARY KEY, ticket BLOB);"
        )

    def seen(self, digest: str, since: float, until: float) -> tuple[str, int | None] | None:
        query = "SELECT id, number FROM seen WHERE digest = ? AND sent BETWEEN ? AND ? LIMIT 1"
        return next(self._db.execute(query, (digest, since, until)), None)

    def remember(self, message: Message, digests: Iterable[str], ticket: int | None) -> None:
        sent = message.sent_or_received.timestamp()
        rows = [(digest, sent, message.id, ticket) for digest in digests]
        self._db.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?)", rows)

    def thread(self, key: str) -> tuple[int, Ticket] | None:
        query = "SELECT number, ticket FROM threads JOIN tickets USING (number) WHERE key = ?"
        found = self._db.execute(query, (key,)).fetchone()
        return (found[0], pickle.loads(found[1])) if found else None

    def link(self, keys: Iterable[str], ticket: int) -> None:
        self._db.executemany("REPLACE INTO threads VALUES (?, ?)", [(key, ticket) for key in keys])

    def save(self, ticket: int | None, event: Event, after: Ticket) -> int:
        # Every thread key names a sender or a customer, so with neither nothing can join it.
        if not (after.case.sender or after.case.record.customer_id):
            return 0
        row = ticket, pickle.dumps(after)
        return self._db.execute("REPLACE INTO tickets VALUES (?, ?)", row).lastrowid or 0
