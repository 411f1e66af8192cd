"""The fields that the editor's forms share."""

import json
import re
from collections.abc import Iterable
from typing import Any

from django import forms

from firstread.desk.condition_words import value_words
from firstread.reading import Value

LONGEST_NAME = 120
_LONGEST_TEXT = 2_000
_LONGEST_LIST = 100_000


class _Tidied(forms.CharField):
    """Tidies what is typed, and so counts as changed only if the tidied value differs."""

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(self.prepare_value(initial)) != self.to_python(data))


class NameField(_Tidied):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=LONGEST_NAME, **options)

    def to_python(self, value: Any) -> str:
        return " ".join((super().to_python(value) or "").split())

    def validate(self, value: str) -> None:
        super().validate(value)
        if value and not any(each.isalnum() for each in value):
            raise forms.ValidationError("A name needs a letter or a digit.")


class TextField(_Tidied):
    def __init__(self, rows: int = 2, max_length: int = _LONGEST_TEXT, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        super().__init__(required=False, max_length=max_length, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ListField(_Tidied):
    """Words or phrases, with commas or line breaks between them."""

    def __init__(self, rows: int = 3, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"}) if rows > 1 else forms.TextInput()
        super().__init__(widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return ", ".join(str(each).replace(",", " ") for each in value)
        return value

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value) or ""
        if len(text) > _LONGEST_LIST:
            raise forms.ValidationError(f"The list may have {_LONGEST_LIST:,} characters at most.")
        parts = (" ".join(part.split()) for part in re.split(r"[,\n]", text))
        return list(dict.fromkeys(filter(None, parts)))


class PercentField(forms.FloatField):
    """Shows 0.55 as 55."""

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.NumberInput({"min": 0, "max": 100}), **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:g}" if isinstance(value, int | float) else value

    def to_python(self, value: Any) -> Any:
        number = super().to_python(value)
        if number is not None and not 0 <= number <= 100:
            raise forms.ValidationError("Enter a percentage from 0 to 100.")
        return None if number is None else round(number / 100, 10)


class ValuesField(forms.MultipleChoiceField):
    """Ticks for values of a closed list, which may be true, false or null as well as names."""

    def __init__(self, values: Iterable[tuple[Value, str | None]], **options: Any) -> None:
        choices = [(json.dumps(value), label or value_words(value)) for value, label in values]
        errors = {"required": "Tick at least one."}
        widget = forms.CheckboxSelectMultiple
        super().__init__(choices=choices, widget=widget, error_messages=errors, **options)

    def clean(self, value: Any) -> list[Value]:
        return [json.loads(each) for each in super().clean(value)]


def name_choice(
    names: Iterable[str], blank: str | None = None, **options: Any
) -> forms.ChoiceField:
    """Return a menu of names, which starts with the words `blank` for none of them."""
    choices = [(name, name) for name in names]
    return forms.ChoiceField(choices=[("", blank), *choices] if blank else choices, **options)


def tick(label: str, **options: Any) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False, **options)
