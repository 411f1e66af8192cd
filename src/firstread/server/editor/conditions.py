"""The forms for a rule's conditions: groups of tests, of which any one group is enough."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict

from firstread.desk.condition_words import subject_words, without_old_names
from firstread.desk.conditions import FREE_TEXT_KEYS, LANGUAGE, Clause, as_written
from firstread.desk.names import Document, RuleSection, listed
from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.language.codes import NAMES
from firstread.reading import Value
from firstread.server.editor.edits import all_names
from firstread.server.editor.fields import ListField, PercentField, ValuesField, name_choice, tick

# By each group's number: the position of the clause that it started from, and its tests' keys.
_Shapes = dict[int, tuple[int | None, list[str]]]

_MOST_GROUPS = 100
_DECIDED: dict[RuleSection, tuple[str, ...]] = {
    "queue_rules": ("otherwise",),
    "priority_rules": ("queue", "rule"),
    "flag_rules": ("queue", "rule", "priority"),
}
_LABELS = {
    "mentions": "The ticket mentions",
    "confidence_below": "The reader's confidence",
    "unreadable": "The text",
    "known_customer": "The customer",
    "repeat_at_least": "The number of times reported",
    "device_lacks": "The device on record lacks",
    "device_differs_from": "The device on record differs from",
}
_EITHER = {
    "unreadable": {True: "is off-topic or unreadable", False: "is readable"},
    "known_customer": {True: "is on record", False: "is not on record"},
}
_BESIDE_MENTIONS = ("ignoring", "outside_code")
_PHRASE_HELP = (
    "Any of these, with commas between. refund* also finds refunded,"
    " and charged ... twice allows a few words between."
)


def offered_tests(spec: DeskSpec, section: RuleSection) -> list[str]:
    """Return the keys that are worth testing on this desk, the commonest first."""
    keys = [spec.main_fact, "mentions", LANGUAGE, *spec.facts, *_DECIDED[section], "channel"]
    keys += ["customer_id", "known_customer", *["plan"] * (len(spec.plans) > 1)]
    keys += ["device_family", "serial", "device_lacks", "device_differs_from"] * bool(spec.devices)
    keys += ["repeat_at_least"] * (spec.repeat_window_days is not None)
    return list(dict.fromkeys([*keys, "confidence_below", "unreadable"]))


def label_of(spec: DeskSpec, key: str) -> str:
    words = _LABELS.get(key) or subject_words(spec, key)
    return words[:1].upper() + words[1:]


@dataclass(frozen=True)
class ShownTest:
    key: str
    label: str
    fields: list[forms.BoundField]


class GroupForm(forms.Form):
    """Tests that must all hold. `origin` is the position of the clause that it started from."""

    def __init__(
        self,
        spec: DeskSpec,
        keys: Sequence[str],
        origin: tuple[int, Clause] | None,
        data: QueryDict | None,
        prefix: str,
    ) -> None:
        super().__init__(data, prefix=prefix, label_suffix="", use_required_attribute=False)
        self._spec, self.keys = spec, list(keys)
        self.origin = origin[0] if origin else None
        self._clause = origin[1] if origin else Clause()
        self._names: dict[str, list[str]] = {}
        for key in self.keys:
            fields = {f"{key}.{part}": field for part, field in self._fields_for(key).items()}
            self.fields.update(fields)
            self._names[key] = list(fields)

    @property
    def tests(self) -> list[ShownTest]:
        return [
            ShownTest(key, label_of(self._spec, key), [self[name] for name in names])
            for key, names in self._names.items()
        ]

    def written(self, originals: Sequence[Document]) -> Document:
        """Return the clause for the file. A test that was left alone stays as it was written."""
        original = {} if self.origin is None else originals[self.origin]
        clause: Document = {}
        for key, names in self._names.items():
            parts = {name.rpartition(".")[2]: self.cleaned_data[name] for name in names}
            changed = {name.rpartition(".")[2] for name in names if name in self.changed_data}
            if key == "mentions":
                for part, value in parts.items():
                    if value:
                        clause[part] = value if part in changed else original.get(part, value)
            elif "values" in parts:
                is_kept = key in original and not changed
                clause[key] = original[key] if is_kept else self._choice(key, **parts)
            else:
                clause[key] = parts["value"]
        return clause

    def _choice(self, key: str, values: list[Value], negated: bool) -> object:
        spec = self._spec
        if key == spec.main_fact:
            named = (all_names(spec, v) if isinstance(v, str) else [v] for v in values)
            values = list(dict.fromkeys(name for each in named for name in each))
        written = values[0] if len(values) == 1 else values
        return {"not": written} if negated else written

    def _fields_for(self, key: str) -> dict[str, forms.Field]:
        clause = self._clause
        if key == "mentions":
            return {
                "mentions": ListField(initial=clause.mentions, label="", help_text=_PHRASE_HELP),
                "ignoring": ListField(
                    2, initial=clause.ignoring, required=False, label="But not as part of"
                ),
                "outside_code": tick("Pass over pasted code and logs", initial=clause.outside_code),
            }
        if key not in _LABELS:
            return self._choice_fields(key)
        value = getattr(clause, key)
        if key == "confidence_below":
            return {"value": PercentField(initial=value, label="is below this percentage")}
        if key == "repeat_at_least":
            return {"value": forms.IntegerField(min_value=2, initial=value, label="is at least")}
        if key in _EITHER:
            return {"value": _either(_EITHER[key], value is not False)}
        return {"value": name_choice(self._spec.facts, "Choose…", initial=value, label="")}

    def _choice_fields(self, key: str) -> dict[str, forms.Field]:
        spec, choice = self._spec, self._clause.choices.get(key)
        negated = _either({False: "is", True: "is not"}, bool(choice and choice.negated))
        chosen = choice.values if choice else ()
        if key in FREE_TEXT_KEYS:
            initial, hint = list(map(format_value, chosen)), "One or more, with commas between."
            return {
                "negated": negated,
                "values": ListField(1, initial=initial, label="", help_text=hint),
            }
        values = spec.vocabularies[key].values if key in spec.vocabularies else ()
        if key == spec.main_fact:
            values, chosen = spec.offered(key), without_old_names(spec, chosen)
        labels: dict[Value, str] = {}
        if key == LANGUAGE and key not in spec.facts:
            labels = {**NAMES, None: "Too short to tell"}  # type: ignore[dict-item]
            values = tuple(sorted(values, key=labels.__getitem__))
        # What is ticked comes first, so that it shows in a list of hundreds.
        options = [(value, labels.get(value)) for value in dict.fromkeys([*chosen, *values])]
        ticks = ValuesField(options, initial=list(map(json.dumps, chosen)), label="")
        return {"negated": negated, "values": ticks}


class Conditions:
    """A rule's whole `when`. Its buttons add and remove tests, and show the form again."""

    def __init__(
        self, spec: DeskSpec, section: RuleSection, when: Sequence[Clause], data: QueryDict | None
    ) -> None:
        self._spec, self._when = spec, when
        self._offered = offered_tests(spec, section)
        written: _Shapes = {at: (at, _keys(clause)) for at, clause in enumerate(when)}
        shapes = self._posted(data) if data else written
        self.focus: tuple[int, str] | None = None
        """The group and key of a test that was just added."""
        self.was_reshaped = bool(data) and self._reshape(shapes, data or QueryDict())
        self.groups = {
            number: GroupForm(
                spec, keys, None if at is None else (at, when[at]), data, f"when{number}"
            )
            for number, (at, keys) in shapes.items()
        }

    @property
    def shown(self) -> list[dict[str, Any]]:
        """Each group for the page, with the tests that can still be added to it."""
        return [
            {
                "number": number,
                "form": form,
                "shape": json.dumps([number, form.origin, form.keys]),
                "more": [(k, label_of(self._spec, k)) for k in self._offered if k not in form.keys],
            }
            for number, form in self.groups.items()
        ]

    def problem(self) -> str | None:
        groups = self.groups.values()
        if not groups or not all([form.is_valid() for form in groups]):  # noqa: C419
            return "One of the conditions is not complete."
        if len(groups) > 1 and not all(form.keys for form in groups):
            return "A group with no tests would match every ticket. Add a test, or remove it."
        return None

    def write_to(self, rule: Document) -> None:
        before = rule.get("when", {})
        clauses = [form.written(listed(before)) for form in self.groups.values()]
        when = clauses if len(clauses) > 1 or isinstance(before, list) else clauses[0]
        if any(clauses):
            rule["when"] = when
        elif any(listed(before)):
            del rule["when"]

    def _posted(self, data: QueryDict) -> _Shapes:
        known = {*self._offered, *(key for clause in self._when for key in _keys(clause))}
        shapes: _Shapes = {}
        for shape in data.getlist("group")[:_MOST_GROUPS]:
            try:
                number, at, keys = json.loads(shape)
                at = int(at) if at in range(len(self._when)) else None
                shapes[int(number)] = at, [key for key in dict.fromkeys(keys) if key in known]
            except (ValueError, TypeError, OverflowError):
                continue
        return shapes

    def _reshape(self, shapes: _Shapes, data: QueryDict) -> bool:
        """Do what was pressed. A test that was chosen is added whatever was pressed."""
        for number, (_, keys) in list(shapes.items()):
            if (key := data.get(f"when{number}-add", "")) in self._offered and key not in keys:
                keys.append(key)
                self.focus = number, key
            keys[:] = [key for key in keys if data.get("reshape") != f"drop {number} {key}"]
            if data.get("reshape") == f"drop {number}":
                del shapes[number]
        if data.get("reshape") == "or" or not shapes:
            shapes[max(shapes, default=-1) + 1] = None, []
            return True
        return "reshape" in data or self.focus is not None


def _keys(clause: Clause) -> list[str]:
    return [key for key in as_written(clause) if key not in _BESIDE_MENTIONS]


def _either(words: Mapping[bool, str], initial: bool) -> forms.Field:
    choices = [(str(value), label) for value, label in words.items()]
    return forms.TypedChoiceField(
        choices=choices, coerce=lambda value: value == "True", initial=str(initial), label=""
    )
