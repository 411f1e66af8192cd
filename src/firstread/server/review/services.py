"""A lead's actions on the review: accept, decline or revert a change, and pause the schedule."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from django.utils import timezone

from firstread.desk.editor import apply_edits
from firstread.desk.folder import read_desk
from firstread.errors import FirstreadError, InputError
from firstread.review.apply import approve, decline, revert
from firstread.review.changes import Change
from firstread.review.drafts import Draft
from firstread.review.folder import ChangeLog
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.live import live
from firstread.server.review.ledger import MOST_FOR_A_PAGE, stored_tickets
from firstread.server.review.models import ReviewRun
from firstread.tickets.replay.engine import replay

_ACTIONS = {"accept": approve, "decline": decline, "revert": revert}
_HARMS = {
    "lowered": "lower the priority of {:,} tickets",
    "costly_added": "add {:,} costly dispatches",
    "newly_refused": "refuse {:,} more tickets",
}

_PAUSED_BY = "review_paused_by"


def logged_changes() -> list[Change]:
    """Return the changes in the desk's log, the command line's included, newest first."""
    log = ChangeLog(live.current.folder.path)
    if not log.path.is_file():
        return []
    status = log.path.stat()
    return _read(live.current.folder.path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1)
def _read(desk: Path, size: int, changed: int) -> list[Change]:
    """Read the log. `size` and `changed` are there to invalidate the cache."""
    return ChangeLog(desk).changes()[::-1]


def count_waiting() -> int:
    """Count the waiting changes. Every page shows this, so a damaged log counts as none."""
    with suppress(FirstreadError, OSError):
        return sum(change.status == "waiting" for change in logged_changes())
    return 0


def decide(action: str, id: str, by: str) -> Change:
    """Accept, decline or revert a change, and return it with its new status."""
    if action not in _ACTIONS:
        raise InputError("Choose to accept, decline or revert a change.")
    desk = live.current.folder.source.path
    if action == "accept":
        for change in logged_changes():
            if (change.id, change.status) == (id, "waiting"):
                _require_no_new_harm(Draft(read_desk(desk)), change)
    change = _ACTIONS[action](desk, id, by=by, now=timezone.now())
    AuditEntry.add(by, f"review change {change.status}", change=change.id)
    return change


def _require_no_new_harm(draft: Draft, change: Change) -> None:
    """Raise if a replay on today's desk shows a kind of harm that the lead was not shown."""
    try:
        changed = draft.with_text(apply_edits(draft.text, change.edits)[0]).checked()
    except InputError as error:
        raise InputError(f"cannot apply {change.id}: {error}") from None
    run = ReviewRun.objects.filter(month=change.month).first()
    tickets = stored_tickets(run.start if run else None, MOST_FOR_A_PAGE)
    counts = replay(tickets, changed.rulebook, draft.rulebook).counts
    shown = change.replay | {"lowered": change.replay["lowered"] or change.kind == "lower"}
    for harm, words in _HARMS.items():
        if counts[harm] and not shown[harm]:
            raise InputError(
                f"cannot apply {change.id}: it would now {words.format(counts[harm])},"
                " which the review did not find"
            )


def paused_by() -> str | None:
    return Setting.get(_PAUSED_BY) or None


def set_paused(by: str, *, paused: bool) -> None:
    with write_transaction():
        if paused != bool(paused_by()):
            Setting.put(_PAUSED_BY, by if paused else "")
            AuditEntry.add(by, "review paused" if paused else "review resumed")
