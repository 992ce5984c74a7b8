"""The rows that every comparison shows, and what is known from the other stimuli.

Similarity scores reward dull predictions, so a model's score means something only between these floors and the humans.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from attnframe.core.maps import Map, blur, center_gaussian, resample
from attnframe.core.saliency import as_density
from attnframe.core.scanpath import Scanpath
from attnframe.core.view import Size, rescale
from attnframe.evaluation.prediction import Densities, Prediction
from attnframe.evaluation.truth import GroundTruth
from attnframe.evaluation.windows import Window
from attnframe.metrics.maps import cells_of
from attnframe.metrics.pairs import DURATION, ONSET, join
from attnframe.support.files import digest_of

HUMAN, CENTER, OTHER_IMAGE, HABITS = REFERENCE_ROWS = ("human", "center", "other-image", "habits")
CENTER_SIGMA_SHARE = 0.2
SHUFFLED_STIMULI = 10
_POOL_GRID = (128, 128)
_CENTER_DENSITY_GRID = (64, 64)

Counts = NDArray[np.float64]


@dataclass(frozen=True)
class Borrowed:
    """Human scanpaths on another stimulus."""

    scanpaths: list[Scanpath]
    size: Size
    people: list[str]

    def only(self, index: int) -> Borrowed:
        return Borrowed([self.scanpaths[index]], self.size, [self.people[index]])

    def on(self, size: Size) -> list[Scanpath]:
        """Stretched onto a stimulus of another size."""
        moved = [each.copy() for each in self.scanpaths]
        for each in moved:
            each[:, :ONSET] = np.clip(rescale(each[:, :ONSET], self.size, size), 0, np.subtract(size, 1))
        return moved


@dataclass(frozen=True)
class Elsewhere:
    """Human gaze on the other stimuli, as one stimulus needs it."""

    stimuli: list[Borrowed]
    """A random few."""
    pooled: Counts
    """`pool` of all stimuli, this one included."""

    def fixations(self, size: Size) -> Scanpath:
        return join([each for stimulus in self.stimuli[:SHUFFLED_STIMULI] for each in stimulus.on(size)])

    def halves(self) -> tuple[Elsewhere, Elsewhere]:
        middle = len(self.stimuli) // 2
        return Elsewhere(self.stimuli[:middle], self.pooled), Elsewhere(self.stimuli[middle:], self.pooled)

    def density(self, truth: GroundTruth, grid: Size) -> Map | None:
        counts = self.pooled - pool([truth])
        if not counts.any():
            return None
        across, down = truth.setting.pixels_per_degree * np.divide(grid, truth.setting.size)
        return blur(resample(counts, grid), (across, down))


def pool(truths: Sequence[GroundTruth]) -> Counts:
    """The number of human fixations in each cell of a grid that is stretched over every stimulus."""
    counts = np.zeros(_POOL_GRID[::-1])
    for truth in truths:
        np.add.at(counts.ravel(), cells_of(join(truth.humans.scanpaths)[:, :ONSET], truth.setting.size, _POOL_GRID), 1)
    return counts


def borrow(truths: Sequence[GroundTruth], index: int, observers: int, seed: int) -> list[Borrowed]:
    """Random stimuli other than `truths[index]`: enough for the other-image row and for the shuffled AUC."""
    count = min(SHUFFLED_STIMULI + observers, len(truths) - 1)
    drawn = _generator(seed, truths[index], "stimuli").choice(len(truths) - 1, count, replace=False)
    others = (truths[each + (each >= index)] for each in drawn)
    return [Borrowed(other.humans.scanpaths, other.setting.size, other.humans.people) for other in others]


@dataclass(frozen=True, kw_only=True)
class Center(Prediction):
    """Each fixation is drawn from a central Gaussian, which is also this row's map and its density."""

    with_density: bool

    def saliency(self, truth: GroundTruth, grid: Size) -> Map:
        return center_gaussian(grid, CENTER_SIGMA_SHARE)

    def maps(self, truth: GroundTruth, grid: Size, windows: Sequence[Window]) -> Iterator[Map]:
        return itertools.repeat(self.saliency(truth, grid), len(windows))

    def densities(self, truth: GroundTruth) -> Densities | None:
        if not self.with_density:
            return None
        log_density = np.log(as_density(self.saliency(truth, _CENTER_DENSITY_GRID)))
        return ((path, index, log_density) for path, each in enumerate(truth.recorded) for index in range(1, len(each)))


def center_row(truth: GroundTruth, observers: int, seed: int, with_density: bool) -> Center:
    """With the lengths and durations of the humans' scanpaths on this stimulus."""
    rng = _generator(seed, truth, CENTER)
    size = np.array(truth.setting.size)
    humans = truth.humans
    lenders = np.resize(rng.permutation(len(humans.people)), observers)
    scanpaths = [humans.scanpaths[each].copy() for each in lenders]
    for scanpath in scanpaths:
        points = scanpath[:, :ONSET]
        points[:] = -1
        while len(off := np.flatnonzero(((points < 0) | (points >= size)).any(axis=1))):
            points[off] = rng.normal((size - 1) / 2, CENTER_SIGMA_SHARE * size, (len(off), 2))
        # In another order, or the row would match one human's durations exactly.
        durations_s = rng.permutation(scanpath[:, DURATION])
        scanpath[1:, ONSET] += np.nancumsum(durations_s - scanpath[:, DURATION])[:-1]
        scanpath[:, DURATION] = durations_s
    # The humans' scanpaths are under the protocol already, and must not lose a second fixation.
    identities = [humans.people[each] for each in lenders]
    return Center(scanpaths, start_within_s=None, identities=identities, with_density=with_density)


def other_image_row(truth: GroundTruth, elsewhere: Elsewhere, observers: int, seed: int) -> Prediction:
    """Each observer is a human on another stimulus, and on as many different ones as there are."""
    rng = _generator(seed, truth, OTHER_IMAGE)
    # From the far end, since the first few are the negatives of the shuffled AUC.
    shuffled = [[each.only(index) for index in rng.permutation(len(each.people))] for each in elsewhere.stimuli[::-1]]
    in_turn = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*shuffled)))
    chosen = list(itertools.islice(itertools.cycle(in_turn), observers))
    scanpaths = [each.on(truth.setting.size)[0] for each in chosen]
    return Prediction(scanpaths, start_within_s=None, identities=[each.people[0] for each in chosen])


def _generator(seed: int, truth: GroundTruth, purpose: str) -> np.random.Generator:
    return np.random.default_rng(int(digest_of(seed, truth.stimulus.label, purpose), 16))
