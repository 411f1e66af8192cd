"""What a review can conclude about a theme or a rule, and what it can propose."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from firstread.desk.editor import Edit
from firstread.desk.schema import DeskSpec

ChangeKind = Literal["raise", "lower", "condition", "split", "merge", "retire", "create"]


class Kind(enum.StrEnum):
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
    verdict: Kind
    reason: str
    into: str | None = None
    have: int | None = None
    need: int | None = None
    evidence: Mapping[str, object] = field(default_factory=dict)


def under_floor(
    theme: str | None, have: int, need: int, what: str, rule: str | None = None
) -> Verdict:
    """Both numbers and no percentage, which so few tickets could not bear."""
    reason = f"{have} of the {need} {what}"
    return Verdict(
        theme=theme, rule=rule, verdict=Kind.NOT_ENOUGH, reason=reason, have=have, need=need
    )


@dataclass(frozen=True)
class Measure:
    """What the judge is asked: whether `count` over `of` stands so to the threshold."""

    metric: str
    op: Literal[">", ">=", "<", "<="]
    threshold: float
    count: int
    of: int


@dataclass(frozen=True, kw_only=True)
class Proposal:
    kind: ChangeKind
    theme: str
    """The theme that is changed, or made."""
    rule: str | None = None
    others: tuple[str, ...] = ()
    """Other themes that it touches: a merge's target, or the new side of a split."""
    summary: str
    plan: Callable[[DeskSpec], Sequence[Edit]]
    """Its edits, for the desk as the review's earlier changes have left it."""
    examples: Sequence[Mapping[str, object]] = ()
    """Rows for the reader to learn from, each with its ticket's `id`."""
    measure: Measure
    evidence: Mapping[str, object] = field(default_factory=dict)
    becomes: Mapping[str, str] = field(default_factory=dict)
    """For the replay: the theme that each of these ticket ids would be read as."""


@dataclass(frozen=True)
class Assessment:
    verdicts: Sequence[Verdict] = ()
    proposals: Sequence[Proposal] = ()
