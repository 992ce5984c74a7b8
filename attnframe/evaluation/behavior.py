"""How an eye moves, whatever it looks at. Similarity scores reward dull scanpaths, and these measures expose them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from attnframe.core.scanpath import Scanpath
from attnframe.evaluation.roster import Roster
from attnframe.evaluation.tally import Tally
from attnframe.evaluation.truth import Observers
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


def movement(observers: Observers, roster: Roster, pixels_per_degree: float) -> dict[str, Tally]:
    """The measures of `BEHAVIOR` that need no pairs."""
    scanpaths, lengths = observers.scanpaths, np.array(observers.lengths, dtype=np.intp)
    amplitudes_px, jumpers = np.hypot(*saccades(scanpaths).T), np.repeat(roster.own, np.maximum(lengths - 1, 0))
    amplitude = roster.statistic(_median, amplitudes_px, jumpers)
    assert amplitude.shifts is not None
    return {
        "fixation_count": roster.mean(lengths.astype(float), roster.own),
        "saccade_amplitude_deg": amplitude._replace(
            value=amplitude.value / pixels_per_degree, shifts=amplitude.shifts / pixels_per_degree
        ),
        "saccade_amplitude_px": amplitude,
        "fixation_duration_s": roster.statistic(_median, join(scanpaths)[:, DURATION], np.repeat(roster.own, lengths)),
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
    # np.median takes ten times as long on so few values, and the jackknife asks for many.
    known = np.sort(values[~np.isnan(values)])
    return float(known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2 if len(known) else math.nan
