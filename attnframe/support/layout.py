"""Where things lie in a folder of results."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from attnframe.support.errors import UsageError

DEFAULT_PARENT = "attnframe-results"
MANIFEST = "run.json"
FIXATIONS = "fixations.csv"
EARLIER = "earlier"
SWEEP = "sweep.json"
SHEETS = "sheets"
STORE = ".attnframe"
LOCK = f"{STORE}/lock"
# The folder and the suffix of each file that a stimulus can have.
OUTPUT_FOLDERS = {
    "scanpaths": ".jpg",
    "gaze": ".csv",
    "saliency": ".png",
    "log_density": ".npy",
    "maps": ".jpg",
    "animation": ".mp4",
}


def folder_name(label: str) -> str:
    """A label as a name that every file system takes, and that none hides."""
    return re.sub(r"[^\w.=+-]+", "_", label)[:100].lstrip(".") or "_"


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """A `folder_name` for each label, of which no two are alike, even where case is ignored."""
    return _distinct({label: folder_name(label) for label in labels})


def default_folder(label: str, is_ours: Callable[[Path], bool]) -> Path:
    """attnframe-results/LABEL, or LABEL-2 and so on: the first that is free or that `is_ours` to carry on in."""
    label = folder_name(label)
    names = itertools.chain([label], (f"{label}-{number}" for number in itertools.count(2)))
    folders = (Path(DEFAULT_PARENT, name) for name in names)
    return next(folder for folder in folders if not folder.exists() or is_ours(folder))


def output_names(names: Sequence[str], trials: Sequence[str] = ()) -> list[str]:
    """Each stimulus's name without its suffix, as benchmarks expect, unless two would then share their files."""
    for name in names:
        if not is_below(name):
            raise UsageError(f"A stimulus cannot be called '{name}': its files would lie outside the results.")
    stems = {name: str(PurePosixPath(name).with_suffix("")) for name in names}
    counts = Counter(stem.casefold() for stem in stems.values())
    taken: set[str] = set()
    chosen = []
    for name, trial in itertools.zip_longest(names, trials):
        wanted = stems[name] if counts[stems[name].casefold()] == 1 else name
        wanted += f"-{folder_name(trial)}" if trial else ""
        options = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
        chosen.append(next(option for option in options if option.casefold() not in taken))
        taken.add(chosen[-1].casefold())
    return chosen


def _distinct(wishes: Mapping[str, str]) -> dict[str, str]:
    taken: set[str] = set()
    chosen = {}
    for name, wanted in wishes.items():
        options = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
        chosen[name] = next(option for option in options if option.casefold() not in taken)
        taken.add(chosen[name].casefold())
    return chosen


def output_paths(folder: Path, output_name: str, kinds: Collection[str]) -> dict[str, Path]:
    return {kind: folder / kind / f"{output_name}{suffix}" for kind, suffix in OUTPUT_FOLDERS.items() if kind in kinds}


def copies_of(folder: Path, record: str) -> list[Path]:
    """A folder's record, and the spare copy for when that is damaged. A record that was deleted has none."""
    return [folder / record, folder / STORE / record] if (folder / record).exists() else []


def written_in(folder: Path) -> set[Path]:
    """The pictures, films and other files of single stimuli that the run in this folder accounts for."""
    for path in copies_of(folder, MANIFEST):
        with suppress(OSError, ValueError, LookupError, TypeError):
            run = json.loads(path.read_bytes())
            names = (each["output_name"] for each in run["inputs"])
            return {path for name in names for path in output_paths(folder, name, run["outputs"]).values()}
    return set()


def is_below(name: str) -> bool:
    return bool(Path(name).name) and not Path(name).anchor and ".." not in Path(name).parts
