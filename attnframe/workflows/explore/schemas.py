"""What a stage's JSON Schema says about its parameters."""

import functools
import json
import math
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import PydanticOmit

Schema = dict[str, Any]


@functools.lru_cache(maxsize=256)
def schema_of(model: type[BaseModel]) -> Schema:
    """With every reference written out. A model that holds itself is left open there."""
    schema = model.model_json_schema(schema_generator=_Lenient)
    definitions = schema.pop("$defs", {})

    def inlined(part: Any, within: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [inlined(each, within) for each in part]
        if not isinstance(part, dict):
            return part
        own = {key: inlined(each, within) for key, each in part.items() if key != "$ref"}
        name = part.get("$ref", "").rpartition("/")[2]
        return inlined(definitions[name], (*within, name)) | own if name and name not in within else own

    return inlined(schema, ())


class _Lenient(GenerateJsonSchema):
    """A parameter of a type that JSON lacks gets no control, and does not cost its stage the others."""

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Any:
        raise PydanticOmit


def proper_options(schema: Schema) -> list[Schema]:
    """A union without its null, or its one word such as `auto`."""
    options = schema.get("anyOf", ())
    return [each for each in options if each.get("type") != "null" and each.get("const", ...) != schema.get("default")]


def are_weights(schema: Schema, weights: Mapping[str, float]) -> bool:
    """Within a mass, whose features have these `weights`, a mapping to numbers is taken to weigh them."""
    entry = schema.get("additionalProperties")
    return bool(weights) and isinstance(entry, dict) and entry.get("type") == "number"


def names_files(schema: Schema) -> bool:
    return any(f'"format": "{kind}path"' in json.dumps(schema) for kind in ("", "file-", "directory-"))


def first_value(schema: Schema, weights: Mapping[str, float]) -> Any:
    """A value that fits the schema. None where only the user can know one."""
    schema = next(iter(proper_options(schema)), schema)
    if "properties" in schema:
        starts = {name: first_value(schema["properties"][name], weights) for name in schema.get("required", ())}
        return {name: value for name, value in starts.items() if value is not None}
    if are_weights(schema, weights):
        return dict(weights)
    if names_files(schema):
        return None
    if isinstance(entry := schema.get("additionalProperties"), dict):
        return {"first": first_value(entry, weights)}
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") in ("number", "integer"):
        return _first_number(schema)
    if schema.get("type") == "array":
        return [first_value(each, weights) for each in schema.get("prefixItems", ())]
    return {"boolean": False, "string": ""}.get(schema.get("type", ""))


def _first_number(schema: Schema) -> float:
    low: Any = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    high: Any = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    if schema.get("minimum") == 0:
        return 0
    if math.isinf(high - low):
        return min(max(1, low + 1), high - 1)
    # A wide range is one of magnitudes.
    return math.ceil(math.sqrt(max(low, 1) * high)) if high > 100 * max(low, 1) else (low + high) / 2


def help_text(schema: Schema) -> str:
    return " ".join(schema.get("description", "").partition("\n\n")[0].split()).replace("`", "")
