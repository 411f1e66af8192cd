"""Storing a helpdesk's past tickets as history. An import that was cut off can be resumed."""

from django.db.models import Q
from django.utils import timezone

from firstread.connectors.base import RemoteTicket
from firstread.message import Failure
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.sync import comments
from firstread.server.sync.fetcher import apply_updates
from firstread.server.sync.history import HelpdeskHistory
from firstread.server.sync.links import attach
from firstread.server.sync.models import Link, Source
from firstread.server.sync.sources import source_of
from firstread.server.tickets.history import HistoryIntake
from firstread.server.tickets.inbox import accept, digest
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.routing import process_batch

Lane = StoredMessage.Lane


def import_history(past: HelpdeskHistory) -> int:
    """Fetch, store and read the past tickets, and return how many were new."""
    name, progress, count = past.configured.name, past.progress, 0
    ours = Link.objects.filter(Q(is_history=True) | Q(seen_at__isnull=False), connector=name)
    progress.start("Fetching")
    for page in past.pages(source_of(name).import_cursor or None):
        for remote_id in page.items:
            if not ours.filter(remote_id=remote_id).exists() and (remote := past.fetch(remote_id)):
                count += _store(past, remote)
        Source.objects.filter(name=name).update(import_cursor=page.cursor)
    waiting = StoredMessage.objects.filter(status=StoredMessage.Status.WAITING, lane=Lane.HISTORY)
    progress.start("Reading", waiting.count())
    while done := process_batch(Lane.HISTORY):
        progress.advance(done)
    apply_updates()
    theirs = StoredMessage.objects.filter(linkedmessage__link__connector=name, lane=Lane.HISTORY)
    if unread := theirs.filter(status=StoredMessage.Status.FAILED).exclude(data="").count():
        progress.skipped(f"{unread:,} could not be read. They are on the board's Held page.")
    return count


def _store(past: HelpdeskHistory, remote: RemoteTicket) -> int:
    name, now = past.configured.name, timezone.now()
    ref, key = comments.ref_of(name, remote.id), digest("past ticket", name, remote.id)
    item = HistoryIntake(live.current.spec, now).from_fields(past.row_of(remote, now), ref)
    if isinstance(item, Failure):
        past.progress.skipped(str(item))
    # The agents' group stays on the link: it is no label for any fact.
    seen = {
        "seen_at": now,
        "group": remote.group or "",
        "responded_at": next((answer.at for answer in comments.answers(remote)), None),
        "closed_at": remote.closed_at,
        "has_news": True,
    }
    with write_transaction():
        link, _ = Link.objects.get_or_create(
            connector=name, remote_id=remote.id, is_history=True, defaults=seen
        )
        count = accept([item], Lane.HISTORY, now, [key], name)
        attach(link, [key])
    return count
