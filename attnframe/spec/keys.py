"""The rule for reuse: what a stage declares, and the part of a key that follows from it. No key holds a path."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from attnframe.core.stages import Stage
from attnframe.spec.definition import stage_to_dict
from attnframe.stimuli.conditions import DURATION, START, Conditions
from attnframe.support.code_identity import code_digest
from attnframe.support.files import digest_of, file_digest, file_stamp

_first_stamps: dict[tuple[type, Path], tuple[int, ...]] = {}


def declares_files(stage: Stage) -> bool:
    return _declares(stage, "files")


def conditions_read(stages: Iterable[Stage], conditions: Conditions, by_engine: bool = True) -> dict[str, str]:
    """Those of the conditions that can make a difference to these stages or to the engine."""
    names = {*START, DURATION} if by_engine else set()
    for stage in stages:
        declared = stage.reads_conditions if _declares(stage, "reads_conditions") else None
        names |= set(conditions if declared is None else declared)
    return {name: text for name, text in conditions.items() if name in names}


def _declares(stage: Stage, name: str) -> bool:
    """What it inherits from another package does not count: that author never saw this stage's code."""
    owner = next(base for base in type(stage).__mro__ if name in vars(base))
    return owner is not Stage and owner.__module__.partition(".")[0] == type(stage).__module__.partition(".")[0]


def note_files(stage: Stage) -> Stage:
    """Notes, for `settings_key`, how the files of a new stage stand now and stood when its class first named them."""
    stamps = [(path, file_stamp(path)) for path in stage.named_paths()]
    stage._stamps_when_made = tuple((now, _first_stamps.setdefault((type(stage), path), now)) for path, now in stamps)
    # Now, while the files on disk are still the ones that were imported.
    code_digest(type(stage))
    return stage


def settings_key(stage: Stage, without: Collection[str] = ()) -> str:
    """Of a stage's parameters, and of what those that are paths hold."""
    paths = stage.named_paths()
    parameters = {key: value for key, value in stage_to_dict(stage).items() if key not in without}
    # A plugin may have kept what it read from a file before an edit. Its results then serve no other process.
    outlived = [
        stamps for path, stamps in zip(paths, stage._stamps_when_made, strict=False) if {*stamps} != {file_stamp(path)}
    ]
    places = {*map(str, Stage.named_paths(stage))}
    unplaced = with_leaves(parameters, lambda value: "(path)" if value in places else value)
    return digest_of(unplaced, contents_key(paths), outlived)


def contents_key(paths: Collection[Path]) -> str:
    return digest_of([(path.name, file_digest(path)) for path in paths])


def with_leaves(data: Any, change: Callable[[Any], Any]) -> Any:
    """Plain data in the same shape, with every value that is no mapping or list changed."""
    if isinstance(data, dict):
        return {key: with_leaves(item, change) for key, item in data.items()}
    return [with_leaves(item, change) for item in data] if isinstance(data, list) else change(data)
