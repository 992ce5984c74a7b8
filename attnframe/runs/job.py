"""The work on one stimulus: reuse or simulate, then write its files."""

import functools
import io
import json
import secrets
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from attnframe.core import saliency
from attnframe.core.maps import Map
from attnframe.core.states import Sample
from attnframe.core.view import View
from attnframe.engine.reuse import SpecKey, declared_files
from attnframe.engine.simulation import Outcome, simulate
from attnframe.pictures.animation import write_animation
from attnframe.pictures.canvas import encode
from attnframe.pictures.contact_sheets import maps_sheet
from attnframe.runs.folder import set_aside, store_in
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.result import Result
from attnframe.stimuli import Stimulus
from attnframe.support.errors import AttnframeError, InputError, PluginError, describe_exception
from attnframe.support.files import atomic_write, file_digest
from attnframe.support.layout import output_paths
from attnframe.support.store import Arrays
from attnframe.support.tables import csv_writer
from attnframe.support.weights import hub_revisions


class Done(NamedTuple):
    result: Result
    key: str
    digest: str
    """Of the stimulus."""
    revisions: dict[str, str]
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
    """Those and the ones that earlier runs wrote, whose files stand and fall with their result."""
    key: SpecKey

    def __call__(self, item: tuple[Stimulus, str]) -> Done | Failure:
        """What is wrong with one stimulus is returned. What would stop them all, such as a full disk, is raised."""
        stimulus, output_name = item
        paths = output_paths(self.folder, output_name, self.owned)
        try:
            return self._complete(stimulus, paths)
        except (InputError, PluginError) as error:
            failure = Failure(str(error), traceback.format_exc())
        except AttnframeError, OSError:
            raise
        except Exception as error:
            failure = Failure(f"{stimulus.label} failed with {describe_exception(error)}", traceback.format_exc())
        set_aside(self.folder, paths.values())
        return failure

    def _complete(self, stimulus: Stimulus, paths: dict[str, Path]) -> Done:
        spec, view, store = self.pipeline.spec, self.pipeline.view(stimulus, self.device), store_in(self.folder)
        # What must not be reused goes under a key that no later run can know.
        key = self.key.on(spec, stimulus, view, self.seed) or secrets.token_hex(32)
        stored = store.load(key)
        digests = dict(stored["files"].tolist()) if stored else {}
        stale = {kind: path for kind, path in paths.items() if path.exists() and file_digest(path) != digests.get(kind)}
        set_aside(self.folder, stale.values())
        # What an earlier run saved is made again too, but for pictures that this one declines.
        missing = {kind for kind in self.outputs | (stale.keys() - {"scanpaths"}) if not paths[kind].exists()}

        def save(arrays: Arrays) -> None:
            files = [(kind, file_digest(path)) for kind, path in paths.items() if path.exists()]
            store.save(key, arrays | {"files": np.array(files, dtype=str)})

        reused = stored is not None and "gaze" not in missing
        if stored is None or not reused:
            save(stored := _as_arrays(self._simulate(stimulus, view, paths["gaze"] if "gaze" in missing else None)))
        result = self._as_result(key, stored, stimulus, view)
        if kinds := sorted(missing - {"gaze"}):
            for kind in kinds:
                with atomic_write(paths[kind]) as partial:
                    self._write(kind, result, partial)
            save(stored)
        read = (path for stage in spec.stages for path in declared_files(stage, view) or ())
        return Done(result, key, stimulus.digest, hub_revisions(read), reused)

    def _simulate(self, stimulus: Stimulus, view: View, trace_path: Path | None) -> Outcome:
        if trace_path is None:
            return simulate(self.pipeline.spec, stimulus, view, self.seed)
        with csv_writer(trace_path, ("observer", "time_s", "x", "y")) as write:

            def trace(observer: int, samples: list[Sample]) -> None:
                write((observer, round(time_s, 6), round(x, 3), round(y, 3)) for time_s, x, y in samples)

            return simulate(self.pipeline.spec, stimulus, view, self.seed, trace)

    def _as_result(self, key: str, arrays: Arrays, stimulus: Stimulus, view: View) -> Result:
        mean_mass = functools.partial(_stored_mass, self.folder, key) if "mean_mass" in arrays else None
        scanpaths = np.split(arrays["fixations"], np.cumsum(arrays["counts"])[:-1])
        duration_s, contributions = json.loads(arrays["summary"].item())
        return Result(stimulus, view, scanpaths, duration_s, contributions, mean_mass, self.pipeline.spec.saliency)

    def _write(self, kind: str, result: Result, path: Path) -> None:
        match kind:
            case "scanpaths":
                path.write_bytes(encode(result.picture(), path.suffix))
            case "maps":
                path.write_bytes(encode(maps_sheet(self.pipeline.spec, result), path.suffix))
            case "animation":
                write_animation(self.pipeline.spec, result, self.seed, path)
            case "saliency":
                # In 16 bits and rounded up, since the faint parts of a map decide its KL and its likelihood.
                density = result.saliency()
                path.write_bytes(encode(np.ceil(density / density.max() * 65535).astype(np.uint16), path.suffix))
            case "log_density":
                # Through a buffer, since NumPy's own writing hides the cause when a disk is full.
                np.save(buffer := io.BytesIO(), saliency.log_density(result.saliency()))
                path.write_bytes(buffer.getbuffer())


def _as_arrays(outcome: Outcome) -> Arrays:
    return {
        "fixations": np.concatenate(outcome.scanpaths),
        "counts": np.array([len(scanpath) for scanpath in outcome.scanpaths]),
        "summary": np.array(json.dumps([outcome.duration_s, outcome.contributions])),
        **({"mean_mass": outcome.mean_mass()} if outcome.mean_mass else {}),
    }


def _stored_mass(folder: Path, key: str) -> Map:
    if (stored := store_in(folder).load(key)) is None:
        raise InputError(f"The results in {folder} or their inputs have changed since this run. Run it again.")
    return stored["mean_mass"]
