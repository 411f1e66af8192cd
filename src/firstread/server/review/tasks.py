"""The monthly review's schedule, and the job that runs it in time-limited turns."""

import logging
import time
from calendar import FRIDAY
from collections import Counter
from datetime import datetime, timedelta, tzinfo
from typing import Any

from django.utils import timezone

from firstread.desk.folder import read_desk
from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError, InputError
from firstread.review.drafts import Draft
from firstread.review.periods import Month, Window, months_needed
from firstread.review.report import Report
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import REVIEW_LOCK, named_lock, write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.models import DeskVersion
from firstread.server.review.ledger import period_of
from firstread.server.review.models import ReviewRun
from firstread.server.review.services import paused_by
from firstread.settings import Settings

_RETRY_AFTER = timedelta(minutes=15)
_log = logging.getLogger(__name__)


def review_when_due(now: datetime | None = None) -> None:
    """Run one turn of the review that is owed, if any, unless another process is doing so."""
    now = now or timezone.now()
    if not _runnable(now):
        return
    with named_lock(REVIEW_LOCK, wait=False) as is_alone:
        # Check again, since another process may have run it meanwhile.
        if is_alone and (run := _runnable(now)):
            _take_turn(run, now)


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


def windows_of(spec: DeskSpec, run: ReviewRun) -> list[Window]:
    """Return the run's window and the earlier ones that it needs, newest first."""
    zone = spec.zone
    windows = [Window(run.month, run.start.astimezone(zone), run.end.astimezone(zone))]
    while len(windows) < months_needed(spec):
        end = windows[-1].start
        if before := ReviewRun.objects.filter(end=end).first():
            windows.append(Window(before.month, before.start.astimezone(zone), end))
        else:
            windows.append(Window(f"{end:%Y-%m}", due_in_month(end, zone, -1), end))
    return windows


def _runnable(now: datetime) -> ReviewRun | None:
    run = None if paused_by() else run_owed(live.current.spec, now)
    return None if run and run.retry_at and now < run.retry_at else run


def _take_turn(run: ReviewRun, now: datetime) -> None:
    # Saved first, so that a turn which kills its process is not begun again at once.
    run.turns, run.retry_at = run.turns + 1, now + _RETRY_AFTER
    run.save()
    try:
        report, month = _review(run, now)
    except Exception as error:
        if not isinstance(error, FirstreadError | OSError):
            # Its own message might quote a ticket.
            run.problem = f"an unexpected {type(error).__name__}, which the log has in full"
            run.save()
            raise
        _log.error("The review of %s failed, and will be tried again.\n%s", run.month, error)
        run.problem = str(error)
        run.save()
        return
    intake = {"days": month.intake.count, "of": month.intake.of, "worked": month.intake_worked}
    run.record = _merge_records(run.record, report.record() | {"intake": intake})
    run.resume_at, run.problem, run.retry_at = report.resume_at, "", None
    with write_transaction():
        for change in report.changes:
            AuditEntry.add("firstread", "review change applied", change=change.id)
        for held in (change for change in report.proposals if change.status == "held"):
            run.held.create(change=held.model_dump_json(exclude={"edits", "undo", "evidence"}))
        if report.resume_at is None:
            run.completed_at = now
            AuditEntry.add("firstread", "review completed", month=run.month)
        run.save()


def _review(run: ReviewRun, now: datetime) -> tuple[Report, Month]:
    # Imported late, since it loads scikit-learn.
    from firstread.review.monthly import run_review

    deadline = time.monotonic() + Settings().number("REVIEW_MINUTES", 10) * 60
    # The files, and not their last good version, are what the review will edit.
    folder = read_desk(live.current.folder.source.path)
    if mistakes := Draft(folder).mistakes:
        # It could change nothing, and the month would be spent.
        raise InputError(f"the desk fails `firstread check`: {mistakes[0]}")
    periods = [period_of(folder.spec, window) for window in windows_of(folder.spec, run)]
    report = run_review(
        folder.source.path,
        periods,
        now=now,
        lead_decides=True,
        resume_at=run.resume_at,
        out_of_time=lambda: time.monotonic() >= deadline or bool(paused_by()),
    )
    return report, Month(folder.spec, periods[0])


def _merge_records(earlier: dict[str, Any], turn: dict[str, Any]) -> dict[str, Any]:
    """Add a turn's changes, proposals and verdicts to the record, and replace the rest."""
    record = turn | {key: [*earlier.get(key, ()), *turn[key]] for key in ("changes", "proposals")}
    known = earlier.get("verdicts", [])
    record["verdicts"] = known + [each for each in turn["verdicts"] if each not in known]
    return record | {"totals": Counter(str(each["verdict"]) for each in record["verdicts"])}
