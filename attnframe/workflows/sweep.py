"""`run --sweep`: a run for each combination of some values, and a contact sheet of them for each stimulus."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attnframe.pictures.canvas import encode
from attnframe.pictures.contact_sheets import contact_sheet
from attnframe.registry import Plugin, Registry
from attnframe.runs.pipeline import Overrides, PipelineLike, load
from attnframe.runs.run import Run, run
from attnframe.spec.sweeps import Sweep, describe_settings, grid
from attnframe.stimuli.discovery import Input, find_stimuli
from attnframe.support import layout, progress
from attnframe.support.errors import UsageError
from attnframe.support.executor import Executor
from attnframe.support.files import atomic_write, digest_of
from attnframe.support.folders import held

_MOST_COLUMNS = 8


@dataclass(repr=False)
class Swept:
    """The runs of a sweep, by their settings."""

    folder: Path
    runs: dict[str, Run] = field(default_factory=dict)
    sheets: list[Path] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Swept in {self.folder}: {len(self.runs)} runs>"


def sweep(
    pipeline: PipelineLike,
    inputs: Input | Iterable[Input],
    values: Sweep,
    out: str | os.PathLike[str] | None = None,
    *,
    plugins: Iterable[Plugin] = (),
    overrides: Overrides = (),
    pictures: bool = True,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Swept:
    """`run` at every combination of `values`, such as {"potential.drag": [10, 100]}. `options` are those of `run`."""
    for key in ("observers", "duration_s"):
        if key in values and options.get(key) is not None:
            raise UsageError(f"{key} is swept, so it cannot also be set for all runs.")
    points, plugins = grid(values), Registry(plugins).plugins
    changes = list(overrides.items() if isinstance(overrides, Mapping) else overrides)
    pipelines = {
        " ".join(describe_settings(point)): load(pipeline, plugins, [*changes, *point.items()]) for point in points
    }
    if not values or len(pipelines) < len(points):
        raise UsageError("A sweep needs a key with its values, and each value once, as in potential.drag=5,10.")
    stimuli, places = find_stimuli(inputs), layout.folder_names(pipelines)
    request = digest_of([each.to_dict() for each in pipelines.values()], [each.path for each in stimuli], options)
    label = f"{next(iter(pipelines.values())).name}-sweep"
    folder = (
        Path(out).expanduser()
        if out
        else layout.default_folder(label, lambda each: read_sweep(each).get("request") == request)
    )

    done, columns = Swept(folder), _columns(points)
    refuse_foreign(folder)
    # Each run guards its own subfolder.
    with Executor(workers, scheduler) as executor, held(folder, lambda: None, overwrite):
        write_sweep(folder, {"request": request, "runs": places, "columns": columns})
        options |= {"pictures": pictures, "overwrite": overwrite, "executor": executor}
        with progress.bar(label, len(pipelines)) as bar:
            for name, each in pipelines.items():
                done.runs[name] = run(each, stimuli, folder / places[name], **options)
                if bar:
                    bar.advance()
        if pictures:
            done.sheets = write_sheets(folder, done.runs, columns)
    return done


def refuse_foreign(folder: Path) -> None:
    foreign = [name for name in (layout.SWEEP, layout.SHEETS) if (folder / name).exists()]
    if foreign and not read_sweep(folder):
        raise UsageError(f"{folder} already holds {' and '.join(foreign)}, from elsewhere. Choose another --out.")


def write_sheets(folder: Path, runs: Mapping[str, Run], columns: int) -> list[Path]:
    stimuli = {name: result.stimulus for done in runs.values() for name, result in done.results.items()}
    names, trials = [each.name for each in stimuli.values()], [each.trial for each in stimuli.values()]
    paths = []
    for name, output_name in zip(stimuli, layout.output_names(names, trials), strict=True):
        results = {label: done.results[name] for label, done in runs.items() if name in done.results}
        sheet = contact_sheet(results, columns)
        paths.append(path := folder / layout.SHEETS / f"{output_name}.jpg")
        with atomic_write(path) as partial:
            partial.write_bytes(encode(sheet, path.suffix))
    return paths


def read_sweep(folder: Path) -> dict[str, Any]:
    """The record of the sweep in a folder, with the subfolder of each of its `runs`. Empty if there is none."""
    with suppress(OSError, ValueError, TypeError):
        record = dict(json.loads((folder / layout.SWEEP).read_bytes()))
        if isinstance(record.get("runs"), dict):
            return record
    return {}


def write_sweep(folder: Path, record: Mapping[str, Any]) -> None:
    with atomic_write(folder / layout.SWEEP) as partial:
        partial.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def _columns(points: list[dict[str, Any]]) -> int:
    """A row of a sheet holds the values of the last key, unless they are too many."""
    leading = [list(point.values())[:-1] for point in points]
    count = leading.count(leading[0])
    return count if 1 < count <= _MOST_COLUMNS else math.ceil(math.sqrt(len(points)))
