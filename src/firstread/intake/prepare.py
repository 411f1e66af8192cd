"""The last step of intake, which every message takes whatever its source."""

import re
from dataclasses import replace

from firstread import limits
from firstread.errors import InputError
from firstread.intake.transcripts import customer_lines
from firstread.masking import mask, mask_excerpt
from firstread.message import Flag, Message
from firstread.parts.markers import CLIENT_FOOTER

# What a phone or a mail client writes by itself around a photo.
_NO_WORDS = re.compile(
    rf"(?:\[(?:image|cid)[^\]\n]{{0,300}}\]|\W|{CLIENT_FOOTER})*+", re.IGNORECASE
)


def prepare(message: Message) -> Message:
    """Return the message masked and flagged, with a transcript cut to the customer's turns.

    Raises InputError if its text is past the limit.
    """
    whole = message.full_body or message.body
    if (length := len(message.subject) + len(whole)) > limits.TEXT_CHARACTERS:
        raise InputError(
            f"the text has {length:,} characters; the limit is {limits.TEXT_CHARACTERS:,}"
        )
    names = [attachment.name for attachment in message.attachments]
    masked = {text: mask(text) for text in {message.subject, whole, *names}}
    if message.body not in masked:
        masked[message.body] = mask_excerpt(message.body, whole, masked[whole])
    # After masking, which needs the agent's question to know that "737" is a security code.
    body = customer_lines(masked[message.body], message.channel)
    if body != masked[message.body]:
        # A card read out over several turns is whole only now.
        masked[body] = mask(body)
        body = masked[body]
    flags = {
        Flag.PAYMENT_DATA_MASKED: any(text != safe for text, safe in masked.items()),
        Flag.ATTACHMENT_ONLY: names and _NO_WORDS.fullmatch(body),
    }
    return replace(
        message,
        subject=masked[message.subject],
        body=body,
        full_body=None if masked[whole].strip() == body.strip() else masked[whole],
        attachments=tuple(replace(each, name=masked[each.name]) for each in message.attachments),
        flags=(*message.flags, *(flag for flag, holds in flags.items() if holds)),
    )
