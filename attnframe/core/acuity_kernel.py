"""The loop of `acuity`, apart because Numba loads only when it is needed."""

import numpy as np

from attnframe.core.maps import Map
from attnframe.support.kernels import compiled


@compiled
def mix(levels: Map, variances: Map, across: Map, down: Map) -> Map:
    """At each pixel, the mixture of two neighbouring levels whose variance is across[column] + down[row]."""
    mixed, zero, one = levels[0].copy(), np.float32(0), np.float32(1)
    for row in range(len(down)):
        for level in range(1, len(levels)):
            offset, scale = down[row] - variances[level - 1], one / (variances[level] - variances[level - 1])
            out, sharper, softer = mixed[row], levels[level - 1, row], levels[level, row]
            for column in range(len(across)):
                share = min(max((across[column] + offset) * scale, zero), one)
                out[column] += share * (softer[column] - sharper[column])
        for column in range(len(across)):
            mixed[row, column] = min(max(mixed[row, column], zero), one)
    return mixed
