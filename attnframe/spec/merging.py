"""Layers of a spec: presets, files that extend them, and overrides."""

import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from attnframe.stimuli.discovery import SUFFIXES as STIMULUS_SUFFIXES
from attnframe.support.errors import SpecError, suggest
from attnframe.support.limits import MAX_SPEC_DEPTH
from attnframe.support.yaml_file import parse_yaml, read_yaml

# Setting one of these takes the other away.
_ALTERNATIVES: dict[tuple[str, ...], str] = {("retina", "size"): "long_side", ("retina", "long_side"): "size"}


class Whole(dict[str, Any]):
    """A stage object, written out. It replaces what was there and does not merge with it."""


def presets() -> dict[str, Path]:
    folder = Path(str(resources.files("attnframe.pipelines")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"), key=lambda path: path.stem)}


def locate(name: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """A preset by its name, or else a file, relative to `folder`."""
    if isinstance(name, str) and name in presets():
        return presets()[name]
    path = folder / os.path.expanduser(name)
    if not path.is_file():
        raise SpecError(f"'{name}' is neither a preset nor a file. {suggest(str(name), presets())}")
    if path.suffix.lower() in STIMULUS_SUFFIXES:
        raise SpecError(f"{name} is a stimulus, where a pipeline belongs. Name one first, as in: run wave {name}")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise SpecError(f"{name} is a spreadsheet. To compare its fixations, save it as CSV.")
    return path


def read_layers(path: Path, extended_by: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A spec file merged over all that it extends."""
    chain = (*extended_by, path.resolve())
    if chain[-1] in extended_by or len(chain) > MAX_SPEC_DEPTH:
        raise SpecError(f"extends goes round in a circle or too deep: {' -> '.join(each.name for each in chain)}.")
    data = read_yaml(path)
    if not isinstance(data, dict):
        raise SpecError(f"{path} is not a spec: it should hold keys such as 'extends: wave'.")
    return resolve(data, chain)


def resolve(data: Mapping[str, Any], chain: tuple[Path, ...] = ()) -> dict[str, Any]:
    own = dict(data)
    parent = own.pop("extends", None)
    if parent is None:
        return merge({}, own)
    if not isinstance(parent, str | os.PathLike):
        raise SpecError(f"extends: expected a preset's name or a file, not {parent!r}.")
    return merge(read_layers(locate(parent, getattr(parent, "folder", Path())), chain), own)


def merge(base: Any, change: Any, path: tuple[str, ...] = ()) -> Any:
    """Mappings merge, lists replace, None deletes, and a stage whose `use` changes starts afresh."""
    if isinstance(change, Whole) or not isinstance(change, Mapping):
        return change
    if len(path) > MAX_SPEC_DEPTH:
        raise SpecError(f"{path[0]}: nested more deeply than the limit of {MAX_SPEC_DEPTH} levels.")
    if isinstance(base, list) and change and change.keys() <= {str(index) for index in range(len(base))}:
        return [merge(item, change.get(str(index), item), path) for index, item in enumerate(base)]
    keeps = isinstance(base, Mapping) and change.get("use", base.get("use")) == base.get("use")
    merged = dict(base) if keeps else {}
    if not path and isinstance(merged.get("fit"), Mapping):
        merged["fit"] = {key: ends for key, ends in merged["fit"].items() if _survives(str(key), base, change)}
    for key, value in change.items():
        if value is None:
            merged.pop(key, None)
            continue
        merged[key] = merge(merged.get(key), value, (*path, key))
        if (other := _ALTERNATIVES.get((*path, key))) and other not in change:
            merged.pop(other, None)
    return merged


def _survives(dotted: str, base: Any, change: Any) -> bool:
    """Whether a key is still there after a change. A range under `fit` goes when its stage or its key does."""
    for key in dotted.split("."):
        if not isinstance(change, Mapping) or key not in change:
            return True
        base, change = base.get(key) if isinstance(base, Mapping) else None, change[key]
        replaced = isinstance(change, Mapping) and isinstance(base, Mapping) and "use" in change
        if change is None or (replaced and change["use"] != base.get("use")):
            return False
    return True


def nest(dotted: str, value: Any) -> dict[str, Any]:
    """{"a": {"b": value}} from "a.b". The keys under `fit` are dotted paths themselves."""
    for key in reversed(dotted.split(".", 1 if dotted.startswith("fit.") else -1)):
        value = {key: value}
    return dict(value)


def parse_setting(text: str) -> tuple[str, Any]:
    """The path and value of `--set potential.drag=10`. The value is YAML."""
    path, _, value = text.partition("=")
    if not path.strip() or not value.strip():
        raise SpecError(f"--set takes PATH=VALUE, such as potential.drag=10, not '{text}'.")
    return path.strip(), parse_yaml(value, f"--set {text}")
