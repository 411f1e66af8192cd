"""A message in the one form that intake gives it, with its record and the flags it may carry."""

import enum
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

# What a mail gateway adds to a subject: "[EXTERNAL]", "*EXTERN*", "EXT:".
_GATEWAY_TAG = re.compile(
    r"(?:\[|\*{1,5}) ?ext(?:ern[aeot]?l?)?(?: (?:e-?)?mail| sender)? ?(?:\]|\*++):? ?"
    r"|^ext(?:ernal)?: ",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Device:
    """A row of the customer list."""

    serial: str | None
    family: str | None
    plan: str
    name: str = ""
    """Its nickname and site."""

    @property
    def is_placeholder(self) -> bool:
        return not (self.serial or self.family)


@dataclass(frozen=True)
class Record:
    """What the desk knows about the customer. Never taken from the ticket's own claims."""

    customer_id: str | None = None
    plan: str | None = None
    families: tuple[str, ...] = ()
    """The device's family or, where the device is not known, that of each candidate."""
    serial: str | None = None
    matched_by: str | None = None
    candidates: tuple[Device, ...] = ()

    @property
    def device_family(self) -> str | None:
        return self.families[0] if len(self.families) == 1 else None


@dataclass(frozen=True)
class Attachment:
    name: str
    digest: str
    """Of its content, to tell a redelivery from the same words with another photo."""


@dataclass(frozen=True)
class Cut:
    """Boilerplate that was taken out of a body, with the line breaks that went with it."""

    at: int
    """Where it stood in what is left."""
    text: str


class Sighting(NamedTuple):
    """A line that may be boilerplate if it recurs, as two digests."""

    key: str
    """Of the line, or of the line and its sender."""
    beside: str
    """Of what else the message says, so that the same report again is not counted again."""


@dataclass(frozen=True)
class Message:
    id: str
    origin: str
    """The file and row, for error messages."""
    received: datetime
    subject: str = ""
    body: str = ""
    """The customer's own words, once the message is prepared."""
    sender: str | None = None
    channel: str | None = None
    record: Record = Record()
    labels: Mapping[str, object] = field(default_factory=dict)
    """The row's facts and gold, as written. Only the `given` reader and scoring look here."""
    full_body: str | None = None
    """With its quoted history, boilerplate and the agent's lines, if `body` is less than that."""
    attachments: tuple[Attachment, ...] = ()
    flags: tuple[str, ...] = ()
    robot: str | None = None
    """Why no person wrote this, such as "a bounce"."""
    sent: datetime | None = None
    has_own_id: bool = False
    """Whether `id` came with the row, and was not made from a file's name."""
    has_own_time: bool = True
    """Otherwise `received` is when intake saw it, and is another time on a retry."""
    source: str | None = None
    """The same whenever the same place in the same file is read."""
    message_id: str | None = None
    references: tuple[str, ...] = ()
    """The ids of the messages, tickets or threads that this one answers, nearest first."""
    recipients: tuple[str, ...] = ()
    """The `address_digest` of each address in To and Cc, so that no third party's is stored."""
    cuts: tuple[Cut, ...] = ()
    """The signature, footers, banners and form headings that were taken out of `body`."""
    sightings: tuple[Sighting, ...] = ()

    @property
    def text(self) -> str:
        return join_text(_GATEWAY_TAG.sub("", self.subject), self.body) or self.subject.strip()

    @property
    def full_text(self) -> str | None:
        if self.full_body is None and not _GATEWAY_TAG.search(self.subject):
            return None
        return join_text(self.subject, self.full_body or self.body)

    @property
    def uncut_body(self) -> str:
        """The own words with their boilerplate, and still without quoted history."""
        pieces: list[str] = []
        copied = 0
        for cut in self.cuts:
            pieces += self.body[copied : cut.at], cut.text
            copied = cut.at
        return "".join(pieces) + self.body[copied:]

    @property
    def uncut_text(self) -> str:
        return join_text(self.subject, self.uncut_body)

    @property
    def sent_or_received(self) -> datetime:
        return self.sent or self.received


@dataclass(frozen=True)
class Failure:
    """A file or row that could not become a message."""

    id: str
    origin: str
    cause: str

    def __str__(self) -> str:
        return f"{self.origin}: {self.cause}"


def address_digest(address: str) -> str:
    return hashlib.blake2b(address.encode(errors="replace"), digest_size=8).hexdigest()


def join_text(subject: str, body: str) -> str:
    return "\n\n".join(part for part in (subject.strip(), body.strip()) if part)


class Flag(enum.StrEnum):
    PAYMENT_DATA_MASKED = "payment_data_masked"
    ATTACHMENT_ONLY = "attachment_only"
    DMARC_FAILED = "dmarc_failed"
    MATCHED_BY_TEXT = "matched_by_text"
    OTHER_CUSTOMERS_SERIAL = "other_customers_serial"
    AMBIGUOUS_CUSTOMER = "ambiguous_customer"
    AMBIGUOUS_DEVICE = "ambiguous_device"
    LLM_UNAVAILABLE = "llm_unavailable"
    LIKE_A_CORRECTED_TICKET = "like_a_corrected_ticket"


# With one of these the device is not certain, so the ticket neither has priors nor is one.
DOUBTFUL_MATCH = frozenset((Flag.MATCHED_BY_TEXT, Flag.OTHER_CUSTOMERS_SERIAL, Flag.DMARC_FAILED))
# A past ticket with any of these is no prior, and a person who names the record clears them all.
UNSURE_MATCH = (*sorted(DOUBTFUL_MATCH), Flag.AMBIGUOUS_CUSTOMER, Flag.AMBIGUOUS_DEVICE)
