"""Asking each mailbox and helpdesk for what is new."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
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
from firstread.server.sync.intake_log import note_poll
from firstread.server.sync.links import note_changed
from firstread.server.sync.models import Source, TakenMail
from firstread.server.sync.registry import FILE, registry
from firstread.server.sync.retries import cause_of
from firstread.server.tickets.inbox import accept, digest
from firstread.server.tickets.models import StoredMessage
from firstread.settings import home

_UNREACHABLE_AFTER = timedelta(minutes=5)
_LONGEST_START = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Alarm:
    name: str
    kind: str
    since: datetime
    sentence: str


def source_of(name: str) -> Source:
    return Source.objects.filter(name=name).first() or _add(name)


def _add(name: str) -> Source:
    """It was added when its file was saved, so what came before the first poll is not missed."""
    now, file = timezone.now(), home() / FILE
    saved = datetime.fromtimestamp(file.stat().st_mtime, UTC) if file.is_file() else now
    added = min(max(saved, now - _LONGEST_START), now).replace(microsecond=0)
    return Source.objects.get_or_create(name=name, defaults={"added_at": added})[0]


def alarms(now: datetime) -> list[Alarm]:
    if not (configured := registry.all()):
        return []
    found = []
    for source in Source.objects.filter(name__in=configured).order_by("name"):
        name, settings = source.name, configured[source.name].settings
        heard = source.heard_at or source.added_at
        if source.failing_since and now - source.failing_since >= _UNREACHABLE_AFTER:
            sentence = f"{name} cannot be reached: {source.problem}"
            found.append(Alarm(name, "unreachable", source.failing_since, sentence))
        elif (
            isinstance(settings, MailboxSettings)
            and (now - heard) / timedelta(hours=1) >= settings.quiet_hours
        ):
            sentence = f"{name} has had no mail for over {settings.quiet_hours:g} hours"
            found.append(Alarm(name, "quiet", heard, sentence))
    return found


# So that one connector's backlog does not keep the others waiting.
_PAGES_A_TURN = 20


def poll_due(at_once: bool = False) -> None:
    for name, configured in registry.all().items():
        if not isinstance(settings := configured.settings, PolledSettings):
            continue
        source, now = source_of(name), timezone.now()
        if at_once or source.next_poll_at <= now:
            turn = Source.objects.filter(name=name, next_poll_at=source.next_poll_at)
            wait = timedelta(seconds=min(settings.poll_seconds, 10**8))
            if turn.update(next_poll_at=now + wait) or at_once:
                _poll(configured, to_the_end=at_once)


def _poll(configured: Configured, to_the_end: bool) -> None:
    row = Source.objects.filter(name=configured.name)
    is_mailbox = isinstance(configured.settings, MailboxSettings)
    take_page, pages = _take_mail if is_mailbox else _take_changes, 1
    try:
        while take_page(configured, row.get()):
            if (pages := pages + 1) > _PAGES_A_TURN and not to_the_end:
                row.update(next_poll_at=timezone.now())
                break
    except Exception as error:
        row.update(problem=cause_of(error, configured.name))
        row.filter(failing_since=None).update(failing_since=timezone.now())
        note_poll(configured.name, worked=False)
    else:
        row.update(worked_at=timezone.now(), failing_since=None, problem="")
        note_poll(configured.name, worked=True)


def _take_mail(configured: Configured, source: Source) -> bool:
    """Returns whether there is more."""
    page = cast(Mailbox, configured.connector).fetch_after(source.cursor or None)
    intake = Intake(live.current.spec, timezone.now().replace(microsecond=0))
    new = _new_mail(intake, source.name, page.items)
    if not new and page.cursor == source.cursor:
        return False
    with write_transaction():
        if not _move_cursor(source, page.cursor):
            return False
        if new:
            accept(list(new.values()), StoredMessage.Lane.LIVE, intake.now, list(new))
            TakenMail.objects.bulk_create([TakenMail(key) for key in new], ignore_conflicts=True)
            Source.objects.filter(name=source.name).update(heard_at=timezone.now())
    return page.has_more


def _new_mail(intake: Intake, connector: str, mails: Sequence[FetchedMail]) -> dict[str, Item]:
    """By a key made from its bytes, which stays the same when the server renumbers its mail."""
    keyed = {
        digest("parked", connector, mail.name, mail.problem)
        if mail.data is None
        else digest("mail", hashlib.sha256(mail.data).hexdigest()): mail
        for mail in mails
    }
    taken = set(TakenMail.objects.filter(key__in=keyed).values_list("key", flat=True))
    return {key: _read(intake, connector, mail) for key, mail in keyed.items() if key not in taken}


def _read(intake: Intake, connector: str, mail: FetchedMail) -> Item:
    name = f"{connector}:{mail.name}"
    if mail.data is None:
        return Failure(name, name, mask(mail.problem or "it could not be fetched"))
    try:
        return intake.from_mail(mail.data, name, name)
    except (FirstreadError, ImportError, MemoryError, OSError):
        raise
    # One mail that the code cannot cope with must not hold up the mailbox.
    except Exception as error:
        return Failure(name, name, f"it could not be read: {cause_of(error, connector)}")


def _take_changes(configured: Configured, source: Source) -> bool:
    helpdesk = cast(Helpdesk, configured.connector)
    page = helpdesk.changed_after(source.cursor or None, source.added_at)
    with write_transaction():
        if not _move_cursor(source, page.cursor):
            return False
        note_changed(source.name, page.items)
    return page.has_more and page.cursor != source.cursor


def _move_cursor(source: Source, cursor: str) -> bool:
    """Commits with the page or not at all. False if another worker has taken this page."""
    return bool(Source.objects.filter(name=source.name, cursor=source.cursor).update(cursor=cursor))
