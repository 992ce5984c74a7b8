"""A user's own data set: a folder with `stimuli/`, a table of fixations and optionally `dataset.yaml`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from attnframe.core.view import Size
from attnframe.datasets.dataset import Trial
from attnframe.datasets.names import match_names
from attnframe.datasets.reader import DatasetReader
from attnframe.datasets.settings import StudySettings
from attnframe.datasets.splits import TEST, TRAIN
from attnframe.datasets.table import read_fixations
from attnframe.stimuli import Stimulus
from attnframe.support.errors import InputError

SETTINGS_FILES = ("dataset.yaml", "dataset.yml")


@dataclass(frozen=True, kw_only=True)
class Study(DatasetReader):
    """Reads a study folder as its settings describe it."""

    settings: StudySettings

    @classmethod
    def at(cls, folder: Path) -> Study:
        file = next((folder / name for name in SETTINGS_FILES if (folder / name).exists()), None)
        settings = StudySettings.read(file) if file else StudySettings()
        return cls(
            name=folder.resolve().name,
            pixels_per_degree=settings.pixels_per_degree,
            duration_s=settings.duration_s,
            starts_at_center=settings.starts_at_center,
            settings=settings,
        )

    def geometry(self, size: Size) -> float | None:
        screen = self.settings.screen
        return self.pixels_per_degree or (screen.image_pixels_per_degree(size) if screen else None)

    def splits(self, root: Path, stimuli: Sequence[Stimulus]) -> list[str]:
        if self.settings.splits is None:
            return super().splits(root, stimuli)
        known = [stimulus.name for stimulus in stimuli]
        listed: dict[str, str] = {}
        for split, names in self.settings.splits.model_dump(exclude_none=True).items():
            source = f"{root / SETTINGS_FILES[0]}, splits.{split}"
            matches = match_names(names, known, source)
            for name in names:
                if name not in matches:
                    raise InputError(f"{source}: '{name}' is not in {self.stimulus_folder}/.")
                if listed.setdefault(matches[name], split) != split:
                    raise InputError(f"{source}: '{name}' is also under {listed[matches[name]]}. List it once.")
        return [listed.get(name, TRAIN if self.settings.splits.train is None else TEST) for name in known]

    def trials(self, root: Path, stimuli: Sequence[Stimulus], notes: list[str]) -> Mapping[str, list[Trial]]:
        table, screen = self.settings.table, self.settings.screen
        # Names are matched against every split, so that none is taken for another that happens to be asked for.
        trials = read_fixations(self.locate(root, table.file), self.stimuli(root), notes, table)
        for stimulus in stimuli:
            for trial in trials.get(stimulus.name, []):
                points = table.to_pixels(trial.scanpath[:, :2], screen.size_px if screen else stimulus.size)
                trial.scanpath[:, :2] = screen.to_image(points, stimulus.size) if screen else points
        return trials

    def how_to_get(self) -> str:
        return (
            "A study folder holds stimuli/, fixations.csv and optionally dataset.yaml. "
            "For a public data set, give its name with --dataset and its folder with --root."
        )
