"""Finds a data set's reader, and does for every reader what is the same."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from attnframe.core.view import DEFAULT_LONG_SIDE_DEG
from attnframe.datasets.cleaning import Cleaner, longest_trial_s, stated_duration_s
from attnframe.datasets.dataset import Dataset, Trial, Viewing
from attnframe.datasets.reader import DatasetReader
from attnframe.datasets.splits import SPLITS
from attnframe.registry import Registry, origin
from attnframe.stimuli import Stimulus
from attnframe.stimuli.stimulus import check_pixels_per_degree
from attnframe.support.errors import InputError, PluginError, UsageError, suggest
from attnframe.support.files import cache_dir
from attnframe.support.phrases import examples

SUSPECT_VIEWING_S = 100


def load_dataset(
    name_or_folder: str | Path,
    root: str | Path | None = None,
    split: str | None = None,
    pixels_per_degree: float | None = None,
    plugins: Iterable[Any] = (),
) -> Dataset:
    """A public data set by its name and `root` folder, or a study by its folder.

    `split` is train, validation or test; None gives every stimulus. `pixels_per_degree` replaces the set's own.
    """
    if split is not None and split not in SPLITS:
        raise UsageError(f"There is no split '{split}'. {suggest(split, SPLITS)}")
    check_pixels_per_degree(pixels_per_degree)
    return read_dataset(*find_reader(name_or_folder, root, plugins), split, pixels_per_degree)


def read_dataset(
    reader: DatasetReader, folder: Path, split: str | None = None, pixels_per_degree: float | None = None
) -> Dataset:
    stimuli = reader.stimuli(folder)
    splits = dict(zip((stimulus.name for stimulus in stimuli), reader.splits(folder, stimuli), strict=True))
    chosen = [stimulus for stimulus in stimuli if split in (None, splits[stimulus.name])]
    if not chosen:
        counts = ", ".join(f"{count} for {name}" for name, count in Counter(splits.values()).items())
        raise UsageError(f"{reader.name} has no stimulus in the {split} split. {folder} holds {counts or 'none'}.")

    shown, failures = [], {}
    for stimulus in chosen:
        try:
            stimulus.size  # noqa: B018
        except InputError as error:
            failures[stimulus.name] = str(error)
        else:
            shown.append(replace(stimulus, pixels_per_degree=pixels_per_degree or reader.geometry_of(stimulus)))
    viewings, notes, left_out = _read(reader, folder, shown)
    areas = reader.areas(folder, notes)
    viewings = [
        replace(each, split=splits[each.stimulus.name], areas=areas.get(each.stimulus.name, ())) for each in viewings
    ]
    if failures:
        notes.append(f"Stimuli left out because they cannot be read: {examples(failures)}.")
    return Dataset(reader.name, viewings, reader.starts_at_center, notes, failures, reader.detection, left_out, folder)


def readers(plugins: Iterable[Any] = ()) -> dict[str, DatasetReader]:
    """The data sets that plugins offer, by name."""
    found: dict[str, DatasetReader] = {}
    for reader in Registry(plugins).collect("attnframe_datasets"):
        if not isinstance(reader, DatasetReader):
            raise PluginError(f"attnframe_datasets() must return instances of DatasetReader, not {reader!r}.")
        if (first := found.setdefault(reader.name, reader)) is not reader:
            raise UsageError(
                f"Two data sets are called '{reader.name}': {origin(type(first))} and {origin(type(reader))}."
            )
    return found


def default_root(name: str) -> Path:
    """Where a data set is fetched to and read from when no root is given."""
    return cache_dir() / "datasets" / name


def find_reader(
    name_or_folder: str | Path, root: str | Path | None, plugins: Iterable[Any]
) -> tuple[DatasetReader, Path]:
    plugins = list(plugins)
    known = readers(plugins)
    if isinstance(name_or_folder, str) and name_or_folder in known:
        return known[name_or_folder], Path(root or default_root(name_or_folder))
    folder = Path(name_or_folder)
    if not folder.is_dir():
        raise UsageError(f"'{folder}' is neither a study's folder nor a known data set. {suggest(str(folder), known)}")
    if root is not None:
        raise UsageError(f"'{folder}' is a study's folder, so leave out --root. That is for {', '.join(known)}.")
    # Only studies need the table library.
    from attnframe.datasets.study import Study

    return Study.at(folder, plugins), folder


def _read(
    reader: DatasetReader, root: Path, stimuli: Sequence[Stimulus]
) -> tuple[list[Viewing], list[str], dict[str, Counter[str]]]:
    notes: list[str] = []
    recorded = reader.trials(root, stimuli, notes)
    cleaner = Cleaner(reader.name, reader.starts_at_center)
    for observer, counts in reader.left_out().items():
        cleaner.left_out[observer].update(counts)
    viewings = []
    for stimulus in stimuli:
        trials = recorded.get(stimulus.name, [])
        duration_s = _viewing_time_s(reader, stimulus, trials)
        cleaned = cleaner.clean(trials, stimulus.size, duration_s or math.inf)
        viewings.append(Viewing(replace(stimulus, duration_s=duration_s), cleaned))
    notes += cleaner.finish()

    if reader.detection:
        thresholds = ", ".join(f"{key} {value:g}" for key, value in reader.detection.stage().items() if key != "use")
        notes.append(f"Fixations were detected in raw samples by `{reader.detection.method}`, with {thresholds}.")
    if unseen := [viewing.stimulus.name for viewing in viewings if not viewing.trials]:
        notes.append(f"Stimuli without human fixations: {examples(unseen)}.")
    if any(stimulus.pixels_per_degree is None for stimulus in stimuli):
        notes.append(f"The viewing geometry is not given, so a stimulus's long side spans {DEFAULT_LONG_SIDE_DEG:g}°.")
    stills = (viewing for viewing in viewings if not viewing.stimulus.is_video)
    if reader.duration_s is None and not all(_has_own_durations(viewing.trials) for viewing in stills):
        notes.append(
            "The viewing time is not given, so a still lasts as long as its longest trial, or 3 s if none has times."
        )
    return viewings, notes, dict(cleaner.left_out)


def _has_own_durations(trials: Sequence[Trial]) -> bool:
    return bool(trials) and all(map(stated_duration_s, trials))


def _viewing_time_s(reader: DatasetReader, stimulus: Stimulus, trials: Sequence[Trial]) -> float | None:
    """None for a video that runs to its end. Only decoding tells when that is, so gaze is cut where it is played."""
    if stimulus.is_video and any(np.isnan(trial.scanpath[:, 2]).any() for trial in trials):
        raise InputError(f"{reader.name}: gaze on the video {stimulus.name} needs every fixation's onset.")
    if _has_own_durations(trials):
        return max(stated_duration_s(trial) or 0 for trial in trials)
    if reader.duration_s is None:
        return None if stimulus.is_video else longest_trial_s(trials)
    if reader.duration_s > SUSPECT_VIEWING_S and reader.duration_s > 100 * longest_trial_s(trials) and trials:
        raise InputError(
            f"{reader.name}: duration_s is {reader.duration_s:g}, but the trials on {stimulus.name} last "
            f"{longest_trial_s(trials):g} s. If that is in milliseconds, write it in seconds."
        )
    return reader.duration_s
