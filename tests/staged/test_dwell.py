import math

import numpy as np
import pytest

from attnframe_staged.dwell import Dwell
from tests.staged.support import view_of

TRACE = [(0.0, 1, 2), (0.25, 3, 4), (0.5, 3, 4), (1.0, math.nan, math.nan), (1.5, 5, 6)]
FIXATIONS = [(1, 2, 0, 0.25), (3, 4, 0.25, 0.25), (3, 4, 0.5, 0.5), (5, 6, 1.5, 0.5)]


def detector():
    return Dwell().start(view_of(np.zeros((8, 8))))


@pytest.mark.parametrize("cut", range(len(TRACE) + 1))
def test_each_landing_is_a_fixation_however_the_trace_is_cut(cut):
    dwell = detector()
    assert dwell.feed(TRACE[:cut]) + dwell.feed(TRACE[cut:]) + dwell.finish(2.0) == FIXATIONS


def test_a_landing_as_the_viewing_ends_is_none():
    dwell = detector()
    assert dwell.feed(TRACE) + dwell.finish(1.5) == FIXATIONS[:-1]
