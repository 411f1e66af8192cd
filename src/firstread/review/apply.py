"""Applying a review's proposals, and approving, declining or reverting a change later."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from os import PathLike
from pathlib import Path

from firstread.desk.diff import describe_changes
from firstread.desk.editor import Edit, apply_edits
from firstread.desk.examples import read_examples
from firstread.desk.folder import DeskFolder, read_desk
from firstread.desk.source import Source
from firstread.errors import DeskError, InputError, describe_unknown, format_value
from firstread.review.changes import Change, Status, used_ids
from firstread.review.checks import check_replay, objections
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
from firstread.review.periods import Month, Period
from firstread.review.ruling import NO_VERDICT, rule_on
from firstread.review.themes.amendments import amended
from firstread.review.verdicts import Proposal
from firstread.util.serialization import to_json_value

FilePath = str | PathLike[str]
PeriodsFor = Callable[[DeskFolder, Change], Sequence[Period]]

_HARMS = {
    "lowered": "lower the priority of {:,} tickets",
    "costly_added": "add {:,} costly dispatches",
}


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
    _superseded: set[str | None] = field(default_factory=set)

    def apply(self, proposal: Proposal) -> Change:
        """Return the proposal as a change that is applied, waiting for a lead, or held."""
        change, revised = self._checked(proposal)
        if revised is None:
            return change
        status = "waiting" if change.why else "applied" if self.writes else "would apply"
        change = _with(change, id=self._new_id(), status=status)
        if self.writes:
            change = self._write(change, proposal, revised)
        if not change.why:
            self.draft = revised
        return change

    def _checked(self, proposal: Proposal) -> tuple[Change, Draft | None]:
        """Return the change, and the revised desk unless it is held. Any `why` is for waiting."""
        draft, month = self.draft, self.months[0]
        change = Change(
            **{
                key: getattr(proposal, key)
                for key in ("kind", "theme", "rule", "others", "summary")
            },
            month=month.window.month,
            windows=[each.window for each in self.months],
            status="held",
            at=self.now,
            evidence=to_json_value(dict(proposal.evidence)),
            examples=len(proposal.examples),
            judge=NO_VERDICT,
        )
        # Check before drafting too, so that a lock is the reason given if drafting fails.
        objection = self._objection(change)
        try:
            change, revised = _drafted(draft, change, proposal.plan(draft.spec))
            objection = objection or self._objection(change)
            ruling = rule_on(draft.rulebook, revised.rulebook, change, self.months, self.now)
            change = _with(change, judge=ruling.verdict)
            if objection := objection or ruling.objection:
                raise InputError(objection)
            change = _with(change, replay=check_replay(draft, revised.checked(), change, month))
        except InputError as error:
            return _with(change, why=objection or str(error)), None
        if self.hold_reason:
            return _with(change, why=self.hold_reason), None
        change = _with(change, why=ruling.doubt or self._harm(change))
        if change.why and (twin := next(filter(change.repeats, self.history), None)):
            return _with(change, why=f"{twin.id} has dealt with this, and is waiting"), None
        return change, revised

    def _objection(self, change: Change) -> str | None:
        for earlier in filter(change.is_about_the_same, self.history):
            if earlier.month >= change.month and not _gives_way(earlier, change):
                return f"{earlier.id} has dealt with this, and is {earlier.status}"
        return next(objections(self.draft.spec, change, self.edited), None)

    def _harm(self, change: Change) -> str | None:
        if self.lead_decides and (change.replay["lowered"] or change.lowers):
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
        for old in filter(change.is_about_the_same, self.history):
            if old.status == "waiting" and old.id not in self._superseded:
                self._superseded.add(old.id)
                log.add(
                    _with(old, status="superseded", why=f"{change.id} replaced it", at=self.now)
                )
                inactive_examples_path(desk, old.id).unlink(missing_ok=True)
        return change


def approve(
    desk: FilePath,
    id: str,
    periods_for: PeriodsFor,
    *,
    by: str,
    now: datetime,
    name: str | None = None,
    queue: str | None = None,
) -> Change:
    """Apply a waiting change, if it still passes every check on the desk and tickets of today.

    `periods_for` gives the tickets to recount. `name` and `queue` amend a new theme.
    """
    with locked(read_desk(desk)) as folder:
        waiting, draft = _find(folder, id, "waiting"), Draft(folder)
        months = [Month(folder.spec, period) for period in periods_for(folder, waiting)]
        used = used_ids(ChangeLog(folder.path).changes())
        try:
            change = amended(folder.spec, waiting, name, queue, used)
            if objection := next(objections(folder.spec, change), None):
                raise InputError(objection)
            _require_unchanged(draft, change, "previous")
            planned = [edit for edit in change.edits if not _is_derived(edit.path)]
            change, revised = _drafted(draft, change, planned)
            ruling = rule_on(draft.rulebook, revised.rulebook, change, months, now)
            if ruling.objection:
                raise InputError(ruling.objection)
            counts = check_replay(draft, revised.checked(), change, months[0])
            change = _with(change, judge=ruling.verdict, replay=counts)
            _require_no_new_harm(waiting, change)
        except InputError as error:
            raise InputError(f"cannot apply {id}: {error}") from None
        if change.new_theme:
            _relabel(
                inactive_examples_path(folder.path, id), folder.spec.main_fact, change.new_theme
            )
        return commit(folder.source, revised.text, _with_status(change, "applied", by, now))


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


def _drafted(draft: Draft, change: Change, planned: Sequence[Edit]) -> tuple[Change, Draft]:
    """Return the change with these edits and all that follows from them, and the revised desk."""
    revision = revise(draft, planned)
    fields = {"edits": revision.edits, "undo": revision.undo, "previous": revision.touched}
    change = _with(change, **fields)
    return _with(change, described=_described(draft, revision.draft, change)), revision.draft


def _described(old: Draft, new: Draft, change: Change) -> list[str]:
    if change.kind != "split":
        return describe_changes(old.spec, new.spec)
    # Spelling out each rule that gains the new theme's name would bury the rest.
    rest = [edit for edit in change.edits if "when" not in edit.path]
    said = describe_changes(old.spec, old.with_text(apply_edits(old.text, rest)[0]).spec)
    return [*said, f"Every rule that names {change.theme} now names {change.new_theme} too."]


def _gives_way(earlier: Change, change: Change) -> bool:
    """Return whether an earlier change was only proposed, and on no newer tickets."""
    return earlier.month == change.month and earlier.status in ("waiting", "superseded")


def _require_no_new_harm(shown: Change, change: Change) -> None:
    """Raise if today's replay has a kind of harm that the lead neither saw nor chose."""
    known = {
        "lowered": shown.replay["lowered"] or shown.lowers,
        "costly_added": shown.replay["costly_added"] or shown.new_queue != change.new_queue,
    }
    for harm, words in _HARMS.items():
        if change.replay[harm] and not known[harm]:
            would = words.format(change.replay[harm])
            raise InputError(f"it would now {would}, which the review did not find")


def _relabel(examples: Path, fact: str, theme: str) -> None:
    if examples.exists():
        rows = map(json.loads, examples.read_bytes().splitlines())
        write_rows(examples, [row | {fact: theme} for row in rows])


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


def _with(change: Change, **fields: object) -> Change:
    return change.model_copy(update=fields)


def _with_status(change: Change, status: Status, by: str, now: datetime) -> Change:
    return _with(change, status=status, why=None, by=by, at=now)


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
