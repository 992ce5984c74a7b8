"""`run.json`: what a folder of results holds, and what made it."""

from __future__ import annotations

import functools
import json
import platform
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from attnframe.core.parameters import Parameters
from attnframe.support.files import atomic_write

FORMAT_VERSION = 1
_PACKAGES = ("attnframe", "numpy", "numba", "scipy", "opencv-python-headless", "pillow", "torch", "torchvision")


class Input(Parameters):
    name: str
    path: str | None
    output_name: str
    """What its pictures and maps are called."""
    pixels_per_degree: float | None
    duration_s: float | None
    """These two are as given: None where they were left to the defaults."""
    sha256: str | None = None

    def is_same(self, other: Input) -> bool:
        """The same file under the same conditions, though it may have been edited."""
        return all(getattr(self, key) == getattr(other, key) for key in ("path", "pixels_per_degree", "duration_s"))


class Manifest(Parameters):
    format_version: int = FORMAT_VERSION
    complete: bool = False
    """False while the run goes on, and after it was interrupted."""
    pipeline: str
    spec: dict[str, Any]
    seed: int
    device: str
    versions: dict[str, str]
    plugins: dict[str, str]
    plugin_files: dict[str, str]
    """The hash of each loose plugin's source."""
    inputs: list[Input]
    outputs: list[str]
    """The subfolders that this run, or an earlier one here, has written. No other is touched."""
    contributions: dict[str, float] = {}  # noqa: RUF012
    failures: dict[str, str] = {}  # noqa: RUF012

    @classmethod
    def read(cls, path: Path) -> Manifest | None:
        """None if there is no such file, or it is not one of ours."""
        try:
            return cls.model_validate(json.loads(path.read_bytes()))
        except (OSError, ValueError):
            return None

    def write(self, path: Path) -> None:
        with atomic_write(path) as partial:
            partial.write_text(json.dumps(self.model_dump(), indent=1) + "\n", encoding="utf-8")

    def differences(self, earlier: Manifest) -> Iterator[str]:
        """Why this run does not carry on that one. More inputs do; fewer would lose results."""
        for key in ("format_version", "seed", "device"):
            if getattr(self, key) != getattr(earlier, key):
                yield f"its {key} is {getattr(earlier, key)}"
        if self.spec != earlier.spec:
            yield f"its spec differs in {', '.join(list(_differing_keys(self.spec, earlier.spec))[:5])}"
        if self.plugin_files.keys() != earlier.plugin_files.keys():
            yield "it used other plugin files"
        inputs = {each.name: each for each in self.inputs}
        for each in earlier.inputs:
            if each.name not in inputs:
                yield f"it holds {each.name}, which is not among these inputs"
                return
            if not each.is_same(inputs[each.name]):
                yield f"its {each.name} is another file, or was viewed under other conditions"
                return


@functools.cache
def package_versions() -> dict[str, str]:
    found = {name: each.version for name in _PACKAGES for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), **found}


def _differing_keys(first: dict[str, Any], second: dict[str, Any]) -> Iterator[str]:
    for key in first | second:
        if isinstance(first.get(key), dict) and isinstance(second.get(key), dict):
            yield from (f"{key}.{inner}" for inner in _differing_keys(first[key], second[key]))
        elif first.get(key) != second.get(key):
            yield key
