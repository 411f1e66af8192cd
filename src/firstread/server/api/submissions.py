"""Stores a submitted message once, however often its sender retries."""

from dataclasses import astuple, replace
from datetime import datetime

from django.db.models import QuerySet

from firstread.message import Message
from firstread.server.accounts.models import ApiToken
from firstread.server.accounts.services import actor_of
from firstread.server.db import is_postgresql
from firstread.server.db.locks import write_transaction
from firstread.server.tickets.actions import ConflictError
from firstread.server.tickets.inbox import accept, digest, key_of
from firstread.server.tickets.models import StoredMessage


def store_message(
    message: Message, now: datetime, token: ApiToken, idempotency_key: str | None
) -> tuple[str, bool]:
    """Return the key under which the message is stored, and whether it is new.

    Raises ConflictError if this token has used `idempotency_key` for a different message.
    """
    prefix = idempotency_key and digest(token.name, idempotency_key)
    key = f"{prefix}:{_content_digest(message)}" if prefix else _default_key(message, now)
    if not message.has_own_id:
        message = replace(message, id=f"api-{key[:12]}")
    if not message.has_own_time:
        message = replace(message, received=now.replace(microsecond=0))
    with write_transaction():
        if prefix and _with_prefix(prefix).exclude(key=key).exists():
            raise ConflictError("this Idempotency-Key was used for a different message")
        return key, bool(accept([message], StoredMessage.Lane.LIVE, now, [key], actor_of(token)))


def _with_prefix(prefix: str) -> QuerySet[StoredMessage]:
    # SQLite's LIKE would not use the index. PostgreSQL's ranges may ignore punctuation.
    if is_postgresql():
        return StoredMessage.objects.filter(key__startswith=f"{prefix}:")
    return StoredMessage.objects.filter(key__range=(f"{prefix}:", f"{prefix};"))


def _default_key(message: Message, now: datetime) -> str:
    """With no id and no time, nothing tells a retry from the same words sent again next week."""
    is_known = message.has_own_id or message.message_id or message.has_own_time
    if not is_known:
        return digest(_content_digest(message), now.isoformat())
    return key_of(message, now) if message.has_own_id else _content_digest(message)


def _content_digest(message: Message) -> str:
    """Return a digest of the masked message, from which no card number can be worked back."""
    return digest(
        *(message.id, message.subject, message.full_body or message.body, message.sender),
        *(message.channel, astuple(message.record), message.message_id, message.references),
        [astuple(attachment) for attachment in message.attachments],
        sorted(message.labels.items()),
        message.received.timestamp() if message.has_own_time else None,
    )
