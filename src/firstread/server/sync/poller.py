"""Asking each mailbox and helpdesk for what is new."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta
from typing import cast

from django.utils import timezone

from firstread.connectors.base import FetchedMail, Helpdesk, Mailbox
from firstread.connectors.config import Configured
from firstread.connectors.settings import MailboxSettings, PolledSettings
from firstread.errors import FirstreadError
from firstread.intake.inputs import Intake, Item
from firstread.masking import mask
from firstread.message import Failure
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.sync.links import queue_fetch
from firstread.server.sync.models import Source, TakenMail
from firstread.server.sync.registry import registry
from firstread.server.sync.retries import describe_failure
from firstread.server.sync.sources import record_poll, source_of
from firstread.server.tickets.inbox import accept, digest
from firstread.server.tickets.models import StoredMessage

# So that one connector's backlog does not keep the others waiting.
_PAGES_PER_POLL = 20


def poll_due(at_once: bool = False) -> None:
    """Poll each source that is due. `at_once` polls them all, to their last page."""
    for name, configured in registry.all().items():
        if not isinstance(settings := configured.settings, PolledSettings):
            continue
        source, now = source_of(name), timezone.now()
        if at_once or source.next_poll_at <= now:
            unclaimed = Source.objects.filter(name=name, next_poll_at=source.next_poll_at)
            wait = timedelta(seconds=min(settings.poll_seconds, 10**8))
            if unclaimed.update(next_poll_at=now + wait) or at_once:
                _poll(configured, to_the_end=at_once)


def _poll(configured: Configured, to_the_end: bool) -> None:
    row = Source.objects.filter(name=configured.name)
    is_mailbox = isinstance(configured.settings, MailboxSettings)
    take_page, pages = _take_mail if is_mailbox else _take_changes, 1
    try:
        while take_page(configured, row.get()):
            if (pages := pages + 1) > _PAGES_PER_POLL and not to_the_end:
                row.update(next_poll_at=timezone.now())
                break
    except Exception as error:
        row.update(problem=describe_failure(error, configured.name))
        row.filter(failing_since=None).update(failing_since=timezone.now())
        record_poll(configured.name, worked=False)
    else:
        row.update(worked_at=timezone.now(), failing_since=None, problem="")
        record_poll(configured.name, worked=True)


def _take_mail(configured: Configured, source: Source) -> bool:
    """Store a page of mail, and return whether there is more."""
    page = cast(Mailbox, configured.connector).fetch_after(source.cursor or None)
    intake = Intake(live.current.spec, timezone.now().replace(microsecond=0))
    new = _new_mail(intake, source.name, page.items)
    if not new and page.cursor == source.cursor:
        return False
    with write_transaction():
        if not _move_cursor(source, page.cursor):
            return False
        if new:
            accept(list(new.values()), StoredMessage.Lane.LIVE, intake.now, list(new), source.name)
            TakenMail.objects.bulk_create([TakenMail(key) for key in new], ignore_conflicts=True)
            Source.objects.filter(name=source.name).update(heard_at=timezone.now())
    return page.has_more


def _new_mail(intake: Intake, connector: str, mails: Sequence[FetchedMail]) -> dict[str, Item]:
    """Return the mail not yet taken, keyed by its bytes, since a server may renumber it."""
    keyed = {
        digest("parked", connector, mail.name, mail.problem)
        if mail.data is None
        else digest("mail", hashlib.sha256(mail.data).hexdigest()): mail
        for mail in mails
    }
    taken = set(TakenMail.objects.filter(key__in=keyed).values_list("key", flat=True))
    return {k: read_fetched(intake, connector, mail) for k, mail in keyed.items() if k not in taken}


def read_fetched(intake: Intake, connector: str, mail: FetchedMail) -> Item:
    name = f"{connector}:{mail.name}"
    if mail.data is None:
        return Failure(name, name, mask(mail.problem or "it could not be fetched"))
    try:
        return intake.from_mail(mail.data, name, name)
    except (FirstreadError, ImportError, MemoryError, OSError):
        raise
    # One mail that the code cannot cope with must not hold up the mailbox.
    except Exception as error:
        return Failure(name, name, f"it could not be read: {describe_failure(error, connector)}")


def _take_changes(configured: Configured, source: Source) -> bool:
    """Queue a page of changed tickets to be fetched, and return whether there is more."""
    helpdesk = cast(Helpdesk, configured.connector)
    page = helpdesk.changed_after(source.cursor or None, source.added_at)
    with write_transaction():
        if not _move_cursor(source, page.cursor):
            return False
        queue_fetch(source.name, page.items)
    return page.has_more and page.cursor != source.cursor


def _move_cursor(source: Source, cursor: str) -> bool:
    """Move the cursor, and return False if another worker has already taken this page."""
    return bool(Source.objects.filter(name=source.name, cursor=source.cursor).update(cursor=cursor))
