"""Finding the mistakes that only show when rules run: gaps, dead rules and failing cases.

Gaps and dead rules are found by running the real rules over every situation that they can tell
apart. A situation starts empty. When a rule asks for a key that it lacks, the search branches on
each answer that could matter. So it walks the paths through the rules, and not the product of every
fact.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import combinations
from typing import Any, TypeVar

from firstread.desk.conditions import ALWAYS, DECISION_KEYS, FREE_TEXT_KEYS, LANGUAGE
from firstread.desk.schema import Case, PriorityRule
from firstread.desk.source import Mistake
from firstread.errors import FirstreadError, format_value
from firstread.language.codes import CODES, ENGLISH
from firstread.language.detection import language_of
from firstread.message import Record
from firstread.reading import Reading
from firstread.rules.conditions import Mentions, Situation
from firstread.rules.rulebook import Decision, QueueChoice, Rulebook, UncoveredError

T = TypeVar("T")

MOST_PATHS = 500_000
_MOST_FAMILIES_PAIRED = 10
_ANOTHER = "anything else"
_ALSO_DESCRIBED = ("known_customer", "channel", "customer_id", "serial")

_GAPS_SHOWN = 10
_NEVER = "can never match: its conditions cannot hold, or earlier rules take all its tickets"

_Outcome = tuple[QueueChoice, PriorityRule | None] | UncoveredError


class TooManyPathsError(FirstreadError):
    def __init__(self) -> None:
        super().__init__(f"the rules have more than {MOST_PATHS:,} paths, too many to check")


def find_gaps(rulebook: Rulebook) -> list[Mistake]:
    """Return the readings that no rule covers. A desk with one cannot be used.

    A device that may be of several families is no gap: where no rule covers them all, each is tried
    alone.
    """
    gaps: dict[Mistake, None] = {}
    try:
        for assumed, outcome in explore(rulebook, partial(_route, rulebook)):
            if isinstance(outcome, UncoveredError) and len(gaps) < _GAPS_SHOWN:
                kind = outcome.section.removesuffix("_rules")
                cause = f"no {kind} rule covers the reading {_describe(rulebook, assumed)}"
                gaps[Mistake((outcome.section,), cause)] = None
    except TooManyPathsError as error:
        return [Mistake(("queue_rules",), str(error))]
    return list(gaps)


def find_dead_rules(rulebook: Rulebook) -> Iterator[Mistake]:
    """Yield the rules and table rows that no ticket can reach."""
    spec = rulebook.spec
    try:
        # By identity, since two rows of a table may be equal.
        used = set[int]()
        for _, outcome in explore(rulebook, partial(_rules_used, rulebook), candidates=True):
            used.update(map(id, outcome))
        for rule in spec.flag_rules:
            paths = explore(rulebook, partial(_is_flagged, rulebook, rule.id), candidates=True)
            if any(on for _, on in paths):
                used.add(id(rule))
    except TooManyPathsError as error:
        yield Mistake(("queue_rules",), str(error))
        return
    for section in ("queue_rules", "priority_rules", "flag_rules"):
        never = _NEVER
        for number, rule in enumerate(getattr(spec, section)):
            if id(rule) not in used:
                yield Mistake((section, number), f"rule {rule.id!r} {never}")
                continue
            if rule.when == ALWAYS and (section == "priority_rules" or getattr(rule, "queue", "")):
                never = f"can never match: {rule.id!r} takes every ticket first; move it above that"
            for row_number, row in enumerate(getattr(rule, "table", ())):
                if id(row) not in used:
                    place = (section, number, "table", row_number)
                    yield Mistake(place, f"this row of {rule.id!r} {_NEVER}")


def find_unused_calendars(rulebook: Rulebook) -> Iterator[Mistake]:
    """Yield the calendars if no plan uses any, since every clock would then run day and night."""
    if any(plan.calendar for plan in rulebook.spec.plans.values()):
        return
    for name in rulebook.spec.calendars:
        cause = f"no clock keeps the hours of {name!r}; add `calendar: {name}` to a plan"
        yield Mistake(("calendars", name), cause)


def find_failing_cases(rulebook: Rulebook) -> Iterator[Mistake]:
    """Yield each expectation of the desk's cases that its rules do not meet."""
    for number, case in enumerate(rulebook.spec.cases):
        for field, cause in _differences(rulebook, case):
            yield Mistake(("cases", number, "expect", field), f"case {case.name!r} {cause}")


def decide_case(rulebook: Rulebook, case: Case) -> Decision:
    """Return what the rules decide for one of the desk's cases."""
    given = case.record
    families = (given.device_family,) if given.device_family else ()
    return rulebook.decide(
        Reading(rulebook.spec.unknown_facts | case.reading, case.confidence, "given"),
        Record(given.customer_id, given.plan, families, given.serial),
        text=case.text,
        channel=case.channel,
        language=case.language if LANGUAGE in case.model_fields_set else language_of(case.text),
        repeat_count=case.repeat_count,
    )


def explore(
    rulebook: Rulebook, run: Callable[[Situation], T], *, candidates: bool = False
) -> Iterator[tuple[Situation, T]]:
    """Yield each path that `run` can take: what was assumed on the way, and what it returned.

    With `candidates`, also try records whose device may be of several families.
    """
    answers = _answers(rulebook)
    if candidates and len(families := tuple(rulebook.spec.devices)) > 1:
        pairs = combinations(families, 2) if len(families) <= _MOST_FAMILIES_PAIRED else ()
        answers["device_family"] += dict.fromkeys([*pairs, families])
    pending = [Situation()]
    for _ in range(MOST_PATHS):
        if not pending:
            return
        assumed = pending.pop()
        try:
            yield assumed, run(_PartialSituation(assumed))
        except _MissingKeyError as missing:
            key = missing.key
            options = _mention_answers(key, assumed) if isinstance(key, Mentions) else answers[key]
            branches = (Situation({**assumed, key: option}) for option in reversed(options))
            pending += [branch for branch in branches if _can_happen(rulebook, branch)]
    raise TooManyPathsError


class _MissingKeyError(Exception):
    def __init__(self, key: Hashable) -> None:
        self.key = key


class _PartialSituation(Situation):
    def __missing__(self, key: Hashable) -> Any:
        raise _MissingKeyError(key)


def _can_happen(rulebook: Rulebook, assumed: Situation) -> bool:
    """Rule out an unknown customer who is not on the default plan."""
    default = rulebook.spec.default_plan
    return bool(assumed.get("known_customer", True) or assumed.get("plan", default) == default)


def _describe(rulebook: Rulebook, assumed: Situation) -> str:
    """Return the facts and record fields of a path, written as a rule's `when`."""
    parts = [
        f"{key}: {format_value(value[0] if key == 'device_family' else value)}"
        for key, value in assumed.items()
        if key in rulebook.spec.vocabularies or key in _ALSO_DESCRIBED
    ]
    return "{" + ", ".join(parts) + "}"


def _answers(rulebook: Rulebook) -> dict[Hashable, list[Any]]:
    """Return, for each key, one answer from every class that the rules treat alike."""
    spec, clauses = rulebook.spec, rulebook.clauses
    floors = {clause.confidence_below for clause in clauses} - {None}
    answers: dict[Hashable, list[Any]] = {
        "confidence": sorted({0, 1, *floors}, key=lambda floor: -(floor or 0)),
        "repeat_count": sorted({1, *(clause.repeat_at_least or 1 for clause in clauses)}),
        "unreadable": [False, True],
        "known_customer": [True, False],
        "plan": list(spec.plans),
        "device_family": [(family,) for family in (None, *spec.devices)],
    }
    for key in FREE_TEXT_KEYS:
        tests = [clause.choices[key].values for clause in clauses if key in clause.choices]
        named = dict.fromkeys(value for values in tests for value in values)
        classes = {tuple(value in values for values in tests): value for value in named}
        answers[key] = [_ANOTHER, *classes.values()]
    tests = [clause.choices[LANGUAGE].values for clause in clauses if LANGUAGE in clause.choices]
    # The last of each class stands for it, and a gap is easiest to picture in English.
    codes = (*CODES, None, ENGLISH)
    answers[LANGUAGE] = list({tuple(c in values for values in tests): c for c in codes}.values())
    for name, fact in spec.facts.items():
        answers[name] = list(fact.domain)
    return answers


def _mention_answers(asked: Mentions, assumed: Situation) -> list[bool]:
    """Return the possible answers: a text that lacks a phrase also lacks any that contain it."""
    absent = [key for key, found in assumed.items() if isinstance(key, Mentions) and not found]
    possible = any(not any(key.covers(phrase) for key in absent) for phrase in asked.phrases)
    return [False, True] if possible else [False]


def _route(rulebook: Rulebook, situation: Situation) -> _Outcome:
    try:
        return rulebook.route(situation)
    except UncoveredError as error:
        return error


def _rules_used(rulebook: Rulebook, situation: Situation) -> tuple[object, ...]:
    if isinstance(outcome := _route(rulebook, situation), UncoveredError):
        return ()
    choice, grade = outcome
    return choice.rule, choice.row, grade or rulebook.clock_rule(situation)


def _is_flagged(rulebook: Rulebook, flag: str, situation: Situation) -> bool:
    """Return whether a flag holds. Routing is skipped if it can be, to keep the search small."""
    needs_routing = rulebook.spec.keys_behind[flag] & set(DECISION_KEYS)
    if needs_routing and isinstance(_route(rulebook, situation), UncoveredError):
        return False
    return rulebook.flag_tests[flag](situation)


def _differences(rulebook: Rulebook, case: Case) -> Iterator[tuple[str, str]]:
    try:
        decision = decide_case(rulebook, case)
    except UncoveredError as error:
        yield "queue", f"fails: {error}"
        return
    for field in sorted(case.expect.model_fields_set):
        expected, got = getattr(case.expect, field), getattr(decision, field)
        if field == "flags":
            expected, got = sorted(expected), list(got)
        if expected != got:
            cause = f"expects {field} {_shown(expected)}, but {_source(decision, field)}"
            yield field, f"{cause} {_shown(got)}"


def _source(decision: Decision, field: str) -> str:
    if field == "flags":
        return "the flag rules give"
    if field in ("queue", "rule") or decision.priority_rule is None:
        return f"rule {decision.rule} gives"
    return f"rule {decision.priority_rule} gives"


def _shown(value: object) -> str:
    return f"[{', '.join(value)}]" if isinstance(value, list) else format_value(value)
