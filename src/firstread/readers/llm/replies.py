"""The JSON schema that an LLM's reply must follow, and the parsing of a reply."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.reading import Value


def reading_schema(spec: DeskSpec, more: Mapping[str, object] | None = None) -> dict[str, object]:
    """Return a reply's schema. `why` is first, so that the evidence comes before the answer."""
    properties = {
        "why": {"type": "string"},
        **{name: one_of(spec.offered(name)) for name in spec.facts},
        "confidence": {"type": "number"},
        **(more or {}),
    }
    return strict_object(properties)


def strict_object(properties: Mapping[str, object]) -> dict[str, object]:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(values: Iterable[Value]) -> dict[str, object]:
    """Return a schema for these values, in plain types that every strict mode accepts."""
    listed = list(values)
    names = [value for value in listed if isinstance(value, str)]
    choices: list[dict[str, object]] = [{"type": "string", "enum": names}] if names else []
    choices += [{"type": "boolean"}] * any(isinstance(value, bool) for value in listed)
    choices += [{"type": "null"}] * (None in listed)
    return choices[0] if len(choices) == 1 else {"anyOf": choices}


def json_object(reply: str) -> dict[str, object]:
    """Return a reply's first JSON object, skipping any code fence or <think> block."""
    if reply.lstrip().startswith("<think>"):
        reply = reply.partition("</think>")[2]
    fields, _ = json.JSONDecoder().raw_decode(reply, reply.index("{"))
    return dict(fields)


def reading_fields(spec: DeskSpec, written: Mapping[str, object]) -> dict[str, object]:
    """Return the facts and the confidence. A value outside its list becomes the unknown one."""
    if spec.main_fact not in written:
        raise ValueError(f"no {spec.main_fact}")
    fields: dict[str, object] = dict(spec.unknown_facts)
    for name in spec.facts:
        with suppress(InputError):
            if isinstance(value := written.get(name), str | int):
                parsed = spec.vocabularies[name].parse(value)
                fields[name] = spec.read_as(parsed) if name == spec.main_fact else parsed
    confidence = written.get("confidence")
    is_valid = type(confidence) in (int, float) and 0 <= confidence <= 1  # type: ignore[operator]
    return fields | {"confidence": confidence if is_valid else 0}
