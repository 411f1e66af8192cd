"""Rewording pydantic's validation errors for the person who wrote the file."""

from collections.abc import Callable
from textwrap import shorten
from typing import Any

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from firstread.desk.schema import DeskSpec
from firstread.desk.source import Mistake
from firstread.errors import describe_unknown, format_value

EXPECTED_TYPES = {
    "dict_type": "keys and values",
    "model_type": "keys and values",
    "tuple_type": "a list",
    "string_type": "text",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "float_parsing": "a number",
    "float_type": "a number",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "too_short": "at least one entry",
}
_SAMPLES = {
    "hours": '{mon-fri: "09:00-17:00"}',
    "holidays": "{country: US, dates: [2026-12-24]}",
}


def schema_mistakes(
    errors: list[ErrorDetails], cause: Callable[[ErrorDetails], str] | None = None
) -> list[Mistake]:
    """Return the errors as mistakes, worded by `cause` or else for a desk file."""
    # A list whose only entry is wrong is also reported as too short, which would mislead.
    parents = {error["loc"][:depth] for error in errors for depth in range(len(error["loc"]))}
    return [
        Mistake(error["loc"], (cause or _cause)(error))
        for error in errors
        if error["type"] != "too_short" or error["loc"] not in parents
    ]


def _cause(error: ErrorDetails) -> str:
    key = next((step for step in reversed(error["loc"]) if isinstance(step, str)), "the desk")
    written = error["input"]
    match error["type"]:
        case "extra_forbidden" if written is None and " " in key:
            start = shorten(key, 40, placeholder="...")
            return f"{start!r} was read as a key; inside {{ }}, quote any text that has a comma"
        case "invalid_key":
            key = format_value(written)
            return f"unknown key {key!r}; if it is part of a number, write 0.5, not 0,5"
        case "extra_forbidden":
            keys = keys_at(error["loc"][:-1], DeskSpec)
            return describe_unknown("key", key, keys, most=len(keys))
        case "missing":
            return f"the key {key!r} is missing"
        case "value_error":
            return str(error["ctx"]["error"])
        case "literal_error" if key == "format":
            return f"this firstread reads format 1, not {written}; a later one needs an upgrade"
        case kind if kind in EXPECTED_TYPES and written is None:
            return f"{key} is empty, but should hold {EXPECTED_TYPES[kind]}"
        case "dict_type" | "model_type" if error["loc"][:1] == ("calendars",) and key in _SAMPLES:
            return f"{key} should hold keys and values, as in {_SAMPLES[key]}"
        case "dict_type" | "model_type" if isinstance(written, list):
            return f"{key} should hold keys, each followed by a colon, not a list"
        case "string_type" if isinstance(written, bool):
            return f'{key} should hold text; put quotes round "{format_value(written)}"'
        case kind if kind in EXPECTED_TYPES:
            return f"{key} should hold {EXPECTED_TYPES[kind]}, not {format_value(written)[:40]!r}"
    return error["msg"].replace("Input", key, 1)


def keys_at(place: tuple[str | int, ...], model: type[BaseModel]) -> list[str]:
    """Return the keys that `model` allows at a place in its document."""
    schema = model.model_json_schema()

    def resolve(node: dict[str, Any]) -> dict[str, Any]:
        node = node.get("anyOf", [node])[0]
        return schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node  # type: ignore[no-any-return]

    node = schema
    for step in place:
        inner = node.get("properties", {}).get(step) or node.get("items")
        node = resolve(inner or node.get("additionalProperties") or {})
    return list(node.get("properties", ()))
