"""desk.yaml as a JSON Schema, for editors.

Pydantic describes values as they are once parsed. This widens that to what a file may write.
"""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from firstread.desk.calendars import as_spans
from firstread.desk.conditions import Clause, OneOf
from firstread.desk.fields import BlankIsDefault, BlankIsEmpty, BlankIsNoText, as_list, as_phrases
from firstread.desk.schema import DeskSpec, QueueRule

SCHEMA_FILE = "desk.schema.json"
_NULL = {"type": "null"}
_ALLOW_A_BLANK = (BlankIsDefault.func, BlankIsEmpty.func, BlankIsNoText.func, as_spans)
_ALLOW_ONE_FOR_A_LIST = (as_list, as_phrases, as_spans)


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """Allow a number too: a queue may be named 2, which YAML takes for one."""
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        names = schema["expected"]
        return {"enum": [*names, *(int(name) for name in names if str(name).isdecimal())]}

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        parsed, convert = super().function_before_schema(schema), schema["function"]["function"]
        forms = [parsed]
        if convert in _ALLOW_ONE_FOR_A_LIST:
            forms.append(parsed["items"])
        if convert in _ALLOW_A_BLANK:
            forms.append(_NULL)
        return {"anyOf": forms} if len(forms) > 1 else parsed

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        parsed = super().model_schema(schema)
        if schema["cls"] is OneOf:
            values = parsed["properties"]["values"]
            listed = [values["items"], values]
            negated = {"properties": {"not": {"anyOf": listed}}, "additionalProperties": False}
            return {"anyOf": [*listed, {"type": "object", "required": ["not"], **negated}]}
        if schema["cls"] is Clause:
            for test in parsed["properties"].values():
                if "anyOf" in test:
                    test["anyOf"] = [form for form in test["anyOf"] if form != _NULL]
        if schema["cls"] is QueueRule:
            parsed["anyOf"] = [{"required": [key]} for key in ("queue", "escalate", "table")]
        return parsed

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Keep only plain defaults. Editors fill them in, and others are not written as parsed."""
        is_plain = isinstance(schema.get("default"), str | int | float)
        return super().default_schema(schema) if is_plain else self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def desk_schema_text() -> str:
    schema = DeskSpec.model_json_schema(schema_generator=_AsWritten)
    # The draft that every editor knows.
    heading = {"$schema": "http://json-schema.org/draft-07/schema#"}
    return json.dumps(heading | schema | {"title": "A firstread desk"}, indent=2) + "\n"
