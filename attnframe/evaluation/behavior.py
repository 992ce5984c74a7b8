"""How an eye moves, whatever it looks at. Similarity scores reward dull scanpaths, and these measures expose them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from attnframe.core.scanpath import Scanpath
from attnframe.metrics.pairs import DURATION, ONSET, join

BEHAVIOR = {
    "fixation_count": "The mean number of fixations in a scanpath.",
    "saccade_amplitude_deg": "The median distance between successive fixations, in degrees.",
    "saccade_amplitude_px": "The same in pixels.",
    "fixation_duration_s": "The median duration of a fixation.",
    "self_scanmatch": "ScanMatch among a model's own observers: how alike they are.",
}
"""The measures that every comparison reports, with their descriptions."""

HISTOGRAM_EDGES = {
    "saccade_amplitude_deg": np.linspace(0, 24, 25),
    # Bins are centred on the axes, where human saccades cluster.
    "saccade_direction_deg": np.linspace(-7.5, 352.5, 25),
    "fixation_duration_s": np.linspace(0, 1.2, 25),
}


def saccades(scanpaths: Sequence[Scanpath]) -> NDArray[np.float64]:
    """The (dx, dy) between all successive fixations."""
    return join([np.diff(each, axis=0) for each in scanpaths])[:, :ONSET]


def movement(scanpaths: Sequence[Scanpath], pixels_per_degree: float) -> dict[str, float]:
    """The measures of `BEHAVIOR` that need no pairs."""
    amplitude_px = _median(np.hypot(*saccades(scanpaths).T))
    return {
        "fixation_count": len(join(scanpaths)) / len(scanpaths) if scanpaths else math.nan,
        "saccade_amplitude_deg": amplitude_px / pixels_per_degree,
        "saccade_amplitude_px": amplitude_px,
        "fixation_duration_s": _median(join(scanpaths)[:, DURATION]),
    }


def histograms(scanpaths: Sequence[Scanpath], pixels_per_degree: float) -> dict[str, NDArray[np.int64]]:
    """Counts in the bins of `HISTOGRAM_EDGES`, the last of which also takes all that lies beyond it.

    Direction 0° is rightward and 90° upward.
    """
    dx, dy = saccades(scanpaths).T
    first_deg = HISTOGRAM_EDGES["saccade_direction_deg"][0]
    values = {
        "saccade_amplitude_deg": np.hypot(dx, dy) / pixels_per_degree,
        "saccade_direction_deg": ((np.degrees(np.arctan2(-dy, dx)) - first_deg) % 360 + first_deg)[dx**2 + dy**2 > 0],
        "fixation_duration_s": join(scanpaths)[:, DURATION],
    }
    return {
        name: np.histogram(np.minimum(values[name], edges[-1]), edges)[0] for name, edges in HISTOGRAM_EDGES.items()
    }


def _median(values: NDArray[np.float64]) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else math.nan
