"""The field types of the desk schema, and the closed lists that values are parsed against."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from firstread.errors import InputError, describe_unknown, format_value
from firstread.reading import Value
from firstread.util.phrases import parse_phrase
from firstread.util.text import normalize_name


class Section(BaseModel):
    """The base of every part of a desk file: frozen, and with no unknown keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


def _as_value(written: object) -> object:
    """Parse a fact's value. Numbers are names here: the label 3 is "3"."""
    if written is None or isinstance(written, bool | str):
        return written
    if isinstance(written, int | float):
        return str(written)
    raise ValueError("expected a single value: a name, true, false or null")


def as_list(written: object) -> object:
    """Wrap a single value, since a list of one may be written without its brackets."""
    return written if isinstance(written, list | tuple) else [written]


def _has_words(phrase: str) -> str:
    if not parse_phrase(phrase):
        raise ValueError(f"the phrase {phrase!r} has no words, so it can never match")
    if re.search(r"\*\w|(?<!\S)\*", phrase):
        raise ValueError(f"in the phrase {phrase!r}, a * can only end a word, as in refund*")
    return phrase


def as_phrases(written: object) -> object:
    """Wrap a single phrase, but refuse a list without brackets, which would never match."""
    if isinstance(written, str) and ", " in written:
        raise ValueError(f"write a list of phrases in brackets: [{written[:80]}]")
    return as_list(written)


def _not_a_bool(written: object) -> object:
    if isinstance(written, bool):
        raise ValueError("expected a number, not true or false")
    return written


def _whole_if_possible(hours: float) -> float:
    return int(hours) if hours == int(hours) else hours


FactValue = Annotated[bool | str | None, BeforeValidator(_as_value)]
Name = Annotated[str, Field(min_length=1)]
BlankIsNoText = BeforeValidator(lambda written: "" if written is None else written)
Text = Annotated[str, BlankIsNoText]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]
Phrases = Annotated[
    tuple[Annotated[str, AfterValidator(_has_words)], ...], BeforeValidator(as_phrases)
]
Probability = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_bool)]
Hours = Annotated[
    float,
    Field(gt=0, le=24 * 366),
    BeforeValidator(_not_a_bool),
    AfterValidator(_whole_if_possible),
]
# A key with nothing after it is null in YAML, and means "all defaults".
BlankIsDefault = BeforeValidator(lambda written: {} if written is None else written)
BlankIsEmpty = BeforeValidator(lambda written: () if written is None else written)


_BLANKS = frozenset(("", "null", "none", "nil", "na", "nan"))
_BOOLEANS = {
    **dict.fromkeys(("yes", "y", "t", "1"), True),
    **dict.fromkeys(("no", "n", "f", "0"), False),
}


class Vocabulary:
    """A closed list of values, such as a desk's plans. An empty cell parses as `blank`."""

    def __init__(
        self,
        what: str,
        values: Iterable[Value],
        blank: Value = None,
        aliases: Mapping[str, Value] | None = None,
    ) -> None:
        self.what = what
        self.values = tuple(values)
        self._blank = blank
        self._exact = {**(aliases or {}), **{format_value(value): value for value in self.values}}
        meanings = {(normalize_name(name), value) for name, value in self._exact.items()}
        folds = Counter(fold for fold, _ in meanings)
        self._loose: dict[str, Value] = {
            word: boolean for word, boolean in _BOOLEANS.items() if boolean in self.values
        }
        # "C" and "C++" fold alike, so each must be typed exactly.
        self._loose |= {
            normalize_name(name): value
            for name, value in self._exact.items()
            if folds[normalize_name(name)] == 1
        }

    def parse(self, written: object) -> Value:
        """Return the value meant, whatever its case and punctuation, or raise InputError."""
        name = format_value(written).strip()
        if written is not None and name in self._exact:
            return self._exact[name]
        folded = normalize_name(name)
        if folded and folded in self._loose:
            return self._loose[folded]
        if folded in _BLANKS and name.strip("-–—").isascii() and "?" not in name:
            return self._blank
        listed = [value for value in self.values if value is not None]
        raise InputError(describe_unknown(self.what, name, listed))
