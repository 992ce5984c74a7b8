"""One stimulus as a protocol sees it, and the rules that hold for humans and models alike."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from attnframe.core.scanpath import Scanpath
from attnframe.core.view import default_pixels_per_degree
from attnframe.datasets.areas import Area
from attnframe.datasets.dataset import Trial, Viewing
from attnframe.datasets.tasks import own_conditions, target_area
from attnframe.evaluation.casting import differences
from attnframe.evaluation.protocols import Protocol
from attnframe.evaluation.searches import Search, SearchTask, stopping_shares
from attnframe.evaluation.tally import defined_mean
from attnframe.evaluation.windows import ROUNDING_S, Window, even_windows, split
from attnframe.metrics.kinds import Setting
from attnframe.metrics.pairs import DURATION, ONSET, Scores
from attnframe.runs.pipeline import Pipeline
from attnframe.stimuli import Stimulus
from attnframe.stimuli.conditions import Conditions, as_conditions, number_of, start_of

START_WITHIN_S = 0.02
COURSE_WINDOW_S = 0.5
# A trial that runs out of time may lose a saccade and an unfinished fixation.
_EARLY_S = 0.5


@dataclass(frozen=True)
class Observers:
    """The scanpaths of one row of the table on one stimulus, ready to be scored."""

    people: list[str]
    """Whose each scanpath is. A person who saw the stimulus twice appears twice."""
    scanpaths: list[Scanpath]
    identities: list[str] | None = None
    """Who is behind each scanpath, where that is someone who may be behind others on other stimuli."""
    searches: Sequence[Search] = ()
    """How each scanpath ended, if the stimulus has a target."""

    @property
    def lengths(self) -> list[int]:
        return [len(each) for each in self.scanpaths]

    def first(self, count: int) -> Observers:
        identities = self.identities and self.identities[:count]
        return Observers(self.people[:count], self.scanpaths[:count], identities, self.searches[:count])

    def different_people(self) -> NDArray[np.bool_]:
        """[i, j] marks the pairs that may be compared."""
        people = np.array(self.people, dtype=str)
        return people[:, None] != people

    def mean_by_person(self, scores: Scores) -> tuple[list[str], Scores]:
        """The people, and scores [..., scanpath] averaged over each one's trials."""
        people = list(dict.fromkeys(self.people))
        if len(people) < len(self.people):
            owners = np.array(self.people)
            scores = np.stack([defined_mean(scores[..., owners == person]) for person in people], axis=-1)
        return people, scores

    def split(self, windows: Sequence[Window]) -> list[Observers]:
        """The same observers in each window."""
        pieces = [split(each, windows) for each in self.scanpaths]
        return [replace(self, scanpaths=[each[index] for each in pieces], searches=()) for index in range(len(windows))]


@dataclass(frozen=True)
class GroundTruth:
    """The humans on one stimulus under a protocol."""

    stimulus: Stimulus
    humans: Observers
    recorded: list[Scanpath]
    """The same scanpaths, with the start fixation under every protocol. One that was not recorded is the trial's
    `start_x` and `start_y`, or the centre."""
    conditions: list[Conditions]
    """Of each of those trials."""
    setting: Setting
    protocol: Protocol
    duration_s: float
    """The viewing time, to which both sides are cut."""
    areas: Sequence[Area] = ()
    chosen_windows: Sequence[Window] | None = None
    task: SearchTask | None = None

    @classmethod
    def of(
        cls,
        viewing: Viewing,
        protocol: Protocol,
        starts_at_center: bool,
        limit_s: float = math.inf,
        windows: Sequence[Window] | None = None,
    ) -> GroundTruth:
        """`limit_s` shortens the viewing time."""
        stimulus = viewing.stimulus
        # An order of their own makes every score independent of the order in the file.
        trials = sorted(viewing.trials, key=lambda each: (len(each.observer), each.observer, each.trial))
        duration_s = min(viewing_time_s(viewing), limit_s)
        recorded = [cut_to(duration_s, each.scanpath) for each in trials]
        conditions: list[Conditions] = list(map(own_conditions, trials))
        task, searches = None, []
        if target_area(viewing):
            task = SearchTask(replace(viewing, trials=[]))
            recorded = [task.until_found(each, starts_at_center) for each in recorded]
            searches = [task.outcome(each, starts_at_center) for each in recorded]
            early = [_is_stopped_early(each, duration_s) for each in trials]
            task = replace(task, stopping_shares=stopping_shares(searches, early))
        first = int(starts_at_center and not protocol.keeps_start)
        people = [each.observer for each in trials]
        humans = Observers(people, [each[first:] for each in recorded], people, searches)
        if not starts_at_center:
            starts = (start_of(each) or np.subtract(stimulus.size, 1) / 2 for each in conditions)
            recorded = [np.vstack([[*start, 0.0, 0.0], each]) for start, each in zip(starts, recorded, strict=True)]
        pixels_per_degree = stimulus.pixels_per_degree or default_pixels_per_degree(stimulus.size)
        setting = Setting(stimulus.size, pixels_per_degree, protocol.scanmatch_grid, protocol.scanmatch_bin_s)
        return cls(stimulus, humans, recorded, conditions, setting, protocol, duration_s, viewing.areas, windows, task)

    def only(self, trials: Iterable[int]) -> GroundTruth:
        """For a replay of some of the recorded trials."""
        chosen = [(self.recorded[each], self.conditions[each]) for each in trials]
        return replace(self, recorded=[each for each, _ in chosen], conditions=[each for _, each in chosen])

    def replays(self, pipeline: Pipeline, stimulus: Stimulus) -> Iterator[tuple[Stimulus, list[int]]]:
        """The stimulus under each set of conditions that the pipeline can tell apart, with the trials that had it."""
        trials = defaultdict(list)
        for index, difference in enumerate(differences(pipeline, self.conditions)):
            trials[difference].append(index)
        for difference, indices in trials.items():
            conditions = {**stimulus.conditions, **as_conditions(dict(difference))}
            yield replace(stimulus, conditions=conditions) if difference else stimulus, indices

    @property
    def windows(self) -> list[Window]:
        """Those of the time course."""
        if self.chosen_windows is None:
            return even_windows(self.duration_s, COURSE_WINDOW_S)
        return [each for each in self.chosen_windows if each.from_s < self.duration_s]


def _is_stopped_early(trial: Trial, viewing_s: float) -> bool:
    duration_s = min(number_of(trial.conditions, "duration_s") or math.inf, viewing_s)
    return trial.onsets_filled or float(np.nansum(trial.scanpath[-1:, ONSET:])) < duration_s - _EARLY_S


def viewing_time_s(viewing: Viewing) -> float:
    """The data set's viewing time or, where it states none, the end of the last human fixation."""
    if viewing.stimulus.duration_s is not None:
        return viewing.stimulus.duration_s
    ends_s = (np.nansum(trial.scanpath[-1, ONSET:]) for trial in viewing.trials if len(trial.scanpath))
    return max(float(max(ends_s, default=0.0)), START_WITHIN_S)


def cut_to(duration_s: float, scanpath: Scanpath) -> Scanpath:
    """Without the fixations that begin later, and with the last one ending by then. Unknown times cut nothing."""
    kept = scanpath[~(scanpath[:, ONSET] > duration_s)]
    left_s = duration_s - kept[:, ONSET]
    kept[:, DURATION] = np.where(kept[:, DURATION] > left_s + ROUNDING_S, left_s, kept[:, DURATION])
    return kept
