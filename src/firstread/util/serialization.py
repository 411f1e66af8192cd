"""Converting reports to JSON values, and parsing input that has blank fields."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime

from pydantic import BaseModel, model_validator

from firstread.util.statistics import Rate


def to_json_value(value: object) -> object:
    """Return a value with its dataclasses, rates, times and tuples converted for JSON."""
    if isinstance(value, Rate):
        return value.to_dict()
    if isinstance(value, datetime):
        return value.isoformat()
    if is_dataclass(value):
        return {field.name: to_json_value(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: to_json_value(item) for key, item in value.items()}
    return [to_json_value(item) for item in value] if isinstance(value, list | tuple) else value


class BlankIsAbsent(BaseModel):
    """A model that treats a null or empty field as left out, so that its default applies."""

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, written: object) -> object:
        if not isinstance(written, Mapping):
            return written
        return {key: value for key, value in written.items() if value not in (None, "")}
