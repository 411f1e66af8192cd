"""On which days intake worked, so that a broken mailbox is not taken for a quiet theme."""

from datetime import date, datetime, tzinfo

from django.db.models.functions import TruncDate
from django.utils import timezone

from firstread.server.desks.live import live
from firstread.server.sync.models import IntakeDay
from firstread.server.tickets.models import StoredMessage


def note_poll(source: str, *, worked: bool) -> None:
    """One good poll makes the day good, since it fetches all that the bad ones missed."""
    day = timezone.localdate(timezone=live.current.spec.zone)
    row, _ = IntakeDay.objects.get_or_create(source=source, day=day, defaults={"worked": worked})
    if worked and not row.worked:
        IntakeDay.objects.filter(pk=row.pk).update(worked=True)


def days_that_worked(start: datetime, end: datetime, zone: tzinfo) -> set[date]:
    """Where sources were polled, every one must have answered. Elsewhere, any message will do."""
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
