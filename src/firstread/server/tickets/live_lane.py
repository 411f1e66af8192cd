"""Routing live messages: one thread at a time, and what is new ahead of a backlog of old mail."""

import threading
from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from firstread.server.desks.live import live
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.processing import SLOW_READERS, process, process_batch

Lane = StoredMessage.Lane

_QUICK_MESSAGES = 32
_QUICK_CHARACTERS = 200_000
_NEW_FOR = timedelta(hours=1)
_MOST_OVERTAKING = 256
# Threads that route together all read the same messages, and all but one waste their work.
_routing = threading.Lock()


def route_live() -> int:
    """Route one batch of live messages, and return how many it had."""
    with _routing:
        if rows := _overtaking():
            process(rows)
        return len(rows) or process_batch(Lane.LIVE)


def route_if_quick(key: str) -> None:
    """Route a submitted message now, with all that waits before it, unless that would be slow."""
    if live.current.reader.name in SLOW_READERS:
        return
    sizes = list(_waiting().values_list(Length("data"), flat=True)[: _QUICK_MESSAGES + 1])
    if 0 < len(sizes) <= _QUICK_MESSAGES and sum(sizes) <= _QUICK_CHARACTERS:
        with _routing:
            if _waiting().filter(key=key).exists():
                process_batch(Lane.LIVE)


def _overtaking() -> list[StoredMessage]:
    """Return the new messages that go ahead of a backlog. Any of them may be urgent.

    A message that may be a reply keeps its place, since its ticket may be in the backlog.
    """
    old_before = timezone.now() - _NEW_FOR
    old, new = (
        _waiting().filter(received__lt=old_before),
        _waiting().filter(received__gte=old_before),
    )
    if not (old[_QUICK_MESSAGES:].exists() and new.exists()):
        return []
    rows = new.exclude(ref__in=old.values("ref")).order_by("received", "pk")[:_MOST_OVERTAKING]
    return [row for row in rows if not row.message.references]


def _waiting() -> QuerySet[StoredMessage]:
    return StoredMessage.objects.filter(status=StoredMessage.Status.WAITING, lane=Lane.LIVE)
