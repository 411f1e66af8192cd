"""Reviewing the served desk, and a lead's actions on the review. Every change is published."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from django.utils import timezone

from firstread.desk.folder import DeskFolder
from firstread.errors import FirstreadError, InputError
from firstread.review.apply import PeriodsFor, approve, decline, revert
from firstread.review.changes import Change
from firstread.review.folder import ChangeLog
from firstread.review.periods import Period
from firstread.review.report import Report
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.review.ledger import periods_for
from firstread.server.review.models import RequestedRun
from firstread.server.review.schedule import new_request

_PAUSED_BY = "review_paused_by"


def reviewed_desk() -> DeskFolder:
    """Return the newest version of the desk, with the review's records. It is only to be read."""
    return publishing.desk_of(publishing.latest())


def review_served(
    periods: Sequence[Period],
    *,
    by: str,
    now: datetime | None = None,
    dry_run: bool = False,
    may_copy: bool = False,
    **options: Any,
) -> Report:
    """Run a review, with the `options` of `run_review`, and publish its changes as one version.

    A built-in desk only gets proposals, unless it `may_copy` and has something to change.
    """
    # Imported late, since it loads scikit-learn.
    from firstread.review.monthly import run_review

    options["now"] = now or timezone.now()
    if (folder := reviewed_desk()).is_built_in or dry_run:
        report = run_review(folder.source.path, periods, dry_run=dry_run, **options)
        if not (may_copy and any(c.why == folder.read_only_message for c in report.proposals)):
            return report
    with publishing.editing(by=by, source="review") as draft:
        report = run_review(draft.source.path, periods, **options)
    for change in report.changes:
        AuditEntry.add(by, "review change applied", change=change.id)
    return report


def logged_changes() -> list[Change]:
    """Return the changes in the desk's log, the command line's included, newest first."""
    desk = reviewed_desk().path
    if not (log := ChangeLog(desk).path).is_file():
        return []
    status = log.stat()
    return _read(desk, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1)
def _read(desk: Path, size: int, changed: int) -> list[Change]:
    """Read the log. `size` and `changed` are there to invalidate the cache."""
    return ChangeLog(desk).changes()[::-1]


def count_waiting() -> int:
    """Count the waiting changes. Every page shows this, so a damaged log counts as none."""
    with suppress(FirstreadError, OSError):
        return sum(change.status == "waiting" for change in logged_changes())
    return 0


def decide(
    action: str,
    id: str,
    by: str,
    name: str | None = None,
    queue: str | None = None,
    tickets: PeriodsFor | None = None,
) -> Change:
    """Accept, decline or revert a change, and return it with its new status.

    Accepting takes a new theme's `name` and `queue`, and recounts `tickets` or else the store's.
    """
    accept = partial(approve, periods_for=tickets or periods_for, name=name, queue=queue)
    actions: dict[str, Any] = {"accept": accept, "decline": decline, "revert": revert}
    if action not in actions:
        raise InputError("Choose to accept, decline or revert a change.")
    with publishing.editing(by=by, source="revert" if action == "revert" else "review") as draft:
        change: Change = actions[action](draft.source.path, id, by=by, now=timezone.now())
    AuditEntry.add(by, f"review change {change.status}", change=change.id)
    return change


def open_request() -> RequestedRun | None:
    return RequestedRun.objects.filter(completed_at=None).first()


@write_transaction()
def request_review(by: str, now: datetime | None = None) -> RequestedRun:
    """Have the job run a review soon. Asking again before it has ended starts no second one."""
    if run := open_request():
        # Its process may have died, and it would otherwise wait to be tried again.
        RequestedRun.objects.filter(pk=run.pk).update(retry_at=None)
        return run
    (run := new_request(live.current.spec, by, now or timezone.now())).save()
    AuditEntry.add(by, "review requested")
    return run


def paused_by() -> str | None:
    return Setting.get(_PAUSED_BY) or None


def set_paused(by: str, *, paused: bool) -> None:
    with write_transaction():
        if paused != bool(paused_by()):
            Setting.put(_PAUSED_BY, by if paused else "")
            AuditEntry.add(by, "review paused" if paused else "review resumed")
