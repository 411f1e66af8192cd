"""Severity analysis: whether each rule gives each theme the priority that its outcomes show."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from firstread.desk.condition_words import listing, quoted, subject_words, value_words
from firstread.desk.schema import DeskSpec, PriorityRule
from firstread.review import rule_edits
from firstread.review.changes import Change, raised_rules, used_ids
from firstread.review.periods import MONTHS_POOLED, Month
from firstread.review.rule_edits import PriorityChange
from firstread.review.verdicts import (
    Assessment,
    ChangeKind,
    Proposal,
    Verdict,
    VerdictKind,
    below_minimum,
)
from firstread.review.votes import (
    OVER,
    UNDER,
    ThemeVotes,
    Vote,
    count_votes,
    floor_for,
    is_convincing,
    misses,
    steps_to_move,
    would_move,
)
from firstread.rules.rulebook import Rulebook
from firstread.util.statistics import Rate

_DIRECTIONS = {UNDER: "under", OVER: "over"}
_TICKETS_CITED = 10
# Misses that are rarer than this, beside those of the other way, may be noise.
_COMPARABLE = 1 / 3


def assess_severity(
    rulebook: Rulebook, months: Sequence[Month], theme: str, history: Sequence[Change]
) -> Iterator[Assessment]:
    """Yield an assessment of each priority rule that graded this theme's tickets."""
    current = count_votes(rulebook, months[0], theme)
    earlier: list[ThemeVotes] = []
    for rule in rulebook.spec.priority_rules:
        if (votes := current.by_rule.get(rule.id)) is None:
            continue
        runs = [votes]
        if any(vote.steps for vote in votes):
            earlier = earlier or [count_votes(rulebook, m, theme) for m in months[1:MONTHS_POOLED]]
            runs += [each.by_rule.get(rule.id, []) for each in earlier]
        names = [month.window.month for month in months]
        was_raised = rule.id in raised_rules(history, theme)
        yield RuleAnalysis(
            rulebook.spec, theme, rule, runs, names, was_raised, used_ids(history)
        ).assess()
    if current.outdated:
        reason = (
            f"{current.outdated:,} were graded by rules that have since changed, and have no vote"
        )
        yield Assessment([Verdict(theme=theme, verdict=VerdictKind.NOT_APPLICABLE, reason=reason)])


@dataclass(frozen=True)
class RuleAnalysis:
    """The votes on one rule for one theme. `by_month` and `months` are newest first."""

    spec: DeskSpec
    theme: str
    rule: PriorityRule
    by_month: Sequence[Sequence[Vote]]
    months: Sequence[str]
    was_raised: bool
    used_ids: Collection[str]

    def assess(self) -> Assessment:
        floors, votes = self.spec.review.floors, self.by_month[0]
        if len(votes) < floors.rule_outcomes:
            return self._too_few(
                len(votes), floors.rule_outcomes, "outcomes needed to judge a rule"
            )
        for months, pooled in enumerate(self._pooled, 1):
            if self._misses_both_ways(months):
                return self._change_condition(months)
            for direction in _DIRECTIONS:
                if self._is_faulty_throughout(direction, months) and would_move(
                    self.spec.review, pooled, direction
                ):
                    return self._change_grade(months, direction)
        return self._no_change()

    @cached_property
    def _pooled(self) -> list[list[Vote]]:
        """The votes of the latest month, of the latest two, and so on."""
        sizes = range(1, len(self.by_month) + 1)
        return [[vote for month in self.by_month[:size] for vote in month] for size in sizes]

    def _is_faulty_throughout(self, direction: int, months: int) -> bool:
        """Return whether every month looks faulty, so an old fault cannot outvote a good month."""
        settings, least = self.spec.review, 1 if direction == UNDER else 2
        return all(
            missed.count >= least and missed.bounds(settings.confidence)[1] > settings.tolerance
            for missed in (misses(votes, direction) for votes in self.by_month[:months])
        )

    def _misses_both_ways(self, months: int) -> bool:
        settings, pooled = self.spec.review, self._pooled[months - 1]
        fewer, more = sorted(
            (misses(pooled, direction) for direction in _DIRECTIONS), key=lambda rate: rate.count
        )
        return (
            all(
                misses(votes, direction).count
                for votes in self.by_month[:months]
                for direction in _DIRECTIONS
            )
            and fewer.count >= settings.floors.mismatches
            and (fewer.count >= _COMPARABLE * more.count or is_convincing(settings, fewer))
            and is_convincing(settings, Rate(fewer.count + more.count, len(pooled)))
        )

    def _no_change(self) -> Assessment:
        settings, votes = self.spec.review, self.by_month[0]
        direction = max(_DIRECTIONS, key=lambda each: misses(votes, each).count)
        missed, floor = misses(votes, direction), floor_for(settings, direction)
        if missed.count <= settings.tolerance * missed.of:
            return Assessment([self._verdict(VerdictKind.BEHAVING, 1)])
        if missed.count < floor:
            what = f"{_DIRECTIONS[direction]}-graded outcomes needed to rewrite a rule"
            return self._too_few(missed.count, floor, what)
        doubt = ", which may yet be chance"
        return Assessment([self._verdict(VerdictKind.NOT_ENOUGH, 1, doubt)])

    def _change_grade(self, months: int, direction: int) -> Assessment:
        pooled = self._pooled[months - 1]
        condition = rule_edits.by_facts(self.spec, pooled, direction)
        if condition and not rule_edits.explains_all(self.spec, condition, direction):
            condition = None
        if (
            direction == OVER
            and self.was_raised
            and not condition
            and self._would_rise_again(pooled)
        ):
            why = ", but a review raised it, and a lower grade would bring that fault back"
            return Assessment([self._verdict(VerdictKind.BEHAVING, months, why)])
        proposal = self._proposal(
            "raise" if direction == UNDER else "lower", months, direction, condition
        )
        return Assessment([self._verdict(VerdictKind.SEVERITY_WRONG, months)], [proposal])

    def _would_rise_again(self, votes: Sequence[Vote]) -> bool:
        settings = self.spec.review
        missed = misses(votes, UNDER, steps_to_move(settings, votes, OVER))
        return missed.count > settings.tolerance * missed.of

    def _change_condition(self, months: int) -> Assessment:
        pooled, proposals = self._pooled[months - 1], []
        # A clause has room for one list of phrases.
        has_phrases = any(clause.mentions for clause in self.rule.when)
        for direction in _DIRECTIONS:
            condition = rule_edits.by_facts(self.spec, pooled, direction)
            if not condition and not has_phrases:
                condition = rule_edits.by_phrases(self.spec, pooled, direction)
            if condition:
                proposals.append(self._proposal("condition", months, direction, condition))
        why = ", so its condition is at fault, not its grade"
        why += "" if proposals else "; no fact or phrase tells the two apart, so a person must"
        return Assessment([self._verdict(VerdictKind.SEVERITY_WRONG, months, why)], proposals)

    def _proposal(
        self, kind: ChangeKind, months: int, direction: int, condition: rule_edits.Condition | None
    ) -> Proposal:
        settings, old = self.spec.review, self.rule.priority
        votes = condition.inside if condition else self._pooled[months - 1]
        steps, missed = steps_to_move(settings, votes, direction), misses(votes, direction)
        grade = self.spec.priorities[self.spec.priorities.index(old) - steps]
        because = f"{missed.count:,} of {missed.of:,} outcomes showed {old} to be"
        because += f" too {'low' if direction == UNDER else 'high'} ({self._span(months)})"
        where = f", if {self._in_words(condition)}" if condition else ""
        ids = (vote.ticket.id for vote in votes if vote.steps * direction > 0)
        cited = list(filter(None, ids))[:_TICKETS_CITED]
        return Proposal(
            kind=kind,
            theme=self.theme,
            rule=self.rule.id,
            summary=f"{'Raise' if direction == UNDER else 'Lower'} {self.theme} from {old}"
            f" to {grade}, where rule {self.rule.id} grades it{where}.",
            plan=PriorityChange(
                self.theme, self.rule.id, grade, condition, because, self.used_ids
            ).edits,
            evidence=self._counts(votes, months)
            | {"lower_bound": round(missed.bounds(settings.confidence)[0], 4)}
            | {"from": old, "to": grade, "steps": steps, "tickets": cited}
            | ({"condition": {condition.key: condition.values}} if condition else {}),
        )

    def _in_words(self, condition: rule_edits.Condition) -> str:
        if condition.key == "mentions":
            return f"the ticket mentions {quoted(condition.values, 'or')}"
        values = listing([value_words(value) for value in condition.values], "or")
        return f"{subject_words(self.spec, condition.key)} is {values}"

    def _verdict(self, kind: VerdictKind, months: int, remark: str = "") -> Verdict:
        votes = self._pooled[months - 1]
        under, over = misses(votes, UNDER).count, misses(votes, OVER).count
        when = f" in {self._span(months)}" if months > 1 else ""
        counts = f"of {len(votes):,} outcomes{when}, {under:,} were under-graded and {over:,} over"
        return Verdict(
            theme=self.theme,
            rule=self.rule.id,
            verdict=kind,
            reason=counts + remark,
            evidence=self._counts(votes, months),
        )

    def _too_few(self, have: int, need: int, what: str) -> Assessment:
        return Assessment([below_minimum(self.theme, have, need, what, self.rule.id)])

    def _counts(self, votes: Sequence[Vote], months: int) -> dict[str, object]:
        missed = {name: misses(votes, direction).count for direction, name in _DIRECTIONS.items()}
        return {"months": list(self.months[:months]), "outcomes": len(votes), **missed}

    def _span(self, months: int) -> str:
        return self.months[0] if months == 1 else f"{self.months[months - 1]} to {self.months[0]}"
