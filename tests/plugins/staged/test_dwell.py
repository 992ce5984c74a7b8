import math

import numpy as np
import pytest

import attnframe
from attnframe_staged.dwell import Dwell
from tests.plugins.staged.support import view_of

TRACE = [(0.0, 1, 2), (0.25, 3, 4), (0.5, 3, 4), (1.0, math.nan, math.nan), (1.5, 5, 6)]
FIXATIONS = [(1, 2, 0, 0.25), (3, 4, 0.25, 0.25), (3, 4, 0.5, 0.5), (5, 6, 1.5, 0.5)]


def detector(**settings):
    return Dwell(**settings).start(view_of(np.zeros((8, 8))))


@pytest.mark.parametrize("cut", range(len(TRACE) + 1))
def test_each_landing_is_a_fixation_however_the_trace_is_cut(cut):
    dwell = detector()
    assert dwell.feed(TRACE[:cut]) + dwell.feed(TRACE[cut:]) + dwell.finish(2.0) == FIXATIONS


def test_a_landing_as_the_viewing_ends_is_none():
    dwell = detector()
    assert dwell.feed(TRACE) + dwell.finish(1.5) == FIXATIONS[:-1]


def test_the_saccade_is_no_part_of_a_fixation_and_never_swallows_one():
    dwell = detector(saccade_s=0.375)
    assert [each.duration_s for each in dwell.feed(TRACE) + dwell.finish(2.0)] == [0.25, 0.25, 0.125, 0.5]


def test_the_gaze_says_how_long_its_saccades_take():
    timing = {"median_duration_s": 0.3, "duration_spread": 0, "saccade_s": 0.1}
    pipeline = attnframe.load("random").with_overrides({"gaze": timing, "duration_s": 1})
    (scanpath,) = pipeline.run(np.zeros((8, 8, 3), np.uint8), observers=1).scanpaths
    assert scanpath[:, 2:].tolist() == [[0, 0.3], [0.4, 0.3], [0.8, 0.2]]
