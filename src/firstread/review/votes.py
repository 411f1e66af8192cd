"""Outcomes as votes on the priority rule that graded their tickets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from firstread.desk.schema import PriorityRule
from firstread.desk.sections import ReviewSettings
from firstread.review.periods import Month
from firstread.review.tickets import PastTicket
from firstread.rules.conditions import situation_of
from firstread.rules.rulebook import Rulebook, UncoveredError
from firstread.util.statistics import Rate

UNDER, OVER = 1, -1
"""The directions of a miss: the sign of the steps by which the priority should rise."""


class Vote(NamedTuple):
    ticket: PastTicket
    steps: int
    """How much more urgent than its first grade the ticket proved."""


@dataclass
class ThemeVotes:
    """The votes of one theme's tickets in one month."""

    by_rule: dict[str, list[Vote]] = field(default_factory=dict)
    outdated: int = 0
    """How many today's rules would grade differently, and so have no vote."""


def count_votes(rulebook: Rulebook, month: Month, theme: str) -> ThemeVotes:
    ranks = {priority: rank for rank, priority in enumerate(rulebook.spec.priorities)}
    grades = {rule.id: rule.priority for rule in rulebook.spec.priority_rules}
    result = ThemeVotes()
    for ticket in month.by_theme.get(theme, ()):
        rule = _rule_id_today(rulebook, ticket)
        has_other_rule = (
            ticket.decision.priority_rule in grades and ticket.decision.priority_rule != rule
        )
        if not rule or has_other_rule or grades.get(rule) != ticket.decision.priority:
            result.outdated += 1
            continue
        votes = result.by_rule.setdefault(rule, [])
        if revealed := month.revealed(ticket):
            votes.append(Vote(ticket, ranks[grades[rule]] - ranks[revealed]))
    return result


def _rule_id_today(rulebook: Rulebook, ticket: PastTicket) -> str | None:
    if ticket.first.desk_version == rulebook.spec.version and ticket.decision.priority_rule:
        return ticket.decision.priority_rule
    rule = rule_today(rulebook, ticket)
    return rule.id if rule else None


def rule_today(rulebook: Rulebook, ticket: PastTicket) -> PriorityRule | None:
    """Return the priority rule that would grade the ticket, in the queue that it first had."""
    spec = rulebook.spec
    case = ticket.case.under(spec)
    situation = situation_of(
        spec,
        case.reading,
        case.record,
        text=case.text,
        channel=case.channel,
        language=case.language,
        repeat_count=ticket.first.repeat_count,
    )
    situation.update(queue=ticket.decision.queue, rule=ticket.decision.rule or None)
    try:
        return rulebook.grade(situation)
    except UncoveredError:
        return None


def misses(votes: Iterable[Vote], direction: int, moved: int = 0) -> Rate:
    """Return the share that miss in this direction, once the priority is `moved` some steps."""
    return Rate.among((vote.steps - moved) * direction > 0 for vote in votes)


def floor_for(settings: ReviewSettings, direction: int) -> int:
    """Return the fewest misses that move a priority. Lowering is riskier, so it needs double."""
    return settings.floors.mismatches * (1 if direction == UNDER else 2)


def is_convincing(settings: ReviewSettings, rate: Rate) -> bool:
    """Return whether the rate's lower confidence bound is above the desk's tolerance."""
    return rate.bounds(settings.confidence)[0] > settings.tolerance


def would_move(
    settings: ReviewSettings, votes: Sequence[Vote], direction: int, moved: int = 0
) -> bool:
    missed = misses(votes, direction, moved)
    return missed.count >= floor_for(settings, direction) and is_convincing(settings, missed)


def steps_to_move(settings: ReviewSettings, votes: Sequence[Vote], direction: int) -> int:
    """Return the fewest steps after which these votes would not move the priority again."""
    steps = direction
    while would_move(settings, votes, direction, steps):
        steps += direction
    return steps
