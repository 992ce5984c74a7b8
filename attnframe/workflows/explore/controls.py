"""The page's controls, made from the JSON Schemas of the stages."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from attnframe.core.stages import KINDS
from attnframe.engine.reuse import BOOKKEEPING
from attnframe.registry import Registry
from attnframe.spec.definition import Settings
from attnframe.workflows.explore.command_line import flow_text
from attnframe.workflows.explore.schemas import (
    Schema,
    are_weights,
    first_value,
    help_text,
    names_files,
    proper_options,
    schema_of,
)

Keys = tuple[str, ...]

# The longer endings first.
_UNITS = {
    "_deg_per_s": "°/s",
    "_retina_px": "retina px",
    "_per_s": "1/s",
    "_deg": "°",
    "_px": "px",
    "_hz": "Hz",
    "_ms": "ms",
    "_s": "s",
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


@dataclass
class Control:
    keys: Keys
    """The way to its value in the spec."""
    label: str
    kind: str = "group"
    """A stage, group or entries has children. The others are number, choice, names, switch, text, yaml and file."""
    help: str = ""
    unit: str = ""
    value: Any = None
    bounds: dict[str, float] = field(default_factory=dict)
    whole: bool = False
    options: list[Any] = field(default_factory=list)
    unset: str | None = None
    """What it is called when it is left out, if that is a state of its own. Its value is then None."""
    start: Any = None
    """What it becomes when it is no longer left out, or what a new one of its entries is."""
    removable: bool = False
    children: list[Control] = field(default_factory=list)

    def walk(self) -> Iterator[Control]:
        yield self
        for child in self.children:
            yield from child.walk()


def form(data: Mapping[str, Any], registry: Registry) -> list[Control]:
    """The controls for a spec as it is written, which need not be valid."""
    features = data.get("features", {})
    maker = _Maker(list(features))
    listed = [maker.stage(("features", name), entry, registry) for name, entry in features.items()]
    for each in listed:
        each.removable = len(listed) > 1
    names = [stage.name for stage in registry.stages("features")]
    settings = maker.members((), schema_of(Settings), data)
    return [
        Control(("features",), "features", "entries", options=names, children=listed),
        *(maker.stage((kind,), data.get(kind, {}), registry) for kind in KINDS if kind != "features"),
        Control((), "viewing", children=[each for each in settings if each.keys[0] not in BOOKKEEPING]),
    ]


@dataclass
class _Maker:
    features: Sequence[str]

    def stage(self, keys: Keys, entry: Mapping[str, Any], registry: Registry) -> Control:
        stages = {stage.name: stage for stage in registry.stages(keys[0])}
        made = Control(keys, keys[-1], "stage", value=entry.get("use"), options=list(stages))
        if made.value in stages:
            schema = schema_of(stages[made.value])
            made.help, made.children = help_text(schema), self.members(keys, schema, entry)
            # As when a plugin has lost a parameter that was set.
            strays = [key for key in entry if key not in ("use", *schema.get("properties", {}))]
            made.children += [Control((*keys, key), key, removable=True) for key in strays]
        return made

    def members(self, keys: Keys, schema: Schema, values: Mapping[str, Any]) -> list[Control]:
        made = []
        for name, part in schema.get("properties", {}).items():
            made.append(control := self.control((*keys, name), part, values.get(name, part.get("default"))))
            ending = next((ending for ending in _UNITS if name.endswith(ending)), "")
            control.label, control.unit = name.removesuffix(ending).replace("_", " "), _UNITS.get(ending, "")
        return made

    def control(self, keys: Keys, schema: Schema, value: Any) -> Control:
        made = Control(keys, keys[-1], help=help_text(schema), value=value)
        weights = dict.fromkeys(self.features if keys[0] == "mass" else (), 1.0)
        default = schema.get("default")
        if len(proper := proper_options(schema)) == 1:
            schema = proper[0]
            if default is None or (isinstance(default, str) and schema.get("type") != "string"):
                made.unset, made.start = default or "unset", first_value(schema, weights)
                made.value = value = None if value == default else value
        kind, entry = schema.get("type"), schema.get("additionalProperties")
        values = value if isinstance(value, Mapping) else {}
        if "properties" in schema:
            made.children = [] if made.unset and value is None else self.members(keys, schema, values)
        elif are_weights(schema, weights) and values.keys() <= weights.keys():
            made.children = [
                self.control((*keys, name), schema["additionalProperties"], values.get(name, 0)) for name in weights
            ]
        elif names_files(schema):
            made.kind, made.unset, made.value = "file", None, None if value is None else str(value)
        elif isinstance(entry, dict):
            made.kind, made.start = "entries", {} if made.unset and value is None else first_value(entry, weights)
            made.children = [self.control((*keys, name), entry, each) for name, each in values.items()]
            for child in made.children:
                child.removable, child.help = True, ""
        elif keys == ("mass", "inhibition", "exempt"):
            made.kind, made.options = "names", list(self.features)
        elif "enum" in schema:
            made.kind, made.options = "choice", schema["enum"]
        elif kind in ("number", "integer"):
            made.kind, made.whole = "number", kind == "integer"
            # JSON has no infinity.
            made.bounds = {key: schema[key] for key in _BOUNDS if math.isfinite(schema.get(key, math.inf))}
            made.value = str(value) if isinstance(value, float) and not math.isfinite(value) else value
        elif kind in ("boolean", "string"):
            made.kind = "switch" if kind == "boolean" else "text"
        else:
            made.kind, made.value = "yaml", None if value is None else flow_text(value)
        return made
