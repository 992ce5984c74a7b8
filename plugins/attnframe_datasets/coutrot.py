"""Coutrot's first database: videos, with one sample of each observer's gaze for each frame."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from attnframe import DatasetReader, Download, InputError, Scanpath, Stimulus, Trial, default_pixels_per_degree
from attnframe.datasets import Detection, detect_fixations
from attnframe_datasets.matlab import read_variable

GAZE = "coutrot_database1.mat"
SITE = "http://antoinecoutrot.magix.net/public/"


@dataclass(frozen=True, kw_only=True)
class Coutrot(DatasetReader):
    """`<sound condition>.clip_<n>.data` is [x or y, frame, observer], with NaN where the eye was lost.

    Each person saw a clip under one condition, so the conditions are pooled as different observers.
    """

    def trials(self, root: Path, stimuli: Sequence[Stimulus], notes: list[str]) -> Mapping[str, list[Trial]]:
        conditions = read_variable(self.locate(root, GAZE), "Coutrot_Database1")
        conditions.pop("Header", None)
        return {
            stimulus.name: [
                Trial(f"{condition}-{number}", "", scanpath, {"sound": condition})
                for condition, clips in conditions.items()
                if stimulus.path and stimulus.path.stem in clips
                for number, scanpath in enumerate(_scanpaths(clips[stimulus.path.stem], stimulus, self.detection), 1)
            ]
            for stimulus in stimuli
        }

    def downloads(self) -> list[Download]:
        return [Download(f"{SITE}assets/{GAZE}", GAZE, "md5:e32e408d4970e74607234df4133a4ae2")]


def _scanpaths(clip: Mapping[str, Any], stimulus: Stimulus, detection: Detection | None) -> Iterator[Scanpath]:
    info = clip["info"]
    # An axis of one observer is lost on loading.
    gaze = np.atleast_3d(np.asarray(clip["data"], dtype=np.float64))
    if len(gaze) != 2 or not gaze.size:
        raise InputError(f"{GAZE}: the gaze on {stimulus.name} has the shape {gaze.shape}, not (2, frames, observers).")
    gaze = gaze * np.divide(stimulus.size, (info["vidwidth"], info["vidheight"]))[:, None, None]
    times_s = np.arange(gaze.shape[1]) / info["fps"]
    pixels_per_degree = stimulus.pixels_per_degree or default_pixels_per_degree(stimulus.size)
    for x, y in gaze.transpose(2, 0, 1):
        yield detect_fixations(np.column_stack([times_s, x, y]), pixels_per_degree, detection)


COUTROT1 = Coutrot(
    name="coutrot1",
    description="60 videos, 72 observers over 4 sound conditions (Coutrot and Guyader)",
    stimulus_folder="ERB3_Stimuli",
    detection=Detection(),
    by_hand=f"Download ERB3_Stimuli.zip from the link at {SITE}databases.html, and unpack it beside {GAZE}.",
)
