"""What one row of the table offers for one stimulus."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from attnframe.core.maps import Map
from attnframe.core.saliency import fixation_density
from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size
from attnframe.evaluation.truth import GroundTruth, Observers, Window, cut_to
from attnframe.metrics.likelihood import LogDensity
from attnframe.metrics.pairs import join
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.result import Result
from attnframe.support.errors import PluginError

_SUM_TOLERANCE = 1e-3

Densities = Iterator[tuple[int, int, LogDensity]]
"""(scanpath, fixation, the log density just before that fixation)"""


@dataclass(frozen=True)
class Prediction:
    """Scanpaths as a model made them. Its map is their fixations, blurred by 1°."""

    scanpaths: list[Scanpath]
    people: list[str] | None = None
    has_onsets: bool = True

    def first(self, count: int) -> Prediction:
        return replace(self, scanpaths=self.scanpaths[:count], people=self.people and self.people[:count])

    def observers(self, truth: GroundTruth) -> Observers:
        return truth.prepare(self.scanpaths, self.people, self.has_onsets)

    def saliency(self, truth: GroundTruth, grid: Size, window: Window | None) -> Map:
        fixations = cut_to(truth.duration_s, join(self.scanpaths))
        return blurred(window.select(fixations) if window else fixations, truth, grid)

    def densities(self, truth: GroundTruth) -> Densities | None:
        """For the humans' recorded scanpaths. None if the model has no density."""
        return None


@dataclass(frozen=True, kw_only=True)
class Simulated(Prediction):
    """A pipeline's result, whose spec defines the map."""

    result: Result
    pipeline: Pipeline | None
    """Given where its density is to be scored."""

    def saliency(self, truth: GroundTruth, grid: Size, window: Window | None) -> Map:
        scanpaths = [window.select(each) for each in self.scanpaths] if window else self.scanpaths
        return replace(self.result, scanpaths=scanpaths).saliency(grid)

    def densities(self, truth: GroundTruth) -> Densities | None:
        return self._replay(self.pipeline, truth) if self.pipeline else None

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
    has_density = pipeline is not None and pipeline.spec.gaze.has_density
    return Simulated(result.scanpaths, result=result, pipeline=pipeline if has_density else None)


def blurred(fixations: Scanpath, truth: GroundTruth, grid: Size) -> Map:
    """The density of fixations under a blur of 1°. Uniform if there are none."""
    return fixation_density(fixations, truth.setting.size, truth.setting.pixels_per_degree, grid)
