"""A likelihood for any pipeline: people's gaze is imposed on it, and its potential is linked to their next fixation."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attnframe.core.maps import Map
from attnframe.engine.observer import Observer
from attnframe.evaluation.prediction import Densities
from attnframe.evaluation.truth import GroundTruth, cut_to
from attnframe.metrics.link import Choice, Cues, Habits, LinkWeights, fit_link, linked_density, potential_cues
from attnframe.runs.pipeline import Pipeline
from attnframe.support.errors import InputError, PluginError
from attnframe.support.executor import Executor
from attnframe.support.files import digest_of

LINK_FOLDS = 5
FEWEST_REPLAYED = 10
"""`compare` replays as many trials of each stimulus as a model has observers, and no fewer than these."""
# The link has 16 weights. About a thousand fixations settle them to within 0.02 bits, however large the study is.
MOST_STIMULI, MOST_TRIALS, LONGEST_TRIAL_S = 30, 120, 5.0
# So that the fields which are held at once do not grow with the number of people.
_REPLAYED_TOGETHER = 60


@dataclass(frozen=True)
class Link:
    """A link's weights, as they were fitted without the stimulus that they score."""

    pipeline: Pipeline | None
    """None for people's habits alone."""
    weights: LinkWeights
    device: str = "cpu"
    most_trials: int | None = None
    """Replaying a trial costs as much as simulating an observer. These are drawn by the stimulus's name."""

    def densities(self, truth: GroundTruth) -> Densities:
        rng = np.random.default_rng(int(digest_of("replay", truth.stimulus.label), 16))
        chosen = sorted(rng.permutation(len(truth.recorded))[: self.most_trials].tolist())
        for path, index, _, cues in _cues(self.pipeline, self.device, truth.only(chosen)):
            yield chosen[path], index, linked_density(self.weights, cues)


def fit_links(
    pipeline: Pipeline | None,
    truths: Sequence[GroundTruth],
    executor: Executor,
    device: str = "cpu",
    most_trials: int | None = None,
) -> dict[str, Link]:
    """By stimulus, cross-validated. All pipelines get the same folds and sample. A lone stimulus has none."""
    shuffled = sorted(truths, key=lambda truth: digest_of("link", truth.stimulus.label))
    sample = shuffled[:MOST_STIMULI]
    trials = math.ceil(MOST_TRIALS / len(sample))
    excerpts = [_excerpt(truth, place * trials, trials) for place, truth in enumerate(sample)]
    choices = list(executor.map(functools.partial(_choices, pipeline, device), excerpts, "linking", lambda _: []))
    # One piece of work, as a worker's arithmetic keeps to its own core and this process's does not.
    (weights,) = executor.map(_fit_folds, [choices])
    folds = ((truth.stimulus.label, weights.get(place % LINK_FOLDS)) for place, truth in enumerate(shuffled))
    return {name: Link(pipeline, found, device, most_trials) for name, found in folds if found is not None}


def _fit_folds(choices: list[list[Choice]]) -> dict[int, LinkWeights]:
    """For each fold, the weights that suit the stimuli of the others."""
    weights: dict[int, LinkWeights] = {}
    for fold in range(min(LINK_FOLDS, len(choices))):
        if others := [choice for place, each in enumerate(choices) if place % LINK_FOLDS != fold for choice in each]:
            weights[fold] = fit_link(others, start=weights.get(0))
    return weights


def _excerpt(truth: GroundTruth, first: int, count: int) -> GroundTruth:
    """The beginnings of a few trials. People take turns from one stimulus to the next."""
    truth = truth.only(np.roll(np.arange(len(truth.recorded)), -first)[:count])
    length_s = min(truth.duration_s, LONGEST_TRIAL_S)
    stimulus = replace(truth.stimulus, duration_s=length_s) if truth.stimulus.is_video else truth.stimulus
    return replace(truth, stimulus=stimulus, recorded=[cut_to(length_s, each) for each in truth.recorded])


def _choices(pipeline: Pipeline | None, device: str, truth: GroundTruth) -> list[Choice]:
    def choice(path: int, index: int, cell: int, cues: Cues) -> Choice:
        # The same rivals for every pipeline, in whatever order it replays the fixations.
        return Choice.of(cues, cell, np.random.default_rng([path, index, cell]))

    try:
        return [choice(*each) for each in _cues(pipeline, device, truth)]
    except InputError, PluginError:
        # Scoring meets the same failure, and names it.
        return []


def _cues(pipeline: Pipeline | None, device: str, truth: GroundTruth) -> Iterator[tuple[int, int, int, Cues]]:
    """(scanpath, fixation, its cell, the cues just before it), for all the recorded fixations but the starts."""
    habits = Habits(truth.setting)
    cells = [habits.cells(each) for each in truth.recorded]
    if pipeline is None:
        for path, visited in enumerate(cells):
            yield from ((path, index, visited[index], habits.cues(visited, index)) for index in range(1, len(visited)))
        return
    read = _CueReader()
    for stimulus, trials in truth.replays(pipeline, truth.stimulus):
        for first in range(0, len(trials), _REPLAYED_TOGETHER):
            paths = trials[first : first + _REPLAYED_TOGETHER]
            for number, index, seen in pipeline.replay(stimulus, truth.only(paths).recorded, read, device):
                visited = cells[paths[number]]
                yield paths[number], index, visited[index], np.vstack([habits.cues(visited, index), seen])


class _CueReader:
    """Reads an observer's potential. A field gives the same array again only while its values are the same."""

    def __init__(self) -> None:
        self._last: tuple[Map, Cues] | None = None

    def __call__(self, observer: Observer) -> Cues:
        potential = observer.field.map()
        if self._last is None or potential is not self._last[0]:
            self._last = potential, potential_cues(potential)
            if not np.isfinite(self._last[1]).all():
                observer.check_potential()
        return self._last[1]
