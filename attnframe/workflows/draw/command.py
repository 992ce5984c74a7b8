"""`draw`: a figure or film for each stimulus, and for each group of its trials."""

import filecmp
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from attnframe.core.scanpath import Scanpath
from attnframe.datasets import Trial
from attnframe.registry import Plugin, Registry
from attnframe.runs.manifest import Manifest
from attnframe.stimuli.conditions import TARGET, target_picture
from attnframe.support import layout
from attnframe.support.errors import InputError, UsageError, suggest
from attnframe.support.executor import Executor
from attnframe.support.folders import held, keep_earlier
from attnframe.workflows.draw.figure import Drawer
from attnframe.workflows.draw.sources import Source, read_source

KINDS = ("scanpaths", "heatmap")
FORMATS = ("png", "svg", "pdf")


@dataclass(repr=False)
class Drawing:
    folder: Path
    files: list[Path] = field(default_factory=list)
    stimuli: list[str] = field(default_factory=list)
    """Those that were drawn."""
    failures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    earlier: Path | None = None
    """Where the files are kept that had the same names and differed."""

    def __repr__(self) -> str:
        return f"<Drawing in {self.folder}: {len(self.files)} files, {len(self.failures)} stimuli failed>"


def draw(
    source: Source,
    out: str | os.PathLike[str] | None = None,
    *,
    stimuli: str | os.PathLike[str] | None = None,
    kind: str = "scanpaths",
    by: str | Iterable[str] = (),
    format: str = "png",
    overwrite: bool = False,
    root: str | os.PathLike[str] | None = None,
    split: str | None = None,
    pixels_per_degree: float | None = None,
    plugins: Iterable[Plugin] = (),
    workers: int | None = None,
) -> Drawing:
    """The `draw` command. A stimulus that fails is listed in `failures`, and the others are still drawn.

    Args:
        source: A study's folder, a data set or its name, a run or its folder, or a table of gaze.
        stimuli: The folder of a table's images and videos, or of a run's if they have moved.
        kind: scanpaths or heatmap.
        by: Conditions, `observer` or `trial`. Each combination of their values gets a figure.
        format: png, svg or pdf. A video always gives an MP4 film.
        overwrite: Keep no earlier file of the same name.
    """
    suffix = format.lower().removeprefix(".")
    for option, value, known in (("--as", kind, KINDS), ("--format", suffix, FORMATS)):
        if value not in known:
            raise UsageError(f"{option} does not know '{value}'. {suggest(value, known)}")
    data = read_source(source, stimuli, root, split, pixels_per_degree, Registry(plugins).plugins)
    viewings = [viewing for viewing in data.viewings if viewing.trials]
    trials = [trial for viewing in viewings for trial in viewing.trials]
    if not trials:
        raise InputError(
            " ".join([f"{data.name} has no gaze to draw.", *list(data.failures.values())[:1], *data.notes])
        )
    factors = [by] if isinstance(by, str) else list(dict.fromkeys(by))
    if not factors and data.folder and Manifest.read(data.folder) and any(trial.trial for trial in trials):
        factors = ["trial"]
    _check_factors(factors, trials)

    folder = Path(out).expanduser() if out else Path(layout.DEFAULT_PARENT, layout.folder_name(f"draw-{data.name}"))
    done = Drawing(folder, failures=dict(data.failures), notes=list(data.notes))
    if first := int(data.starts_at_center and kind == "heatmap"):
        done.notes.append("Each trial's first fixation was forced, and is left out of the heat maps.")
    endings = layout.folder_names(sorted({_group(trial, factors) for trial in trials}))
    items = []
    for viewing, stem in zip(viewings, layout.output_names([each.stimulus.name for each in viewings]), strict=True):
        files: dict[str, list[Scanpath]] = defaultdict(list)
        for trial in viewing.trials:
            name = "-".join([stem, kind, *([endings[_group(trial, factors)]] if factors else [])])
            files[f"{name}.{'mp4' if viewing.stimulus.is_video else suffix}"].append(trial.scanpath[first:])
        items.append((viewing.stimulus, dict(files)))

    with Executor(workers) as executor, held(folder, lambda: None, overwrite):
        shutil.rmtree(staged := folder / layout.STORE / "drawn", ignore_errors=True)
        drawn = executor.map(Drawer(kind, staged.absolute()), items, "drawing")
        for problem, (stimulus, names) in zip(drawn, items, strict=True):
            if problem:
                done.failures[stimulus.name] = problem
            else:
                done.stimuli.append(stimulus.name)
                done.files += [folder / name for name in names]
        done.earlier = _publish(staged, done, overwrite)
    return done


def _group(trial: Trial, factors: Sequence[str]) -> str:
    values = {"observer": trial.observer, "trial": trial.trial, **trial.conditions}
    if picture := target_picture(trial.conditions):
        values[TARGET] = str(picture) if not picture.is_absolute() else picture.name
    label = " ".join(f"{factor}={values.get(factor, '')}" for factor in factors)
    # A file's name cannot hold these signs, which may be all that tells two levels apart.
    return re.sub(r"[<>](?=[= ]*\d)", lambda sign: "under " if sign[0] == "<" else "over ", label)


def _check_factors(factors: Sequence[str], trials: Sequence[Trial]) -> None:
    known = {"observer", "trial", *(name for trial in trials for name in trial.conditions)}
    for factor in factors:
        if factor not in known:
            raise UsageError(f"--by: no trial has a condition called '{factor}'. {suggest(factor, known)}")


def _publish(staged: Path, done: Drawing, overwrite: bool) -> Path | None:
    """Moves the new files into place. Returns where those that they replaced are kept, if any differed."""
    replaced = done.folder / layout.STORE / "replaced"
    for path in done.files:
        name = path.relative_to(done.folder)
        if not overwrite and path.is_file() and not filecmp.cmp(path, staged / name, shallow=False):
            (replaced / name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(replaced / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(path)
    shutil.rmtree(staged, ignore_errors=True)
    return keep_earlier(replaced, done.folder) if replaced.exists() else None
