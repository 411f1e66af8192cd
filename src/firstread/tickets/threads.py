"""Whether a message is a duplicate, a reply or a new ticket. `route` and the service share this."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from typing import Generic, NamedTuple, Protocol, TypeVar

from firstread.intake.mail.headers import Domains
from firstread.message import Flag, Message, address_digest
from firstread.tickets.events import Event
from firstread.tickets.repeats import Repeats
from firstread.tickets.ticket import Ticket
from firstread.util.addresses import normalize_address
from firstread.util.text import normalize_name

REDELIVERY_WINDOW = timedelta(minutes=10)
# A ticket that nobody has dealt with takes replies for this long after its last message.
OPEN_FOR = timedelta(days=30)
# Each reply rewrites its ticket, so a thread is closed once it is this long.
THREAD_CHARACTERS = 5_000_000

# Whatever a store knows a ticket by.
Key = TypeVar("Key")


_ANY_COLLEAGUE = ("colleague", "")


class Role(Enum):
    """Who may join a thread by a key. Nobody else can, even with the right message id."""

    CUSTOMER = auto()
    """Its sender, or someone else at the same customer."""
    COPIED = auto()
    """Someone to whom one of its messages was addressed."""
    COLLEAGUE = auto()
    """Anyone at the desk's own mail domains."""


class Fingerprint(NamedTuple):
    digest: str
    is_timeless: bool
    """Otherwise the two must also have been sent within REDELIVERY_WINDOW of each other."""


@dataclass(frozen=True)
class Identity:
    """The digests by which a message is recognised again, and finds its thread."""

    fingerprints: Sequence[Fingerprint]
    """A message is a duplicate of one that shares any of these."""
    joins: Sequence[tuple[str, Role]]
    """The thread keys under which it looks for its ticket, the surest first."""
    own_offers: Sequence[str]
    """The thread keys under which replies to this very message find its ticket."""
    offers: Sequence[str]
    """Those, and the keys of the messages that it answers."""

    @classmethod
    def of(cls, message: Message) -> "Identity":
        fingerprints = list(_fingerprints(message))
        if Flag.DMARC_FAILED in message.flags:
            return cls(fingerprints, (), (), ())
        people, answered = _people(message), message.references
        own = [message.message_id] if message.message_id else []
        # A helpdesk gives every message of a ticket the ticket's id. With no sender, an id that
        # comes again may only be another export that counts from 1.
        row = [message.id] if message.has_own_id else []
        joined = [*answered, *(row if message.sender else ())]
        joins = [(key, Role.CUSTOMER) for key in _keys(people, joined)]
        if message.sender and answered:
            copied = ("to", address_digest(message.sender))
            joins += [(key, Role.COPIED) for key in _keys([copied], answered)]
            joins += [(key, Role.COLLEAGUE) for key in _keys([_ANY_COLLEAGUE], answered)]
        others = [_ANY_COLLEAGUE, *(("to", digest) for digest in message.recipients)]
        own_offers = [*_keys(people, (*own, *row)), *_keys(others, own)]
        return cls(fingerprints, joins, own_offers, [*own_offers, *_keys(people, answered)])


class Thread(NamedTuple, Generic[Key]):
    """The ticket that a message belongs to."""

    key: Key
    ticket: Ticket
    is_from_colleague: bool


class TicketStore(Protocol[Key]):
    """Where earlier messages and tickets are kept. It only looks things up, and decides nothing."""

    repeats: Repeats

    def seen(self, digest: str, since: float, until: float) -> tuple[str, Key | None] | None:
        """Return the id and ticket of the first message with this fingerprint, sent then."""

    def remember(self, message: Message, digests: Iterable[str], ticket: Key | None) -> None:
        """Keep a message's fingerprints. `ticket` is None if the message was held."""

    def thread(self, key: str) -> tuple[Key, Ticket] | None:
        """Return the ticket that was last linked to a thread key."""

    def link(self, keys: Iterable[str], ticket: Key) -> None: ...

    def save(self, ticket: Key | None, event: Event, after: Ticket) -> Key:
        """Keep an event's result, as a new ticket if `ticket` is None."""


def original_of(store: TicketStore[Key], message: Message, identity: Identity) -> str | None:
    """Return the id of the message that this one duplicates, and let both lead to its thread."""
    sent = message.sent_or_received.timestamp()
    for digest, is_timeless in identity.fingerprints:
        reach = float("inf") if is_timeless else REDELIVERY_WINDOW.total_seconds()
        if found := store.seen(digest, sent - reach, sent + reach):
            original, ticket = found
            if ticket is not None:
                # Someone who sent a message twice may follow up on either copy.
                store.link([key for key in identity.offers if not store.thread(key)], ticket)
            return original
    return None


def thread_of(
    store: TicketStore[Key], message: Message, identity: Identity, own: Domains
) -> Thread[Key] | None:
    """Return the thread that the message joins. `own` has the desk's own addresses."""
    for key, role in identity.joins:
        if (role is Role.COLLEAGUE and message.sender not in own) or not (
            found := store.thread(key)
        ):
            continue
        ticket = found[1]
        if _is_from_colleague(ticket, message, role, own):
            # An answer is often sent after the ticket has been closed.
            if not ticket.is_spam:
                return Thread(*found, is_from_colleague=True)
        elif _is_open_to(ticket, message) and (
            role is Role.COPIED or _is_same_customer(ticket, message)
        ):
            return Thread(*found, is_from_colleague=False)
    return None


def _is_from_colleague(ticket: Ticket, message: Message, role: Role, own: Domains) -> bool:
    """On a company's internal desk, those who ask and those on their Cc have its addresses too."""
    if message.sender not in own or _is_its_sender(ticket, message):
        return False
    return role is Role.COLLEAGUE or (bool(ticket.case.sender) and ticket.case.sender not in own)


def _is_its_sender(ticket: Ticket, message: Message) -> bool:
    # Release 0.1.0 stored an accented domain as it was written.
    return message.sender == (ticket.case.sender and normalize_address(ticket.case.sender))


def _is_open_to(ticket: Ticket, message: Message) -> bool:
    # A row of the history may come with its outcome, and then be followed by its replies.
    if ticket.is_spam or (ticket.resolved_at and not ticket.is_history):
        return False
    if sum(map(len, ticket.case.replies)) >= THREAD_CHARACTERS:
        return False
    quiet_for = message.received - (ticket.last_reply_at or ticket.case.received)
    return ticket.has_been_handled or quiet_for <= OPEN_FOR


def _is_same_customer(ticket: Ticket, message: Message) -> bool:
    """One sender, such as a bookkeeper, may write for several customers."""
    ours, theirs = ticket.case.record.customer_id, message.record.customer_id
    if not (ours and theirs) or Flag.MATCHED_BY_TEXT in (*ticket.case.flags, *message.flags):
        return True
    # After a correction, the sender's mail is still matched to the customer that it was before.
    before = ticket.matched_customer if _is_its_sender(ticket, message) else None
    return normalize_name(theirs) in (normalize_name(ours), normalize_name(before or ours))


def _fingerprints(message: Message) -> Iterator[Fingerprint]:
    """A Message-ID is not among them, since senders reuse it."""
    record = message.record
    content = _digest(
        " ".join((message.full_text or message.text).split()),
        sorted(attachment.digest for attachment in message.attachments),
        normalize_name(record.serial or ""),
        normalize_name(record.customer_id or ""),
        # A forgery that comes first must not make the real mail its duplicate.
        Flag.DMARC_FAILED in message.flags,
    )
    if message.sender:
        yield Fingerprint(_digest(content, "from", message.sender), False)
    elif message.has_own_id:
        yield Fingerprint(_digest(content, "id", message.id), True)
    if message.source:
        yield Fingerprint(_digest(content, "source", message.source), True)


def _people(message: Message) -> list[tuple[str, str]]:
    """Return the sender and the customer, as far as they are known."""
    sender = [("from", message.sender)] if message.sender else []
    # Anyone can quote a customer's number, so a match from the text is no proof of who writes.
    customer_id = None if Flag.MATCHED_BY_TEXT in message.flags else message.record.customer_id
    return sender + ([("customer", normalize_name(customer_id))] if customer_id else [])


def _keys(people: Sequence[tuple[str, str]], ids: Iterable[str]) -> list[str]:
    return [_digest(person, id) for id in ids for person in people]


def _digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()
