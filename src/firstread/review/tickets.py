"""A past ticket as the review sees it: how it was first graded, and how it ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from firstread.reading import Value
from firstread.rules.rulebook import Decision
from firstread.tickets.ticket import Case, Outcome, Ticket


@dataclass(frozen=True, slots=True)
class PastTicket:
    first: Ticket
    """The ticket as it was first graded."""
    theme: Value
    """Its main fact; for a refusal, the reader's best guess."""
    outcome: Outcome | None = None
    sent_to: str | None = None
    """The queue that a person gave it, where that is known."""
    revealed: str | None = None
    """Its outcome's grade, if it comes from a tally and so has no id, text or outcome."""

    @property
    def case(self) -> Case:
        return self.first.case

    @property
    def decision(self) -> Decision:
        return self.first.decision

    @property
    def id(self) -> str:
        return self.first.case.id

    @property
    def text(self) -> str:
        return self.first.case.text


class Gradings(NamedTuple):
    """The two gradings of a ticket that a review may count."""

    first: PastTicket
    refiled: PastTicket | None
    """Its first under the theme that a person corrected it to."""


def as_counted(tickets: Sequence[Gradings]) -> list[PastTicket]:
    """Choose each ticket's grading. A misreading is no rule's fault, so the corrected one counts.

    A corrected refusal stays unclassified, since new themes are made from those, unless it is the
    only sign that its theme is in use.
    """
    read_unaided = {first.theme for first, _ in tickets if first.decision.priority}
    return [
        refiled
        if refiled and (first.decision.priority or refiled.theme not in read_unaided)
        else first
        for first, refiled in tickets
    ]


def informative(outcome: Outcome | None) -> Outcome | None:
    """Return the outcome, or None if it is blank. A blank does not say that no answer was due."""
    if not outcome:
        return None
    has_signs = outcome.answer or outcome.remedy or outcome.at_risk or outcome.lost
    return outcome if has_signs or outcome.exchanges is not None else None
