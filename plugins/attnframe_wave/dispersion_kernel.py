"""The loop of `dispersion`, compiled."""

import math

import numpy as np
from numpy.typing import NDArray

from attnframe_wave.lanes import kernel


@kernel
def gather(
    samples: NDArray[np.float64], radius_x: float, radius_y: float, stays: NDArray[np.float64], ended: NDArray[np.int64]
) -> None:
    """Goes on from the stay in the first row, and takes the next row of zeros whenever one ends. `ended` counts those.

    A stay is: how many samples, its anchor's x and y, onset_s, last_s, and the sums of their offsets from the anchor.
    """
    stay = stays[0]
    for index in range(len(samples)):
        time_s, x, y = samples[index, 0], samples[index, 1], samples[index, 2]
        if math.isnan(x + y):
            continue
        dx, dy = x - stay[1], y - stay[2]
        if math.hypot(dx / radius_x, dy / radius_y) > 1:
            if stay[0]:
                ended[0] += 1
                stay = stays[ended[0]]
            stay[1], stay[2] = x, y
        elif stay[0]:
            stay[0], stay[5], stay[6] = stay[0] + 1, stay[5] + dx, stay[6] + dy
        else:
            stay[0], stay[1], stay[2], stay[3] = 1, x, y, time_s
        stay[4] = time_s
