"""From the files and folders that a user names to stimuli with distinct names."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from attnframe.stimuli import images, video
from attnframe.stimuli.stimulus import Stimulus
from attnframe.support.errors import UsageError
from attnframe.support.layout import DEFAULT_PARENT, OUTPUT_FOLDERS, STORE

Input = str | os.PathLike[str] | Stimulus
# In a folder, a .ts file is more likely the TypeScript of an experiment than a video.
SUFFIXES = images.SUFFIXES | images.UNSUPPORTED_SUFFIXES | (video.SUFFIXES - {".ts"})


def find_stimuli(inputs: Input | Iterable[Input]) -> list[Stimulus]:
    """Folders are searched to any depth. Hidden files, other kinds of file and our own results are passed over."""
    found: list[Stimulus] = []
    for each in [inputs] if isinstance(inputs, str | os.PathLike | Stimulus) else inputs:
        if isinstance(each, Stimulus):
            found.append(each)
        elif not isinstance(each, str | os.PathLike):
            raise UsageError(f"Expected files or folders, not {type(each).__name__}. For an array, use pipeline.run.")
        elif each == "":
            raise UsageError("An input is empty. For the working folder, give a dot.")
        elif (path := Path(os.path.abspath(os.path.expanduser(each)))).is_dir():
            inside = [Stimulus(file.relative_to(path).as_posix(), file) for file in _walk(path)]
            if not inside:
                raise UsageError(f"{each} holds no image or video ({' '.join(sorted(SUFFIXES))}).")
            found += sorted(inside, key=lambda stimulus: stimulus.name)
        elif path.exists():
            found.append(Stimulus(path.name, path))
        else:
            raise UsageError(f"{each} does not exist.")
    if not found:
        raise UsageError("No stimulus was given.")
    once: dict[object, Stimulus] = {}
    for stimulus in found:
        once.setdefault((stimulus.path, stimulus.name) if stimulus.path else id(stimulus), stimulus)
    return _with_distinct_names(list(once.values()))


def _walk(folder: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        ours = OUTPUT_FOLDERS if STORE in folders else ()
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith(".")
            and name not in (*ours, DEFAULT_PARENT, "__MACOSX")
            and os.path.realpath(Path(parent, name)) not in seen
        ]
        yield from (
            Path(parent, name) for name in files if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES
        )


def _with_distinct_names(stimuli: list[Stimulus]) -> list[Stimulus]:
    """Files of one name from different inputs are named by their paths below the folder that they share."""
    counts = Counter(stimulus.name for stimulus in stimuli)
    clashing = [stimulus.path for stimulus in stimuli if counts[stimulus.name] > 1 and stimulus.path]
    if clashing:
        shared = os.path.commonpath([path.parent for path in clashing])
        stimuli = [
            replace(each, name=each.path.relative_to(shared).as_posix())
            if counts[each.name] > 1 and each.path
            else each
            for each in stimuli
        ]
    name, count = Counter(stimulus.name for stimulus in stimuli).most_common(1)[0]
    if count > 1:
        raise UsageError(f"{count} stimuli are called '{name}'. Rename one, or give the folder that holds them all.")
    return stimuli
