"""`run.json`: what a folder of results holds, and what made it."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Annotated, Any

from pydantic import Field

from attnframe.core.parameters import Parameters
from attnframe.engine.reuse import BOOKKEEPING
from attnframe.stimuli import Stimulus
from attnframe.support.files import atomic_write, file_digest
from attnframe.support.folders import is_same
from attnframe.support.layout import MANIFEST, STORE, copies_of

FORMAT_VERSION = 2


class Input(Parameters):
    name: str
    path: str | None
    output_name: str
    """What its pictures and maps are called."""
    pixels_per_degree: float | None
    duration_s: float | None
    """These two are as given: None where they were left to the defaults."""
    trial: str = ""
    conditions: dict[str, str] = {}  # noqa: RUF012
    sha256: str | None = None

    def stimulus(self, path: Path | None) -> Stimulus:
        return Stimulus(self.name, path, self.pixels_per_degree, self.duration_s, None, self.conditions, self.trial)

    @property
    def label(self) -> str:
        return Stimulus(self.name, trial=self.trial).label

    @property
    def slot(self) -> tuple[object, ...]:
        """What must stay the same for its files to be its own."""
        return self.label, self.output_name, self.pixels_per_degree, self.duration_s

    def follows(self, earlier: Input, is_same_place: Callable[[Any, Any], bool]) -> bool:
        """Under the same conditions, the same file though it may have been edited, or the same content elsewhere."""
        if (self.pixels_per_degree, self.duration_s) != (earlier.pixels_per_degree, earlier.duration_s):
            return False
        return is_same_place(self.path, earlier.path) or bool(
            self.path and file_digest(Path(self.path)) == earlier.sha256
        )


class Manifest(Parameters):
    format_version: Annotated[int, Field(le=FORMAT_VERSION)] = FORMAT_VERSION
    complete: bool = False
    """False while the run goes on, and after it was interrupted."""
    folder: str | None = None
    """Where the results lay, by which the paths here are known again once they have moved together."""
    pipeline: str
    spec: dict[str, Any]
    seed: int
    device: str
    target: str | None = None
    """The one that was given for all stimuli. Another makes a different run, whereas a table may be edited."""
    versions: dict[str, str]
    revisions: dict[str, str] = {}  # noqa: RUF012
    """Of each model on the hub that a stage read."""
    plugins: dict[str, str]
    plugin_files: dict[str, str]
    """The hash of each loose plugin's source."""
    files: dict[str, str] = {}  # noqa: RUF012
    """The hash of each file or folder that is named by the parameters of a stage which declares its files."""
    inputs: list[Input]
    outputs: list[str]
    """The subfolders that this run, or an earlier one here, has written. No other is touched."""
    contributions: dict[str, float] = {}  # noqa: RUF012
    failures: dict[str, str] = {}  # noqa: RUF012

    @classmethod
    def read(cls, folder: Path) -> Manifest | None:
        """None if the folder has none of ours. A spare copy stands in for one that is damaged."""
        for path in copies_of(folder, MANIFEST):
            with suppress(OSError, ValueError):
                return cls.model_validate(json.loads(path.read_bytes()))
        return None

    def write(self, folder: Path) -> None:
        text = json.dumps(self.model_dump(), indent=1) + "\n"
        for path in (folder / MANIFEST, folder / STORE / MANIFEST):
            with atomic_write(path) as partial:
                partial.write_text(text, encoding="utf-8")

    def differences(self, earlier: Manifest, folder: Path) -> Iterator[str]:
        """Why this run does not carry on that one in this folder. More inputs do; fewer would lose results."""
        yield from self.setting_differences(earlier, folder)
        if earlier._plugin_names() != self._plugin_names():
            yield "it used other plugin files"
        inputs = {each.label: each for each in self.inputs}
        for each in earlier.inputs:
            if each.label not in inputs:
                yield f"it holds {each.label}, which is not among these inputs"
                return
            if not inputs[each.label].follows(each, earlier._moved_to(folder)):
                yield f"its {each.label} is another file, or was viewed under other conditions"
                return

    def setting_differences(self, earlier: Manifest, folder: Path) -> Iterator[str]:
        for key in ("seed", "device", "target"):
            if not earlier._moved_to(folder)(getattr(self, key), getattr(earlier, key)):
                yield f"its {key} is {getattr(earlier, key)}"
        changed = _differing_keys(self.spec, earlier.spec, earlier._moved_to(folder))
        if keys := [".".join(path) for path in changed if path[0] not in BOOKKEEPING]:
            yield f"its spec differs in {', '.join(keys[:5])}"

    def _moved_to(self, folder: Path) -> Callable[[Any, Any], bool]:
        return lambda now, before: is_same(now, folder, before, self.folder)

    def _plugin_names(self) -> list[str]:
        return sorted(PurePath(path).name for path in self.plugin_files)


def _differing_keys(now: Any, before: Any, same: Callable[[Any, Any], bool]) -> Iterator[tuple[str, ...]]:
    if isinstance(now, list) and isinstance(before, list):
        if any(True for _ in _differing_keys(dict(enumerate(now)), dict(enumerate(before)), same)):
            yield ()
    elif isinstance(now, dict) and isinstance(before, dict):
        for key in now | before:
            yield from ((key, *inner) for inner in _differing_keys(now.get(key), before.get(key), same))
    elif not same(now, before):
        yield ()
