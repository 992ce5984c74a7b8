"""A user's own data set: a folder with `stimuli/`, the gaze, and optionally conditions, areas and `dataset.yaml`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attnframe.core.view import default_pixels_per_degree
from attnframe.datasets.area_files import read_areas
from attnframe.datasets.areas import Area
from attnframe.datasets.conditions import TrialList
from attnframe.datasets.dataset import Trial
from attnframe.datasets.detection import Detection, detect_fixations
from attnframe.datasets.exports import Export, export_formats, find_exports
from attnframe.datasets.formats import OWN_TABLE
from attnframe.datasets.gaze import Gaze, Trace
from attnframe.datasets.names import match_names
from attnframe.datasets.placing import stated_geometry
from attnframe.datasets.reader import DatasetReader
from attnframe.datasets.settings import StudySettings
from attnframe.datasets.splits import TEST, TRAIN
from attnframe.datasets.study_files import stem, table_named
from attnframe.stimuli import Stimulus, find_stimuli
from attnframe.support.errors import InputError
from attnframe.support.phrases import examples

SETTINGS_FILES = ("dataset.yaml", "dataset.yml")


def settings_file(folder: Path) -> Path | None:
    return next((folder / name for name in SETTINGS_FILES if (folder / name).exists()), None)


def study_stimuli(folder: Path) -> list[Stimulus]:
    if not (folder / "stimuli").exists():
        raise InputError(
            f"{folder} has no stimuli. A study folder holds its pictures or videos in stimuli/, beside the gaze. "
            "For a public data set, give its name with --dataset and its folder with --root."
        )
    return find_stimuli([folder / "stimuli"])


@dataclass(frozen=True, kw_only=True)
class Study(DatasetReader):
    """A study folder, read as its settings describe it. A tracker's files hold some of its facts."""

    settings: StudySettings
    exports: Sequence[Export]
    gaze: Gaze
    recorded: Mapping[str, list[Trial]]
    """The trials on every stimulus, in its pixels. Raw samples are still samples."""

    @classmethod
    def at(
        cls,
        folder: Path,
        plugins: Iterable[Any] = (),
        settings: StudySettings | None = None,
        shown: Sequence[Stimulus] = (),
    ) -> Study:
        """`shown` stands in for the stimuli in the folder."""
        if settings is None:
            settings = StudySettings.read(file) if (file := settings_file(folder)) else StudySettings()
        if settings.detection:
            settings = settings.model_copy(update={"table": settings.table.model_copy(update={"rows": "samples"})})
        # Names are matched against every split, so that none is taken for another that happens to be asked for.
        stimuli = {stimulus.name: stimulus for stimulus in shown or study_stimuli(folder)}
        listed = table_named(folder, "trials")
        gaze = Gaze(settings, stimuli, TrialList.read(listed, list(stimuli)) if listed else None)
        exports = find_exports(folder, settings.table, export_formats(plugins), gaze.remarks)
        for export in exports:
            # One table for the whole study cannot be named after its observer.
            is_whole = (
                len(exports) == 1
                and export.layouts[0] is OWN_TABLE
                and stem(export.path).lower() in ("fixations", "gaze")
            )
            gaze.read(export, required=["observer"] * is_whole)
        recorded = gaze.finish(str(exports[0].path if len(exports) == 1 else folder))
        has_samples = any(isinstance(trial, Trace) for trials in recorded.values() for trial in trials)
        return cls(
            name=folder.resolve().name,
            pixels_per_degree=settings.pixels_per_degree,
            duration_s=settings.duration_s,
            starts_at_center=gaze.starts_at_center if settings.starts_at_center is None else settings.starts_at_center,
            detection=(settings.detection or Detection()) if has_samples else None,
            settings=settings,
            exports=exports,
            gaze=gaze,
            recorded=recorded,
        )

    def sources(self, root: Path) -> list[str]:
        """A sentence on the files of each format."""
        names = defaultdict(list)
        for export in self.exports:
            names[export.layouts[0].name].append(os.path.relpath(export.path, root))
        return [f"Read {examples(files)} in the format `{name}`." for name, files in names.items()]

    def stimuli(self, root: Path) -> list[Stimulus]:
        return list((self.gaze.stimuli or {}).values())

    def geometry_of(self, stimulus: Stimulus) -> float | None:
        return self.gaze.pixels_per_degree.get(stimulus.name) or stated_geometry(self.settings, stimulus.size)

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
        if doubt := self.gaze.frame_doubt():
            raise InputError(
                f"{self.name}: {doubt}. If it was recorded on copies of the stimuli in another size, write "
                "`screen: {size_px: [WIDTH, HEIGHT], image_scale: stretch}` in dataset.yaml, with their size. If it is "
                "in the screen's pixels, describe the `screen`. If it is right, write `table: {coordinates: pixels}`."
            )
        notes += self.gaze.remarks.notes
        return {stimulus.name: self.fixations_on(stimulus) for stimulus in stimuli}

    def fixations_on(self, stimulus: Stimulus) -> list[Trial]:
        pixels_per_degree = (
            stimulus.pixels_per_degree or self.geometry_of(stimulus) or default_pixels_per_degree(stimulus.size)
        )

        def detected(trace: Trial) -> Trial:
            scanpath = detect_fixations(trace.scanpath[:, [2, 0, 1]], pixels_per_degree, self.detection)
            return Trial(trace.observer, trace.trial, scanpath, trace.conditions)

        return [detected(each) if isinstance(each, Trace) else each for each in self.recorded.get(stimulus.name, [])]

    def areas(self, root: Path, notes: list[str]) -> Mapping[str, list[Area]]:
        return read_areas(root, self.stimuli(root), notes)

    def left_out(self) -> Mapping[str, Mapping[str, int]]:
        return self.gaze.remarks.left_out
