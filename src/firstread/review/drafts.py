"""Draft desks: a desk with edits applied, and the checks that every new version must pass."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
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
from firstread.desk.examples import read_examples, read_junk
from firstread.desk.files import is_table
from firstread.desk.folder import DeskFolder, parse_desk
from firstread.desk.layout import inline
from firstread.desk.schema import DeskSpec
from firstread.desk.source import Mistake, Source
from firstread.desk.unlabelled import read_unlabelled
from firstread.errors import DeskError, InputError, Problem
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
class Faults:
    """What stands in the way of publishing a draft."""

    fatal: list[Problem] = field(default_factory=list)
    """With one of these, the desk cannot be served."""
    dead_rules: list[Mistake] = field(default_factory=list)
    failing_cases: list[Mistake] = field(default_factory=list)


def find_faults(old: Draft | None, new: Draft, changed: Collection[str]) -> Faults:
    """Check a draft, and run its cases. `changed` names the files that are not as in `old`.

    A dead rule or a failing case that `old` had too is left out.
    """
    if gaps := find_gaps(new.rulebook):
        return Faults(new.folder.source.locate(gaps))

    def fresh(find: Callable[[Rulebook], Iterable[Mistake]]) -> list[Mistake]:
        found = list(find(new.rulebook))
        known = {mistake.cause for mistake in find(old.rulebook)} if old and found else ()
        return [mistake for mistake in found if mistake.cause not in known]

    return Faults(_bad_rows(old, new, changed), fresh(find_dead_rules), fresh(find_failing_cases))


def _bad_rows(old: Draft | None, new: Draft, changed: Collection[str]) -> list[Problem]:
    """Return the faults in the tables. That takes seconds, so only those at risk are read."""

    def is_changed(kind: str) -> bool:
        return not old or any(is_table(name, (kind,)) for name in changed)

    try:
        if not old or is_changed("examples") or not _takes_every_label(new.spec, old.spec):
            read_examples(new.folder)
        if is_changed("junk"):
            list(read_junk(new.folder))
        if is_changed("unlabelled"):
            read_unlabelled(new.folder)
    except DeskError as error:
        return list(error.problems)
    return []


def _takes_every_label(new: DeskSpec, old: DeskSpec) -> bool:
    if (new.main_fact, new.facts.keys()) != (old.main_fact, old.facts.keys()):
        return False
    return all(new.facts[name].values.keys() >= old.facts[name].values.keys() for name in old.facts)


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
