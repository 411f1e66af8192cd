"""Applying a review's proposals, and approving, declining or reverting a change later."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from os import PathLike
from typing import Any

from firstread.desk.editor import apply_edits
from firstread.desk.examples import read_examples
from firstread.desk.folder import DeskFolder, read_desk
from firstread.desk.source import Source
from firstread.errors import DeskError, InputError, describe_unknown, format_value
from firstread.review.changes import Change, Status
from firstread.review.checks import check_replay, judge_proposal, objections, require_concur
from firstread.review.drafts import Draft, revise
from firstread.review.folder import (
    ChangeLog,
    active_examples_path,
    commit,
    digest,
    inactive_examples_path,
    locked,
    write_rows,
)
from firstread.review.periods import Month
from firstread.review.verdicts import Proposal
from firstread.util.serialization import to_json_value

FilePath = str | PathLike[str]


@dataclass
class Applier:
    """Checks one run's proposals in turn, each against the desk that the earlier ones left."""

    draft: Draft
    months: Sequence[Month]
    history: Sequence[Change]
    """The log as it was when this run began."""
    edited: Collection[str]
    """The blocks that a person has edited since the last review."""
    now: datetime
    writes: bool
    lead_decides: bool
    hold_reason: str | None
    """If set, every proposal is held for this reason."""
    _ids: set[str | None] = field(default_factory=set)

    def apply(self, proposal: Proposal) -> Change:
        """Return the proposal as a change that is applied, waiting for a lead, or held."""
        change, revised = self._checked(proposal)
        if revised is None:
            return change
        why = self._reason_to_wait(change)
        status = "waiting" if why else "applied" if self.writes else "would apply"
        change = change.model_copy(update={"id": self._new_id(), "status": status, "why": why})
        if self.writes:
            change = self._write(change, proposal, revised)
        if not why:
            self.draft = revised
        return change

    def _checked(self, proposal: Proposal) -> tuple[Change, Draft | None]:
        """Return the change, marked as held, and the revised desk if every check passes."""
        draft, window = self.draft, self.months[0].window
        fields: dict[str, Any] = {
            key: getattr(proposal, key) for key in ("kind", "theme", "rule", "others", "summary")
        }
        fields |= {"month": window.month, "status": "held", "at": self.now}
        fields |= {
            "evidence": to_json_value(dict(proposal.evidence)),
            "examples": len(proposal.examples),
        }
        fields["judge"] = judge_proposal(draft.spec, proposal, window)
        try:
            # Check before drafting too, so that a lock is the reason given if drafting fails.
            objection = self._objection(Change(**fields))
            revision = revise(draft, proposal.plan(draft.spec))
            fields |= {"edits": revision.edits, "undo": revision.undo, "previous": revision.touched}
            if objection := self._objection(Change(**fields)):
                raise InputError(objection)
            require_concur(fields["judge"])
            fields["replay"] = check_replay(draft, revision.draft.checked(), proposal, self.months)
        except InputError as error:
            return Change(**fields, why=objection or str(error)), None
        if self.hold_reason:
            return Change(**fields, why=self.hold_reason), None
        return Change(**fields), revision.draft

    def _objection(self, change: Change) -> str | None:
        for earlier in self.history:
            if earlier.subject == change.subject and earlier.month >= change.month:
                return f"{earlier.id} has dealt with this, and is {earlier.status}"
        return next(objections(self.draft.spec, change, self.edited), None)

    def _reason_to_wait(self, change: Change) -> str | None:
        if self.lead_decides and (change.replay["lowered"] or change.evidence.get("steps", 0) < 0):
            return "it lowers a priority"
        if self.lead_decides and change.replay["costly_added"]:
            return "it adds costly dispatches"
        return None

    def _new_id(self) -> str:
        self._ids |= {change.id for change in self.history}
        ids = (f"{self.months[0].window.month}-c{number}" for number in count(1))
        self._ids.add(id := next(id for id in ids if id not in self._ids))
        return id

    def _write(self, change: Change, proposal: Proposal, revised: Draft) -> Change:
        desk = self.draft.folder.path
        rows, log = inactive_examples_path(desk, change.id), ChangeLog(desk)
        # An interrupted run may have left rows under this id.
        rows.unlink(missing_ok=True)
        if proposal.examples:
            write_rows(rows, proposal.examples)
        if change.status == "waiting":
            log.add(change)
        else:
            change = commit(self.draft.folder.source, revised.text, change)
        for old in log.changes():
            if (
                old.status == "waiting"
                and old.subject == change.subject
                and old.month < change.month
            ):
                log.add(old.model_copy(update={"status": "superseded", "at": self.now}))
                inactive_examples_path(desk, old.id).unlink(missing_ok=True)
        return change


def approve(desk: FilePath, id: str, *, by: str, now: datetime) -> Change:
    """Apply a waiting change, unless the places that it edits have changed since."""
    with locked(read_desk(desk)) as folder:
        change, draft = _find(folder, id, "waiting"), Draft(folder)
        try:
            if objection := next(objections(folder.spec, change), None):
                raise InputError(objection)
            _require_unchanged(draft, change, "previous")
            revision = revise(draft, [edit for edit in change.edits if not _is_derived(edit.path)])
            revision.draft.checked()
        except InputError as error:
            raise InputError(f"cannot apply {id}: {error}") from None
        update = {"edits": revision.edits, "undo": revision.undo, "previous": revision.touched}
        change = _with_status(change, "applied", by, now).model_copy(update=update)
        return commit(folder.source, revision.draft.text, change)


def decline(desk: FilePath, id: str, *, by: str, now: datetime) -> Change:
    with locked(read_desk(desk)) as folder:
        change = _with_status(_find(folder, id, "waiting"), "declined", by, now)
        ChangeLog(folder.path).add(change)
        inactive_examples_path(folder.path, id).unlink(missing_ok=True)
        return change


def revert(desk: FilePath, id: str, *, by: str, now: datetime) -> Change:
    """Undo one change, and keep every later one."""
    with locked(read_desk(desk)) as folder:
        change, draft = _find(folder, id, "applied"), Draft(folder)
        backup = folder.path / str(change.backup)
        try:
            if digest(draft.text) == change.digest and backup.is_file():
                text = Source.read(backup).text
            else:
                _require_unchanged(draft, change, "value")
                text, _ = apply_edits(draft.text, change.undo)
            if mistake := next(_new_mistakes(draft, draft.with_text(text), change), None):
                raise InputError(f"the desk would fail its check: {mistake}")
        except InputError as error:
            raise InputError(
                f"cannot revert {id}: {error}; {_revert_advice(folder, change)}"
            ) from None
        return commit(folder.source, text, _with_status(change, "reverted", by, now))


def _new_mistakes(old: Draft, new: Draft, change: Change) -> Iterator[str]:
    yield from (mistake for mistake in new.mistakes if mistake not in old.mistakes)
    if old.spec.main.values.keys() != new.spec.main.values.keys():
        own = str(active_examples_path(old.folder.path, change.id))
        try:
            read_examples(new.folder)
        except DeskError as error:
            yield from (str(each) for each in error.problems if not each.file.startswith(own))


def _is_derived(path: tuple[object, ...]) -> bool:
    """Return whether this is an edit that `revise` adds by itself, and so will redo."""
    return path[0] == "cases" or path[2:] == ("confirmed",)


def _find(folder: DeskFolder, id: str, status: Status) -> Change:
    changes = {change.id: change for change in ChangeLog(folder.path).changes()}
    if id not in changes:
        raise InputError(describe_unknown("change", id, reversed(changes)))
    if changes[id].status != status:
        raise InputError(f"the change {id} is {changes[id].status}, not {status}")
    return changes[id]


def _with_status(change: Change, status: Status, by: str, now: datetime) -> Change:
    return change.model_copy(update={"status": status, "why": None, "by": by, "at": now})


def _require_unchanged(draft: Draft, change: Change, side: str) -> None:
    """Raise unless each place still has its `side`: its "previous" value, or the new "value"."""
    for touched in change.previous:
        is_derived = side == "previous" and _is_derived(touched.path)
        if not is_derived and draft.written_at(touched.path) != getattr(touched, side):
            raise InputError(f"{'.'.join(map(format_value, touched.path))} has been changed since")
    if side == "previous" and "from" in change.evidence:
        grade = next((r.priority for r in draft.spec.priority_rules if r.id == change.rule), None)
        if grade != change.evidence["from"]:
            raise InputError(f"rule {change.rule} has been changed since")


def _revert_advice(folder: DeskFolder, change: Change) -> str:
    applied = [each.id for each in ChangeLog(folder.path).changes() if each.status == "applied"]
    later = ", ".join(map(str, reversed(applied[applied.index(change.id) + 1 :])))
    by_hand = f"edit the desk by hand, with {change.backup} to go by"
    return f"first revert what builds on it, among {later}, or {by_hand}" if later else by_hand
