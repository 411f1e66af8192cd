"""Importing files. Cut off anywhere and run again, it ends as it would have."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import PurePath

from django.db import connection
from django.utils import timezone

from firstread.batch import batches_of
from firstread.intake.inputs import Input, Intake, Item
from firstread.message import Failure, Message
from firstread.server.db import is_postgresql
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.db.queries import in_chunks
from firstread.server.tickets.history import HistoryIntake
from firstread.server.tickets.inbox import accept, digest, key_of
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.routing import process_batch
from firstread.util.progress import Progress
from firstread.util.text import normalize_name

Lane = StoredMessage.Lane
Status = StoredMessage.Status

_ABANDONED_AFTER = timedelta(minutes=5)
_ROUTED_AT = "{}_routed_at"


@dataclass(frozen=True, slots=True)
class Imported:
    statuses: Counter[str]
    already_stored: int


def import_tickets(intake: Intake, tickets: Iterable[Input], progress: Progress) -> Imported:
    """Store every message and then route them, since the last row may be the earliest ticket."""
    lane = Lane.HISTORY if intake.is_history else Lane.IMPORT
    if intake.is_history:
        intake = HistoryIntake(intake.spec, intake.now, intake.options, progress=intake.progress)
    if not is_postgresql():
        # One long run of large writes does gain from a large cache.
        connection.cursor().execute("PRAGMA cache_size = -32000")
    statuses: Counter[str] = Counter()
    bare_rows: Counter[str] = Counter()
    ours: set[int] = set()
    total = 0
    progress.start("Storing")
    for batch in batches_of(intake.from_any(tickets)):
        stored = _keys_by_source(batch, lane)
        keys = [_key(item, intake, bare_rows, stored) for item in batch]
        accept(batch, lane, intake.now, keys, by="an import")
        ours.update(_waiting_among(keys, lane))
        for failure in (item for item in batch if isinstance(item, Failure)):
            statuses[Status.FAILED.value] += 1
            progress.skipped(str(failure))
        total += len(batch)
        progress.advance(len(batch))
    waiting = StoredMessage.objects.filter(status=Status.WAITING, lane=lane)
    progress.start("Routing", waiting.count())
    while done := process_batch(lane):
        progress.advance(done)
        # On PostgreSQL, workers that join in take other messages. On SQLite they would take these.
        if not is_postgresql():
            Setting.put(_ROUTED_AT.format(lane), timezone.now().isoformat())
    for numbers in in_chunks(sorted(ours)):
        rows = StoredMessage.objects.filter(pk__in=numbers)
        for status, reason in rows.values_list("status", "reason"):
            statuses[status] += 1
            if status == Status.FAILED:
                progress.skipped(reason)
    return Imported(statuses, total - statuses.total())


def is_abandoned(lane: Lane) -> bool:
    """Whether the lane has waiting messages from an import that was cut off."""
    rows, since = StoredMessage.objects.filter(lane=lane), timezone.now() - _ABANDONED_AFTER
    if not rows.filter(status=Status.WAITING).exists():
        return False
    routed_at = Setting.get(_ROUTED_AT.format(lane))
    if routed_at and datetime.fromisoformat(routed_at) > since:
        return False
    stored_at = rows.values_list("stored_at", flat=True).last()
    return stored_at is not None and stored_at < since


def _keys_by_source(batch: Sequence[Item], lane: Lane) -> dict[tuple[str, str | None], str]:
    """Return the keys of stored messages by their id and source.

    A key has the text in it, and an earlier version may have read the same bytes otherwise.
    A source that is a path says nothing of the file's bytes.
    """
    ids = [item.id for item in batch if isinstance(item, Message) and item.source]
    rows = StoredMessage.objects.filter(ref__in=ids).exclude(data="").only("key", "lane", "data")
    return {
        (row.message.id, row.message.source): row.key
        for row in rows
        if (row.lane == Lane.HISTORY) == (lane == Lane.HISTORY)
        and row.message.source
        and not PurePath(row.message.source).is_absolute()
    }


def _key(
    item: Item,
    intake: Intake,
    bare_rows: Counter[str],
    stored: Mapping[tuple[str, str | None], str],
) -> str:
    if isinstance(item, Message) and item.text and (key := stored.get((item.id, item.source))):
        return key
    if not intake.is_history:
        return key_of(item, intake.now)
    if isinstance(item, Failure) or item.text or item.attachments:
        # A ticket that is in the history can still be imported, and routed.
        return digest("history", key_of(item, intake.now))
    # Known by what it says, so that next month's longer file does not count this month's again.
    said = digest(
        item.id if item.has_own_id else None,
        normalize_name(item.record.serial or ""),
        item.received.timestamp(),
        str(item.labels.get(intake.spec.main_fact)),
    )
    bare_rows[said] += 1
    return digest("history", said, bare_rows[said])


def _waiting_among(keys: Sequence[str], lane: Lane) -> list[int]:
    """Return the numbers of those that wait, after putting back any that a reader failed on."""
    rows = StoredMessage.objects.filter(key__in=keys).exclude(data="")
    found = list(rows.values_list("pk", "status", "lane"))
    if failed := [pk for pk, *was in found if was == [Status.FAILED, lane]]:
        again = StoredMessage.objects.filter(pk__in=failed, status=Status.FAILED)
        with write_transaction():
            again.update(status=Status.WAITING, reason="")
    return failed + [pk for pk, *was in found if was == [Status.WAITING, lane]]
