"""Fixations, and the array form in which scanpaths are stored and scored."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Scanpath = NDArray[np.float64]
"""A row for each fixation, with the columns of `Fixation`. An unknown time is NaN."""


class Fixation(NamedTuple):
    """A pause of the gaze, in zero-based stimulus pixels (y down) and seconds."""

    x: float
    y: float
    onset_s: float
    duration_s: float


def as_scanpath(fixations: Iterable[Fixation]) -> Scanpath:
    return np.array(list(fixations), dtype=np.float64).reshape(-1, len(Fixation._fields))
