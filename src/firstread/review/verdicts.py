"""A review's verdicts on themes and rules, and the changes that it proposes."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from firstread.desk.editor import Edit
from firstread.desk.schema import DeskSpec

ChangeKind = Literal["raise", "lower", "condition", "split", "merge", "retire", "create"]


class VerdictKind(enum.StrEnum):
    BEHAVING = "behaving as written"
    NOT_ENOUGH = "not enough evidence"
    NO_VOLUME = "no volume"
    RETIRE = "retire"
    SPLIT = "split"
    MERGE = "merge into"
    SEVERITY_WRONG = "severity rule wrong"
    NOT_APPLICABLE = "n/a"


@dataclass(frozen=True, kw_only=True)
class Verdict:
    theme: str | None
    """None for the refused and unclassified tickets."""
    rule: str | None = None
    verdict: VerdictKind
    reason: str
    into: str | None = None
    have: int | None = None
    need: int | None = None
    evidence: Mapping[str, object] = field(default_factory=dict)


def below_minimum(
    theme: str | None, have: int, need: int, what: str, rule: str | None = None
) -> Verdict:
    """Return "not enough evidence", with both counts. A percentage of so few would mislead."""
    reason = f"{have} of the {need} {what}"
    return Verdict(
        theme=theme, rule=rule, verdict=VerdictKind.NOT_ENOUGH, reason=reason, have=have, need=need
    )


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A change that the evidence calls for, before it is checked."""

    kind: ChangeKind
    theme: str
    """The theme that is changed, or made."""
    rule: str | None = None
    others: tuple[str, ...] = ()
    """Other themes that it touches: a merge's target, or the new side of a split."""
    summary: str
    plan: Callable[[DeskSpec], Sequence[Edit]]
    """Returns its edits, given the desk as the review's earlier changes have left it."""
    examples: Sequence[Mapping[str, object]] = ()
    """Training examples for the reader, each with its ticket's `id`."""
    evidence: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Assessment:
    """The result of analysing one theme or rule."""

    verdicts: Sequence[Verdict] = ()
    proposals: Sequence[Proposal] = ()
