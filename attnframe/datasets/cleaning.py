"""From fixations as they were recorded to fixations that can be scored, with a count of every change."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size
from attnframe.datasets.dataset import Trial
from attnframe.stimuli.conditions import start_of
from attnframe.support.errors import InputError

UNTIMED_VIEWING_S = 3.0
FEWEST_TO_JUDGE_COORDINATES = 30
# How far from the top left corner the furthest fixation lies, as a share of the image.
IMPOSSIBLE_REACH, SUSPECT_REACH = 0.2, 0.45

OFF_IMAGE = "Fixations left out for lying off the image"
NO_POSITION = "Fixations left out for having no position"
OUT_OF_TIME = "Fixations left out for falling outside the time that the stimulus was shown"
SPREAD = "Trials without onsets, whose fixations were spread evenly over the viewing time"
CENTRED = "Forced first fixations that lay off the image, and were put at the trial's start or else the centre"
EMPTY = "Trials left out for having no fixation"


class Cleaner:
    """Cleans the trials of one data set or one model's table, a stimulus at a time, and then says what it did."""

    def __init__(self, source: str, starts_at_center: bool = False) -> None:
        self.source = source
        self.starts_at_center = starts_at_center
        self.left_out: dict[str, Counter[str]] = defaultdict(Counter)
        """How often each change was made to each observer's trials."""
        self._recorded = 0
        self._reach = 0.0

    def clean(self, trials: Sequence[Trial], size: Size, duration_s: float) -> list[Trial]:
        """The trials with all onsets known, and only the fixations that were on the image while it was shown."""
        kept = []
        for trial in trials:
            counts = self.left_out[trial.observer]
            scanpath = np.array(trial.scanpath, dtype=np.float64).reshape(-1, 4)
            is_filled = trial.onsets_filled or bool(np.isnan(scanpath[:, 2]).any())
            scanpath = self._clean(scanpath, size, min(duration_s, stated_duration_s(trial) or math.inf), trial, counts)
            if len(scanpath):
                kept.append(replace(trial, scanpath=scanpath, onsets_filled=is_filled))
            else:
                counts[EMPTY] += 1
        return kept

    def finish(self) -> list[str]:
        """A sentence for each kind of change. Raises if so much was off the image that the rest cannot be right."""
        counts = sum(self.left_out.values(), Counter[str]())
        if self._recorded >= FEWEST_TO_JUDGE_COORDINATES and counts[OFF_IMAGE] > self._recorded / 2:
            raise InputError(
                f"{self.source}: {counts[OFF_IMAGE]} of {self._recorded} fixations lie off the image. "
                "Coordinates must be pixels of the image file, from its top left corner. If a study's are the "
                "screen's, describe it under `screen` in dataset.yaml, and if they count from its centre, set "
                "`table.origin` to center. If one of two eyes was badly tracked, choose the other with `table.eye`."
            )
        notes = [f"{change}: {count}." for change, count in sorted(counts.items()) if count]
        if self._recorded >= FEWEST_TO_JUDGE_COORDINATES and self._reach < SUSPECT_REACH:
            corner = (
                f"All fixations lie within {self._reach:.0%} of the width and height from the top left corner. "
                "Coordinates must be pixels of the image file, not degrees, percent or pixels of a smaller copy."
            )
            if self._reach < IMPOSSIBLE_REACH:
                raise InputError(f"{self.source}: {corner}")
            notes.append(corner)
        return notes

    def _clean(self, scanpath: Scanpath, size: Size, duration_s: float, trial: Trial, counts: Counter[str]) -> Scanpath:
        if not len(scanpath):
            return scanpath
        points, onsets_s, durations_s = scanpath[:, :2], scanpath[:, 2], scanpath[:, 3]
        if np.isnan(onsets_s).any():
            onsets_s[:] = _filled_onsets(onsets_s, durations_s, duration_s, self.starts_at_center)
            counts[SPREAD] += 1
        on_image = np.logical_and(*((points >= 0) & (points < size)).T)
        if self.starts_at_center and not on_image[0]:
            # Protocols drop the first fixation as forced. Without this one they would drop a real one.
            last = np.array(size) - 1
            points[0], on_image[0] = np.clip(start_of(trial.conditions) or last / 2, 0, last), True
            counts[CENTRED] += 1
        in_time = (onsets_s < duration_s) & ((onsets_s >= 0) | ~(onsets_s + durations_s <= 0))
        durations_s += np.minimum(onsets_s, 0)
        np.maximum(onsets_s, 0, out=onsets_s)
        self._recorded += len(scanpath)
        self._reach = float((points / size).max(initial=self._reach, where=on_image[:, None]))
        kept = on_image & in_time
        if kept.all():
            return scanpath
        missing = np.isnan(points).any(axis=1)
        counts[NO_POSITION] += int(missing.sum())
        counts[OFF_IMAGE] += int((~on_image & ~missing).sum())
        counts[OUT_OF_TIME] += int((on_image & ~in_time).sum())
        return scanpath[kept]


def _filled_onsets(onsets_s: Scanpath, durations_s: Scanpath, viewing_s: float, starts_at_center: bool) -> Scanpath:
    """Onsets that share the time which the durations leave over evenly among the saccades.

    A saccade precedes each fixation but a forced first one. Unknown durations are taken to fill the viewing time.
    Where some onsets are known, those stay and the others move with them.
    """
    count = len(onsets_s)
    is_timed = ~np.isnan(durations_s)
    durations_s = np.where(is_timed, durations_s, durations_s[is_timed].mean() if is_timed.any() else viewing_s / count)
    saccades = np.arange(count) + (not starts_at_center)
    gap_s = max(viewing_s - durations_s.sum(), 0.0) / max(saccades[-1], 1)
    spread_s = np.cumsum(durations_s) - durations_s + saccades * gap_s
    known = np.flatnonzero(~np.isnan(onsets_s))
    if len(known):
        spread_s += np.interp(np.arange(count), known, (onsets_s - spread_s)[known])
        spread_s[known] = onsets_s[known]
    return spread_s


def stated_duration_s(trial: Trial) -> float | None:
    """The trial's own viewing time, if that is among its conditions."""
    if (written := trial.conditions.get("duration_s")) is None:
        return None
    with suppress(ValueError):
        if 0 < float(written) < math.inf:
            return float(written)
    raise InputError(f"A trial of {trial.observer} has the duration_s '{written}', which is no number of seconds.")


def longest_trial_s(trials: Sequence[Trial]) -> float:
    """The viewing time that the trials imply, up to the next tenth of a second."""
    ends_s = [0.0]
    for trial in trials:
        onsets_s, durations_s = trial.scanpath[:, 2], np.nan_to_num(trial.scanpath[:, 3])
        ends_s.append(np.nanmax(onsets_s + np.maximum(durations_s, 1e-3), initial=durations_s.sum()))
    return math.ceil(round(max(ends_s) * 10, 6)) / 10 or UNTIMED_VIEWING_S
