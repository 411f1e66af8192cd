"""Draft desks: a desk file with edits applied in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from firstread.desk.editor import (
    ABSENT,
    Edit,
    Insert,
    KeyPath,
    Put,
    Remove,
    apply_edits,
    as_loaded,
    document_of,
    step_to,
    value_at,
)
from firstread.desk.folder import DeskFolder, parse_desk
from firstread.desk.layout import inline
from firstread.desk.schema import DeskSpec
from firstread.desk.source import Source
from firstread.errors import DeskError, InputError
from firstread.review.changes import Touched, rules_edited
from firstread.rules.checks import decide_case, find_dead_rules, find_failing_cases, find_gaps
from firstread.rules.rulebook import Rulebook, UncoveredError


@dataclass(frozen=True)
class Draft:
    folder: DeskFolder

    @property
    def spec(self) -> DeskSpec:
        return self.folder.spec

    @property
    def text(self) -> str:
        return self.folder.source.text

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(self.spec)

    @cached_property
    def mistakes(self) -> list[str]:
        """The mistakes that `firstread check` finds in the rules."""
        audits = (find_gaps, find_dead_rules, find_failing_cases)
        return [mistake.cause for find in audits for mistake in find(self.rulebook)]

    def written_at(self, path: KeyPath) -> str | None:
        """Return the YAML at `path` on one line, or None if there is nothing there."""
        value = value_at(document_of(self.text), path)
        return None if value is ABSENT else inline(value)

    def with_text(self, text: str) -> "Draft":
        try:
            return Draft(parse_desk(Source(self.folder.source.path, text)))
        except DeskError as error:
            raise InputError(f"the desk would fail its check: {error.problems[0].cause}") from None

    def checked(self) -> "Draft":
        """Return this draft, or raise InputError if it has a mistake."""
        if self.mistakes:
            raise InputError(f"the desk would fail its check: {self.mistakes[0]}")
        return self


@dataclass(frozen=True)
class Revision:
    draft: Draft
    edits: list[Edit]
    undo: list[Edit]
    touched: list[Touched]


def revise(draft: Draft, planned: Sequence[Edit]) -> Revision:
    """Apply the planned edits and those that follow from them, or raise InputError.

    A changed rule loses its `confirmed` date, and revisable cases get their new results.
    """
    dates = dict.fromkeys((*rule, "confirmed") for rule in rules_edited(planned))
    edits: list[Edit] = [Remove(path) for path in dates if draft.written_at(path) is not None]
    edits += planned
    text, undo = apply_edits(draft.text, edits)
    revised = draft.with_text(text)
    if cases := list(_case_edits(draft, revised)):
        text, undo_cases = apply_edits(text, cases)
        revised, edits, undo = revised.with_text(text), edits + cases, undo_cases + undo
    paths = {repr(path): path for path in map(_place, edits)}.values()
    touched = [
        Touched(path=path, previous=draft.written_at(path), value=revised.written_at(path))
        for path in paths
    ]
    return Revision(revised, edits, undo, touched)


def _place(edit: Edit) -> KeyPath:
    if not isinstance(edit, Insert):
        return edit.path
    return (*edit.path, step_to([as_loaded(edit.value)], 0))


def _case_edits(old: Draft, new: Draft) -> Iterator[Edit]:
    """Update revisable cases, but only those that passed, so as not to hide an old mistake."""
    names = [case.name for case in new.spec.cases]
    for number, case in enumerate(new.spec.cases):
        if not case.revisable:
            continue
        try:
            was, now = decide_case(old.rulebook, case), decide_case(new.rulebook, case)
        except UncoveredError:
            continue
        step = case.name if names.count(case.name) == 1 else number
        for key in sorted(case.expect.model_fields_set - {"flags"}):
            if getattr(case.expect, key) == getattr(was, key) != getattr(now, key):
                yield Put(("cases", step, "expect", key), getattr(now, key))
