"""From data sets to what the networks learn from."""

import math
from dataclasses import dataclass

import numpy as np

from attnframe import Dataset, Scanpath, Stimulus

_MOST_REPEATS = 3


@dataclass(frozen=True, eq=False)
class Example:
    dataset: str
    stimulus: Stimulus
    scanpaths: list[Scanpath]
    """Each begins with its start fixation, and has at least one more."""
    repeats: int = 1
    """How often an epoch shows it."""

    @property
    def fixations(self) -> Scanpath:
        """Those that people chose."""
        return np.concatenate([scanpath[1:] for scanpath in self.scanpaths])


def examples_of(datasets: list[Dataset]) -> list[Example]:
    """The stimuli that have fixations to learn from. A small study's are repeated, or large ones would drown it."""
    most = max(len(dataset.viewings) for dataset in datasets)
    examples = []
    for dataset in datasets:
        repeats = min(math.isqrt(most // max(len(dataset.viewings), 1)), _MOST_REPEATS)
        for viewing in dataset.viewings:
            scanpaths = [_from_start(trial.scanpath, viewing.stimulus, dataset) for trial in viewing.trials]
            if chosen := [scanpath for scanpath in scanpaths if len(scanpath) > 1]:
                examples.append(Example(dataset.name, viewing.stimulus, chosen, repeats))
    return examples


def _from_start(scanpath: Scanpath, stimulus: Stimulus, dataset: Dataset) -> Scanpath:
    """A fixation that was under way at the onset is the start. Otherwise the gaze came from the centre."""
    if dataset.starts_at_center or (stimulus.is_video and scanpath[0, 2] < 0.05):
        return scanpath
    return np.vstack([[*np.subtract(stimulus.size, 1) / 2, 0, np.nan], scanpath])
