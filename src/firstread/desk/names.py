"""Where a desk file refers to a theme, queue, plan, calendar or rule by its name.

These work on the parsed document, and change it in place.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from firstread.errors import format_value

Document = dict[Any, Any]
RuleSection = Literal["queue_rules", "priority_rules", "flag_rules"]
Kind = Literal["themes", "queues", "plans", "calendars"] | RuleSection
RULE_SECTIONS: tuple[RuleSection, ...] = ("queue_rules", "priority_rules", "flag_rules")


class Reference(NamedTuple):
    """A key that holds a name, a list of names, or `{not: ...}`."""

    holder: Document
    key: str

    @property
    def is_negated(self) -> bool:
        return isinstance(self.holder[self.key], dict)

    @property
    def values(self) -> list[Any]:
        written = self.holder[self.key]
        return listed(written["not"] if self.is_negated else written)

    def has(self, name: str) -> bool:
        return any(is_name(value, name) for value in self.values)

    def set(self, values: Sequence[Any]) -> None:
        unique = list({format_value(value): value for value in values}.values())
        written = unique[0] if len(unique) == 1 and self.key != "flags" else unique
        self.holder[self.key] = {"not": written} if self.is_negated else written

    def replace(self, name: str, others: Sequence[str]) -> None:
        self.set([new for old in self.values for new in (others if is_name(old, name) else [old])])


def is_name(written: object, name: str) -> bool:
    """Return whether a value is the name. The theme 3 is "3", but null is not "null"."""
    return not isinstance(written, bool | None) and str(written) == name


def listed(written: Any) -> list[Any]:
    """Return a list that may have been written without its brackets."""
    return written if isinstance(written, list) else [written]


def key_for(section: Document, name: str) -> Any:
    """Return the key that a name is written as, which may be a number."""
    return next((key for key in section if is_name(key, name)), name)


def entries(document: Document, kind: Kind) -> Document:
    """Return the things of a kind, by name. For rules it is a copy."""
    if kind in RULE_SECTIONS:
        return {rule["id"]: rule for rule in document.get(kind) or ()}
    if kind == "themes":
        facts = document["facts"]
        return facts[key_for(facts, str(document["main_fact"]))]["values"]  # type: ignore[no-any-return]
    return document.get(kind) or {}


def rules_and_rows(document: Document) -> Iterator[Document]:
    for section in RULE_SECTIONS:
        for rule in document.get(section) or ():
            yield rule
            yield from rule.get("table", ())


def references(document: Document, kind: Kind) -> list[Reference]:
    """Return every place that can refer to a thing of this kind."""

    def within(section: Document | None) -> list[Document]:
        return [entry for entry in (section or {}).values() if entry]

    main, rules = str(document["main_fact"]), list(rules_and_rows(document))
    clauses = [clause for rule in rules for clause in listed(rule.get("when", []))]
    cases = document.get("cases") or ()
    reading, record, expect = (
        [case.get(part, {}) for case in cases] for part in ("reading", "record", "expect")
    )
    themes = within(entries(document, "themes"))
    places: dict[Kind, list[tuple[list[Document], str]]] = {
        "themes": [([*clauses, *reading], main), (themes, "merged_into"), (themes, "split_from")],
        "queues": [
            ([*rules, *clauses, *expect], "queue"),
            (clauses, "otherwise"),
            (within(document.get("devices")), "escalates_to"),
        ],
        "plans": [([*clauses, *record], "plan"), ([document], "default_plan")],
        "calendars": [(within(document["plans"]), "calendar")],
        "queue_rules": [([*clauses, *expect], "rule")],
        "priority_rules": [(expect, "priority_rule")],
        "flag_rules": [(expect, "flags")],
    }
    return [Reference(each, key) for found, key in places[kind] for each in found if key in each]


def redirect(document: Document, kind: Kind, old: str, new: str) -> None:
    """Make everything that refers to `old` refer to `new`."""
    for reference in references(document, kind):
        if reference.has(old):
            reference.replace(old, [new])


def rename(document: Document, kind: Kind, old: str, new: str) -> None:
    """Rename a thing where it stands, and wherever it is referred to."""
    redirect(document, kind, old, new)
    found = entries(document, kind)
    if kind in RULE_SECTIONS:
        found[key_for(found, old)]["id"] = new
        return
    rename_key(found, old, new)
    if kind == "themes":
        rename_key(document.get("watched") or {}, old, new)


def rename_key(section: Document, old: str, new: str) -> None:
    items = [(new if is_name(key, old) else key, value) for key, value in section.items()]
    section.clear()
    section.update(items)
