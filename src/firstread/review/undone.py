"""Keeping the log of changes true when an edit or a restore undoes what a review did."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from firstread.desk.editor import KeyPath
from firstread.review.changes import Change, Status, Touched
from firstread.review.drafts import Draft

_WHY: dict[Status, str] = {
    "reverted": "a later version of the desk undid it",
    "superseded": "a later version of the desk changed that rule",
    "applied": "a version that has it was restored",
}


def corrected_changes(
    draft: Draft, changes: Sequence[Change], *, by: str, now: datetime, is_restore: bool
) -> Iterator[Change]:
    """Yield each change whose logged status is not true of the draft, with the one that is."""
    taken: list[KeyPath] = []
    for change in reversed(changes):
        is_applied = change.status == "applied"
        # Only a change that was once applied has a backup.
        if not (is_applied or (is_restore and change.backup)):
            continue
        # What a later change wrote over says nothing of this one.
        places = [
            each
            for each in change.previous
            if _is_own(each) and not any(_overlap(each.path, path) for path in taken)
        ]
        status = _status(draft, change, places) if places else change.status
        if status == "applied":
            taken += [each.path for each in places]
        if (status == "applied") != is_applied:
            update = {"status": status, "why": _WHY[status], "by": by, "at": now, "digest": None}
            yield change.model_copy(update=update)


def _status(draft: Draft, change: Change, places: Sequence[Touched]) -> Status:
    found = [(place, draft.written_at(place.path)) for place in places]
    if all(written == place.value for place, written in found):
        return "applied"
    if change.status != "applied":
        return change.status
    is_theme_gone = any(
        place.path[0] == "facts" and place.previous is None and written is None
        for place, written in found
    )
    if is_theme_gone or all(written in (place.previous, None) for place, written in found):
        return "reverted"
    # A theme that a lead has reworded is still the review's.
    is_regraded = change.rule and all(written != place.value for place, written in found)
    return "superseded" if is_regraded else "applied"


def _is_own(place: Touched) -> bool:
    """Return whether the change was to this place, and did not merely lead to an edit there."""
    is_derived = place.path[0] == "cases" or place.path[2:] == ("confirmed",)
    return not is_derived and place.previous != place.value


def _overlap(one: KeyPath, other: KeyPath) -> bool:
    return all(a == b for a, b in zip(one, other, strict=False))
