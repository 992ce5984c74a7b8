"""OSIE, in the layout of its authors' repository."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from attnframe import DatasetReader, Download, InputError, Scanpath, Stimulus, Trial
from attnframe_datasets.matlab import read_variable

FIXATIONS = "data/eye/fixations.mat"
USUAL_SPLITS = Path(__file__).with_name("osie_splits.json")


@dataclass(frozen=True, kw_only=True)
class Osie(DatasetReader):
    """`fixations{i}.img` names an image, and each of its `subjects` has one-based positions and durations in ms."""

    address: str

    def trials(self, root: Path, stimuli: Sequence[Stimulus], notes: list[str]) -> Mapping[str, list[Trial]]:
        path = self.locate(root, FIXATIONS)
        images = {image["img"]: image for image in _as_list(read_variable(path, "fixations"))}
        return {
            stimulus.name: [
                Trial(str(number), "", _scanpath(subject, f"{path}, {stimulus.name}, subject {number}"))
                for number, subject in enumerate(_as_list(images[stimulus.name]["subjects"]), 1)
            ]
            for stimulus in stimuli
            if stimulus.name in images
        }

    def splits(self, root: Path, stimuli: Sequence[Stimulus]) -> list[str]:
        path = root / "splits.json" if (root / "splits.json").exists() else USUAL_SPLITS
        try:
            lists = json.loads(path.read_bytes())
            listed = {name: split for split in ("train", "validation") for name in lists.get(split, [])}
        except (ValueError, AttributeError, TypeError) as error:
            raise InputError(f"{path} must list file names under 'train' and 'validation': {error}.") from None
        return [listed.get(stimulus.name, "test") for stimulus in stimuli]

    def downloads(self) -> list[Download]:
        images = (f"{self.stimulus_folder}/{number}.jpg" for number in range(1001, 1701))
        return [
            Download(self.address + FIXATIONS, FIXATIONS, "md5:8efdf6fe66f38b6e70f854c7ff45aa70"),
            *(Download(self.address + image, image) for image in images),
        ]


def _as_list(cell: Any) -> Any:
    """A cell of one struct loads as that struct."""
    return [cell] if isinstance(cell, dict) else cell


def _scanpath(subject: Mapping[str, Any], source: str) -> Scanpath:
    x, y, duration_ms = (np.array(subject[key], dtype=float, ndmin=1) for key in ("fix_x", "fix_y", "fix_duration"))
    if not len(x) == len(y) == len(duration_ms):
        raise InputError(f"{source}: {len(x)} x, {len(y)} y and {len(duration_ms)} durations do not make a scanpath.")
    return np.column_stack([x - 1, y - 1, np.full(len(x), np.nan), duration_ms / 1000])


OSIE = Osie(
    name="osie",
    description="700 photos, 15 observers (Xu, Jiang, Wang, Kankanhalli and Zhao 2014)",
    stimulus_folder="data/stimuli",
    pixels_per_degree=24,
    duration_s=3,
    address="https://github.com/NUS-VIP/predicting-human-gaze-beyond-pixels/raw/master/",
)
