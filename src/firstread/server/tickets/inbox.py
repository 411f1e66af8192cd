"""Committing messages, which is all that must happen before they are acknowledged."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from firstread import limits
from firstread.message import Failure, Message
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.tickets.history import OUTCOME
from firstread.server.tickets.models import MESSAGE_JSON, StoredMessage
from firstread.server.tickets.sightings import count_sightings
from firstread.util.text import storable

Lane = StoredMessage.Lane
Status = StoredMessage.Status


def accept(
    items: Sequence[Message | Failure],
    lane: Lane,
    now: datetime,
    keys: Sequence[str] | None = None,
    by: str = "",
) -> int:
    """Store the items that are not stored yet, and return how many those were.

    `now` is the time that intake gave to messages with none, and `by` is who submitted them.
    """
    keys = keys or [key_of(item, now) for item in items]
    rows: dict[str, StoredMessage] = {}
    for key, item in zip(keys, items, strict=True):
        rows.setdefault(key, _row(item, key, lane, now)).submitted_by = by
    with write_transaction():
        for key in StoredMessage.objects.filter(key__in=rows).values_list("key", flat=True):
            del rows[key]
        StoredMessage.objects.bulk_create(rows.values())
        given = dict(zip(keys, items, strict=True))
        new = ((row.pk, given[key]) for key, row in rows.items())
        count_sightings({pk: item for pk, item in new if isinstance(item, Message)})
    return len(rows)


def key_of(item: Message | Failure, now: datetime) -> str:
    """Return a key that is the same whenever the same item is handed in again."""
    if isinstance(item, Failure):
        return digest("failure", item.id, item.cause.partition("; ")[0])
    if item.source:
        return digest("source", item.source, item.id, item.uncut_text)
    # With neither an id nor a time of its own, the same words tomorrow are a new message.
    untimed = None if item.has_own_id else now.timestamp()
    time = item.received.timestamp() if item.has_own_time else untimed
    record = item.record
    return digest(item.id, item.uncut_text, item.sender, record.customer_id, record.serial, time)


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def _row(item: Message | Failure, key: str, lane: Lane, now: datetime) -> StoredMessage:
    row = StoredMessage(key=key, ref=storable(item.id), lane=lane, received=now)
    row.desk_version = live.current.spec.version
    if isinstance(item, Failure):
        row.status, row.reason = Status.FAILED, storable(str(item))
        return row
    # Of a row's other columns, only short values such as facts are kept.
    labels = {
        name: cell for name, cell in item.labels.items() if name == OUTCOME or _is_a_fact(cell)
    }
    message = replace(
        item,
        id=row.ref,
        origin=storable(item.origin),
        labels=labels,
        # As every stored message has them, so that a redelivery matches the ones already there.
        attachments=tuple(replace(a, digest=digest(a.digest)) for a in item.attachments),
    )
    try:
        row.received = item.received.astimezone(UTC)
        row.data = MESSAGE_JSON.dump_json(message).decode()
    except (OverflowError, ValueError) as error:
        cause = f"it could not be stored ({type(error).__name__})"
        return _row(Failure(item.id, item.origin, cause), key, lane, now)
    row.status, row.sender = Status.WAITING, message.sender or ""
    row.customer_id = item.record.customer_id or ""
    return row


def _is_a_fact(cell: object) -> bool:
    if isinstance(cell, str):
        return cell == storable(cell) and len(cell) <= limits.FIELD_CHARACTERS
    return cell is None or (isinstance(cell, int | float) and abs(cell) < 1e9)
