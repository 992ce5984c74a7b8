"""The four image sets of the FixaTons collection."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attnframe import DatasetReader, InputError, Scanpath, Stimulus, Trial


@dataclass(frozen=True, kw_only=True)
class FixaTons(DatasetReader):
    """`SCANPATHS/<stem>/<observer>` has a row `x y start end` for each fixation, in pixels and seconds."""

    stimulus_folder: str = "STIMULI"
    by_hand: str = (
        "Download the FixaTons collection from the link at https://github.com/dariozanca/FixaTons, "
        "and give this set's folder, which holds STIMULI and SCANPATHS, with --root."
    )
    first_pixel: int = 0
    y_up: bool = False

    def trials(self, root: Path, stimuli: Sequence[Stimulus], notes: list[str]) -> Mapping[str, list[Trial]]:
        scanpaths = self.locate(root, "SCANPATHS")
        return {
            stimulus.name: [
                Trial(file.name, "", self._scanpath(file, stimulus))
                for file in sorted((scanpaths / Path(stimulus.name).stem).glob("[!.]*"), key=lambda file: file.name)
            ]
            for stimulus in stimuli
        }

    def _scanpath(self, file: Path, stimulus: Stimulus) -> Scanpath:
        try:
            rows = [line.split() for line in file.read_bytes().splitlines() if line.strip()]
            scanpath = np.array(rows, dtype=np.float64).reshape(len(rows), 4)
        except (OSError, ValueError):
            raise InputError(f"{file} is not a scanpath: each line must hold x, y, start and end.") from None
        scanpath[:, :2] -= self.first_pixel
        scanpath[:, 3] -= scanpath[:, 2]
        if self.y_up:
            scanpath[:, 1] = stimulus.size[1] - scanpath[:, 1]
        return scanpath


MIT1003 = FixaTons(
    name="mit1003",
    description="1003 photos, 15 observers (Judd, Ehinger, Durand and Torralba 2009)",
    pixels_per_degree=35,
    duration_s=3,
    starts_at_center=True,
    first_pixel=1,
)
SIENA12 = FixaTons(
    name="siena12",
    description="12 images (Zanca, Serchi, Piu, Rosini and Rufa 2018)",
    duration_s=5,
    starts_at_center=True,
    y_up=True,
)
TORONTO = FixaTons(name="toronto", description="Photos (Bruce and Tsotsos 2007)", duration_s=4)
KOOTSTRA = FixaTons(name="kootstra", description="Photos (Kootstra, de Boer and Schomaker 2011)")
