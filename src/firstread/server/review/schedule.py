"""When the review runs, and which periods each run covers."""

from calendar import FRIDAY
from datetime import datetime, timedelta, tzinfo

from firstread.desk.schema import DeskSpec
from firstread.review.periods import Window, calendar_windows, months_needed
from firstread.server.desks.models import DeskVersion
from firstread.server.review.models import RequestedRun, ReviewRun, Run

# A run that a lead asks for looks back this far. The days since the last review may be too few.
REQUESTED_PERIOD = timedelta(days=30)


def due_in_month(moment: datetime, zone: tzinfo, months_on: int = 0) -> datetime:
    """Return the start of the month's last weekday, which leaves a lead that day to decide."""
    local = moment.astimezone(zone)
    year, month = divmod(local.year * 12 + local.month + months_on, 12)
    last = datetime(year, month + 1, 1, tzinfo=zone) - timedelta(days=1)
    return last - timedelta(days=max(0, last.weekday() - FRIDAY))


def last_due(moment: datetime, zone: tzinfo) -> datetime:
    """Return the latest due time at or before `moment`."""
    due = due_in_month(moment, zone)
    return due if due <= moment else due_in_month(moment, zone, -1)


def next_due(moment: datetime, zone: tzinfo) -> datetime:
    return due_in_month(last_due(moment, zone), zone, 1)


def run_owed(spec: DeskSpec, now: datetime) -> ReviewRun | None:
    """Return an unfinished run, or else a new unsaved one if a review is due.

    One run covers all the months missed in any downtime. A run for each would change the desk on
    evidence that later months may have overtaken.
    """
    last = ReviewRun.objects.order_by("month").last()
    if last and not last.completed_at:
        return last
    due = last_due(now, spec.zone)
    month = f"{due:%Y-%m}"
    if last:
        start = last.end if last.month < month else None
    else:
        began = DeskVersion.objects.order_by("first_served").first()
        is_owed = began and began.first_served < due
        start = last_due(began.first_served, spec.zone) if began and is_owed else None
    return ReviewRun(month=month, start=start, end=due, started_at=now) if start else None


def new_request(spec: DeskSpec, by: str, now: datetime) -> RequestedRun:
    """Return an unsaved run. It counts as the coming review's month, which then repeats nothing."""
    month, start = f"{next_due(now, spec.zone):%Y-%m}", now - REQUESTED_PERIOD
    return RequestedRun(month=month, start=start, end=now, started_at=now, requested_by=by)


def windows_of(spec: DeskSpec, run: Run) -> list[Window]:
    """Return the run's window and the earlier ones that it needs, newest first."""
    zone = spec.zone
    windows = [Window(run.month, run.start.astimezone(zone), run.end.astimezone(zone))]
    if isinstance(run, RequestedRun):
        for earlier in calendar_windows(spec, run.month)[1:]:
            end = windows[-1].start
            windows.append(Window(earlier.month, end - REQUESTED_PERIOD, end))
    while len(windows) < months_needed(spec):
        end = windows[-1].start
        if before := ReviewRun.objects.filter(end=end).first():
            windows.append(Window(before.month, before.start.astimezone(zone), end))
        else:
            windows.append(Window(f"{end:%Y-%m}", due_in_month(end, zone, -1), end))
    return windows
