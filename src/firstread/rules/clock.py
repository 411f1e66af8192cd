"""Turning response hours into a due time, within a plan's business hours."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from firstread.desk.calendars import Calendar
from firstread.desk.schema import DeskSpec


def due_at(spec: DeskSpec, plan: str, received: datetime, hours: float) -> datetime:
    """Return when `hours` of the plan's open time will have passed, in the desk's time zone.

    Hours are added in UTC, so that a daylight saving change neither adds nor removes one.
    """
    start, left = received.astimezone(UTC), timedelta(hours=hours)
    if name := spec.plans[plan].calendar:
        calendar = spec.calendars[name]
        zone = ZoneInfo(calendar.timezone) if calendar.timezone else spec.zone
        # Yesterday's night shift may still be open.
        yesterday = start.astimezone(zone).date() - timedelta(days=1)
        for opens, closes in _open_spans(calendar, zone, yesterday):
            start = max(start, opens)
            if closes - start >= left:
                break
            left -= max(closes - start, timedelta())
    return (start + left).astimezone(spec.zone)


def _open_spans(
    calendar: Calendar, zone: ZoneInfo, first: date
) -> Iterator[tuple[datetime, datetime]]:
    """Yield each opening and closing time in UTC, from the day `first` on, without end."""
    for days in count():
        day = first + timedelta(days=days)
        spans = calendar.week[day.weekday()]
        if spans and day not in calendar.holidays:
            midnight = datetime.combine(day, time(), zone)
            for opens, closes in spans:
                yield _instant(midnight, opens), _instant(midnight, closes)


def _instant(midnight: datetime, minutes: int) -> datetime:
    return (midnight + timedelta(minutes=minutes)).astimezone(UTC)
