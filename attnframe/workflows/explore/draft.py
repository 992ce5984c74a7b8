"""A spec while it is being edited, which need not be valid."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from attnframe.core.stages import KINDS
from attnframe.registry import Registry
from attnframe.runs.pipeline import Pipeline
from attnframe.spec import merging
from attnframe.spec.validation import validate
from attnframe.support.errors import AttnframeError, UsageError
from attnframe.support.yaml_file import parse_yaml
from attnframe.workflows.explore.command_line import difference, settings_between
from attnframe.workflows.explore.controls import Control, Keys, form
from attnframe.workflows.explore.schemas import first_value, schema_of


@dataclass(frozen=True)
class Draft:
    name: str
    origin: str | None
    """The preset or file that it began as."""
    data: Mapping[str, Any]
    """Without the defaults filled in, so that those of a plugin follow its file."""

    @classmethod
    def read(cls, origin: str) -> Draft:
        path = merging.locate(origin)
        return cls(path.stem, origin, merging.read_layers(path))

    def pipeline(self, registry: Registry) -> Pipeline:
        return Pipeline(self.name, validate(self.data, registry, self.name), registry)

    def settings(self) -> list[str] | None:
        """How it differs from its origin as that is now, for `--set`. None if it has none."""
        with suppress(AttnframeError):
            return settings_between(Draft.read(self.origin).data, self.data) if self.origin else None
        return None

    def merged(self, keys: Keys, value: Any) -> Draft:
        for key in reversed(keys):
            value = {key: value}
        return replace(self, data=merging.merge(self.data, value))

    def edited(self, action: str, keys: Keys, value: Any, registry: Registry) -> Draft:
        """Only as one of its controls allows. None of them names a file, so the page can have no other one read."""
        controls = {each.keys: each for section in form(self.data, registry) for each in section.walk()}
        control = controls.get(keys, Control(keys, "", "missing"))
        match action, control.kind:
            case "set", "stage" if value in control.options:
                return self._swapped(keys, value, registry)
            case "set", "number" | "choice" | "names" | "switch" | "text":
                return self.merged(keys, value)
            case "set", "yaml":
                return self.merged(keys, None).merged(keys, parse_yaml(str(value), ".".join(keys)))
            case "toggle", _ if control.unset:
                return self.merged(keys, control.start if value else None)
            case "add", "entries" if value in control.options:
                return self._with_feature(value, registry)
            case "add", "entries" if not control.options and str(value).strip():
                return self.merged(
                    (*keys, _unused(str(value).strip(), [each.label for each in control.children])), control.start
                )
            case "remove", "stage" if control.removable:
                mass = self.data["mass"]
                return self.merged(("mass",), difference(mass, _without(keys[-1], mass))).merged(keys, None)
            case "remove", _ if control.removable:
                return self.merged(keys, None)
        raise UsageError(f"The page cannot {action} {'.'.join(keys)}. Write it in a spec file, and explore that.")

    def _swapped(self, keys: Keys, name: str, registry: Registry) -> Draft:
        """What all stages of a kind have, such as the inhibition, stays. So do a mass's weights."""
        kind, old = keys[0], self.data.get(keys[0], {})
        old = old[keys[1]] if kind == "features" else old
        weights = dict.fromkeys(self.data["features"] if kind == "mass" else (), 1.0)
        with suppress(AttnframeError):
            weights = weights and dict(self.pipeline(registry).spec.mass.feature_weights())
        kept = {key: value for key, value in old.items() if key in KINDS[kind].model_fields and kind != "features"}
        return self.merged(keys, {"use": name, **first_value(schema_of(registry.stage(kind, name)), weights), **kept})

    def _with_feature(self, stage: str, registry: Registry) -> Draft:
        """It weighs 1 wherever the mass weighs features, so that it shows at once."""
        features = self.data["features"]
        name = _unused(stage, features)
        entry = {"use": stage, **first_value(schema_of(registry.stage("features", stage)), {})}

        def weighed(part: Any) -> Any:
            if not isinstance(part, Mapping):
                return part
            if part and all(key in features and isinstance(value, int | float) for key, value in part.items()):
                return {**part, name: 1}
            return {key: weighed(value) for key, value in part.items()}

        return self.merged(("features", name), entry).merged(("mass",), weighed(self.data["mass"]))


def _unused(name: str, taken: Any) -> str:
    names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(each for each in names if each not in taken)


def _without(feature: str, part: Any) -> Any:
    """A mass that neither weighs nor exempts that feature."""
    if isinstance(part, list):
        return [each for each in part if each != feature]
    if isinstance(part, Mapping):
        kept = (key for key, value in part.items() if key != feature or not isinstance(value, int | float))
        return {key: _without(feature, part[key]) for key in kept}
    return part
