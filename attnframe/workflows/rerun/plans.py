"""From the record of a run or a sweep to the call that repeats it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from attnframe.runs.manifest import Manifest
from attnframe.runs.places import Places
from attnframe.runs.run import Run, run
from attnframe.stimuli.conditions import TARGET, target_picture
from attnframe.support import layout
from attnframe.support.errors import InputError
from attnframe.workflows.rerun.changes import Changes
from attnframe.workflows.sweep import refuse_foreign, write_sheets, write_sweep


@dataclass
class Repeated:
    runs: dict[Path, Path] = field(default_factory=dict)
    """For the folder of each earlier run, that of the new one."""
    files: list[str] = field(default_factory=list)
    """Further results, by their names in either folder."""
    failures: dict[str, str] = field(default_factory=dict)
    succeeded: int = 0

    def add(self, earlier: Path, done: Run, prefix: str = "") -> None:
        self.runs[earlier] = done.folder
        self.failures |= {prefix + name: prefix + message for name, message in done.failures.items()}
        self.succeeded += len(done.results)


Plan = Callable[[Path, Mapping[str, Any]], Repeated]
"""Takes the new folder, and the options `overwrite`, `workers` and `scheduler`."""


def plan_run(folder: Path, changes: Changes) -> Plan:
    start = _run_again(folder, changes)

    def repeat(out: Path, options: Mapping[str, Any]) -> Repeated:
        (done := Repeated()).add(folder, start(out, options))
        return done

    return repeat


def plan_sweep(folder: Path, record: Mapping[str, Any], changes: Changes) -> Plan:
    places = {label: place for label, place in record["runs"].items() if layout.is_below(place)}
    starts = {label: _run_again(folder / place, changes) for label, place in places.items()}

    def repeat(out: Path, options: Mapping[str, Any]) -> Repeated:
        refuse_foreign(out)
        done, runs = Repeated(), {label: start(out / places[label], options) for label, start in starts.items()}
        for label, each in runs.items():
            done.add(folder / places[label], each, f"{label}: ")
        write_sweep(out, record)
        if (folder / layout.SHEETS).exists():
            write_sheets(out, runs, record["columns"])
        return done

    return repeat


def saves_of(manifest: Manifest) -> dict[str, Any]:
    """The options of `run` that write what this one has."""
    saves = [name for name in manifest.outputs if name not in ("scanpaths", "log_density")]
    return {"save": saves, "pictures": "scanpaths" in manifest.outputs}


def _run_again(folder: Path, changes: Changes) -> Callable[[Path, Mapping[str, Any]], Run]:
    if (manifest := Manifest.read(folder)) is None or not manifest.complete:
        raise InputError(f"The run in {folder} is not complete. Its own command carries on from where it stopped.")
    places, stimuli = Places(folder, manifest.folder), []
    for each in manifest.inputs:
        if each.path is None:
            changes.add("Stimuli that were arrays, and cannot be had again", each.name)
        elif changes.of_file("Stimuli", each.name, path := places.find(each.path), each.sha256):
            stimuli.append(each.stimulus(path))
    if not stimuli:
        raise InputError(
            f"None of the stimuli of {folder} is there, such as {manifest.inputs[0].path or manifest.inputs[0].name}. "
            "Put them back, or run this in the folder that holds them."
        )
    for index, stimulus in enumerate(stimuli):
        if picture := target_picture(stimulus.conditions):
            stimuli[index] = replace(
                stimulus, conditions={**stimulus.conditions, TARGET: str(places.find(str(picture)))}
            )
            if str(picture) not in manifest.files:
                changes.lack("the contents of the targets' pictures")
    pipeline, settings = changes.of_run(manifest, places), saves_of(manifest)
    return lambda out, options: run(
        pipeline, stimuli, out, seed=manifest.seed, device=manifest.device, **settings, **options
    )
