"""Changes that reach across a desk's document, and keep its parts in step."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from firstread.desk import names
from firstread.desk.condition_words import without_old_names
from firstread.desk.conditions import as_written
from firstread.desk.names import RULE_SECTIONS, Document, Kind, Reference, RuleSection
from firstread.desk.schema import DeskSpec, PriorityRule, QueueRow, Rule
from firstread.errors import InputError
from firstread.language.codes import ENGLISH
from firstread.message import Record
from firstread.reading import Reading
from firstread.rules.conditions import situation_of
from firstread.rules.rulebook import QueueChoice, Rulebook, UncoveredError

Route = tuple[QueueChoice | None, PriorityRule | None]


def entry(document: Document, kind: Kind, name: str) -> Document:
    """Return a thing's entry to change, after making it if it is blank or missing."""
    if kind in RULE_SECTIONS or kind == "themes":
        return section(names.entries(document, kind), name)
    return section(section(document, kind), name)


def section(parent: Document, name: str) -> Document:
    key = names.key_for(parent, name)
    parent[key] = parent.get(key) or {}
    return parent[key]  # type: ignore[no-any-return]


def put(holder: Document, key: str, value: Any) -> None:
    """Set a key, or leave it out if its value is empty or false, which is its default."""
    if value:
        holder[key] = value
    else:
        holder.pop(key, None)


def usual_route(rulebook: Rulebook, theme: str) -> Route:
    """Return the rules that take a known customer's ticket with this theme and nothing special."""
    spec = rulebook.spec
    reading = Reading({**spec.unknown_facts, spec.main_fact: theme}, 1, "given")
    situation = situation_of(spec, reading, Record(plan=spec.default_plan), language=ENGLISH)
    try:
        return rulebook.route(situation)
    except UncoveredError:
        return None, None


def all_names(spec: DeskSpec, theme: str) -> list[str]:
    """Return a theme's name, and then those that old tickets and examples have for it."""
    return [theme, *(str(v) for v in spec.main.values if spec.current_theme(v) == theme != v)]


def route_theme(document: Document, theme: str, queue: str) -> None:
    """Send a theme's ordinary tickets to a queue. The rules for special ones stay above it."""
    spec = DeskSpec.model_validate(document)
    # A priority for everything, so that a theme which has none yet still shows its queue.
    any_priority = (PriorityRule(id="any", priority=spec.priorities[0]),)
    choice, _ = usual_route(
        Rulebook(spec.model_copy(update={"priority_rules": any_priority})), theme
    )
    rules, line = document["queue_rules"], {"when": _only(spec, theme), "queue": queue}
    if not choice:
        tables = [rule["table"] for rule in rules if "table" in rule and "when" not in rule]
        if tables:
            tables[-1].append(line)
        else:
            rules.append({"id": _unused_id(spec.queue_rules, f"{theme}_queue")} | line)
        return
    if choice.queue == queue:
        return
    at, rule = spec.queue_rules.index(choice.rule), choice.rule
    if choice.row:
        rows, number = rules[at]["table"], rule.table.index(choice.row)
        if _is_only(spec, choice.row, theme):
            rows[number]["queue"] = queue
        else:
            rows.insert(number, line)
    elif rule.queue and _is_only(spec, rule, theme):
        rules[at]["queue"] = queue
    else:
        rules.insert(at, {"id": _unused_id(spec.queue_rules, f"{theme}_queue")} | line)


def grade_theme(document: Document, theme: str, priority: str | None) -> None:
    """Give a theme's ordinary tickets a priority: by default what they have, or the middle one."""
    spec = DeskSpec.model_validate(document)
    choice, rule = usual_route(Rulebook(spec), theme)
    if (choice and not rule) or (rule and priority in (None, rule.priority)):
        return
    rules = document["priority_rules"]
    at = spec.priority_rules.index(rule) if rule else len(rules)
    if rule and _is_only(spec, rule, theme):
        rules[at]["priority"] = priority
        return
    name = _unused_id(spec.priority_rules, f"{theme}_default")
    priority = priority or spec.priorities[len(spec.priorities) // 2]
    rules.insert(at, {"id": name, "when": _only(spec, theme), "priority": priority})


def rename_theme(document: Document, old: str, new: str, *, is_in_use: bool) -> None:
    """Rename a theme. If tickets or examples may have the old name, it stays as a merged one."""
    themes = names.entries(document, "themes")
    if not is_in_use:
        names.rename(document, "themes", old, new)
        return
    names.rename_key(themes, old, new)
    names.rename_key(document.get("watched") or {}, old, new)
    tests = _tests(document, "themes")
    for reference in names.references(document, "themes"):
        # A split goes by the labels that its parent's examples are written with.
        if reference.has(old) and reference.key != "split_from":
            reference.replace(old, [new, old] if id(reference.holder) in tests else [new])
    themes[old] = {"merged_into": new}


def merge_theme(document: Document, spec: DeskSpec, leaving: str, staying: str) -> None:
    """Give one theme's tickets and examples to another, whose rules then decide them."""
    moved = all_names(spec, leaving)
    for reference in _tests(document, "themes").values():
        if reference.has(staying):
            reference.set([*reference.values, *moved])
    for name in moved:
        _stop_testing(document, "themes", name, unless=staying)
    entry(document, "themes", leaving)["merged_into"] = staying
    watched = document.get("watched") or {}
    if names.key_for(watched, staying) not in watched:
        names.rename_key(watched, leaving, staying)
    unwatch(document, leaving)


def retire_theme(document: Document, theme: str, today: date) -> None:
    """Take a theme out of use. Its rules stay, for the tickets that already have it."""
    entry(document, "themes", theme)["retired"] = today.isoformat()
    unwatch(document, theme)


def remove(document: Document, kind: Kind, name: str, heir: str | None = None) -> None:
    """Remove a thing, and the tests for it. Whatever else names it names its `heir` instead."""
    _stop_testing(document, kind, name)
    if kind in RULE_SECTIONS:
        document[kind] = [rule for rule in document[kind] if str(rule["id"]) != name]
        return
    if heir:
        names.redirect(document, kind, name, heir)
    delete_entry(document, kind, name)
    if kind == "themes":
        unwatch(document, name)
    if kind == "calendars":
        for reference in names.references(document, kind):
            if reference.has(name):
                del reference.holder[reference.key]


def delete_entry(document: Document, kind: Kind, name: str) -> None:
    found = names.entries(document, kind)
    del found[names.key_for(found, name)]


def remove_line(document: Document, rule: str, line: int) -> None:
    rows = entry(document, "queue_rules", rule)["table"]
    if len(rows) == 1:
        raise InputError("A table needs a line. Remove the whole rule instead.")
    del rows[line]


def unwatch(document: Document, theme: str) -> None:
    watched = document.get("watched") or {}
    watched.pop(names.key_for(watched, theme), None)


def _tests(document: Document, kind: Kind) -> dict[int, Reference]:
    """Return the references that are in a rule's conditions, by the id of their clause."""
    clauses = {id(clause) for clause in _clauses(document)}
    found = names.references(document, kind)
    return {id(each.holder): each for each in found if id(each.holder) in clauses}


def _clauses(document: Document) -> list[Document]:
    rules = names.rules_and_rows(document)
    return [clause for rule in rules for clause in names.listed(rule.get("when", []))]


def _stop_testing(document: Document, kind: Kind, name: str, unless: str = "") -> None:
    """Take a name out of every condition, and remove the rules that could then never match."""
    impossible = set()
    for clause, test in _tests(document, kind).items():
        if not test.has(name) or test.has(unless):
            continue
        if len(test.values) > 1:
            test.replace(name, [])
        elif test.is_negated:
            del test.holder[test.key]
        else:
            impossible.add(clause)

    def survives(rule: Document) -> bool:
        clauses = names.listed(rule.get("when", {}))
        if not (possible := [each for each in clauses if id(each) not in impossible]):
            return False
        if len(possible) < len(clauses):
            rule["when"] = possible
        if "table" in rule:
            rule["table"] = list(filter(survives, rule["table"]))
        return bool(rule.get("table", True))

    gone: list[tuple[RuleSection, str]] = [
        (each, str(rule["id"]))
        for each in RULE_SECTIONS
        for rule in document.get(each) or ()
        if not survives(rule)
    ]
    for each, rule_id in gone:
        remove(document, each, rule_id)


def _only(spec: DeskSpec, theme: str) -> Document:
    found = all_names(spec, theme)
    return {spec.main_fact: found if len(found) > 1 else theme}


def _is_only(spec: DeskSpec, rule: Rule | QueueRow, theme: str) -> bool:
    """Return whether a rule tests for this theme, and for nothing else."""
    clause = rule.when[0]
    choice = clause.choices.get(spec.main_fact)
    if not choice or choice.negated or len(rule.when) > 1 or len(as_written(clause)) > 1:
        return False
    return without_old_names(spec, choice.values) == (theme,)


def _unused_id(rules: Sequence[Rule], name: str) -> str:
    taken = {rule.id for rule in rules}
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (name, *numbered) if each not in taken)
