"""The exact cost of moving mass on a grid, by POT's network simplex."""

import os
import sys

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

# POT imports every array library that is installed, and PyTorch alone takes longer than scoring a data set.
if "torch" not in sys.modules:
    os.environ.setdefault("POT_BACKEND_DISABLE_PYTORCH", "1")
import ot

_MAX_ITERATIONS = 100_000_000


def transport_cost(surplus: NDArray[np.float64]) -> float:
    """The least Σ mass·distance that levels a map which sums to 0.

    With a metric as the cost, mass that two maps share never moves, so their difference is all that matters. That
    leaves a quarter of the problem at most.
    """
    sources, sinks = surplus > 0, surplus < 0
    if not (sources.any() and sinks.any()):
        return 0.0
    supply, demand = surplus[sources], -surplus[sinks]
    distances = cdist(np.argwhere(sources), np.argwhere(sinks))
    cost = ot.emd2(
        supply / supply.sum(),
        demand / demand.sum(),
        distances,
        numItermax=_MAX_ITERATIONS,
        center_dual=False,
        check_marginals=False,
    )
    return float(cost * supply.sum())
