"""From the files and folders that a user names to stimuli with distinct names."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from attnframe.stimuli import images, video
from attnframe.stimuli.stimulus import Stimulus
from attnframe.support.errors import UsageError
from attnframe.support.files import files_below
from attnframe.support.layout import DEFAULT_PARENT, MANIFEST, SHEETS, SWEEP, written_in

Input = str | os.PathLike[str] | Stimulus
# In a folder, a .ts file is more likely the TypeScript of an experiment than a video.
_READABLE = images.SUFFIXES | (video.SUFFIXES - {".ts"})
SUFFIXES = _READABLE | set(images.UNREADABLE)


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
            inside = [Stimulus(file.relative_to(path).as_posix(), file) for file in _stimulus_files(path)]
            if not inside:
                raise UsageError(f"{each} holds no image or video ({' '.join(sorted(_READABLE))}).")
            found += sorted(inside, key=lambda stimulus: stimulus.name)
        elif path.exists():
            found.append(Stimulus(path.name, path))
        else:
            raise UsageError(f"{each} does not exist.")
    if not found:
        raise UsageError("No stimulus was given.")
    once: dict[object, Stimulus] = {}
    for stimulus in found:
        once.setdefault((stimulus.path, stimulus.label) if stimulus.path else id(stimulus), stimulus)
    return _with_distinct_names(list(once.values()))


def names_below_shared_folder(paths: Sequence[PurePath]) -> list[str]:
    """Where they share none, as on two drives of Windows, each name begins with its drive."""
    parts = [(re.sub(r"\W+", "_", path.anchor).strip("_"), *path.parts[bool(path.anchor) :]) for path in paths]
    levels = zip(*(each[:-1] for each in parts), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return ["/".join(filter(None, each[shared:])) for each in parts]


def _stimulus_files(folder: Path) -> list[Path]:
    files = list(files_below(folder, lambda name: name.startswith(".") or name in (DEFAULT_PARENT, "__MACOSX")))
    results = set().union(*(written_in(path.parent) for path in files if path.name == MANIFEST))
    results.update(*(files_below(path.with_name(SHEETS)) for path in files if path.name == SWEEP))
    return [path for path in files if path.suffix.lower() in SUFFIXES and path.name[0] != "." and path not in results]


def _with_distinct_names(stimuli: list[Stimulus]) -> list[Stimulus]:
    """Files of one name from different inputs are named by their paths below the folder that they share."""
    counts = Counter(stimulus.label for stimulus in stimuli)
    clashing = [stimulus.path for stimulus in stimuli if counts[stimulus.label] > 1 and stimulus.path]
    if clashing:
        names = dict(zip(clashing, names_below_shared_folder(clashing), strict=True))
        stimuli = [replace(each, name=names[each.path]) if each.path in names else each for each in stimuli]
    name, count = Counter(stimulus.label for stimulus in stimuli).most_common(1)[0]
    if count > 1:
        raise UsageError(f"{count} stimuli are called '{name}'. Rename one, or give the folder that holds them all.")
    return stimuli
