"""Another program's table of fixations, as a model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from attnframe.datasets import Cleaner, Trial, read_fixations
from attnframe.evaluation.prediction import Prediction, start_within_s
from attnframe.evaluation.truth import START_WITHIN_S
from attnframe.metrics.pairs import DURATION, ONSET
from attnframe.runs.manifest import Manifest
from attnframe.stimuli import Stimulus
from attnframe.stimuli.conditions import TARGET
from attnframe.support.errors import InputError
from attnframe.support.files import file_digest
from attnframe.support.layout import FIXATIONS

_WHOLE_VIEWING_SHARE = 0.8


@dataclass
class ExternalTable:
    """Another program's fixations."""

    predictions: dict[str, Prediction] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    onsets_filled: bool = False

    @classmethod
    def read(cls, path: Path, stimuli: Sequence[Stimulus]) -> ExternalTable:
        """Under the same checks as a table of human fixations."""
        table, cleaner = cls(), Cleaner(str(path))
        run = Manifest.read(path.parent) if path.name == FIXATIONS else None
        recorded, content = (
            read_fixations(path, list({it.name: it for it in stimuli}.values()), table.notes),
            file_digest(path),
        )
        targets = {(each.name, each.trial): each.conditions.get(TARGET) for each in run.inputs} if run else {}
        for stimulus in stimuli:
            trials = [each for each in recorded.get(stimulus.name, []) if _may_seek(each, stimulus, targets)]
            has_onsets = not any(np.isnan(trial.scanpath[:1, ONSET]).any() for trial in trials)
            if stimulus.is_video and any(np.isnan(trial.scanpath[:, ONSET]).any() for trial in trials):
                raise InputError(f"{path}: gaze on the video {stimulus.name} needs every fixation's onset.")
            if trials := cleaner.clean(trials, stimulus.size, stimulus.duration_s or math.inf):
                table.predictions[stimulus.label] = _as_prediction(trials, has_onsets, content, run)
                table.onsets_filled |= any(trial.onsets_filled for trial in trials)
        table.notes += cleaner.finish()
        end_s = max((np.nansum(each[-1, ONSET:]) for each in table._scanpaths()), default=0)
        viewing_s = min((each.duration_s for each in stimuli if each.duration_s), default=0)
        if end_s < _WHOLE_VIEWING_SHARE * viewing_s:
            table.notes.append(f"It ends before the viewing does. --duration {end_s:.3g} cuts the humans there too.")
        if untimed := sum(np.isnan(each[:, DURATION]).any() for each in table._scanpaths()):
            table.notes.append(f"Scanpaths that lack durations, whose scores of duration are undefined: {untimed}.")
        if any(np.isnan(trial.scanpath[:1, ONSET]).any() for trials in recorded.values() for trial in trials):
            table.notes.append("Without its onset, a first fixation is not taken for a start fixation, and is scored.")
        return table

    def observer_counts(self) -> list[int]:
        return [len(each.scanpaths) for each in self.predictions.values()]

    def _scanpaths(self) -> list[np.ndarray]:
        return [scanpath for each in self.predictions.values() for scanpath in each.scanpaths]


def _may_seek(trial: Trial, stimulus: Stimulus, targets: Mapping[tuple[str, str], str | None]) -> bool:
    """Not if the table, or the record of its run, names another target. Pictures go by their files' names."""
    own = trial.conditions.get(TARGET) or targets.get((stimulus.name, trial.trial)) or targets.get((stimulus.name, ""))
    wanted = stimulus.conditions.get(TARGET)
    return not (own and wanted) or PureWindowsPath(own).name.casefold() == PureWindowsPath(wanted).name.casefold()


def _as_prediction(trials: Sequence[Trial], has_onsets: bool, content: str, run: Manifest | None) -> Prediction:
    """`run` is the record beside a table that `attnframe run` wrote, which tells how its scanpaths start.

    The observers of any other table may be people, so they count as a sample. They are not the study's own.
    """
    people = [trial.observer for trial in trials]
    forced = run is not None and any("start_x" in each.conditions for each in run.inputs)
    start_s = start_within_s(run.spec, forced) if run else START_WITHIN_S
    identities = None if run else [f"{content}\n{each}" for each in people]
    return Prediction([trial.scanpath for trial in trials], people, start_s if has_onsets else None, identities)
