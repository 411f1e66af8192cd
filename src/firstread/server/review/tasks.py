"""The job that runs the review in time-limited turns, when it is due or a lead has asked."""

import logging
import time
from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from firstread.errors import FirstreadError, InputError
from firstread.review.drafts import Draft
from firstread.review.periods import Month
from firstread.review.report import Report
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import REVIEW_LOCK, named_lock, write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.publishing import ConflictError
from firstread.server.review.ledger import periods_of
from firstread.server.review.models import RequestedRun, Run
from firstread.server.review.schedule import run_owed, windows_of
from firstread.server.review.services import (
    open_request,
    paused_by,
    review_served,
    reviewed_desk,
)
from firstread.settings import Settings

_RETRY_AFTER = timedelta(minutes=15)
_NOT_SHOWN: dict[str, Any] = {"edits": True, "undo": True, "evidence": {"tickets"}}
_log = logging.getLogger(__name__)


def review_when_due(now: datetime | None = None) -> None:
    """Run one turn of a review that is owed or asked for, unless another process is doing so."""
    now = now or timezone.now()
    if not _runnable(now):
        return
    with named_lock(REVIEW_LOCK, wait=False) as is_alone:
        # Check again, since another process may have run it meanwhile.
        if is_alone and (run := _runnable(now)):
            _take_turn(run, now)


def _runnable(now: datetime) -> Run | None:
    runs = None if paused_by() else run_owed(live.current.spec, now), open_request()
    return next((run for run in runs if run and not (run.retry_at and now < run.retry_at)), None)


def _take_turn(run: Run, now: datetime) -> None:
    # Saved first, so that a turn which kills its process is not begun again at once.
    run.turns, run.retry_at = run.turns + 1, now + _RETRY_AFTER
    run.save()
    try:
        report, month = _review(run, now)
    except ConflictError:
        # A lead published meanwhile, so the next turn begins again from their version.
        run.retry_at = None
        run.save()
        return
    except (FirstreadError, OSError) as error:
        _log.error("The review of %s failed.\n%s", run.month, error)
        _fail(run, str(error), now)
        return
    except Exception as error:
        # Its own message might quote a ticket.
        _fail(run, f"an unexpected {type(error).__name__}, which the log has in full", now)
        raise
    intake = {"days": month.intake.count, "of": month.intake.of, "worked": month.intake_worked}
    run.record = _merge_records(run.record, report.record() | {"intake": intake})
    run.resume_at, run.problem, run.retry_at = report.resume_at, "", None
    with write_transaction():
        for held in (change for change in report.proposals if change.status == "held"):
            run.held.create(change=held.model_dump_json(exclude=_NOT_SHOWN))
        if report.resume_at is None:
            run.completed_at = now
            AuditEntry.add("firstread", "review completed", month=run.month)
        run.save()


def _fail(run: Run, problem: str, now: datetime) -> None:
    """Only a scheduled run is tried again. A lead who asked sees why, and can ask again."""
    run.problem = problem
    if isinstance(run, RequestedRun):
        run.completed_at = now
    run.save()


def _review(run: Run, now: datetime) -> tuple[Report, Month]:
    deadline = time.monotonic() + Settings().number("REVIEW_MINUTES", 10) * 60
    folder, is_requested = reviewed_desk(), isinstance(run, RequestedRun)
    if live.problem:
        # Publishing over a folder that someone is mending would fail, after all the work.
        raise InputError(live.problem)
    if mistakes := Draft(folder).mistakes:
        # It could change nothing, and the month would be spent.
        raise InputError(f"the desk fails `firstread check`: {mistakes[0]}")
    periods = periods_of(folder.spec, windows_of(folder.spec, run))
    report = review_served(
        periods,
        by="firstread",
        now=now,
        may_copy=is_requested,
        lead_decides=True,
        resume_at=run.resume_at,
        out_of_time=lambda: time.monotonic() >= deadline or bool(not is_requested and paused_by()),
    )
    return report, Month(folder.spec, periods[0])


def _merge_records(earlier: dict[str, Any], turn: dict[str, Any]) -> dict[str, Any]:
    """Add a turn's changes, proposals and verdicts to the record, and replace the rest."""
    record = turn | {key: [*earlier.get(key, ()), *turn[key]] for key in ("changes", "proposals")}
    known = earlier.get("verdicts", [])
    record["verdicts"] = known + [each for each in turn["verdicts"] if each not in known]
    return record | {"totals": Counter(str(each["verdict"]) for each in record["verdicts"])}
