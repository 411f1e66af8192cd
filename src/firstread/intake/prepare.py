"""The last step of intake, which every message takes whatever its source."""

import re
from dataclasses import replace

from firstread import limits
from firstread.errors import InputError
from firstread.intake.redaction import redact
from firstread.message import Flag, Message
from firstread.parts.boilerplate import cut_boilerplate
from firstread.parts.markers import CLIENT_FOOTER
from firstread.parts.markup import plain_text
from firstread.parts.quotes import new_words

# What a phone or a mail client writes by itself around a photo.
_NO_WORDS = re.compile(
    rf"(?:\[(?:image|cid)[^\]\n]{{0,300}}\]|\W|{CLIENT_FOOTER})*+", re.IGNORECASE
)


def prepare(message: Message) -> Message:
    """Return the message as plain text, masked, flagged, and cut to the customer's own words.

    One that comes with a `full_body` has already lost its quoted history. Raises InputError if its
    text is past a limit.
    """
    whole = message.full_body or message.body
    if (length := len(message.subject) + len(whole)) > limits.TEXT_CHARACTERS:
        raise InputError(
            f"the text has {length:,} characters; the limit is {limits.TEXT_CHARACTERS:,}"
        )
    subject, whole = plain_text(message.subject), plain_text(whole)
    if message.full_body is None:
        body = new_words(whole, subject, has_parent=bool(message.references))
    else:
        body = plain_text(message.body)
    message = cut_boilerplate(redact(replace(message, subject=subject, body=body, full_body=whole)))
    if message.attachments and _NO_WORDS.fullmatch(message.body):
        return replace(message, flags=(*message.flags, Flag.ATTACHMENT_ONLY))
    return message
