"""Stretches of the viewing time, and the fixations that fall in them."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from attnframe.core.scanpath import Scanpath
from attnframe.metrics.pairs import DURATION, ONSET
from attnframe.support.errors import UsageError

ROUNDING_S = 1e-9


class Window(NamedTuple):
    from_s: float
    to_s: float

    def select(self, scanpath: Scanpath) -> Scanpath:
        """The fixations that are under way at some time within it."""
        onsets_s = scanpath[:, ONSET]
        reaches = (onsets_s >= self.from_s) | (onsets_s + scanpath[:, DURATION] > self.from_s + ROUNDING_S)
        return scanpath[reaches & (onsets_s < self.to_s)]

    def trim(self, scanpath: Scanpath) -> Scanpath:
        """Its fixations, without the parts that lie outside it."""
        kept = self.select(scanpath)
        ends_s = np.minimum(kept[:, ONSET] + kept[:, DURATION], self.to_s)
        kept[:, ONSET] = np.maximum(kept[:, ONSET], self.from_s)
        kept[:, DURATION] = ends_s - kept[:, ONSET]
        return kept


def even_windows(duration_s: float, length_s: float) -> list[Window]:
    """The viewing time in pieces, of which the last may reach beyond it."""
    count = math.ceil(round(duration_s / length_s, 6))
    return [Window(index * length_s, (index + 1) * length_s) for index in range(count)]


def parse_windows(edges_s: str | Iterable[float]) -> list[Window]:
    """The windows between successive times, given as numbers or as `0,0.5,1.5,3`."""
    try:
        edges = [float(each) for each in (edges_s.split(",") if isinstance(edges_s, str) else edges_s)]
    except TypeError, ValueError:
        edges = []
    windows = list(itertools.starmap(Window, itertools.pairwise(edges)))
    if not windows or not all(0 <= each.from_s < each.to_s < math.inf for each in windows):
        raise UsageError(f"--windows takes two or more rising times in seconds, as in 0,0.5,1.5,3, not {edges_s!r}.")
    return windows


def split(scanpath: Scanpath, windows: Sequence[Window]) -> list[Scanpath]:
    """What each window selects. Each looks only at the fixations near it, which keeps long videos quick."""
    ordered = scanpath[np.argsort(scanpath[:, ONSET], kind="stable")]
    latest_s = np.fmax.accumulate(ordered[:, ONSET] + np.nan_to_num(ordered[:, DURATION]))
    starts = np.searchsorted(latest_s, [each.from_s for each in windows])
    stops = np.searchsorted(ordered[:, ONSET], [each.to_s for each in windows])
    return [window.select(ordered[start:stop]) for window, start, stop in zip(windows, starts, stops, strict=True)]
