"""The four image sets of the FixaTons collection."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attnframe import DatasetReader, InputError, Scanpath, Stimulus, Trial

MAP_FOLDERS = ("FIXATION_MAPS", "SALIENCY_MAPS")
STIMULI_TO_JUDGE_Y, TRIALS_TO_JUDGE_Y, STANDARD_ERRORS_TO_JUDGE_Y = 30, 10, 4


@dataclass(frozen=True, kw_only=True)
class FixaTons(DatasetReader):
    """`SCANPATHS/<stem>/<observer>` has a row `x y start end` for each fixation, in pixels and seconds."""

    stimulus_folder: str = "STIMULI"
    by_hand: str = (
        "The download link of the FixaTons collection (https://github.com/dariozanca/FixaTons) is dead, so ask its "
        "authors or a colleague for a copy. Give this set's folder, which holds STIMULI and SCANPATHS, with --root."
    )
    first_pixel: int = 0
    y_up: bool | None = False
    """None: the set's documents do not say, so its own maps settle it."""

    def trials(self, root: Path, stimuli: Sequence[Stimulus], notes: list[str]) -> Mapping[str, list[Trial]]:
        trials = {stimulus.name: self._recorded(root, stimulus) for stimulus in stimuli}
        if self._points_up(root, notes) if self.y_up is None else self.y_up:
            for stimulus in stimuli:
                for trial in trials[stimulus.name]:
                    trial.scanpath[:, 1] = stimulus.size[1] - trial.scanpath[:, 1]
        return trials

    def _recorded(self, root: Path, stimulus: Stimulus) -> list[Trial]:
        files = (self.locate(root, "SCANPATHS") / Path(stimulus.name).stem).glob("[!.]*")
        return [Trial(file.name, "", self._scanpath(file)) for file in sorted(files, key=lambda file: file.name)]

    def _points_up(self, root: Path, notes: list[str]) -> bool:
        """Whether the fixations fit the set's maps better upside down. Without maps, the pictures' detail serves."""
        folder = next((root / name for name in MAP_FOLDERS if (root / name).is_dir()), None)
        maps = {path.stem: Stimulus(path.name, path) for path in folder.iterdir()} if folder else {}
        gains = []
        for stimulus in self.stimuli(root)[:STIMULI_TO_JUDGE_Y]:
            with suppress(InputError):
                shown = maps.get(Path(stimulus.name).stem)
                levels = (shown or stimulus).picture().mean(axis=2)
                levels = levels if shown else np.hypot(*np.gradient(levels))
                gains += _gains_upside_down(levels, self._recorded(root, stimulus), stimulus.size)
        evidence = np.mean(gains) * len(gains) ** 0.5 / (np.std(gains) + 1e-9) if gains else 0
        source = f"the maps in {folder.name}" if folder else "the detail in the pictures"
        if abs(evidence) >= STANDARD_ERRORS_TO_JUDGE_Y or (folder and evidence):
            notes.append(f"By {source}, y points {'up' if evidence > 0 else 'down'}.")
        elif len(gains) >= TRIALS_TO_JUDGE_Y:
            raise InputError(
                f"{root}: {source} cannot tell whether y points up or down in SCANPATHS. Put the set's own "
                f"{MAP_FOLDERS[0]} beside it."
            )
        else:
            return False
        return bool(evidence > 0)

    def _scanpath(self, file: Path) -> Scanpath:
        try:
            rows = [line.split() for line in file.read_bytes().splitlines() if line.strip()]
            scanpath = np.array(rows, dtype=np.float64).reshape(len(rows), 4)
        except OSError, ValueError:
            raise InputError(f"{file} is not a scanpath: each line must hold x, y, start and end.") from None
        scanpath[:, :2] -= self.first_pixel
        scanpath[:, 3] -= scanpath[:, 2]
        return scanpath


def _gains_upside_down(levels: np.ndarray, trials: Sequence[Trial], size: tuple[int, int]) -> list[float]:
    """For each trial, how much higher the map is under its mirrored fixations, in standard deviations."""
    from scipy.ndimage import gaussian_filter

    step = max(len(levels) // 100, 1)
    coarse = gaussian_filter(
        levels[: len(levels) // step * step].reshape(-1, step, levels.shape[1]).mean(axis=1), (2, 2 * step)
    )
    gain = (coarse[::-1] - coarse) / (coarse.std() + 1e-9)
    shares = (trial.scanpath[:, :2] / size for trial in trials)
    cells = ((each[((each >= 0) & (each < 1)).all(axis=1)] * gain.shape[::-1]).astype(int) for each in shares)
    return [gain[each[:, 1], each[:, 0]].mean() for each in cells if len(each)]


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
TORONTO = FixaTons(name="toronto", description="Photos (Bruce and Tsotsos 2007)", duration_s=4, y_up=None)
KOOTSTRA = FixaTons(name="kootstra", description="Photos (Kootstra, de Boer and Schomaker 2011)", y_up=None)
