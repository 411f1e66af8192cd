"""Checks that the parts of a desk agree, and that every name refers to something defined."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from firstread.desk.conditions import DECISION_KEYS, LANGUAGE, RECORD_KEYS, RESERVED_KEYS, Clause
from firstread.desk.schema import Case, DeskSpec, Rule
from firstread.desk.source import Mistake, Place
from firstread.errors import describe_unknown, format_value
from firstread.language.codes import NAMES, describe_bad_code

# A fact is also a column of the examples, so it cannot share a name with these.
_COLUMNS = ("id", "subject", "body", "text", "from", "received", "confidence", "gold", "batch")


def find_bad_references(spec: DeskSpec) -> list[Mistake]:
    """Return the mistakes in a desk that its schema alone cannot catch."""
    if spec.main_fact not in spec.facts:
        return list(_check_known(("main_fact",), "fact", spec.main_fact, spec.facts))
    if len(spec.priorities) == 1 and "," in spec.priorities[0]:
        return [Mistake(("priorities",), f"write the list in brackets: [{spec.priorities[0]}]")]
    checks = (
        _facts,
        _clocks,
        _priority_order,
        _devices,
        _queue_rules,
        _priority_and_flag_rules,
        _review,
        _cases,
    )
    return [mistake for check in checks for mistake in check(spec)]


def _check_known(
    place: Place, what: str, name: object, known: Collection[object]
) -> Iterator[Mistake]:
    if name not in known:
        yield Mistake(place, describe_unknown(what, name, known))


def _facts(spec: DeskSpec) -> Iterator[Mistake]:
    for name, fact in spec.facts.items():
        if name in RESERVED_KEYS or name in _COLUMNS:
            yield Mistake(("facts", name), f"{name!r} is reserved; give the fact another name")
        if fact.unknown is not None:
            yield from _check_known(("facts", name, "unknown"), "value", fact.unknown, fact.values)
    for value, watch in spec.watched.items():
        yield from _check_known(("watched", value), spec.main_fact, value, spec.main.values)
        if watch.clock:
            yield from _check_known(
                ("watched", value, "clock"), "priority", watch.clock, spec.priorities
            )


def _clocks(spec: DeskSpec) -> Iterator[Mistake]:
    if spec.refusal in spec.queues:
        yield Mistake(("refusal",), f"{spec.refusal!r} is the refusal, so it cannot be a queue too")
    if spec.refusal_clock:
        yield from _check_known(("refusal_clock",), "priority", spec.refusal_clock, spec.priorities)
    yield from _check_known(("default_plan",), "plan", spec.default_plan, spec.plans)
    for name, plan in spec.plans.items():
        if missing := [priority for priority in spec.priorities if priority not in plan.hours]:
            yield Mistake(("plans", name), f"plan {name!r} has no clock for {', '.join(missing)}")
        for priority in plan.hours:
            place = ("plans", name, "hours", priority)
            yield from _check_known(place, "priority", priority, spec.priorities)
        if plan.calendar:
            yield from _check_known(
                ("plans", name, "calendar"), "calendar", plan.calendar, spec.calendars
            )


def _priority_order(spec: DeskSpec) -> Iterator[Mistake]:
    """Check that priorities run from the most urgent."""
    for number, priority in enumerate(spec.priorities):
        if priority in spec.priorities[:number]:
            yield Mistake(("priorities", number), f"the priority {priority!r} is listed twice")
    for name, plan in spec.plans.items():
        timed = [priority for priority in dict.fromkeys(spec.priorities) if priority in plan.hours]
        for sooner, later in pairwise(timed):
            if plan.hours[sooner] > plan.hours[later]:
                cause = f"plan {name!r} gives {sooner} more hours than {later}"
                place = ("plans", name, "hours", sooner)
                yield Mistake(place, f"{cause}, but priorities lists the most urgent first")
                break


def _devices(spec: DeskSpec) -> Iterator[Mistake]:
    parts = [value for fact in spec.facts.values() for value in fact.values]
    if spec.device_fact:
        yield from _check_known(("device_fact",), "fact", spec.device_fact, spec.facts)
    escalating = [rule.id for rule in spec.queue_rules if rule.escalate]
    for name, device in spec.devices.items():
        for part in device.lacks:
            yield from _check_known(("devices", name, "lacks"), "part", part, parts)
        if device.escalates_to:
            place = ("devices", name, "escalates_to")
            yield from _check_known(place, "queue", device.escalates_to, spec.queues)
        elif escalating:
            cause = f"device {name!r} has no escalates_to, which rule {escalating[0]!r} needs"
            yield Mistake(("devices", name), cause)


def _queue_rules(spec: DeskSpec) -> Iterator[Mistake]:
    queues = spec.vocabularies["queue"].values
    yield from _rules(spec, "queue_rules", spec.queue_rules, ("otherwise",))
    for number, rule in enumerate(spec.queue_rules):
        if rule.queue:
            yield from _check_known(("queue_rules", number, "queue"), "queue", rule.queue, queues)
        for row_number, row in enumerate(rule.table):
            place = ("queue_rules", number, "table", row_number)
            yield from _check_known((*place, "queue"), "queue", row.queue, queues)
            yield from _when(spec, place, row.when, ("otherwise",))


def _priority_and_flag_rules(spec: DeskSpec) -> Iterator[Mistake]:
    yield from _rules(spec, "priority_rules", spec.priority_rules, ("queue", "rule"))
    yield from _rules(spec, "flag_rules", spec.flag_rules, ("queue", "rule", "priority"))
    for number, rule in enumerate(spec.priority_rules):
        place = ("priority_rules", number, "priority")
        yield from _check_known(place, "priority", rule.priority, spec.priorities)
        for position, clause in enumerate(rule.when):
            queues = clause.choices.get("queue")
            if queues and not queues.negated and spec.refusal in queues.values:
                cause = f"{spec.refusal} is the refusal, which never gets a priority"
                yield Mistake(("priority_rules", number, "when", position, "queue"), cause)
    for number, flag in enumerate(spec.flag_rules):
        # Scores list flags beside these.
        if flag.id in ("queue", "priority", "sla_hours"):
            cause = f"{flag.id!r} is reserved; give the flag another id"
            yield Mistake(("flag_rules", number, "id"), cause)


def _rules(
    spec: DeskSpec, section: str, rules: Sequence[Rule], decided: Sequence[str]
) -> Iterator[Mistake]:
    seen = set()
    for number, rule in enumerate(rules):
        if rule.id in seen:
            yield Mistake((section, number, "id"), f"the id {rule.id!r} is used twice")
        seen.add(rule.id)
        yield from _when(spec, (section, number), rule.when, decided)


def _when(
    spec: DeskSpec, rule: Place, clauses: Sequence[Clause], decided: Sequence[str]
) -> Iterator[Mistake]:
    keys = dict.fromkeys([*spec.facts, *RECORD_KEYS, LANGUAGE, *decided, *Clause.model_fields])
    for number, clause in enumerate(clauses):
        place = (*rule, "when", number)
        for key, choice in clause.choices.items():
            if key in DECISION_KEYS and key not in decided:
                yield Mistake((*place, key), f"{key!r} cannot be tested in {rule[0]}")
            elif key not in keys and choice.values == (None,):
                cause = f"{key!r} was read as a key; write a list in brackets: [one, another]"
                yield Mistake((*place, key), cause)
            elif key not in keys:
                yield Mistake((*place, key), describe_unknown("key", key, keys, most=len(keys)))
            elif key == LANGUAGE and key not in spec.facts:
                yield from _languages((*place, key), choice.values)
            elif key in spec.vocabularies:
                for value in choice.values:
                    yield from _check_known(
                        (*place, key), key, value, spec.vocabularies[key].values
                    )
        yield from _device_tests(spec, place, clause)
        if clause.repeat_at_least and spec.repeat_window_days is None:
            cause = "repeat_at_least needs the desk's repeat_window_days"
            yield Mistake((*place, "repeat_at_least"), cause)


def _languages(place: Place, codes: Sequence[object]) -> Iterator[Mistake]:
    for code in codes:
        if code is not None and code not in NAMES:
            yield Mistake(place, describe_bad_code(code))


def _device_tests(spec: DeskSpec, place: Place, clause: Clause) -> Iterator[Mistake]:
    for key in ("device_lacks", "device_differs_from"):
        if name := getattr(clause, key):
            yield from _check_known((*place, key), "fact", name, spec.facts)
    lacking = {part for device in spec.devices.values() for part in device.lacks}
    if (parts := spec.facts.get(clause.device_lacks or "")) and lacking.isdisjoint(parts.values):
        cause = f"no device lacks any value of {clause.device_lacks}, so this can never hold"
        yield Mistake((*place, "device_lacks"), cause)
    if stated := spec.facts.get(clause.device_differs_from or ""):
        for value in stated.values:
            if value != stated.unknown and value not in spec.devices:
                cause = f"every value of {clause.device_differs_from} must be a device"
                hint = describe_unknown("device", value, spec.devices)
                yield Mistake((*place, "device_differs_from"), f"{cause}: {hint}")
                break


def _review(spec: DeskSpec) -> Iterator[Mistake]:
    for number, row in enumerate(spec.review.grades):
        place: Place = ("review", "grades", number, "grade")
        yield from _check_known(place, "priority", row.grade, spec.priorities)
    values = spec.main.values
    for value, written in values.items():
        if parent := written.split_from:
            place = ("facts", spec.main_fact, "values", format_value(value), "split_from")
            yield from _check_known(place, spec.main_fact, parent, values)
        if target := written.merged_into:
            place = ("facts", spec.main_fact, "values", format_value(value), "merged_into")
            yield from _check_known(place, spec.main_fact, target, values)
            seen = {value}
            while target in values and target not in seen:
                seen.add(target)
                target = values[target].merged_into or ""
            if target in seen:
                yield Mistake(place, "these merges go round in a circle")


def _cases(spec: DeskSpec) -> Iterator[Mistake]:
    for number, case in enumerate(spec.cases):
        yield from _case(spec, ("cases", number), case)


def _case(spec: DeskSpec, place: Place, case: Case) -> Iterator[Mistake]:
    if not case.expect.model_fields_set:
        yield Mistake((*place, "expect"), "the case expects nothing, so it cannot fail")
    for fact, value in case.reading.items():
        yield from _check_known((*place, "reading", fact), "fact", fact, spec.facts)
        if fact in spec.facts:
            yield from _check_known((*place, "reading", fact), fact, value, spec.facts[fact].domain)
    yield from _languages((*place, LANGUAGE), [case.language])
    for key in ("plan", "device_family"):
        if value := getattr(case.record, key):
            yield from _check_known(
                (*place, "record", key), key, value, spec.vocabularies[key].values
            )
