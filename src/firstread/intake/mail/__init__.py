"""Reading a raw mail: who the customer is, and which words are new.

`mime` and `body` parse the bytes, `trace` reads our own server's headers, `robots` spots automatic
mail, and `forwards` finds the customer behind a forward or a form.
A table's rows get the same treatment of robots.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from firstread.errors import InputError
from firstread.intake.mail.body import ParsedMail, parse_mail
from firstread.intake.mail.forwards import direct_origin, find_origin
from firstread.intake.mail.headers import Domains, message_ids, parse_time, recipients, references
from firstread.intake.mail.mime import Part
from firstread.intake.mail.robots import robot_reason
from firstread.intake.mail.trace import arrival, dmarc_failed
from firstread.message import Attachment

_NO_HEADERS = Part()


@dataclass(frozen=True, slots=True, kw_only=True)
class Mail:
    """What intake needs from one mail."""

    subject: str
    body: str
    """The new text, without quoted history."""
    full_body: str
    """All the text, quoted history included."""
    sender: str | None
    """The customer's address, in lower case, behind any trusted forward, form or relay."""
    received: datetime | None = None
    sent: datetime | None = None
    """By the sender's clock, which a redelivery keeps."""
    message_id: str | None = None
    references: tuple[str, ...] = ()
    """The ids of the mails that this one answers, nearest first."""
    recipients: tuple[str, ...] = ()
    """The addresses in To and Cc."""
    attachments: tuple[Attachment, ...] = ()
    robot: str | None = None
    """Why this is a robot's mail and no ticket, such as "an out-of-office reply"."""
    dmarc_failed: bool = False


def read_mail(data: bytes, own_domains: Sequence[str]) -> Mail:
    """Read a mail, however malformed. Only `own_domains` may speak for someone else.

    Raises InputError if the mail is past a limit, defeats the parser, or is not mail at all.
    """
    try:
        return _read(data, Domains(own_domains))
    except InputError:
        raise
    except Exception as error:  # One strange mail must not stop the rest of the mailbox.
        # Only the type is named, because the error's own words may quote the mail.
        raise InputError(f"the mail could not be parsed ({type(error).__name__})") from error


def _read(data: bytes, own: Domains) -> Mail:
    parsed = parse_mail(data)
    headers = parsed.headers
    is_forged = dmarc_failed(headers, own)
    origin = direct_origin(parsed) if is_forged else find_origin(parsed, own)
    return Mail(
        subject=parsed.subject,
        body=origin.body,
        full_body=parsed.whole_text,
        sender=origin.sender,
        received=arrival(headers, own),
        sent=parse_time(headers.get("date", "")),
        message_id=next(iter(message_ids(headers.get("message-id", ""))), None),
        references=references(headers),
        recipients=recipients(headers),
        attachments=origin.attachments,
        robot=origin.robot,
        dmarc_failed=is_forged,
    )


def robot_in_row(subject: str, body: str, sender: str | None) -> str | None:
    """Return why a table's row is a robot's mail, or None if a person may have written it."""
    return robot_reason(ParsedMail(_NO_HEADERS, subject, sender, body))
