"""The `when` of a rule, as a desk file writes it."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from firstread.desk.fields import FactValue, Name, Phrases, Probability, Section, as_list

# These come from no closed list, and case does not count: "Phone" and "phone" are one channel.
FREE_TEXT_KEYS = ("customer_id", "serial", "channel")
RECORD_KEYS = ("plan", "device_family", *FREE_TEXT_KEYS)
# Not reserved: on a desk that has a fact of this name, a rule tests the fact.
LANGUAGE = "language"
# What has been decided by the time that a later rule is tried.
DECISION_KEYS = ("otherwise", "queue", "rule", "priority")


class OneOf(Section):
    """Written as `value`, `[value, ...]` or `{not: value or list}`."""

    values: Annotated[tuple[FactValue, ...], Field(min_length=1)]
    negated: bool

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, written: object) -> object:
        if written in ([], {"not": []}):
            raise ValueError("the list is empty; name at least one value")
        if not isinstance(written, dict):
            return {"values": as_list(written), "negated": False}
        if set(written) != {"not"}:
            raise ValueError("expected a value, a list of values, or {not: ...}")
        return {"values": as_list(written["not"]), "negated": True}

    def accepts(self, value: object) -> bool:
        return (value in self.values) != self.negated


class Clause(Section):
    """Tests that must all hold. Any key that is not a field here names what a `OneOf` tests."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, OneOf] = Field(init=False)

    confidence_below: Probability | None = None
    unreadable: bool | None = None
    known_customer: bool | None = None
    repeat_at_least: Annotated[int, Field(ge=2)] | None = None
    device_lacks: Name | None = None
    device_differs_from: Name | None = None
    mentions: Annotated[Phrases, Field(min_length=1)] | None = None
    ignoring: Phrases = ()
    outside_code: bool = False

    @field_validator("*", mode="before")
    @classmethod
    def _not_blank(cls, written: object, info: ValidationInfo) -> object:
        """Refuse a blank test, which would make the rule take every ticket."""
        if written is None:
            raise ValueError(f"{info.field_name} has no value")
        return written

    @model_validator(mode="after")
    def _ignores_with_reason(self) -> Self:
        for key in ("ignoring", "outside_code"):
            if getattr(self, key) and not self.mentions:
                raise ValueError(f"{key} needs a mentions beside it")
        return self

    @property
    def choices(self) -> dict[str, OneOf]:
        return self.__pydantic_extra__

    def keys_tested(self) -> Iterator[str]:
        """Yield the facts, record fields and decisions that this clause depends on."""
        yield from self.choices
        for fact in (self.device_lacks, self.device_differs_from):
            if fact:
                yield from (fact, "device_family")


def as_written(clause: Clause) -> dict[str, Any]:
    """Return a clause in the shorthand that a desk file uses."""
    written: dict[str, Any] = {}
    for key, choice in clause.choices.items():
        values = choice.values[0] if len(choice.values) == 1 else list(choice.values)
        written[key] = {"not": values} if choice.negated else values
    own = set(Clause.model_fields)
    return written | clause.model_dump(mode="json", include=own, exclude_defaults=True)


RESERVED_KEYS = (*RECORD_KEYS, *DECISION_KEYS, *Clause.model_fields, "repeat_count")

# Any one clause is enough. The empty clause always holds.
When = Annotated[tuple[Clause, ...], BeforeValidator(as_list), Field(min_length=1)]
ALWAYS = (Clause(),)
