"""The work on one stimulus: reuse or simulate, then write its files."""

from __future__ import annotations

import functools
import io
import json
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from attnframe.core import saliency
from attnframe.core.maps import Map
from attnframe.core.states import Sample
from attnframe.core.view import View
from attnframe.engine.provenance import stage_key
from attnframe.engine.records import Record
from attnframe.engine.simulation import Outcome, simulate
from attnframe.pictures.animation import write_animation
from attnframe.pictures.canvas import encode
from attnframe.pictures.sheets import maps_sheet
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.result import Result
from attnframe.stimuli import Stimulus
from attnframe.support.errors import AttnframeError, InputError, PluginError, describe_exception
from attnframe.support.files import atomic_write, digest_of
from attnframe.support.layout import output_paths, record_path
from attnframe.support.tables import csv_writer


class Done(NamedTuple):
    result: Result
    digest: str
    reused: bool


class Failure(NamedTuple):
    message: str
    traceback: str = ""


@dataclass(frozen=True)
class Job:
    pipeline: Pipeline
    folder: Path
    seed: int
    device: str
    outputs: frozenset[str]
    """Keys of `OUTPUT_FOLDERS`, to write."""
    owned: frozenset[str]
    """Those and the ones that earlier runs wrote, whose files must go when their result does."""
    settings_key: str
    """A hash of the spec, the seed and the device."""

    def __call__(self, item: tuple[Stimulus, str]) -> Done | Failure:
        """What is wrong with one stimulus is returned. What would stop them all, such as a full disk, is raised."""
        stimulus, output_name = item
        paths = output_paths(self.folder, output_name, self.owned)
        try:
            return self._complete(stimulus, paths)
        except (InputError, PluginError) as error:
            failure = Failure(str(error), traceback.format_exc())
        except (AttnframeError, OSError):
            raise
        except Exception as error:
            failure = Failure(f"{stimulus.name} failed with {describe_exception(error)}", traceback.format_exc())
        _remove(paths)
        return failure

    def _complete(self, stimulus: Stimulus, paths: dict[str, Path]) -> Done:
        spec = self.pipeline.spec
        view, digest = self.pipeline.view(stimulus, self.device), stimulus.digest
        key = digest_of(self.settings_key, digest, repr(stimulus), [stage_key(each, view) for each in spec.stages])
        stored_at = record_path(self.folder, stimulus.name)
        record = Record.load(stored_at, key)
        if record is None:
            # The record goes first and comes back only after this, so a file that stands beside a record is its own.
            stored_at.unlink(missing_ok=True)
            _remove(paths)
        missing = {kind: paths[kind] for kind in self.outputs if not paths[kind].exists()}
        reused = record is not None and "gaze" not in missing
        if record is None or not reused:
            record = _as_record(key, self._simulate(stimulus, view, missing.pop("gaze", None)))
            record.save(stored_at)
        result = self._as_result(record, stimulus, view)
        for kind, path in missing.items():
            with atomic_write(path) as partial:
                self._write(kind, result, partial)
        return Done(result, digest, reused)

    def _simulate(self, stimulus: Stimulus, view: View, trace_path: Path | None) -> Outcome:
        if trace_path is None:
            return simulate(self.pipeline.spec, stimulus, view, self.seed)
        with csv_writer(trace_path, ("observer", "time_s", "x", "y")) as write:

            def trace(observer: int, samples: list[Sample]) -> None:
                write((observer, round(time_s, 6), round(x, 3), round(y, 3)) for time_s, x, y in samples)

            return simulate(self.pipeline.spec, stimulus, view, self.seed, trace)

    def _as_result(self, record: Record, stimulus: Stimulus, view: View) -> Result:
        arrays = record.arrays
        load_mass = functools.partial(_stored_mass, record_path(self.folder, stimulus.name), record.key)
        mean_mass = load_mass if "mean_mass" in arrays else None
        scanpaths = np.split(arrays["fixations"], np.cumsum(arrays["counts"])[:-1])
        duration_s, contributions = json.loads(arrays["summary"].item())
        settings = self.pipeline.spec.saliency
        return Result(stimulus, view, scanpaths, duration_s, contributions, settings, mean_mass, sources=record.sources)

    def _write(self, kind: str, result: Result, path: Path) -> None:
        match kind:
            case "scanpaths":
                path.write_bytes(encode(result.picture(), path.suffix))
            case "maps":
                path.write_bytes(encode(maps_sheet(self.pipeline.spec, result), path.suffix))
            case "animation":
                write_animation(self.pipeline.spec, result, self.seed, path)
            case "saliency":
                density = result.saliency()
                path.write_bytes(encode(np.rint(density * (255 / density.max())).astype(np.uint8), path.suffix))
            case "log_density":
                # Through a buffer, since NumPy's own writing hides the cause when a disk is full.
                np.save(buffer := io.BytesIO(), saliency.log_density(result.saliency()))
                path.write_bytes(buffer.getbuffer())


def _as_record(key: str, outcome: Outcome) -> Record:
    arrays = {
        "fixations": np.concatenate(outcome.scanpaths),
        "counts": np.array([len(scanpath) for scanpath in outcome.scanpaths]),
        "summary": np.array(json.dumps([outcome.duration_s, outcome.contributions])),
    }
    if outcome.mean_mass is not None:
        arrays["mean_mass"] = outcome.mean_mass
    return Record(key, outcome.sources, arrays)


def _stored_mass(path: Path, key: str) -> Map:
    if (record := Record.load(path, key)) is None:
        raise InputError(f"The results in {path.parents[1]} or their inputs have changed since this run. Run it again.")
    return record.arrays["mean_mass"]


def _remove(paths: dict[str, Path]) -> None:
    for path in paths.values():
        path.unlink(missing_ok=True)
