"""Edits that change one theme's priority under one rule, and conditions that narrow them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise, takewhile
from typing import Any

from firstread.desk.conditions import Clause, as_written
from firstread.desk.editor import Edit, Insert, Move, Put, Remove
from firstread.desk.schema import DeskSpec, PriorityRule
from firstread.errors import InputError
from firstread.reading import Value
from firstread.review.tickets import PastTicket
from firstread.review.votes import Vote, misses, would_move
from firstread.rules.checks import explore
from firstread.rules.rulebook import Rulebook
from firstread.tickets.ledger import fields_of
from firstread.util.phrases import STOP, words_with_stops
from firstread.util.statistics import Rate
from firstread.util.text import is_letters

# A condition must be right about this share of the tickets that it takes.
_PRECISION = 0.7
_MOST_VALUES = 5
_TEXTS_READ, _CHARACTERS_READ = 1_000, 2_000
_RECORD_KEYS = ("device_family", "channel", "plan", "queue", "rule")

_RULES = "priority_rules"


@dataclass(frozen=True)
class Condition:
    """A test that separates a rule's misses (`inside`) from its other votes (`outside`)."""

    key: str
    values: list[Any]
    """Any one of them is enough."""
    inside: list[Vote]
    outside: list[Vote]


def by_facts(spec: DeskSpec, votes: Sequence[Vote], direction: int) -> Condition | None:
    """Return the condition on one fact or record field that best separates the misses."""
    keys = [name for name in spec.facts if name != spec.main_fact] + list(_RECORD_KEYS)
    found = [_best_condition(spec, votes, direction, key, _value_of(spec, key)) for key in keys]
    return max(filter(None, found), key=lambda each: _gain(each.inside, direction), default=None)


def by_phrases(spec: DeskSpec, votes: Sequence[Vote], direction: int) -> Condition | None:
    """Return a `mentions` condition that separates the misses, if there is one."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def is_content_word(word: str) -> bool:
        return word != STOP and is_letters(word) and word not in ENGLISH_STOP_WORDS

    def phrases(ticket: PastTicket) -> Iterator[str]:
        words = words_with_stops(ticket.text[:_CHARACTERS_READ])
        yield from (" ".join(pair) for pair in pairwise(words) if all(map(is_content_word, pair)))
        yield from (word for word in words if is_content_word(word) and len(word) > 2)

    return _best_condition(
        spec, votes[:: -(-len(votes) // _TEXTS_READ)], direction, "mentions", phrases
    )


def explains_all(spec: DeskSpec, condition: Condition, direction: int) -> bool:
    """Return whether the tickets outside are graded well, and differ by more than chance."""
    inside, outside = misses(condition.inside, direction), misses(condition.outside, direction)
    confidence = spec.review.confidence
    return (
        outside.count <= spec.review.tolerance * outside.of
        and inside.bounds(confidence)[0] > outside.bounds(confidence)[1]
    )


def _value_of(spec: DeskSpec, key: str) -> Callable[[PastTicket], list[Any]]:
    """Return a getter for a ticket's value, which omits unknown values and removed ones."""
    listed = spec.vocabularies.get(key)

    def value(ticket: PastTicket) -> list[Any]:
        fields = ticket.case.reading.facts if key in spec.facts else fields_of(ticket.first)
        found = fields.get(key)
        is_said = found is not None and found != spec.unknown_facts.get(key)
        return [found] if is_said and (not listed or found in listed.values) else []

    return value


def _best_condition(
    spec: DeskSpec,
    votes: Sequence[Vote],
    direction: int,
    key: str,
    values_of: Callable[[PastTicket], Iterator[Any] | list[Any]],
) -> Condition | None:
    """Greedily choose values of `key` that cover many misses and few other votes."""
    having: dict[Hashable, set[int]] = defaultdict(set)
    for number, vote in enumerate(votes):
        for value in values_of(vote.ticket):
            having[value].add(number)
    wanted = {number for number, vote in enumerate(votes) if vote.steps * direction > 0}
    chosen: list[Hashable] = []
    taken: set[int] = set()
    while len(chosen) < _MOST_VALUES:
        gains = {
            value: 2 * rate.count - rate.of
            for value, numbers in having.items()
            if (rate := Rate(len((numbers - taken) & wanted), len(numbers - taken))).count
            >= max(spec.review.floors.mismatches, _PRECISION * rate.of, len(wanted) / 10)
        }
        if not gains:
            break
        chosen.append(max(gains, key=gains.__getitem__))
        taken |= having[chosen[-1]]
    inside = [vote for number, vote in enumerate(votes) if number in taken]
    outside = [vote for number, vote in enumerate(votes) if number not in taken]
    takes_most = 2 * len(taken & wanted) >= len(wanted)
    if outside and takes_most and would_move(spec.review, inside, direction):
        return Condition(key, chosen, inside, outside)
    return None


def _gain(inside: Sequence[Vote], direction: int) -> int:
    return 2 * misses(inside, direction).count - len(inside)


@dataclass(frozen=True)
class PriorityChange:
    theme: str
    rule: str
    grade: str
    condition: Condition | None
    because: str
    used_ids: Collection[str]

    def edits(self, spec: DeskSpec) -> list[Edit]:
        """Return the edits. A rule that other themes share is kept, and gets an exception."""
        ids = [rule.id for rule in spec.priority_rules]
        at = ids.index(self.rule)
        rule = spec.priority_rules[at]
        values = [value for value in spec.main.values if spec.current_theme(value) == self.theme]
        last = self._last_outranking(spec, at, values)
        following = ids[last + 1] if last + 1 < len(ids) else None
        if not self.condition and _themes_graded(spec, rule) <= set(values):
            put = Put((_RULES, rule.id, "priority"), self.grade)
            return [put] if last == at else [put, Move((_RULES, rule.id), following)]
        exception = self._exception(spec, rule, values)
        if last == at:
            return [Insert((_RULES,), exception, rule.id)]
        if self.condition:
            raise InputError(f"a lower grade here would hide tickets from rule {ids[last]}")
        return [*_excluding(spec, rule, values), Insert((_RULES,), exception, following)]

    def _last_outranking(self, spec: DeskSpec, at: int, values: Sequence[Value]) -> int:
        """Return the index of the last more urgent rule that a lowered one must move below."""
        rank, main = spec.priorities.index, spec.main_fact

        def is_an_exception(number: int) -> bool:
            clauses = _clauses_for(spec.priority_rules[number], main, values)
            return all(as_written(clause).keys() - {main} for clause in clauses)

        later = takewhile(is_an_exception, range(at + 1, len(spec.priority_rules)))
        outranking = [
            number
            for number in later
            if _clauses_for(rule := spec.priority_rules[number], main, values)
            and rank(spec.priority_rules[at].priority) <= rank(rule.priority) < rank(self.grade)
        ]
        return max(outranking, default=at)

    def _exception(self, spec: DeskSpec, rule: PriorityRule, values: list[Value]) -> dict[str, Any]:
        tests: dict[str, list[Any]] = {spec.main_fact: values}
        if self.condition:
            tests[self.condition.key] = self.condition.values
        clauses = [narrow for clause in rule.when if (narrow := _narrowed(clause, tests))]
        name = re.sub(r"\W+", "_", self.theme).strip("_")
        stem = rule.id if rule.id.endswith(f"_for_{name}") else f"{rule.id}_for_{name}"
        taken = {*self.used_ids, *(each.id for each in spec.priority_rules)}
        ids = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        return {
            "id": next(id for id in ids if id not in taken),
            "when": clauses[0] if len(clauses) == 1 else clauses,
            "priority": self.grade,
            "because": self.because,
        }


def _themes_graded(spec: DeskSpec, rule: PriorityRule) -> set[Value]:
    rulebook = Rulebook(spec)
    themes: set[Value] = set()
    for assumed, (_, grade) in explore(rulebook, rulebook.route):
        if grade is rule:
            themes |= (
                {assumed[spec.main_fact]} if spec.main_fact in assumed else {*spec.main.domain}
            )
    return themes


def _clauses_for(rule: PriorityRule, main: str, values: Sequence[Value]) -> list[Clause]:
    return [
        clause
        for clause in rule.when
        if main not in clause.choices or any(map(clause.choices[main].accepts, values))
    ]


def _narrowed(clause: Clause, tests: dict[str, list[Any]]) -> dict[str, Any] | None:
    """Return the clause with these tests added, or None if it contradicts them."""
    added = {}
    for key, values in tests.items():
        choice = clause.choices.get(key)
        if not (kept := [value for value in values if not choice or choice.accepts(value)]):
            return None
        added[key] = _choice(kept)
    return added | {key: test for key, test in as_written(clause).items() if key not in added}


def _excluding(spec: DeskSpec, rule: PriorityRule, values: list[Value]) -> Iterator[Edit]:
    """Yield edits that take these themes out of a rule, last clause first so indexes hold."""
    main = spec.main_fact
    for number, clause in reversed(list(enumerate(rule.when))):
        path, choice = (_RULES, rule.id, "when", number), clause.choices.get(main)
        if choice and not any(map(choice.accepts, values)):
            continue
        if not choice or choice.negated:
            barred = dict.fromkeys([*(choice.values if choice else ()), *values])
            yield Put((*path, main), {"not": _choice(list(barred))})
        elif kept := [value for value in choice.values if value not in values]:
            yield Put((*path, main), _choice(kept))
        else:
            yield Remove(path)


def _choice(values: list[Any]) -> object:
    return values[0] if len(values) == 1 else values
