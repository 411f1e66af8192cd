"""What came before a message: the priors of its device, its original, and its thread."""

import hashlib
import pickle
import sqlite3
import weakref
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

from firstread.desk.schema import DeskSpec
from firstread.message import Flag, Message
from firstread.reading import Value
from firstread.tickets.repeats import Repeats
from firstread.tickets.routing import Prior
from firstread.tickets.ticket import Priors, Ticket
from firstread.util.text import fold

REDELIVERY_WINDOW = timedelta(minutes=10)


class Fingerprint(NamedTuple):
    digest: str
    is_timeless: bool
    """Otherwise the two must also have been sent within REDELIVERY_WINDOW of each other."""


def fingerprints_of(message: Message) -> Iterator[Fingerprint]:
    """A message is a duplicate of one that shares any of these. A Message-ID proves nothing."""
    record = message.record
    content = _digest(
        " ".join((message.full_text or message.text).split()),
        sorted(attachment.digest for attachment in message.attachments),
        fold(record.serial or ""),
        fold(record.customer_id or ""),
        # A forgery that comes first must not make the real mail its duplicate.
        Flag.DMARC_FAILED in message.flags,
    )
    if message.sender:
        yield Fingerprint(_digest(content, "from", message.sender), False)
    elif message.has_own_id:
        yield Fingerprint(_digest(content, "id", message.id), True)
    if message.source:
        yield Fingerprint(_digest(content, "source", message.source), True)


def threads_joined(message: Message) -> list[str]:
    """The keys under which a reply finds its ticket, the surest first. Never its subject."""
    return _keys(message, message.references)


def threads_offered(message: Message) -> list[str]:
    """The keys under which later replies find this message's ticket."""
    own = [message.message_id] if message.message_id else []
    return _keys(message, (*own, *message.references), is_offer=True)


def _keys(message: Message, ids: tuple[str, ...], is_offer: bool = False) -> list[str]:
    """Each has the customer in it, so that nobody can join another's thread."""
    if Flag.DMARC_FAILED in message.flags:
        return []
    sender = [("from", message.sender)] if message.sender else []
    # Anyone can quote a customer's number, so a match from the text is no proof of who writes.
    customer_id = None if Flag.MATCHED_BY_TEXT in message.flags else message.record.customer_id
    people = sender + ([("customer", fold(customer_id))] if customer_id else [])
    keys = [_digest(person, id) for id in ids for person in people]
    if message.has_own_id:
        # A helpdesk gives every message of a ticket the ticket's id. With no sender, an id
        # that comes again may only be another export that counts from 1.
        keys += [_digest(person, message.id) for person in (people if is_offer or sender else ())]
    return keys


def _digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


# A run cannot know which tickets were closed, so one counts as open for this long after a message.
OPEN_FOR = timedelta(days=30)


class Past(Priors, Protocol):
    def original_of(self, message: Message) -> str | None:
        """The id of the message of which this one is a duplicate."""
        ...

    def ticket_of(self, message: Message) -> Ticket | None:
        """The open ticket that this message is a reply to."""
        ...

    def remember(self, message: Message, ticket: Ticket | None, before: Ticket | None) -> None:
        """`ticket` is None if the message was held. `before` is a reply's ticket as it was."""
        ...


class SeparateTickets:
    """A past in which every message is a ticket of its own, as the rows of an answer key are."""

    def __init__(self, spec: DeskSpec, repeats: Repeats) -> None:
        self._spec, self._repeats = spec, repeats

    def count(
        self, serial: str, theme: Value, received: datetime, id: str
    ) -> tuple[int, tuple[Prior, ...]]:
        return self._repeats.count(serial, theme, received, id)

    def original_of(self, message: Message) -> str | None:
        return None

    def ticket_of(self, message: Message) -> Ticket | None:
        return None

    def remember(self, message: Message, ticket: Ticket | None, before: Ticket | None) -> None:
        old, new = (each.as_prior(self._spec) if each else None for each in (before, ticket))
        if old and old != new:
            self._repeats.remove(*old)
        if new and old != new:
            self._repeats.add(*new)


class RunMemory(SeparateTickets):
    """Keeps its threads in a private database, which has no name and goes with the process."""

    def __init__(self, spec: DeskSpec, repeats: Repeats) -> None:
        super().__init__(spec, repeats)
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
            "CREATE TABLE seen (digest TEXT, sent REAL, id TEXT, ticket INTEGER,"
            " PRIMARY KEY (digest, sent)) WITHOUT ROWID;"
            "CREATE TABLE threads (key TEXT PRIMARY KEY, ticket INTEGER) WITHOUT ROWID;"
            "CREATE TABLE tickets (number INTEGER PRIMARY KEY, latest REAL, ticket BLOB);"
        )

    def original_of(self, message: Message) -> str | None:
        sent = message.sent_or_received.timestamp()
        for digest, is_timeless in fingerprints_of(message):
            reach = float("inf") if is_timeless else REDELIVERY_WINDOW.total_seconds()
            query = "SELECT id, ticket FROM seen WHERE digest = ? AND sent BETWEEN ? AND ? LIMIT 1"
            for id, number in self._db.execute(
                query, (digest, sent - reach, sent + reach)
            ).fetchall():
                if number:
                    # Someone who sent a message twice may follow up on either copy.
                    keys = [(key, number) for key in threads_offered(message)]
                    self._db.executemany("INSERT OR IGNORE INTO threads VALUES (?, ?)", keys)
                return str(id)
        return None

    def ticket_of(self, message: Message) -> Ticket | None:
        found = self._thread_of(message)
        return found[1] if found else None

    def remember(self, message: Message, ticket: Ticket | None, before: Ticket | None) -> None:
        super().remember(message, ticket, before)
        number = None
        # With a sender and no key of its own, it may yet get one from a duplicate.
        if ticket and ((keys := threads_offered(message)) or message.sender):
            joined = self._thread_of(message) if before else None
            row = joined and joined[0], message.received.timestamp(), pickle.dumps(ticket)
            number = self._db.execute("REPLACE INTO tickets VALUES (?, ?, ?)", row).lastrowid
            self._db.executemany("REPLACE INTO threads VALUES (?, ?)", [(k, number) for k in keys])
        sent = message.sent_or_received.timestamp()
        self._db.executemany(
            "INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?)",
            [(digest, sent, message.id, number) for digest, _ in fingerprints_of(message)],
        )

    def _thread_of(self, message: Message) -> tuple[int, Ticket] | None:
        query = (
            "SELECT number, tickets.ticket FROM threads JOIN tickets ON threads.ticket = number"
            " WHERE key = ? AND latest >= ?"
        )
        since = (message.received - OPEN_FOR).timestamp()
        for key in threads_joined(message):
            for number, blob in self._db.execute(query, (key, since)):
                if (ticket := pickle.loads(blob)).case.may_be_answered_by(message):
                    return number, ticket
        return None
