"""What one row of the table offers for one stimulus."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from attnframe.core.maps import Map
from attnframe.core.mass import Mass
from attnframe.core.saliency import fixation_density
from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size
from attnframe.evaluation.truth import START_WITHIN_S, GroundTruth, Observers, cut_to
from attnframe.evaluation.windows import Window, split
from attnframe.metrics.likelihood import LogDensity
from attnframe.metrics.pairs import ONSET, join
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.result import Result
from attnframe.stimuli import Stimulus
from attnframe.support.errors import PluginError, UsageError

_SUM_TOLERANCE = 1e-3
_STORED_PRECISION_S = 1e-6

Densities = Iterator[tuple[int, int, LogDensity]]
"""(scanpath, fixation, the log density just before that fixation)"""


@dataclass(frozen=True)
class Prediction:
    """Scanpaths as a model made them. Its map is their fixations, blurred by 1°."""

    scanpaths: list[Scanpath]
    people: list[str] | None = None
    """Unset: each scanpath is another observer's."""
    start_within_s: float | None = START_WITHIN_S
    """A first fixation that begins by then is the start. None if there is none, or the onsets cannot tell."""
    identities: list[str] | None = None
    """As for `Observers`."""

    def first(self, count: int) -> Prediction:
        people, identities = (each and each[:count] for each in (self.people, self.identities))
        return replace(self, scanpaths=self.scanpaths[:count], people=people, identities=identities)

    def observers(self, truth: GroundTruth) -> Observers:
        """The scanpaths under the protocol."""
        paths = [(cut_to(truth.duration_s, each), has_start) for each, has_start in self._with_starts()]
        scanpaths = [each[1:] if has_start and not truth.protocol.keeps_start else each for each, has_start in paths]
        people = self.people or [str(index) for index in range(len(scanpaths))]
        searches = [truth.task.outcome(*each) for each in paths] if truth.task else []
        return Observers(people, scanpaths, self.identities, searches)

    def until_found(self, truth: GroundTruth) -> Prediction:
        task = truth.task
        return replace(self, scanpaths=[task.until_found(*each) for each in self._with_starts()]) if task else self

    def stopped_like_people(self, truth: GroundTruth) -> Prediction:
        """Scanpaths that may be people's own have been stopped already."""
        if truth.task is None or self.identities:
            return self
        paths = zip(self._with_starts(), truth.task.allowances(len(self.scanpaths)), strict=True)
        return replace(self, scanpaths=[it if most is None else it[: most + start] for (it, start), most in paths])

    def saliency(self, truth: GroundTruth, grid: Size) -> Map:
        """The map of the whole viewing."""
        return blurred(cut_to(truth.duration_s, join(self.scanpaths)), truth, grid)

    def maps(self, truth: GroundTruth, grid: Size, windows: Sequence[Window]) -> Iterator[Map]:
        """The map of each window. The windows are in the order of their ends."""
        return (blurred(fixations, truth, grid) for fixations in self._fixations(truth, windows))

    def densities(self, truth: GroundTruth) -> Densities | None:
        """For the humans' recorded scanpaths. None if the model has no density."""
        return None

    def _with_starts(self) -> list[tuple[Scanpath, bool]]:
        start_s = -np.inf if self.start_within_s is None else self.start_within_s
        return [(each, bool((each[:1, ONSET] <= start_s).any())) for each in self.scanpaths]

    def _fixations(self, truth: GroundTruth, windows: Sequence[Window]) -> Iterator[Scanpath]:
        return map(join, zip(*(split(cut_to(truth.duration_s, each), windows) for each in self.scanpaths), strict=True))


@dataclass(frozen=True, kw_only=True)
class Simulated(Prediction):
    """A pipeline's result, whose spec defines the map."""

    result: Result
    pipeline: Pipeline | None

    def saliency(self, truth: GroundTruth, grid: Size) -> Map:
        return replace(self.result, scanpaths=self.scanpaths).saliency(grid)

    def maps(self, truth: GroundTruth, grid: Size, windows: Sequence[Window]) -> Iterator[Map]:
        result = self.result
        if result.saliency_settings.source == "fixations":
            return (replace(result, scanpaths=[each]).saliency(grid) for each in self._fixations(truth, windows))
        if self.pipeline is None:
            raise UsageError("A map of the mass changes with the time, so scoring it on video needs the pipeline too.")
        masses = self.pipeline.masses(result.stimulus, device=result.view.device)
        return (replace(result, mean_mass=each.copy).saliency(grid) for each in _sums(masses, windows))

    def densities(self, truth: GroundTruth) -> Densities | None:
        return self._replay(self.pipeline, truth) if self.pipeline and self.pipeline.spec.gaze.has_density else None

    def _replay(self, pipeline: Pipeline, truth: GroundTruth) -> Densities:
        for stimulus, trials in truth.replays(pipeline, self.result.stimulus):
            scanpaths = truth.only(trials).recorded
            for path, index, grid in pipeline.log_densities(stimulus, scanpaths, self.result.view.device):
                yield trials[path], index, _checked_density(grid, pipeline)


@dataclass(frozen=True, kw_only=True)
class Blend(Simulated):
    """Observers who looked under the conditions of different trials. A map of the mass is the mean of theirs."""

    parts: list[Simulated]
    """One for each observer."""

    def saliency(self, truth: GroundTruth, grid: Size) -> Map:
        if self.result.saliency_settings.source == "fixations":
            return super().saliency(truth, grid)
        return np.mean([each.saliency(truth, grid) for each in self.parts], axis=0)

    def maps(self, truth: GroundTruth, grid: Size, windows: Sequence[Window]) -> Iterator[Map]:
        if self.result.saliency_settings.source == "fixations":
            return super().maps(truth, grid, windows)
        labels = [each.result.stimulus.label for each in self.parts]
        maps = {label: each.maps(truth, grid, windows) for label, each in zip(labels, self.parts, strict=True)}
        weights = [labels.count(label) for label in maps]
        return (np.average(each, 0, weights).astype(np.float32) for each in zip(*maps.values(), strict=True))


def blended(results: Sequence[Result], pipeline: Pipeline | None, stimulus: Stimulus) -> Simulated:
    """Observer n of the nth result, which are all of that stimulus."""
    first = simulated(results[0], pipeline)
    if all(each is results[0] for each in results) and results[0].stimulus.label == stimulus.label:
        return first
    scanpaths = [each.scanpaths[number] for number, each in enumerate(results)]
    result = replace(results[0], stimulus=stimulus, duration_s=max(each.duration_s for each in results))
    parts = [replace(first, scanpaths=each.scanpaths, result=each) for each in results]
    return Blend(scanpaths, start_within_s=first.start_within_s, result=result, pipeline=pipeline, parts=parts)


def simulated(result: Result, pipeline: Pipeline | None) -> Simulated:
    start_s = start_within_s(pipeline.to_dict(), result.view.start is not None) if pipeline else START_WITHIN_S
    return Simulated(result.scanpaths, start_within_s=start_s, result=result, pipeline=pipeline)


def start_within_s(spec: Mapping[str, Any], forced: bool) -> float | None:
    """By when a pipeline's start fixation has begun. None if it has none, and chooses its first place from the map.

    A detector may need a second sample to open a fixation, and on a slow clock that comes later than 20 ms.
    """
    if spec["gaze"].get("first") == "map" and not forced:
        return None
    tick_s = 0 if spec["rate_hz"] == "auto" else 1 / spec["rate_hz"]
    return max(START_WITHIN_S, tick_s + _STORED_PRECISION_S)


def blurred(fixations: Scanpath, truth: GroundTruth, grid: Size) -> Map:
    """The density of fixations under a blur of 1°. Uniform if there are none."""
    return fixation_density(fixations, truth.setting.size, truth.setting.pixels_per_degree, grid)


def _checked_density(grid: LogDensity, pipeline: Pipeline) -> LogDensity:
    # Any surplus would pass for a better likelihood.
    with np.errstate(over="ignore"):
        total = np.exp(grid).sum(dtype=np.float64)
    if np.ndim(grid) != 2 or not abs(total - 1) < _SUM_TOLERANCE:
        raise PluginError(
            f"The log_density of the gaze '{pipeline.spec.gaze.name}' must be a grid of log probabilities "
            f"that sum to 1, but it has the shape {np.shape(grid)} and they sum to {total:.4g}."
        )
    return grid


def _sums(masses: Iterable[tuple[Mass, float, float]], windows: Sequence[Window]) -> Iterator[Map]:
    """The mass summed over the time of each window. Only the sums of the windows that are open are held."""
    waiting = sorted(range(len(windows)), key=lambda index: -windows[index].from_s)
    sums: dict[int, Map] = {}
    done = 0
    for mass, start_s, end_s in masses:
        values = mass.array()
        while waiting and windows[waiting[-1]].from_s < end_s:
            sums[waiting.pop()] = np.zeros_like(values)
        for index, total in sums.items():
            total += np.float32(min(end_s, windows[index].to_s) - max(start_s, windows[index].from_s)) * values
        while done in sums and windows[done].to_s <= end_s:
            yield sums.pop(done)
            done += 1
        if done == len(windows):
            return
    yield from (sums.get(index, values) for index in range(done, len(windows)))
