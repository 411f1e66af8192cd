"""Routing stored messages: each ends as a ticket, a reply, held, a duplicate or failed."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from operator import attrgetter
from typing import cast

from django.db import DataError, Error, IntegrityError, connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from firstread.errors import FirstreadError
from firstread.message import Message
from firstread.pipeline import Pipeline, Read
from firstread.readers.base import Reader
from firstread.rules.rulebook import UncoveredError
from firstread.server.db import is_postgresql
from firstread.server.db.locks import write_transaction
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from firstread.server.desks.served import Served
from firstread.server.tickets.batch_store import BatchStore
from firstread.server.tickets.corrections import with_corrections
from firstread.server.tickets.history import HistoryReader, past_row
from firstread.server.tickets.models import MATCH_JSON, MESSAGE_JSON, StoredMessage, StoredTicket
from firstread.server.tickets.sightings import recurring_in
from firstread.server.tickets.signals import tickets_changed, tickets_opened
from firstread.server.tickets.turns import Decide, take_turn
from firstread.tickets.routing import Routing

Lane = StoredMessage.Lane
Status = StoredMessage.Status
Verdict = StoredMessage.Verdict

_BATCH = 256
# On a shared store, small enough that a short backlog is still spread over the workers.
_SHARED_BATCH, _SLOW_BATCH = 128, 16
SLOW_READERS = ("llm", "cascade")
_log = logging.getLogger(__name__)


def pipeline_of(served: Served, reader: Reader | None = None) -> Pipeline:
    """Return the served desk's pipeline, with its own reader unless another is given."""
    reader = with_corrections(served, reader or served.reader)
    return Pipeline.assemble(served.rulebook, directory_of(served), served.gate, reader)


def process_batch(lane: Lane) -> int:
    """Route the lane's oldest waiting messages, and return how many there were."""
    is_slow = lane != Lane.HISTORY and live.current.reader.name in SLOW_READERS
    # With the write lock, waiting for another process's turn would be waiting for ever.
    if is_postgresql() and not connection.in_atomic_block:
        size = _SLOW_BATCH if is_slow else _SHARED_BATCH
        return take_turn(lane, min(size, _BATCH), _read_ahead)
    waiting = StoredMessage.objects.filter(status=Status.WAITING, lane=lane)
    # A new message waits for the batch in hand, even if it overtakes the rest.
    size = _SLOW_BATCH if is_slow and lane == Lane.LIVE else _BATCH
    rows = list(waiting.order_by("received", "pk")[:size])
    if rows:
        process(rows)
    return len(rows)


def process(rows: Sequence[StoredMessage], already_read: Decide | None = None) -> None:
    """Route these messages. Reading is slow and changes nothing, so only deciding is locked."""
    try:
        decide = already_read or _read(rows)
        while not decide(rows):
            decide = _read(rows)
    # One message that the code cannot cope with must not hold up all those behind it.
    except Exception as error:
        if _would_fail_any_message(error):
            raise
        if len(rows) > 1:
            fresh = StoredMessage.objects.filter(pk__in=[row.pk for row in rows])
            for row in fresh.order_by("received", "pk"):
                process([row])
            return
        _log.exception("Message %s could not be routed.", rows[0].pk)
        cause = f"it could not be routed ({type(error).__name__}); the log has the details"
        waiting = StoredMessage.objects.filter(pk=rows[0].pk, status=Status.WAITING)
        with write_transaction():
            waiting.update(status=Status.FAILED, reason=cause)


def _read(rows: Sequence[StoredMessage]) -> Decide:
    """Read the rows, and return a function that decides any of them.

    That function returns False if the desk has changed meanwhile, and they must be read again.
    """
    served = live.follow()
    is_history = rows[0].lane == Lane.HISTORY
    pipeline = pipeline_of(served, HistoryReader(served) if is_history else None)
    recurring = recurring_in(row.message for row in rows)
    reads: dict[int, Read | Routing] = {}
    ungated = replace(pipeline, gate=lambda message, is_known: None)
    for each, is_restored in ((pipeline, False), (ungated, True)):
        if some := [row for row in rows if (row.verdict == Verdict.RESTORED) == is_restored]:
            results = each.read([row.message for row in some], recurring)
            reads |= {row.pk: read for row, read in zip(some, results, strict=True)}
    for row in rows:
        if isinstance(read := reads[row.pk], Read):
            history = past_row(served.spec, read.message) if is_history else None
            reads[row.pk] = replace(read, by=row.submitted_by, history=history)

    @write_transaction()
    def decide(some: Sequence[StoredMessage]) -> bool:
        if is_active := live.is_active(served):
            _decide(served, pipeline, some, [reads[row.pk] for row in some])
        return is_active

    return decide


def _read_ahead(rows: Sequence[StoredMessage]) -> Decide:
    try:
        return partial(process, already_read=_read(rows))
    except Exception as error:
        if _would_fail_any_message(error):
            raise
        # It finds the message at fault, when their turn comes.
        return process


def _would_fail_any_message(error: Exception) -> bool:
    """A full disk or a missing model leaves messages waiting, to be routed once that is fixed."""
    if isinstance(error, UncoveredError | IntegrityError | DataError):
        return False
    return isinstance(error, Error | OSError | MemoryError | ImportError | FirstreadError)


def _decide(
    served: Served, pipeline: Pipeline, rows: Sequence[StoredMessage], reads: list[Read | Routing]
) -> None:
    # Another thread or process may have been reading the same messages.
    same = StoredMessage.objects.filter(pk__in=[row.pk for row in rows])
    waiting = {pk for pk, status in same.values_list("pk", "status") if status == Status.WAITING}
    todo = [(row, read) for row, read in zip(rows, reads, strict=True) if row.pk in waiting]
    to_decide = [read for _, read in todo if isinstance(read, Read)]
    store = BatchStore(served.rulebook, to_decide, rows[0].lane) if to_decide else None
    for row, read in todo:
        if store and isinstance(read, Read):
            store.row = row
            if read.message.cuts != row.message.cuts:
                _store_cut(row, read.message)
            routing = pipeline.decide(read, store)
            record, flags = read.message.record, tuple(map(str, read.message.flags))
            row.match = MATCH_JSON.dump_json((record, flags)).decode()
            row.customer_id = record.customer_id or ""
        else:
            routing = cast(Routing, read)
        row.status, row.reason = routing.status, routing.reason or ""
        row.desk_version = served.spec.version
        row.original_ref = (routing.parent_id or "") if routing.status == "duplicate" else ""
    if store:
        store.flush()
    _update([row for row, _ in todo])
    if store:
        tickets_changed.send(StoredTicket, tickets=[*store.opened, *store.replied_to])
        tickets_opened.send(StoredTicket, served=served, tickets=store.opened)


def _store_cut(row: StoredMessage, cut: Message) -> None:
    """Keep the message as it was read, so that its page and export show what the reader saw."""
    row.message = replace(row.message, body=cut.body, cuts=cut.cuts, full_body=cut.full_body)
    row.data = MESSAGE_JSON.dump_json(row.message).decode()
    row.save(update_fields=["data"])


def _update(rows: Sequence[StoredMessage]) -> None:
    """bulk_update builds a CASE for every cell, which would take most of an import's time."""
    columns = ("status", "reason", "original_ref", "match", "customer_id", "desk_version")
    cells = ", ".join(f'"{column}" = %s' for column in (*columns, "ticket_id"))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {StoredMessage._meta.db_table} SET {cells} WHERE id = %s",
            [(*attrgetter(*columns)(r), r.ticket.pk if r.ticket else None, r.pk) for r in rows],
        )


_QUICK_MESSAGES = 32
_QUICK_CHARACTERS = 200_000
_LONG_CHARACTERS = 50_000
_NEW_FOR = timedelta(hours=1)
_MOST_OVERTAKING = 256
# Threads that route together all read the same messages, and all but one waste their work.
# Those that overtake have a lock of their own, so as not to wait for the batch in hand.
_routing, _routing_ahead = threading.Lock(), threading.Lock()


def route_live() -> int:
    """Route one batch of live messages, and return how many it had."""
    with _routing:
        return route_ahead() or process_batch(Lane.LIVE)


def route_ahead() -> int:
    """Route the live messages that may overtake slow ones, and return how many those were."""
    with _routing_ahead:
        if rows := _overtaking():
            process(rows)
        return len(rows)


def route_if_quick(key: str) -> None:
    """Route a submitted message now, unless that would be slow."""
    if live.current.reader.name in SLOW_READERS:
        return
    sizes = list(_waiting().values_list(Length("data"), flat=True)[: _QUICK_MESSAGES + 1])
    if not 0 < len(sizes) <= _QUICK_MESSAGES:
        return
    if sum(sizes) <= _QUICK_CHARACTERS:
        with _routing:
            if _waiting().filter(key=key).exists():
                process_batch(Lane.LIVE)
    elif sum(size for size in sizes if size <= _LONG_CHARACTERS) <= _QUICK_CHARACTERS:
        route_ahead()


def _overtaking() -> list[StoredMessage]:
    """Return the short, new messages that go ahead of a backlog or of long ones. Any may be urgent.

    A message that may be a reply keeps its place, since its ticket may be among those.
    """
    line = _waiting().order_by("received", "pk")
    slow = Q(received__lt=timezone.now() - _NEW_FOR)
    if not line.filter(slow)[_QUICK_MESSAGES:].exists():
        slow = Q(pk__in=[])
    sizes = line.exclude(slow).values_list("pk", Length("data"))[:_MOST_OVERTAKING]
    slow |= Q(pk__in=[number for number, size in sizes if size > _LONG_CHARACTERS])
    if not (overtaken := _waiting().filter(slow)).exists():
        return []
    rows = line.filter(pk__in=[number for number, size in sizes if size <= _LONG_CHARACTERS])
    rows = rows.exclude(ref__in=overtaken.values("ref"))
    return [row for row in rows if not row.message.references]


def _waiting() -> QuerySet[StoredMessage]:
    return StoredMessage.objects.filter(status=StoredMessage.Status.WAITING, lane=Lane.LIVE)
