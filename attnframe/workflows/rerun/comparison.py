"""From the record of a comparison to the call that repeats it."""

import inspect
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from attnframe.datasets import Dataset, load_dataset
from attnframe.datasets.loading import readers
from attnframe.evaluation.models import Model
from attnframe.evaluation.protocols import PROTOCOLS, Protocol
from attnframe.evaluation.selection import available_metrics
from attnframe.registry import Registry
from attnframe.runs.manifest import FORMAT_VERSION, Manifest
from attnframe.runs.places import Places
from attnframe.support.errors import AttnframeError, InputError
from attnframe.support.libraries import library_versions
from attnframe.support.tables import unguard
from attnframe.workflows.compare.command import compare
from attnframe.workflows.compare.crossfit import FITTED
from attnframe.workflows.compare.folder import RECORD
from attnframe.workflows.compare.provenance import fingerprints
from attnframe.workflows.rerun.changes import Changes
from attnframe.workflows.rerun.differences import read_rows
from attnframe.workflows.rerun.plans import Plan, Repeated, saves_of

Record = dict[str, Any]


def plan_comparison(folder: Path, changes: Changes) -> Plan:
    record = _read(folder)
    runs = {key: Manifest.read(folder / place) for key, place in _run_folders(record)}
    manifests = [each for each in runs.values() if each]
    origin = record.get("provenance") or _pieced_together(folder, record, manifests, changes)
    places = Places(folder, origin["folder"])
    registry = changes.registry(origin["plugin_files"], places)
    changes.of_versions(record["versions"], library_versions())
    changes.of_versions(origin["plugins"], registry.versions())
    for manifest in manifests:
        changes.of_run(manifest, places)

    # An option stands in the record under its own name.
    named = inspect.signature(compare).parameters.keys() - {"models"}
    arguments = {name: value for name, value in record.items() if name in named} | origin["options"]
    arguments |= {"protocol": _protocol(record["protocol"]), "plugins": registry.plugins}
    if "metrics" not in record:
        arguments["metrics"] = _metrics_in(folder, registry)
    source, data = _data(record, origin, places, registry)
    _note_inputs(origin["inputs"], data, changes)
    arguments |= source
    models = [_model(label, entry, origin, registry, places, changes) for label, entry in record["models"].items()]

    def repeat(out: Path, options: Mapping[str, Any]) -> Repeated:
        done = compare(models, out=out, **arguments, **options)  # type: ignore[arg-type]
        again = dict(_run_folders(_read(out)))
        return Repeated(
            {folder / place: out / again[key] for key, place in _run_folders(record) if key in again and runs[key]},
            [
                path.relative_to(folder).as_posix()
                for each in ("*.csv", f"{FITTED}/*.yaml")
                for path in sorted(folder.glob(each))
            ],
            done.failures,
            len(done.stimuli),
        )

    return repeat


def _read(folder: Path) -> Record:
    try:
        record = dict(json.loads((folder / RECORD).read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{folder / RECORD} is damaged, so the comparison cannot be repeated from it.") from error
    if "models" not in record:
        raise InputError(f"The comparison in {folder} is not complete. Its own command carries on from there.")
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(f"A later attnframe wrote {folder / RECORD}. Upgrade this one.")
    return record


def _run_folders(record: Record) -> Iterator[tuple[tuple[str, int], str]]:
    """By model and fold."""
    for label, entry in record["models"].items():
        yield from (
            ((label, number), each["run"]) for number, each in enumerate(entry.get("folds", [entry])) if "run" in each
        )


def _pieced_together(folder: Path, record: Record, manifests: list[Manifest], changes: Changes) -> Record:
    """Format 1 has no provenance of its own, and its runs hold part of it."""
    changes.of_first_format()
    changes.lack("the human gaze that was scored")
    changes.lack("the metrics that were asked for, which are taken from scores.csv")
    if not manifests:
        changes.lack("the stimuli's hashes, and any plugins")
    digests = {each.name: each.sha256 for manifest in manifests for each in manifest.inputs}
    simulated = {entry["spec"]["observers"] for entry in record["models"].values() if "spec" in entry}
    return {
        "folder": None,
        "inputs": {name: {"sha256": digests.get(name)} for name in record["stimuli"]},
        "plugins": {},
        "plugin_files": {path: digest for each in manifests for path, digest in each.plugin_files.items()},
        "sweeps": _sweeps_in(folder),
        # A table with fewer observers lowers the number that is scored, unless that was asked for.
        "options": (saves_of(manifests[0]) if manifests else {})
        | ({"observers": None} if simulated - {record["observers"]} else {}),
    }


def _data(record: Record, origin: Record, places: Places, registry: Registry) -> tuple[Record, Dataset]:
    """The arguments of `compare` that name the data set, and the data set as it is now."""
    scope = record["scope"]
    given = {
        "split": None if scope["split"] == "all" else scope["split"],
        "pixels_per_degree": record["pixels_per_degree"],
    }
    if not (recorded := origin.get("data_folder", scope["location"])):
        raise InputError("The data set of this comparison was made in Python, so its record cannot lead to it.")
    if not (place := places.find(recorded)).exists():
        raise InputError(
            f"The data set at {recorded} is not there. Put it back, or run this in the folder that holds it."
        )
    if "reader" in origin:
        reader, folder = origin["reader"], place
    else:
        reader, folder = _source_of(scope["dataset"], place, registry)
    source = {"dataset": reader or folder, "root": folder if reader else None, **given}
    data = load_dataset(source["dataset"], source["root"], plugins=registry.plugins, **given)
    if origin.get("was_loaded"):
        data = replace(data, viewings=[each for each in data.viewings if each.stimulus.name in origin["inputs"]])
        return {"dataset": data}, data
    return source, data


def _source_of(name: str, stimuli: Path, registry: Registry) -> tuple[str | None, Path]:
    """The reader and the folder of the data set whose stimuli lie there."""
    reader = readers(registry.plugins).get(name)
    for folder in [stimuli, *stimuli.parents][:4] if reader and stimuli.parts[-2:] != (name, "stimuli") else ():
        with suppress(AttnframeError, OSError):
            if reader and reader.stimuli(folder):
                return name, folder
    return None, stimuli.parent


def _note_inputs(recorded: Mapping[str, Record], data: Dataset, changes: Changes) -> None:
    now = fingerprints(data)
    for name, then in recorded.items():
        if name not in now:
            changes.add("Stimuli that are missing", name)
        elif then["sha256"] not in (None, now[name]["sha256"]):
            changes.add("Stimuli that have changed", name)
        if name in now and then.get("gaze") not in (None, now[name]["gaze"]):
            changes.add("Stimuli whose human gaze, conditions, areas or geometry have changed", name)
    if all("gaze" in each for each in recorded.values()):
        for name in sorted(now.keys() - recorded.keys()):
            changes.add("Stimuli that are new", name)


def _model(label: str, entry: Record, origin: Record, registry: Registry, places: Places, changes: Changes) -> Model:
    family, swept = origin["sweeps"].get(label, (label, {}))
    if "spec" in entry:
        return Model(label, changes.pipeline(family, entry["spec"], registry, places), family, swept)
    if not changes.of_file("Tables of fixations", label, table := places.find(entry["table"]), entry["sha256"]):
        raise InputError(f"The table {table} is not there. Put it back, or run this in the folder that holds it.")
    return Model(label, table, label)


def _protocol(recorded: Record) -> Protocol:
    """With the rules that it had then, and what the report of this version shows."""
    rules: Record = {key: tuple(each) if isinstance(each, list) else each for key, each in recorded.items()}
    protocol = Protocol(**rules)
    if named := PROTOCOLS.get(protocol.name):
        return replace(protocol, headline=named.headline, description=named.description)
    return protocol


def _metrics_in(folder: Path, registry: Registry) -> list[str] | None:
    known = {name for metric in available_metrics(registry.plugins) for name in metric.score_names}
    listed = dict.fromkeys(row.get("metric") for row in read_rows(folder / "scores.csv"))
    return [name for name in listed if name in known] or None


def _sweeps_in(folder: Path) -> dict[str, tuple[str, Record]]:
    """The swept keys are the columns of sweep.csv between `pipeline` and `metric`."""
    sweeps = {}
    for row in read_rows(folder / "sweep.csv"):
        keys = list(row)[2 : list(row).index("metric")]
        values = (float(row[key]) if re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?", row[key]) else row[key] for key in keys)
        sweeps[unguard(row["model"])] = unguard(row["pipeline"]), dict(zip(keys, values, strict=True))
    return sweeps
