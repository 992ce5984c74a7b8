"""What a plugin implements to offer a data set."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from attnframe.core.view import Size
from attnframe.datasets.areas import Area
from attnframe.datasets.dataset import Trial
from attnframe.datasets.detection import Detection
from attnframe.datasets.splits import hashed_split
from attnframe.stimuli import Stimulus, find_stimuli
from attnframe.support.errors import InputError


@dataclass(frozen=True)
class Download:
    """A file of a data set that has a direct address."""

    url: str
    path: str
    """Where it goes, below the data set's root."""
    checksum: str | None = None
    """Such as `md5:8efd…`. A stimulus with no published checksum is verified by decoding all of it."""


@dataclass(frozen=True, kw_only=True)
class DatasetReader(ABC):
    """A data set's facts, and how to read its files. Announce instances through the `attnframe_datasets` hook.

    A reader only converts. Leaving out what lies off the image or after the end, filling in onsets and telling the
    user about it are done for all readers alike.
    """

    name: str
    description: str = ""
    """One line on what it holds and who recorded it."""
    stimulus_folder: str = "stimuli"
    """Where the images or videos lie, below the root."""
    pixels_per_degree: float | None = None
    duration_s: float | None = None
    """How long each stimulus was shown. Unset: a video to its end, and a still as long as its longest trial."""
    starts_at_center: bool = False
    """Each trial's first fixation was forced."""
    by_hand: str = ""
    """How to get whatever `downloads` does not."""
    detection: Detection | None = None
    """How `trials` finds the fixations, if the set holds raw samples."""

    @abstractmethod
    def trials(self, root: Path, stimuli: Sequence[Stimulus], notes: list[str]) -> Mapping[str, list[Trial]]:
        """The trials on these stimuli by the stimulus's name, in zero-based pixels with y down and in seconds.

        Unknown times are NaN. Append to `notes` whatever the user should know.
        """

    def stimuli(self, root: Path) -> list[Stimulus]:
        """Those that are there, which may be any part of the set."""
        return find_stimuli([self.locate(root, self.stimulus_folder)])

    def geometry(self, size: Size) -> float | None:
        """Pixels per degree on a stimulus of this size, if that is known."""
        return self.pixels_per_degree

    def geometry_of(self, stimulus: Stimulus) -> float | None:
        """The same, for a set in which it depends on more than the size."""
        return self.geometry(stimulus.size)

    def areas(self, root: Path, notes: list[str]) -> Mapping[str, list[Area]]:
        """The areas of interest, by the stimulus's name."""
        return {}

    def left_out(self) -> Mapping[str, Mapping[str, int]]:
        """For each observer, how many rows the reader itself passed over for each reason."""
        return {}

    def splits(self, root: Path, stimuli: Sequence[Stimulus]) -> list[str]:
        """The split that each of these belongs to."""
        return [hashed_split(stimulus.name) for stimulus in stimuli]

    def downloads(self) -> list[Download]:
        """The files that `attnframe dataset fetch` can get."""
        return []

    def locate(self, root: Path, relative: str) -> Path:
        """A file or folder that the data set must have."""
        if not (root / relative).exists():
            raise InputError(f"{root} has no {relative}. {self.how_to_get()}")
        return root / relative

    def how_to_get(self) -> str:
        return f"Give the folder of {self.name} with --root, or get it with `attnframe dataset fetch {self.name}`."
