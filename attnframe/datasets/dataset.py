"""Human gaze on a set of stimuli, in the one form that every reader ends in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from attnframe.core.scanpath import Scanpath
from attnframe.datasets.areas import Area
from attnframe.datasets.detection import Detection
from attnframe.stimuli import Stimulus


@dataclass(frozen=True, eq=False)
class Trial:
    """One person's one look at a stimulus."""

    observer: str
    trial: str
    """Tells apart the looks of one person at one stimulus."""
    scanpath: Scanpath
    """Rows of x, y, onset_s, duration_s, in zero-based image pixels. In a `Dataset` there is at least one row, all
    lie on the image, and every onset is known. A duration that was not recorded is NaN."""
    conditions: Mapping[str, str] = field(default_factory=dict)
    """What else is known of the trial, such as the observer's group. One that the trial lacks has no key."""
    onsets_filled: bool = False
    """Some or all of the onsets were not measured, and were spread over the viewing time."""


@dataclass(frozen=True, eq=False)
class Viewing:
    """A stimulus, which carries its data set's geometry and viewing time, and the looks at it. There may be none."""

    stimulus: Stimulus
    trials: list[Trial]
    split: str = "train"
    areas: Sequence[Area] = ()


@dataclass(frozen=True)
class Dataset:
    """Stimuli with human fixations."""

    name: str
    viewings: list[Viewing] = field(repr=False)
    starts_at_center: bool = False
    """Each trial's first fixation was forced, and says nothing about the stimulus."""
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, as sentences for the user."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each stimulus that cannot be read is not among the viewings."""
    detection: Detection | None = None
    """How the fixations were found in raw samples. None if they came as fixations."""
    left_out: Mapping[str, Mapping[str, int]] = field(default_factory=dict, repr=False)
    """For each observer, how much was left out or changed for each reason."""
    folder: Path | None = None
    """Where it was read from. A path among the conditions is relative to this."""

    @property
    def onsets_filled(self) -> bool:
        """Some trial's onsets were not measured."""
        return any(trial.onsets_filled for viewing in self.viewings for trial in viewing.trials)
