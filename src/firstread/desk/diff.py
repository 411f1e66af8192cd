"""What differs between two desks, in sentences for a support lead."""

import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from textwrap import shorten
from typing import Any, TypeVar

from firstread.desk import names
from firstread.desk.calendars import Calendar
from firstread.desk.condition_words import (
    PlainWords,
    listing,
    percent,
    quoted,
    subject_words,
    value_words,
    without_old_names,
)
from firstread.desk.conditions import Clause, as_written
from firstread.desk.names import RULE_SECTIONS, Document, Kind, RuleSection
from firstread.desk.schema import (
    DeskSpec,
    FlagRule,
    Plan,
    PriorityRule,
    QueueRow,
    QueueRule,
    Rule,
    ValueSpec,
    Watch,
)
from firstread.reading import Value

K = TypeVar("K")
V = TypeVar("V")

NOUNS: dict[Kind, str] = {
    "themes": "theme",
    "queues": "queue",
    "plans": "plan",
    "calendars": "calendar",
    "queue_rules": "queue rule",
    "priority_rules": "priority rule",
    "flag_rules": "flag",
}
_DESCRIBED = {*NOUNS, "facts", "watched", "cases"}
_SETTINGS = {
    "name": "The desk's name",
    "description": "The desk's description",
    "timezone": "The time zone",
    "default_plan": "The default plan",
    "priorities": "The list of priorities",
    "refusal": "The name for a refusal",
}
_PHRASE_KEYS = ("mentions", "ignoring")


def describe_changes(old: DeskSpec, new: DeskSpec) -> list[str]:
    """Return a sentence for each difference. A rename is one, however many rules it touches."""
    before, after, said = _document(old), _document(new), []
    for kind, noun in NOUNS.items():
        renames = _theme_renames(old, new) if kind == "themes" else _renames(before, after, kind)
        for was, now in renames.items():
            names.rename(before, kind, was, now)
            said.append(f"Renamed the {noun} {was} to {now}.")
    change = _Change(DeskSpec.model_validate(before) if said else old, new, old)
    return [*said, *change.sentences()]


def outcome_words(rule: Rule | QueueRow) -> str:
    """Return what a rule does with a ticket that it matches."""
    if isinstance(rule, PriorityRule):
        return f"make it {rule.priority}"
    if isinstance(rule, QueueRow) or (isinstance(rule, QueueRule) and rule.queue):
        return f"send it to {rule.queue}"
    if isinstance(rule, QueueRule):
        return "look it up in its table" if rule.table else "send it where its device escalates to"
    return "raise the flag"


def plan_words(plan: Plan) -> str:
    hours = ", ".join(f"{priority} in {each:g} h" for priority, each in plan.hours.items())
    return f"{hours}, {_counted(plan)}"


def hours_words(calendar: Calendar) -> str:
    return "; ".join(
        f"{days} {', '.join(spans) or 'closed'}" for days, spans in calendar.hours.items()
    )


def holiday_words(calendar: Calendar) -> str:
    holidays = calendar.holidays
    place = "-".join(filter(None, (holidays.country, holidays.subdivision))).upper()
    public = [f"the public holidays of {place}"] if place else []
    return listing([*public, *(day.isoformat() for day in holidays.dates)]) or "no holidays"


def watch_words(watch: Watch) -> str:
    clock = f", with the {watch.clock} clock" if watch.clock else ""
    return f"at a probability of {percent(watch.chance)} or more, raise {watch.flag}{clock}"


def expectation_words(expected: Mapping[str, object]) -> str:
    """Return some of what a case expects, as "queue BILLING and a clock of 8 h"."""

    def words(key: str, value: object) -> str:
        if key == "sla_hours":
            return f"a clock of {value} h" if value else "no clock"
        return f"{key.replace('_', ' ')} {_shown(value)}"

    return listing([words(key, value) for key, value in expected.items()])


class _Change:
    """`old` has the names that `new` has, and `original` those that it had."""

    def __init__(self, old: DeskSpec, new: DeskSpec, original: DeskSpec) -> None:
        self._old, self._new, self._original = old, new, original
        self._was, self._now = PlainWords(old).when, PlainWords(new).when

    def sentences(self) -> Iterator[str]:
        yield from self._facts()
        yield from self._watched()
        yield from self._queues()
        for section in RULE_SECTIONS:
            yield from self._rules(section)
        yield from self._plans()
        yield from self._calendars()
        yield from self._cases()
        was, now = (spec.model_dump(exclude=_DESCRIBED) for spec in (self._old, self._new))
        yield from _settings(was, now)

    def _facts(self) -> Iterator[str]:
        for name, was, now in _pairs(self._old.facts, self._new.facts):
            if not (was and now):
                yield f"The reader {'now' if now else 'no longer'} reports “{name}”."
                continue
            had, has = (each.model_dump(exclude={"values"}) for each in (was, now))
            yield from _settings(had, has, f"facts.{name}.")
            is_main = name == self._new.main_fact
            for value, before, after in _pairs(was.values, now.values):
                if is_main:
                    yield from self._theme(value, before, after)
                else:
                    what = f"the value {value_words(value)} of {subject_words(self._new, name)}"
                    yield from _value(what, before, after)

    def _theme(self, theme: Value, was: ValueSpec | None, now: ValueSpec | None) -> Iterator[str]:
        what = f"the theme {value_words(theme)}"
        if not was and theme in self._original.main.values:
            # The name that a theme had before it was renamed.
            return
        if now and not was:
            made = f"Split {what} from {now.split_from}" if now.split_from else f"Added {what}"
            yield f"{made}, with the phrases {quoted(now.phrases)}." if now.phrases else f"{made}."
            return
        if was and now and now.merged_into and not was.merged_into:
            yield f"Merged {what} into {now.merged_into}."
        elif was and now and now.retired and not was.retired:
            yield f"Retired {what}."
        elif (
            was
            and now
            and (was.merged_into or was.retired)
            and not (now.merged_into or now.retired)
        ):
            yield f"Brought back {what}."
        elif was and now and self._old.current_theme(theme) != self._new.current_theme(theme):
            yield f"The tickets of {what} now belong to {self._new.current_theme(theme)}."
        yield from _value(what, was, now)

    def _watched(self) -> Iterator[str]:
        for theme, was, now in _pairs(self._old.watched, self._new.watched):
            if not now:
                yield f"The theme {theme} is no longer watched."
            elif was:
                before, after = watch_words(was), watch_words(now)
                yield f"The watch on {theme} is now: {after}. It was: {before}."
            else:
                yield f"The theme {theme} is now watched: {watch_words(now)}."

    def _queues(self) -> Iterator[str]:
        for name, was, now in _pairs(self._old.queues, self._new.queues):
            if not (was and now):
                yield f"{'Added' if now else 'Removed'} the queue {name}."
                continue
            yield from self._former_names(f"queue {name}", was.formerly, now.formerly)
            if was.costly != now.costly:
                yield f"The queue {name} {'now' if now.costly else 'no longer'} counts as costly."
            yield from _text(f"description of the queue {name}", was.description, now.description)

    def _rules(self, section: RuleSection) -> Iterator[str]:
        old, new = ({r.id: r for r in getattr(spec, section)} for spec in (self._old, self._new))
        order = list(new)

        def place(name: str) -> str:
            if section == "flag_rules":
                return ""
            at = order.index(name) + 1
            return f" above {order[at]}" if at < len(order) else " at the end"

        for name in dict.fromkeys([*new, *old]):
            what, was, now = f"{NOUNS[section]} {name}", old.get(name), new.get(name)
            if was and now:
                yield from self._rule(what, was, now)
            elif now:
                yield f"Added the {what}{place(name)}: {self._now(now.when)}, {outcome_words(now)}."
                yield from self._rows(what, (), getattr(now, "table", ()))
            elif was:
                yield f"Removed the {what}: {self._was(was.when)}, {outcome_words(was)}."
        for name in _moved(list(old), order) if section != "flag_rules" else ():
            yield f"The {NOUNS[section]} {name} now comes{place(name)}."

    def _rule(self, what: str, was: Rule, now: Rule) -> Iterator[str]:
        yield from self._conditions(what, was.when, now.when)
        if (before := outcome_words(was)) != (after := outcome_words(now)):
            yield f"The {what} now says: {after}. It said: {before}."
        if isinstance(was, QueueRule) and isinstance(now, QueueRule):
            yield from self._rows(what, was.table, now.table)
        yield from _text(f"reason for the {what}", was.because, now.because)
        if was.locked != now.locked:
            may = "may no longer" if now.locked else "may now"
            yield f"The monthly review {may} change the {what}."
        if now.confirmed and now.confirmed != was.confirmed:
            yield f"A person confirmed the {what} on {now.confirmed.isoformat()}."
        if isinstance(was, FlagRule) and isinstance(now, FlagRule) and was.scored != now.scored:
            yield f"The {what} is {'now' if now.scored else 'no longer'} scored."

    def _conditions(self, what: str, was: Sequence[Clause], now: Sequence[Clause]) -> Iterator[str]:
        if _meaning(self._old, was) == _meaning(self._new, now):
            return
        said: list[str] = []
        if _meaning(self._old, was, _PHRASE_KEYS) == _meaning(self._new, now, _PHRASE_KEYS):
            for before, after in zip(was, now, strict=True):
                had, has = before.mentions or (), after.mentions or ()
                said += _phrases(f"The {what}", "looks for", had, has)
                said += _phrases(f"The {what}", "ignores", before.ignoring, after.ignoring)
        yield from said or [
            f"The {what} now applies {self._now(now)}. It applied {self._was(was)}."
        ]

    def _rows(self, what: str, was: Sequence[QueueRow], now: Sequence[QueueRow]) -> Iterator[str]:
        # Of two rows with the same conditions, only the first can match.
        old = {_meaning(self._old, row.when): row for row in reversed(was)}
        new = {_meaning(self._new, row.when): row for row in reversed(now)}
        for key in reversed(old):
            if key not in new:
                line = f"{self._was(old[key].when)}, {outcome_words(old[key])}"
                yield f"The {what} no longer has the line: {line}."
        for key, row in reversed(new.items()):
            if not (before := old.get(key)):
                yield f"The {what} has a new line: {self._now(row.when)}, {outcome_words(row)}."
            elif before.queue != row.queue:
                when = self._now(row.when)
                yield f"The {what} now sends a ticket to {row.queue}, not {before.queue}, {when}."
            elif before.because != row.because:
                line = f"reason for the line “{self._now(row.when)}”"
                yield from _text(line, before.because, row.because)
        for key in _moved(list(reversed(old)), list(reversed(new))):
            yield f"The {what} tries the line “{self._now(new[key].when)}” in another place."

    def _plans(self) -> Iterator[str]:
        for name, was, now in _pairs(self._old.plans, self._new.plans):
            if not (was and now):
                yield (
                    f"Added the plan {name}: {plan_words(now)}."
                    if now
                    else f"Removed the plan {name}."
                )
                continue
            yield from self._former_names(f"plan {name}", was.formerly, now.formerly)
            where = f"On the plan {name}, a" if len(self._new.plans) > 1 else "A"
            for priority, before, after in _pairs(was.hours, now.hours):
                if after:
                    instead = f", not {before:g} h" if before else ""
                    yield f"{where} ticket that is {priority} is now due in {after:g} h{instead}."
            if was.calendar != now.calendar:
                yield f"{where} ticket's clock now runs {_counted(now)}."

    def _former_names(self, what: str, was: Sequence[str], now: Sequence[str]) -> Iterator[str]:
        if added := [name for name in now if name not in was]:
            yield f"The {what} also goes by {quoted(added)}."
        if removed := [name for name in was if name not in now]:
            yield f"The {what} no longer goes by {quoted(removed)}."

    def _calendars(self) -> Iterator[str]:
        for name, was, now in _pairs(self._old.calendars, self._new.calendars):
            what = f"calendar {name}"
            if not (was and now):
                yield f"Added the {what}: {hours_words(now)}." if now else f"Removed the {what}."
                continue
            if was.week != now.week:
                yield f"The {what} is now open {hours_words(now)}. It was {hours_words(was)}."
            if was.holidays.model_dump() != now.holidays.model_dump():
                yield f"The {what} now closes on {holiday_words(now)}."
            if was.timezone != now.timezone:
                yield f"The {what} now keeps the time of {now.timezone or self._new.timezone}."

    def _cases(self) -> Iterator[str]:
        old, new = ({case.name: case for case in s.cases} for s in (self._old, self._new))
        for name, was, now in _pairs(old, new):
            if not (was and now):
                yield f"{'Added' if now else 'Removed'} the case “{name}”."
                continue
            differing = _pairs(was.expect.model_dump(), now.expect.model_dump())
            expected = expectation_words({key: after for key, _, after in differing})
            does = f"now expects {expected}" if expected else "has changed"
            yield f"The case “{name}” {does}."


def _document(spec: DeskSpec) -> Document:
    """Return the desk as a file could have written it."""
    document = spec.model_dump(exclude_unset=True)
    for section in RULE_SECTIONS:
        for rule, written in zip(getattr(spec, section), document.get(section, ()), strict=True):
            rows = zip(getattr(rule, "table", ()), written.get("table", ()), strict=True)
            for each, holder in ((rule, written), *rows):
                holder["when"] = [as_written(clause) for clause in each.when]
    for case in document.get("cases", ()):
        if "flags" in case["expect"]:
            case["expect"]["flags"] = list(case["expect"]["flags"])
    return document


def _theme_renames(old: DeskSpec, new: DeskSpec) -> dict[str, str]:
    """A renamed theme keeps its old name, merged into the new one, for the tickets that have it."""
    if old.main_fact != new.main_fact:
        return {}
    was = {new.current_theme(theme): theme for theme in reversed(old.themes)}
    return {theme: now for now, theme in was.items() if now and now not in old.main.values}


def _renames(before: Document, after: Document, kind: Kind) -> dict[str, str]:
    """Find the new names that stand where an old one stood, and are used where it was used."""
    old, new = names.entries(before, kind), names.entries(after, kind)
    found = {
        was: now for was, now in zip(old, new, strict=False) if was not in new and now not in old
    }
    if not found:
        return {}
    places, renames = [names.references(each, kind) for each in (before, after)], {}
    for was, now in found.items():
        had, has = (
            [number for number, reference in enumerate(each) if reference.has(name)]
            for each, name in zip(places, (was, now), strict=True)
        )
        unnamed = dict.fromkeys(("id", "formerly"))
        if had == has and (had or old[was] | unnamed == new[now] | unnamed):
            renames[was] = now
    return renames


def _pairs(old: Mapping[K, V], new: Mapping[K, V]) -> Iterator[tuple[K, V | None, V | None]]:
    """Yield each key whose entry differs, with its old and new entries."""
    for key in dict.fromkeys([*new, *old]):
        if old.get(key) != new.get(key):
            yield key, old.get(key), new.get(key)


def _moved(old: Sequence[K], new: Sequence[K]) -> list[K]:
    """Return the fewest items whose moving explains the new order."""
    shared = set(old) & set(new)
    old, new = [each for each in old if each in shared], [each for each in new if each in shared]
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    still = {each for _, start, size in blocks for each in new[start : start + size]}
    return [each for each in new if each not in still]


def _meaning(spec: DeskSpec, when: Sequence[Clause], without: Sequence[str] = ()) -> Hashable:
    """Return what a `when` tests, whatever the order and however themes were once named."""
    clauses = [{k: v for k, v in as_written(clause).items() if k not in without} for clause in when]
    for clause, tests in zip(when, clauses, strict=True):
        for key, choice in clause.choices.items():
            is_theme = key == spec.main_fact
            values = without_old_names(spec, choice.values) if is_theme else choice.values
            tests[key] = choice.negated, sorted(map(repr, values))
    return json.dumps(clauses, sort_keys=True)


def _value(what: str, was: ValueSpec | None, now: ValueSpec | None) -> Iterator[str]:
    if not (was and now):
        yield f"{'Added' if now else 'Removed'} {what}."
    elif not now.merged_into:
        yield from _text(f"description of {what}", was.description, now.description)
        yield from _phrases(f"T{what[1:]}", "has the phrase", was.phrases, now.phrases)


def _text(what: str, was: str, now: str) -> Iterator[str]:
    if was != now:
        yield f"The {what} is now “{_shown(now)}”." if now else f"Removed the {what}."


def _phrases(who: str, verb: str, was: Sequence[str], now: Sequence[str]) -> Iterator[str]:
    if added := [phrase for phrase in now if phrase not in was]:
        yield f"{who} now {verb} {quoted(added)}."
    if removed := [phrase for phrase in was if phrase not in now]:
        yield f"{who} no longer {verb} {quoted(removed, 'or')}."


def _counted(plan: Plan) -> str:
    return f"in the hours of the calendar {plan.calendar}" if plan.calendar else "round the clock"


def _settings(old: Document, new: Document, under: str = "") -> Iterator[str]:
    for key, was, now in _pairs(old, new):
        name = f"{under}{key}"
        if isinstance(was, dict) and isinstance(now, dict):
            yield from _settings(was, now, f"{name}.")
        elif isinstance(was, dict) or isinstance(now, dict):
            yield f"{'Removed' if now is None else 'Added'} the setting {name}."
        elif any(isinstance(each, dict) for each in (now if isinstance(now, tuple) else ())):
            yield f"The setting {name} has changed."
        else:
            what = _SETTINGS.get(name, f"The setting {name}")
            yield f"{what} is now {_shown(now)}. It was {_shown(was)}."


def _shown(value: Any) -> str:
    if isinstance(value, tuple | list):
        return listing([_shown(each) for each in value]) or "none"
    if value in (None, ""):
        return "none"
    text = value_words(value) if isinstance(value, bool) else str(value)
    return shorten(text, 160, placeholder="…")
