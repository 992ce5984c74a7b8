"""MultiMatch against the standard program, on real scanpaths."""

import itertools

import multimatch_gaze
import numpy as np
import pytest

import attnframe
from attnframe import metrics


def as_records(scanpath):
    return np.rec.fromarrays(scanpath[:, [0, 1, 3]].T, names="start_x,start_y,duration")


@pytest.mark.slow
@pytest.mark.parametrize("simplify", [False, True])
def test_osie_observers(data, simplify):
    compared = 0
    for viewing in attnframe.load_dataset("osie", data / "osie", "validation").viewings[::7]:
        for first, second in itertools.pairwise(trial.scanpath for trial in viewing.trials):
            try:
                expected = multimatch_gaze.docomparison(
                    as_records(first), as_records(second), [800, 600], grouping=simplify, TDir=45, TDur=0.3, TAmp=100
                )
            except IndexError:  # It raises when simplification leaves one short saccade.
                continue
            assert metrics.multimatch(first, second, (800, 600), simplify) == pytest.approx(expected, abs=1e-9)
            compared += 1
    assert compared >= 120
