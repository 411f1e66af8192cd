"""Masking payment secrets in every field of a message, and cutting a chat to the customer's turns.

Ids, serials and senders are keys. One that is masked gets a tag, so that two keys never become one.
"""

import hmac
import re
import secrets
import string
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from firstread.intake.customers.directory import Directory
from firstread.intake.transcripts import customer_lines
from firstread.masking import has_mask, key_has_secret, mask, mask_excerpt, mask_pieces
from firstread.message import Attachment, Flag, Message
from firstread.settings import Settings, home
from firstread.util.files import atomic_write
from firstread.util.text import normalize_name

_TAG_LETTERS = 10
_TAGGED = re.compile(rf"ending (?P<last_four>\w{{4}})\].*#[a-z]{{{_TAG_LETTERS}}}\Z", re.DOTALL)


def redact(message: Message) -> Message:
    """Return the message masked and flagged, with a transcript cut to the customer's turns."""
    whole, record = message.full_body or message.body, message.record
    masked_whole = mask(whole)
    excerpt = (
        masked_whole if message.body == whole else mask_excerpt(message.body, whole, masked_whole)
    )
    # After masking, which needs the agent's question to know that "737" is a security code.
    body = said = customer_lines(excerpt, message.channel)
    if said != excerpt:
        # A card read out over several turns may be whole only now.
        body = mask(said)
        masked_whole = mask_pieces(masked_whole, said, body)
    fields = replace(
        message,
        id=mask_key(message.id),
        subject=mask(message.subject),
        sender=message.sender and _mask_sender(message.sender),
        channel=message.channel and mask(message.channel),
        record=replace(
            record,
            customer_id=record.customer_id and mask_key(record.customer_id),
            serial=record.serial and mask_key(record.serial),
        ),
        labels={name: _mask_cell(cell) for name, cell in message.labels.items()},
        attachments=tuple(map(_mask_attachment, message.attachments)),
        message_id=message.message_id and _mask_message_id(message.message_id),
        references=tuple(map(_mask_message_id, message.references)),
    )
    flags = message.flags
    is_masked = (fields, masked_whole, excerpt, body) != (message, whole, message.body, said)
    if is_masked and Flag.PAYMENT_DATA_MASKED not in flags:
        flags = (*flags, Flag.PAYMENT_DATA_MASKED)
    full_body = None if masked_whole.strip() == body.strip() else masked_whole
    return replace(fields, body=body, full_body=full_body, flags=flags)


def mask_key(key: str) -> str:
    """Mask a card in an id or a serial. The same key always gives the same result."""
    if not key_has_secret(key) or (masked := mask(key)) == key:
        return key
    return f"{masked} #{_tag(normalize_name(key))}"


def restore_listed(message: Message, directory: Directory) -> Message:
    """Give back a masked serial or customer id that is in the customer list, and so is no card."""
    if Flag.PAYMENT_DATA_MASKED not in message.flags:
        return message
    record = replace(
        message.record,
        customer_id=_listed(message.record.customer_id, (c.id for c in directory.by_id.values())),
        serial=_listed(message.record.serial, (d.serial for _, d in directory.by_serial.values())),
    )
    if record == message.record:
        return message
    restored = replace(message, record=record)
    if has_mask(repr(restored)):
        return restored
    return replace(restored, flags=tuple(f for f in message.flags if f != Flag.PAYMENT_DATA_MASKED))


def _listed(key: str | None, listed: Iterable[str | None]) -> str | None:
    if not (key and (found := _TAGGED.search(key))):
        return key
    alike = (each for each in listed if each and found["last_four"] in each)
    return next((each for each in alike if key.endswith(_tag(normalize_name(each)))), key)


def _mask_sender(sender: str) -> str:
    name, at, domain = sender.rpartition("@")
    return mask_key(name) + at + mask(domain) if at else mask_key(sender)


def _mask_message_id(id: str) -> str:
    """One with an @ was made up by a mail program, often from long random numbers."""
    return id if "@" in id else mask_key(id)


def _mask_attachment(attachment: Attachment) -> Attachment:
    name, digest = mask(attachment.name), attachment.digest
    # A row's attachment has no content, so its name stands as its digest.
    return Attachment(name, _tag(digest) if digest == attachment.name != name else digest)


def _mask_cell(cell: object) -> object:
    if isinstance(cell, str):
        return mask(cell)
    if isinstance(cell, list):
        return list(map(_mask_cell, cell))
    if isinstance(cell, Mapping):
        return {name: _mask_cell(value) for name, value in cell.items()}
    is_card = isinstance(cell, int) and cell < 10**19 and key_has_secret(str(cell))
    return mask(str(cell)) if is_card else cell


def _tag(text: str) -> str:
    """Return letters that stand for `text`. With no secret, trying every card would undo them."""
    secret = Settings().text("MASKING_KEY") or _stored_secret(home() / "masking-key")
    digest = hmac.digest(secret.encode(), text.encode(errors="replace"), "sha256")
    return "".join(string.ascii_lowercase[byte % 26] for byte in digest[:_TAG_LETTERS])


@cache
def _stored_secret(path: Path) -> str:
    """Return the secret in `path`, made at first use. In a read-only home it lasts for one run."""
    secret = secrets.token_hex(32)
    with suppress(OSError):
        if not path.exists():
            with atomic_write(path) as out:
                Path(out.name).chmod(0o600)
                out.write(secret.encode())
        return path.read_text("ascii").strip()
    return secret
