"""What one row of the table offers for one stimulus."""

from __future__ import annotations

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
        scanpaths, start_s = self.scanpaths, self.start_within_s
        if start_s is not None and not truth.protocol.keeps_start:
            scanpaths = [each[1:] if len(each) and each[0, ONSET] <= start_s else each for each in scanpaths]
        people = self.people or [str(index) for index in range(len(scanpaths))]
        return Observers(people, [cut_to(truth.duration_s, each) for each in scanpaths], self.identities)

    def saliency(self, truth: GroundTruth, grid: Size) -> Map:
        """The map of the whole viewing."""
        return blurred(cut_to(truth.duration_s, join(self.scanpaths)), truth, grid)

    def maps(self, truth: GroundTruth, grid: Size, windows: Sequence[Window]) -> Iterator[Map]:
        """The map of each window. The windows are in the order of their ends."""
        return (blurred(fixations, truth, grid) for fixations in self._fixations(truth, windows))

    def densities(self, truth: GroundTruth) -> Densities | None:
        """For the humans' recorded scanpaths. None if the model has no density."""
        return None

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
        for path, index, grid in pipeline.log_densities(self.result.stimulus, truth.recorded, self.result.view.device):
            # Any surplus would pass for a better likelihood.
            with np.errstate(over="ignore"):
                total = np.exp(grid).sum(dtype=np.float64)
            if np.ndim(grid) != 2 or not abs(total - 1) < _SUM_TOLERANCE:
                raise PluginError(
                    f"The log_density of the gaze '{pipeline.spec.gaze.name}' must be a grid of log probabilities "
                    f"that sum to 1, but it has the shape {np.shape(grid)} and they sum to {total:.4g}."
                )
            yield path, index, grid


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
