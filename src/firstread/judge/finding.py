"""A finding (a claim, a stance on it, and evidence), and how one is parsed from JSON."""

import enum
import re
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from io import BytesIO
from itertools import islice
from typing import Annotated, BinaryIO, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from firstread.errors import InputError
from firstread.tables.columns import Columns
from firstread.tables.json_rows import json_rows
from firstread.tables.rows import is_blank
from firstread.util.encoding import open_text
from firstread.util.serialization import BlankIsAbsent
from firstread.util.text import storable

MOST_EVIDENCE = 10_000
MOST_CHARACTERS = 20_000
LONGEST_NAME = 200

Op = Literal[">", ">=", "<", "<=", "==", "!="]
_OTHER_SPELLINGS = {"=": "==", "≥": ">=", "≤": "<=", "≠": "!="}
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,4})?) ?(%?)", re.I | re.ASCII)
_MOST_DIGITS = 60
_KEYS = ("id", "subject", "stance", "claim")
_COLUMNS = Columns(dict.fromkeys(_KEYS, ()), required=_KEYS)


def _exact_decimal(number: object) -> Decimal:
    """Parse a number as it was written. A float would lose 0.3 exactly, and 0.30's last zero."""
    text = str(number).strip() if isinstance(number, str | int | float | Decimal) else ""
    if len(text) > 2 * _MOST_DIGITS or not (found := _NUMBER.fullmatch(text)):
        raise ValueError("expected a finite number, such as 31 or 0.2")
    exact = Decimal(found[1]).scaleb(-2) if found[2] else Decimal(found[1])
    if max(len(exact.as_tuple().digits), abs(exact.adjusted())) > _MOST_DIGITS:
        raise ValueError(f"the number is past the limit of {_MOST_DIGITS} digits")
    return exact


def _clean(written: object) -> object:
    if isinstance(written, date):
        return written.isoformat()
    return storable(written) if isinstance(written, str) else written


Number = Annotated[Decimal, BeforeValidator(_exact_decimal)]
Count = Annotated[Decimal, Field(ge=0), BeforeValidator(_exact_decimal)]
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), BeforeValidator(_clean)]
Text = Annotated[str, Field(max_length=MOST_CHARACTERS), BeforeValidator(_clean)]


class Stance(enum.StrEnum):
    HOLDS = "holds"
    DOES_NOT_HOLD = "does-not-hold"
    UNDETERMINED = "undetermined"


class _Model(BlankIsAbsent):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


class Claim(_Model):
    """Quantitative with `metric`, `op` and `threshold`; qualitative with `text` alone."""

    metric: Name | None = None
    op: Op | None = None
    threshold: Number | None = None
    text: Text = ""

    @field_validator("op", mode="before")
    @classmethod
    def _normalize_op(cls, op: object) -> object:
        return _OTHER_SPELLINGS.get(op.strip(), op.strip()) if isinstance(op, str) else op

    @model_validator(mode="after")
    def _require_complete(self) -> Self:
        missing = [key for key in ("metric", "op", "threshold") if getattr(self, key) is None]
        if missing and (self.op or self.threshold is not None):
            raise ValueError(f"a quantitative claim also needs {' and '.join(missing)}")
        if missing and not self.text:
            raise ValueError("expected metric, op and threshold, or else text")
        return self

    @property
    def is_quantitative(self) -> bool:
        return self.op is not None

    def __str__(self) -> str:
        return f"{self.metric} {self.op} {self.threshold}" if self.is_quantitative else self.text


class Evidence(_Model):
    """One observation about a subject: counts, a value, a text, or several of these."""

    subject: Name
    observed_at: Name
    """Kept as written, since a time with no zone is in that of the desk which judges it."""
    metric: Name | None = None
    numerator: Count | None = None
    denominator: Count | None = None
    value: Number | None = None
    text: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _normalize(cls, written: object) -> object:
        if not isinstance(written, Mapping):
            return written
        if written.get("denominator") in (0, "0", "0.0"):
            # Drop the NaN or null of a division by zero, so that the gate names the denominator.
            return {**written, "value": None}
        if "threshold" in written and not written.keys() & {"text", "value", "denominator"}:
            # A copy of a claim becomes text, which the restatement gate will catch.
            copied = (written.get(key) for key in ("metric", "op", "threshold"))
            parts = [str(part) for part in copied if isinstance(part, str | int | float | Decimal)]
            return {**written, "text": " ".join(parts)}
        return written

    @model_validator(mode="after")
    def _require_content(self) -> Self:
        if (self.numerator is None) != (self.denominator is None):
            raise ValueError("a numerator and a denominator come together")
        if self.has_figures and not self.metric:
            raise ValueError("its figures name no metric")
        if not (self.has_figures or any(map(str.isalnum, self.text))):
            raise ValueError("it has no counts, value or text")
        return self

    @property
    def has_figures(self) -> bool:
        return self.denominator is not None or self.value is not None

    def __str__(self) -> str:
        counts = "" if self.denominator is None else f" {self.numerator} of {self.denominator}"
        value = "" if self.value is None else f" = {self.value}"
        return f"{f'{self.metric}{counts}{value}' if self.has_figures else ''} {self.text}".strip()


class Unreadable(_Model):
    """Stands in for an item of evidence that cannot be parsed, so that a gate can report it."""

    unreadable: Name
    """The cause."""

    def __str__(self) -> str:
        return f"Unreadable: {self.unreadable}"


class Finding(_Model):
    id: Name
    subject: Name
    stance: Stance
    claim: Claim
    evidence: tuple[Evidence | Unreadable, ...] = ()

    @field_validator("stance", mode="before")
    @classmethod
    def _normalize_stance(cls, stance: object) -> object:
        return stance.strip().lower() if isinstance(stance, str) else stance

    @field_validator("claim", mode="before")
    @classmethod
    def _wrap_text(cls, claim: object) -> object:
        return {"text": claim} if isinstance(claim, str) else claim

    @field_validator("evidence", mode="before")
    @classmethod
    def _parse_each(cls, written: object) -> object:
        items = written if isinstance(written, list | tuple) else [written] * (written != {})
        if len(items) > MOST_EVIDENCE:
            raise ValueError(f"{len(items):,} items are past the limit of {MOST_EVIDENCE:,}")
        return tuple(map(_parse_evidence, items))


def parse_finding(written: object) -> Finding:
    """Return the finding in a JSON object, or raise InputError with every cause."""
    try:
        return Finding.model_validate(written)
    except ValidationError as error:
        raise InputError(_describe(error)) from None


def _parse_evidence(written: object) -> Evidence | Unreadable:
    if isinstance(written, Unreadable):
        return written
    try:
        if isinstance(written, Mapping) and written.keys() == {"unreadable"}:
            return Unreadable.model_validate(written)
        return Evidence.model_validate(written)
    except ValidationError as error:
        return Unreadable(unreadable=_describe(error)[:LONGEST_NAME])


def _describe(error: ValidationError) -> str:
    causes = []
    for each in error.errors():
        place = ".".join(map(str, each["loc"]))
        cause = each["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
        if each["type"] == "model_type":
            cause = "expected an object"
        elif each["type"] in ("enum", "literal_error") and isinstance(each["input"], str):
            cause += f", not {each['input'][:40]!r}"
        if each["type"] == "missing":
            causes.append(f"{place} is missing")
        else:
            causes.append(f"{place}: {cause}" if place else cause)
    return "; ".join(causes)


def parse_body(body: bytes) -> Mapping[str, object]:
    """Return the one JSON object in a request's body, parsed as a line of a file would be."""
    rows = list(islice(json_rows(open_text(BytesIO(body)), _COLUMNS, verbatim=True), 2))
    if len(rows) != 1:
        raise InputError("expected one finding, as a JSON object")
    rows[0].check()
    return rows[0].cells


def read_findings(stream: BinaryIO, name: str) -> Iterator[Finding | InputError]:
    """Yield each finding in a seekable stream, or an error that names the bad line."""
    try:
        for row in json_rows(open_text(stream), _COLUMNS, verbatim=True):
            place = f"{name}:{row.place}"
            try:
                row.check()
                unnamed = {"id": place[-100:]} if is_blank(row.cells.get("id")) else {}
                yield parse_finding({**row.cells, **unnamed})
            except InputError as error:
                yield InputError(f"{place}: {error}")
    except InputError as error:
        yield InputError(f"{name}: {error}")
