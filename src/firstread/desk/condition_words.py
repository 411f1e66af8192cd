"""Describing a rule's conditions in English."""

from collections.abc import Iterator, Sequence

from firstread.desk.conditions import LANGUAGE, Clause, OneOf
from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.language.codes import NAMES
from firstread.reading import Value

_SUBJECTS = {
    "otherwise": "the queue that the later rules would give",
    "rule": "the queue rule that decided",
}
_PLAIN_SUBJECTS = {
    "otherwise": "the queue that it would otherwise get",
    "rule": "the queue rule",
    "device_family": "the device",
    "customer_id": "the customer id",
}
_MOST_LISTED = 5


class ConditionWords:
    """Words the conditions of one desk's rules. Subclass it to change the wording."""

    whose = "the"
    """What comes before a part of the reading: "your", if the reader itself is addressed."""

    def __init__(self, spec: DeskSpec) -> None:
        self._spec = spec

    def when(self, clauses: Sequence[Clause]) -> str:
        """Return a whole `when`, as "if ..., or if ..." or "in every case"."""
        each = [" and ".join(self._tests(clause)) for clause in clauses]
        return "if " + ", or if ".join(each) if all(each) else "in every case"

    def choice(self, key: str, choice: OneOf) -> str:
        if key == LANGUAGE and key not in self._spec.facts:
            return f"the language is {_languages(choice)}"
        return f"{_SUBJECTS.get(key, key)} is {_values(choice)}"

    def _tests(self, clause: Clause) -> Iterator[str]:
        for key, choice in clause.choices.items():
            yield self.choice(key, choice)
        if clause.confidence_below is not None:
            yield f"{self.whose} confidence is below {clause.confidence_below}"
        if clause.unreadable is not None:
            yield f"the text is {'not ' * (not clause.unreadable)}off-topic or unreadable"
        if clause.known_customer is not None:
            yield f"the record's known_customer is {format_value(clause.known_customer)}"
        if clause.repeat_at_least:
            yield f"the repeat count is at least {clause.repeat_at_least}"
        if fact := clause.device_lacks:
            yield f"{self.whose} {fact} is something that the record's device_family lacks"
        if fact := clause.device_differs_from:
            yield (
                f"{self.whose} {fact} is not {format_value(self._spec.facts[fact].unknown)}"
                " and the record has a device_family that differs from it"
            )
        if clause.mentions:
            ignored = f" outside any of {_listed(clause.ignoring)}" if clause.ignoring else ""
            where = ", apart from its code and logs," if clause.outside_code else ""
            yield f"the ticket{where} has one of the phrases {_listed(clause.mentions)}{ignored}"


class PlainWords(ConditionWords):
    """The same conditions, as a support lead would say them, with at `most` so many of a list."""

    def __init__(self, spec: DeskSpec, most: int = _MOST_LISTED) -> None:
        super().__init__(spec)
        self._most = most

    def choice(self, key: str, choice: OneOf) -> str:
        values = choice.values
        if key == LANGUAGE and key not in self._spec.facts:
            return super().choice(key, choice)
        if key == self._spec.main_fact:
            values = without_old_names(self._spec, values)
        names = [value_words(value) for value in values]
        verb = "is not" if choice.negated else "is"
        return f"{subject_words(self._spec, key)} {verb} {listing(names, 'or', self._most)}"

    def _tests(self, clause: Clause) -> Iterator[str]:
        for key, choice in clause.choices.items():
            yield self.choice(key, choice)
        if clause.confidence_below is not None:
            yield f"the reader is less than {percent(clause.confidence_below)} sure"
        if clause.unreadable is not None:
            yield "the text is " + ("off-topic or unreadable" if clause.unreadable else "readable")
        if clause.known_customer is not None:
            yield f"the customer is {'not ' * (not clause.known_customer)}on record"
        if clause.repeat_at_least:
            yield f"it has been reported {clause.repeat_at_least} times or more"
        if fact := clause.device_lacks:
            yield f"the device on record lacks {subject_words(self._spec, fact)}"
        if fact := clause.device_differs_from:
            yield f"{subject_words(self._spec, fact)} is not the device on record"
        if clause.mentions:
            ignored = quoted(clause.ignoring, "or", self._most // 2)
            ignored = ignored and f" (but not {ignored})"
            where = ", outside code and logs," if clause.outside_code else ""
            yield f"the ticket{where} mentions {quoted(clause.mentions, 'or', self._most)}{ignored}"


def subject_words(spec: DeskSpec, key: str) -> str:
    """Return what a test of this key is about, such as "the theme"."""
    if key == spec.main_fact:
        return "the theme"
    if key in spec.facts:
        return f"“{key.replace('_', ' ')}”"
    return _PLAIN_SUBJECTS.get(key, f"the {key}")


def value_words(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else value


def without_old_names(spec: DeskSpec, values: Sequence[Value]) -> tuple[Value, ...]:
    """Return themes without those that were merged into another of them, or renamed to it."""
    return tuple(
        v for v in values if (now := spec.current_theme(v)) in (v, None) or now not in values
    )


def listing(names: Sequence[str], word: str = "and", most: int = _MOST_LISTED) -> str:
    """Return "a, b and c", or "a, b and 7 more"."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)


def quoted(phrases: Sequence[str], word: str = "and", most: int = _MOST_LISTED) -> str:
    return listing([f"“{phrase}”" for phrase in phrases], word, most)


def percent(share: float) -> str:
    return f"{share * 100:g}%"


def _values(choice: OneOf) -> str:
    if len(choice.values) == 1:
        return "not " * choice.negated + format_value(choice.values[0])
    return f"{'none' if choice.negated else 'one'} of {_listed(choice.values)}"


def _languages(choice: OneOf) -> str:
    names = " or ".join(NAMES[str(code)] for code in choice.values if code)
    has_unknown = None in choice.values
    if not names:
        return "known" if choice.negated else "unknown"
    if choice.negated:
        return f"known and is not {names}" if has_unknown else f"not {names} (it may be unknown)"
    return f"{names} or unknown" if has_unknown else names


def _listed(values: Sequence[object]) -> str:
    return f"[{'; '.join(map(format_value, values))}]"
