"""Keeping the log of changes true when an edit or a restore undoes what a review did."""

from collections.abc import Collection, Iterator, Sequence

from firstread.desk.editor import KeyPath
from firstread.review.changes import Change, Status, Touched
from firstread.review.drafts import Draft

_WHY: dict[Status, str] = {
    "reverted": "a later version of the desk undid it",
    "superseded": "a later version of the desk changed that rule",
    "applied": "a version that has it was restored",
}


def undone_changes(draft: Draft, changes: Sequence[Change]) -> Iterator[Change]:
    """Yield each applied change that the draft no longer has, with its new status."""
    taken: list[KeyPath] = []
    for change in reversed([each for each in changes if each.status == "applied"]):
        # What a later change wrote over says nothing of this one.
        places = [
            each
            for each in change.previous
            if _is_own(each) and not any(_overlap(each.path, path) for path in taken)
        ]
        if (status := _status(draft, change, places)) == "applied":
            taken += [each.path for each in places]
        else:
            yield _with_status(change, status)


def restored_changes(applied: Collection[str], changes: Sequence[Change]) -> Iterator[Change]:
    """Yield each change whose status differs in a version that had these ids `applied`."""
    for change in reversed(changes):
        if (change.id in applied) != (change.status == "applied"):
            yield _with_status(change, "applied" if change.id in applied else "reverted")


def _with_status(change: Change, status: Status) -> Change:
    # With no digest, a later revert edits the desk file and does not put a backup in its place.
    return change.model_copy(update={"status": status, "why": _WHY[status], "digest": None})


def _status(draft: Draft, change: Change, places: Sequence[Touched]) -> Status:
    found = [(place, draft.written_at(place.path)) for place in places]
    if all(written == place.value for place, written in found):
        return "applied"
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
