"""The mailboxes and helpdesks that are polled: their rows, their alarms and their daily record.

The record keeps a broken mailbox from being taken for a quiet theme.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo

from django.db.models.functions import TruncDate
from django.utils import timezone

from firstread.connectors.settings import MailboxSettings
from firstread.server.desks.live import live
from firstread.server.sync.models import IntakeDay, Source
from firstread.server.sync.registry import FILE, registry
from firstread.server.tickets.models import StoredMessage
from firstread.settings import home

_UNREACHABLE_AFTER = timedelta(minutes=5)
_LONGEST_START = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Alarm:
    """A source that is "unreachable" or "quiet"."""

    name: str
    kind: str
    since: datetime
    sentence: str


def source_of(name: str) -> Source:
    """Return a connector's row, creating it at first use."""
    return Source.objects.filter(name=name).first() or _add(name)


def _add(name: str) -> Source:
    """Date a new source from when its file was saved, so that nothing since then is missed."""
    now, file = timezone.now(), home() / FILE
    saved = datetime.fromtimestamp(file.stat().st_mtime, UTC) if file.is_file() else now
    added = min(max(saved, now - _LONGEST_START), now).replace(microsecond=0)
    return Source.objects.get_or_create(name=name, defaults={"added_at": added})[0]


def alarms(now: datetime) -> list[Alarm]:
    """Return an alarm for each source that has been failing, or has had no mail, for too long."""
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


def record_poll(source: str, *, worked: bool) -> None:
    """Record a poll. One good poll makes the day good, since it fetches all that others missed."""
    day = timezone.localdate(timezone=live.current.spec.zone)
    row, _ = IntakeDay.objects.get_or_create(source=source, day=day, defaults={"worked": worked})
    if worked and not row.worked:
        IntakeDay.objects.filter(pk=row.pk).update(worked=True)


def days_that_worked(start: datetime, end: datetime, zone: tzinfo) -> set[date]:
    """Return the days on which every polled source answered or, with none, a message came."""
    messages = StoredMessage.objects.filter(
        status__in=StoredMessage.Status.values, received__gte=start, received__lt=end
    ).exclude(data="")
    dates = messages.annotate(day=TruncDate("received", tzinfo=zone)).values_list("day", flat=True)
    if not (heard := set(dates.distinct())):
        # A mailbox that answers, but to which nothing is forwarded any more, is broken too.
        return set()
    span = start.astimezone(zone).date(), end.astimezone(zone).date()
    polls = list(IntakeDay.objects.filter(day__range=span).values_list("day", "worked"))
    return (heard | {day for day, _ in polls}) - {day for day, worked in polls if not worked}
