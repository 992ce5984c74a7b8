"""Stimuli under the conditions of their trials, and where a search has found its target."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from attnframe.core.scanpath import Scanpath
from attnframe.core.view import default_pixels_per_degree
from attnframe.datasets.areas import Area
from attnframe.datasets.dataset import Dataset, Trial, Viewing
from attnframe.stimuli import Stimulus
from attnframe.stimuli.conditions import START, TARGET, target_picture
from attnframe.support.errors import UsageError, suggest

FOUND_WITHIN_DEG = 0.5


def by_target(dataset: Dataset) -> list[Viewing]:
    """A viewing for each stimulus and target, whose stimulus is under the conditions that all its trials share."""
    viewings = []
    for viewing in dataset.viewings:
        searches = defaultdict(list)
        for trial in viewing.trials:
            searches[trial.conditions.get(TARGET, "")].append(trial)
        for target, trials in sorted(searches.items()):
            shared = {
                name: text
                for name, text in trials[0].conditions.items()
                if all(each.conditions.get(name) == text for each in trials)
            }
            stimulus = viewing.stimulus.under(_whole_start(shared), dataset.folder or ".")
            stimulus = replace(stimulus, trial=target or "without a target") if len(searches) > 1 else stimulus
            viewings.append(replace(viewing, stimulus=stimulus, trials=trials))
        viewings += [] if searches else [viewing]
    return viewings


def shown(viewing: Viewing, trial: Trial, folder: Path | None) -> Stimulus:
    """The stimulus as it was in one trial."""
    return viewing.stimulus.under(trial.conditions, folder or ".")


def target_area(viewing: Viewing) -> Area | None:
    """Of a viewing from `by_target`: the area that is named as its target is, or else `target`."""
    if (target := viewing.stimulus.conditions.get(TARGET)) is None:
        return None
    picture = target_picture(viewing.stimulus.conditions)
    areas = {area.name.casefold(): area for area in viewing.areas}
    names = (picture.name, picture.stem, TARGET) if picture else (target, TARGET)
    return next((areas[name.casefold()] for name in names if name.casefold() in areas), None)


def found_at(viewing: Viewing, scanpath: Scanpath) -> int | None:
    """The index of the first fixation after the start, which is row 0, that lies on the target or just beside it."""
    if (area := target_area(viewing)) is None:
        return None
    stimulus = viewing.stimulus
    margin_px = FOUND_WITHIN_DEG * (stimulus.pixels_per_degree or default_pixels_per_degree(stimulus.size))
    x, y, onsets_s, _ = scanpath[1:].T
    hits = np.flatnonzero(area.contains(x, y, onsets_s, margin_px))
    return int(hits[0]) + 1 if len(hits) else None


def under_table(stimuli: Sequence[Stimulus], path: Path) -> list[Stimulus]:
    """Each stimulus once for each different row of conditions that a table such as `trials.csv` has for it."""
    from attnframe.datasets.conditions import TrialList

    if not path.is_file():
        raise UsageError(f"There is no file {path}. --conditions takes a table such as a study's trials.csv.")
    known = [stimulus.name for stimulus in stimuli]
    rows = defaultdict(list)
    for row in TrialList.read(path, known).rows:
        rows[row.get("stimulus", "")].append(row)
    for name in sorted(rows.keys() - {"", *known}):
        raise UsageError(
            f"{path}, line {rows[name][0]['line']}: the stimulus '{name}' is not among the inputs. Add it to them, or "
            f"remove its rows. {suggest(name, known[:20])}"
        )
    return [each for stimulus in stimuli for each in _trials_of(stimulus, rows[stimulus.name] or rows[""], path)]


def _trials_of(stimulus: Stimulus, rows: Sequence[Mapping[str, str]], path: Path) -> list[Stimulus]:
    """Trials keep the table's names for them if those tell them apart, and are otherwise counted from 1."""
    distinct: dict[object, tuple[str, Stimulus]] = {}
    for row in rows:
        conditions = {name: text for name, text in row.items() if name not in ("line", "stimulus", "observer", "trial")}
        try:
            trial = stimulus.under(conditions, path.parent)
        except UsageError as error:
            raise UsageError(f"{path}, line {row['line']}: {error}") from None
        distinct.setdefault(frozenset(conditions.items()), (row.get("trial", ""), trial))
    if len(distinct) <= 1:
        return [trial for _, trial in distinct.values()] or [stimulus]
    are_named = len({name for name, _ in distinct.values()} - {""}) == len(distinct)
    numbered = enumerate(distinct.values(), 1)
    return [replace(trial, trial=name if are_named else str(number)) for number, (name, trial) in numbered]


def _whole_start(conditions: Mapping[str, str]) -> dict[str, str]:
    """Trials that start on one line share half a start, which is none."""
    is_whole = all(name in conditions for name in START)
    return {name: text for name, text in conditions.items() if is_whole or name not in START}
