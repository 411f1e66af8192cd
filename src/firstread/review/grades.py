"""The priority that a ticket's outcome shows it deserved, by the desk's table of grades."""

import re
from collections.abc import Sequence

from firstread.desk.schema import DeskSpec
from firstread.desk.sections import AnswerKind, OutcomeTest
from firstread.review.tickets import PastTicket
from firstread.tickets.ticket import Outcome

_LINK = re.compile(r"(?:https?://|www\.)\S+", re.IGNORECASE)
# "Please see the guide at ..." is still only a link.
_WORDS_AROUND_A_LINK = 6
ANSWER_NOT_KEPT = "Answered in the helpdesk"
# What people put in an answer field in place of an answer.
_PLACEHOLDERS: dict[str, AnswerKind] = {
    **dict.fromkeys(("", "-", "n/a", "none", "none needed", "no answer needed"), "none"),
    **dict.fromkeys(("link", "a link", "link only", "only a link"), "link"),
    ANSWER_NOT_KEPT.casefold(): "text",
}


class Grader:
    """Grades one month's tickets, since "slow" is relative to the others in that month."""

    def __init__(self, spec: DeskSpec, tickets: Sequence[PastTicket]) -> None:
        self._table = spec.review.table(spec.priorities)
        hours = (ticket.outcome.hours_to_resolve for ticket in tickets if ticket.outcome)
        slowest_first = sorted((each for each in hours if each is not None), reverse=True)
        # Tickets that tie across the line are all outside it, so equal times make nobody slow.
        self._slow_above = {
            test.slowest: slowest_first[int(len(slowest_first) * test.slowest)]
            for row in self._table
            for test in row.when
            if test.slowest and slowest_first
        }
        self._known: dict[tuple[object, ...], str | None] = {}

    def revealed(self, ticket: PastTicket) -> str | None:
        """Return the outcome's grade, or None if there is no outcome or no row fits it."""
        if (outcome := ticket.outcome) is None:
            return ticket.revealed
        hours = outcome.hours_to_resolve or 0
        slow = tuple([share for share, line in self._slow_above.items() if hours > line])
        key = outcome.exchanges, outcome.remedy, outcome.at_risk, outcome.lost, outcome.answer, slow
        if key not in self._known:
            rows = (row for row in self._table if any(_fits(t, outcome, slow) for t in row.when))
            self._known[key] = next((row.grade for row in rows), None)
        return self._known[key]


def placeholder_kind(answer: str) -> AnswerKind | None:
    """Return the kind of answer that a placeholder such as "n/a" or "link" stands for."""
    return _PLACEHOLDERS.get(answer.strip(" .").casefold().replace("_", " "))


def answer_kind(answer: str) -> AnswerKind:
    if kind := placeholder_kind(answer):
        return kind
    around, links = _LINK.subn("", answer)
    return "link" if links and len(around.split()) <= _WORDS_AROUND_A_LINK else "text"


def _fits(test: OutcomeTest, outcome: Outcome, slow: tuple[float, ...]) -> bool:
    exchanges, answer = outcome.exchanges or 0, outcome.answer or ""
    return (
        test.lost in (None, outcome.lost)
        and test.at_risk in (None, outcome.at_risk)
        and test.answered in (None, bool(answer or exchanges))
        and (not test.remedy or outcome.remedy in test.remedy)
        and (test.exchanges_at_least is None or exchanges >= test.exchanges_at_least)
        and (test.exchanges_at_most is None or exchanges <= test.exchanges_at_most)
        and (test.slowest is None or test.slowest in slow)
        and (not test.answer or answer_kind(answer) in test.answer)
    )
