"""Gets each model's scanpaths: from its table, or by simulation in a run folder of its own."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from attnframe.datasets import Cleaner, Trial, read_fixations
from attnframe.errors import InputError, UsageError
from attnframe.evaluation.prediction import Prediction
from attnframe.files import digest_of
from attnframe.metrics.pairs import DURATION, ONSET
from attnframe.pipeline import Pipeline
from attnframe.results.job import Failure
from attnframe.results.layout import MANIFEST
from attnframe.results.manifest import Manifest
from attnframe.results.run import Run
from attnframe.stimuli import Stimulus

RUNS = "runs"
_WHOLE_VIEWING_SHARE = 0.8


@dataclass
class Table:
    """Another program's fixations."""

    predictions: dict[str, Prediction] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path, stimuli: Sequence[Stimulus]) -> Table:
        """Under the same checks as a table of human fixations."""
        table, cleaner = cls(), Cleaner(str(path))
        recorded = read_fixations(path, stimuli, table.notes)
        for stimulus in stimuli:
            trials = recorded.get(stimulus.name, [])
            has_onsets = not any(np.isnan(trial.scanpath[:1, ONSET]).any() for trial in trials)
            if stimulus.is_video and any(np.isnan(trial.scanpath[:, ONSET]).any() for trial in trials):
                raise InputError(f"{path}: gaze on the video {stimulus.name} needs every fixation's onset.")
            if trials := cleaner.clean(trials, stimulus.size, stimulus.duration_s or math.inf):
                table.predictions[stimulus.name] = _as_prediction(trials, has_onsets)
        table.notes += cleaner.finish()
        end_s = max((np.nansum(each[-1, ONSET:]) for each in table._scanpaths()), default=0)
        viewing_s = min((each.duration_s for each in stimuli if each.duration_s), default=0)
        if end_s < _WHOLE_VIEWING_SHARE * viewing_s:
            table.notes.append(f"It ends before the viewing does. --duration {end_s:.3g} cuts the humans there too.")
        if untimed := sum(np.isnan(each[:, DURATION]).any() for each in table._scanpaths()):
            table.notes.append(f"Scanpaths that lack durations, whose scores of duration are undefined: {untimed}.")
        if not all(each.has_onsets for each in table.predictions.values()):
            table.notes.append("Without its onset, a first fixation is not taken for a start fixation, and is scored.")
        return table

    def observer_counts(self) -> list[int]:
        return [len(each.scanpaths) for each in self.predictions.values()]

    def _scanpaths(self) -> list[np.ndarray]:
        return [scanpath for each in self.predictions.values() for scanpath in each.scanpaths]


def _as_prediction(trials: Sequence[Trial], has_onsets: bool) -> Prediction:
    return Prediction([trial.scanpath for trial in trials], [trial.observer for trial in trials], has_onsets)


def run_folder(out: Path, label: str, pipeline: Pipeline, *settings: object) -> Path:
    """Named by what it simulates, so that a changed model never replaces an earlier one and a renamed one is found."""
    key = digest_of(pipeline.to_dict(), settings)[:10]
    readable = re.sub(r"[^\w.=+-]+", "_", label)[:60].lstrip(".")
    return min((out / RUNS).glob(f"*-{key}"), default=out / RUNS / f"{readable}-{key}")


def simulate(
    run: Callable[..., Run], pipeline: Pipeline, folder: Path, wanted: Sequence[str], stimuli: Sequence[Stimulus]
) -> Run:
    """Runs the `wanted` ones of the stimuli. Those that the folder holds from an earlier comparison stay in it."""
    earlier = Manifest.read(folder / MANIFEST)
    names = {*wanted, *(each.name for each in (earlier.inputs if earlier else ()))}
    start = functools.partial(run, pipeline, [each for each in stimuli if each.name in names], folder)
    try:
        return start()
    except UsageError:
        # The folder belongs to the comparison, which has already settled that these inputs may follow the earlier
        # ones. What is unchanged is still reused, and any other mistake is raised again.
        return start(overwrite=True)


def video_length_s(stimulus: Stimulus) -> float | Failure:
    """Found by decoding, since a container's own figure can be wrong. The last frame lasts as the one before it."""
    before_s = last_s = 0.0
    try:
        for _, time_s in stimulus.frames():
            before_s, last_s = last_s, time_s
    except InputError as error:
        return Failure(str(error))
    return 2 * last_s - before_s or math.inf


def counted_stimuli(count: int) -> str:
    return "1 stimulus" if count == 1 else f"{count} stimuli"
