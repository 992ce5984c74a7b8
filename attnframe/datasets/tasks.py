"""Stimuli under the conditions of their trials, and where a search has found its target."""

from collections import Counter, defaultdict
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


def own_conditions(trial: Trial) -> dict[str, str]:
    """Without the target, which `by_target` has given to the stimulus."""
    return {name: text for name, text in trial.conditions.items() if name != TARGET}


def target_area(viewing: Viewing) -> Area | None:
    """Of a viewing from `by_target`: the area that is named as its target is, or else `target`."""
    if (target := viewing.stimulus.conditions.get(TARGET)) is None:
        return None
    picture = target_picture(viewing.stimulus.conditions)
    areas = {area.name.casefold(): area for area in viewing.areas}
    names = (picture.name, picture.stem, TARGET) if picture else (target, TARGET)
    return next((areas[name.casefold()] for name in names if name.casefold() in areas), None)


def found_at(viewing: Viewing, scanpath: Scanpath, first: int = 1) -> int | None:
    """The index of the first fixation that lies on the target or just beside it. The start, before `first`, cannot."""
    if (area := target_area(viewing)) is None:
        return None
    stimulus = viewing.stimulus
    margin_px = FOUND_WITHIN_DEG * (stimulus.pixels_per_degree or default_pixels_per_degree(stimulus.size))
    x, y, onsets_s, _ = scanpath[first:].T
    hits = np.flatnonzero(area.contains(x, y, onsets_s, margin_px))
    return int(hits[0]) + first if len(hits) else None


def under_table(stimuli: Sequence[Stimulus], path: Path) -> list[Stimulus]:
    """Each stimulus once for each different row of conditions that a table such as `trials.csv` has for it."""
    from attnframe.datasets.conditions import MEANINGFUL, TrialList

    if not path.is_file():
        raise UsageError(f"There is no file {path}. --conditions takes a table such as a study's trials.csv.")
    known = [stimulus.name for stimulus in stimuli]
    rows = defaultdict(list)
    for row in TrialList.read(path, known).rows:
        rows[row.get("stimulus", "")].append(row)
    spellings = {spelling for name in known for spelling in (name, Path(name).name, Path(name).stem)}
    for heading in sorted({name for row in rows[""] for name in row} - {"line", "observer", "trial", *MEANINGFUL}):
        if len(rows) == 1 and all(row.get(heading) in spellings for row in rows[""]):
            raise UsageError(f"{path}: the column '{heading}' seems to name the stimuli. Call it 'stimulus'.")
    for name in sorted(rows.keys() - {"", *known}):
        raise UsageError(
            f"{path}, line {rows[name][0]['line']}: the stimulus '{name}' is not among the inputs. Add it to them, or "
            f"remove its rows. {suggest(name, known[:20])}"
        )
    return [each for stimulus in stimuli for each in _trials_of(stimulus, rows[stimulus.name] or rows[""], path)]


def _trials_of(stimulus: Stimulus, rows: Sequence[Mapping[str, str]], path: Path) -> list[Stimulus]:
    """A trial keeps the table's name for it if no other has that too, and is otherwise called after its line."""
    distinct: dict[object, tuple[Mapping[str, str], Stimulus]] = {}
    for row in rows:
        conditions = {name: text for name, text in row.items() if name not in ("line", "stimulus", "observer", "trial")}
        try:
            trial = stimulus.under(conditions, path.parent)
        except UsageError as error:
            raise UsageError(f"{path}, line {row['line']}: {error}") from None
        distinct.setdefault(frozenset(conditions.items()), (row, trial))
    if len(distinct) <= 1:
        return [trial for _, trial in distinct.values()] or [stimulus]
    names = Counter(row["trial"] for row, _ in distinct.values() if "trial" in row)
    return [
        replace(trial, trial=row["trial"] if names[row.get("trial", "")] == 1 else f"line {row['line']}")
        for row, trial in distinct.values()
    ]


def _whole_start(conditions: Mapping[str, str]) -> dict[str, str]:
    """Trials that start on one line share half a start, which is none."""
    is_whole = all(name in conditions for name in START)
    return {name: text for name, text in conditions.items() if is_whole or name not in START}
