"""The JSON Schema of a spec file, for editors."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from attnframe.core.stages import KINDS
from attnframe.registry import Registry
from attnframe.spec.definition import Settings


def spec_schema(registry: Registry) -> dict[str, Any]:
    """Any key may be left to `extends` or deleted by `null`, so nothing is required. `validate` checks the rest."""
    stages = registry.stages()
    models: list[type[BaseModel]] = [Settings, *stages]
    references, document = models_json_schema([(model, "validation") for model in models])
    definitions = document["$defs"]

    def definition(model: Any) -> Any:
        return definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]

    for each in definitions.values():
        _make_partial(each)
    for stage in stages:
        definition(stage).setdefault("properties", {})["use"] = {"const": stage.name}
    choices: dict[str, Any] = {
        kind: {"anyOf": [*(references[stage, "validation"] for stage in registry.stages(kind)), {"type": "null"}]}
        for kind in KINDS
    }
    choices["features"] = {"type": ["object", "null"], "additionalProperties": choices["features"]}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "attnframe pipeline",
        "type": "object",
        "additionalProperties": False,
        "properties": {
            "extends": {"type": "string", "description": "A preset, or a spec file relative to this one."},
            **definitions.pop("Settings")["properties"],
            **choices,
        },
        "$defs": definitions,
    }


def _make_partial(schema: dict[str, Any]) -> None:
    schema.pop("required", None)
    for name, value in schema.get("properties", {}).items():
        schema["properties"][name] = _or_null(value)
    if isinstance(schema.get("additionalProperties"), dict):
        schema["additionalProperties"] = _or_null(schema["additionalProperties"])


def _or_null(schema: dict[str, Any]) -> dict[str, Any]:
    _make_partial(schema)
    schema.pop("title", None)
    notes: dict[str, Any] = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    options = [option for option in schema.get("anyOf", [schema]) if option != {"type": "null"}]
    return {**notes, "anyOf": [*options, {"type": "null"}]}
