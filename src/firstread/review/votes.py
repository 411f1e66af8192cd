"""Outcomes as votes on the rule that graded their tickets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from firstread.desk.sections import ReviewSettings
from firstread.review.periods import Month
from firstread.review.tickets import PastTicket
from firstread.rules.conditions import situation_of
from firstread.rules.rulebook import Rulebook, UncoveredError
from firstread.util.statistics import Rate

UNDER, OVER = 1, -1
"""The two ways of missing, as the sign of the steps by which a grade should rise."""


class Vote(NamedTuple):
    ticket: PastTicket
    steps: int
    """How much more urgent than its first grade the ticket proved."""


@dataclass
class Ballot:
    """One theme's tickets of one month."""

    by_rule: dict[str, list[Vote]] = field(default_factory=dict)
    outdated: int = 0
    """Tickets that today's rules would grade otherwise, and that say nothing about those."""


def ballot_of(rulebook: Rulebook, month: Month, theme: str) -> Ballot:
    ranks = {priority: rank for rank, priority in enumerate(rulebook.spec.priorities)}
    grades = {rule.id: rule.priority for rule in rulebook.spec.priority_rules}
    ballot = Ballot()
    for ticket in month.by_theme.get(theme, ()):
        rule = _rule_today(rulebook, ticket)
        is_anothers = ticket.priority_rule in grades and ticket.priority_rule != rule
        if not rule or is_anothers or grades.get(rule) != ticket.priority:
            ballot.outdated += 1
            continue
        votes = ballot.by_rule.setdefault(rule, [])
        if revealed := month.revealed(ticket):
            votes.append(Vote(ticket, ranks[grades[rule]] - ranks[revealed]))
    return ballot


def _rule_today(rulebook: Rulebook, ticket: PastTicket) -> str | None:
    spec = rulebook.spec
    if ticket.desk_version == spec.version and ticket.priority_rule:
        return ticket.priority_rule
    case = ticket.case().under(spec)
    situation = situation_of(
        spec,
        case.reading,
        case.record,
        text=case.text,
        channel=case.channel,
        repeat_count=ticket.repeat_count,
    )
    situation.update(queue=ticket.queue, rule=ticket.rule)
    try:
        return rulebook.grade(situation).id
    except UncoveredError:
        return None


def misses(votes: Iterable[Vote], way: int, moved: int = 0) -> Rate:
    """The share that missed this way, or that still would were the grade `moved` by some steps."""
    return Rate.among((vote.steps - moved) * way > 0 for vote in votes)


def floor_for(settings: ReviewSettings, way: int) -> int:
    """Lowering a grade is the riskier mistake, so it takes twice the evidence."""
    return settings.floors.mismatches * (1 if way == UNDER else 2)


def is_convincing(settings: ReviewSettings, rate: Rate) -> bool:
    return rate.bounds(settings.confidence)[0] > settings.tolerance


def would_move(settings: ReviewSettings, votes: Sequence[Vote], way: int, moved: int = 0) -> bool:
    missed = misses(votes, way, moved)
    return missed.count >= floor_for(settings, way) and is_convincing(settings, missed)


def steps_to_move(settings: ReviewSettings, votes: Sequence[Vote], way: int) -> int:
    """The fewest steps after which these votes would not move the grade on again."""
    steps = way
    while would_move(settings, votes, way, steps):
        steps += way
    return steps
