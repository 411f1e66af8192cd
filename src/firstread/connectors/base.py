"""The interfaces of mailboxes, helpdesks and receivers, and the data that they exchange.

A connector speaks its service's protocol, and decides nothing. Every outside call goes through the
`Budget` that `connect` is given, and so raises CallError or NotCalledError once the failure has
been recorded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Protocol, TypeVar, runtime_checkable

from firstread.errors import FirstreadError

_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Page(Generic[_Item]):
    """One page of results. Store `items` before `cursor`: after a crash, it may come again."""

    items: Sequence[_Item]
    cursor: str
    has_more: bool
    problem: str | None = None
    """What failed while the rest worked. It is raised once there is nothing else to give."""


@dataclass(frozen=True, slots=True)
class FetchedMail:
    name: str
    """Its place on the server, such as "INBOX/17"."""
    data: bytes | None
    problem: str | None = None
    """Why there is no data, for a message that cannot be fetched."""


@runtime_checkable
class Mailbox(Protocol):
    def fetch_after(self, cursor: str | None) -> Page[FetchedMail]:
        """Return the mail after `cursor`, or the oldest wanted. Changes nothing on the server."""
        ...


@dataclass(frozen=True, slots=True)
class Comment:
    id: str
    text: str
    at: datetime
    is_customers: bool
    is_private: bool
    attachments: tuple[str, ...] = ()
    is_automatic: bool = False
    """Whether the helpdesk says that nobody wrote it, as with an out-of-office reply."""


@dataclass(frozen=True, slots=True)
class RemoteTicket:
    id: str
    subject: str
    requester: str | None
    created: datetime
    stamp: str
    """Changes whenever the ticket does."""
    group: str | None
    """By name, as is `priority`."""
    priority: str | None
    tags: frozenset[str]
    closed_at: datetime | None
    comments: tuple[Comment, ...]
    """Oldest first, starting with the ticket's own description."""


class ForgedError(FirstreadError):
    """A webhook's signature or secret is wrong."""


class ClashError(FirstreadError):
    """The ticket changed after it was fetched, so nothing was written. Fetch it again."""


@runtime_checkable
class Helpdesk(Protocol):
    def ticket_in_webhook(self, headers: Mapping[str, str], secret: str | None, body: bytes) -> str:
        """Verify a webhook, and return the id of the ticket that changed. Makes no call.

        Header names are in lower case. `secret` is the one in the webhook's URL, for a helpdesk
        that signs nothing. Raises ForgedError, or InputError for a genuine body that names no
        ticket.
        """
        ...

    def changed_after(self, cursor: str | None, since: datetime) -> Page[str]:
        """Return the ids of tickets that may have changed after `cursor`, or else `since`."""
        ...

    def fetch(self, id: str) -> RemoteTicket | None:
        """Return the ticket, or None if it has been deleted."""
        ...

    def groups(self) -> Sequence[str]: ...

    def priorities(self) -> Sequence[str]: ...

    def assign(self, ticket: RemoteTicket, group: str | None, priority: str | None) -> None:
        """Set those that are not None. Raises ClashError if a concurrent change is detected."""
        ...

    def add_tags(self, ticket: RemoteTicket, tags: Sequence[str]) -> None:
        """Add tags, and keep the ticket's others."""
        ...

    def add_private_note(self, ticket: RemoteTicket, text: str, marker: str) -> None:
        """Post `text` once. It contains `marker`, which is looked for before every retry."""
        ...


@runtime_checkable
class Receiver(Protocol):
    """Any other system, which is told of events."""

    def send(self, id: str, event: Mapping[str, object]) -> None:
        """Deliver an event. `id` is the same each time that the event is sent again."""
        ...


Connector = Mailbox | Helpdesk | Receiver
