import json
import math
import re
from pathlib import Path

import numpy as np
import pytest

from attnframe import View
from attnframe_wave import Dispersion

GOLDEN = json.loads(Path(__file__).with_name("golden_pygaze.json").read_text(encoding="utf-8"))
ONE_PX_PER_DEGREE = View((1024, 768), (1024, 768), pixels_per_degree=1)


def detect(samples, view=ONE_PX_PER_DEGREE, chunk=None, **settings):
    detector = Dispersion(**{"radius_deg": 25} | settings).start(view)
    chunk = chunk or len(samples)
    found = [each for start in range(0, len(samples), chunk) for each in detector.feed(samples[start : start + chunk])]
    return found + detector.finish(samples[-1][0])


def two_points(rate_hz):
    times = np.arange(math.ceil(0.6 * rate_hz)) / rate_hz
    return [(time_s, *((100.1, 200.3) if time_s < 0.3 else (700.7, 50.9))) for time_s in times.tolist()]


@pytest.mark.parametrize("chunk", [None, 1, 7])
@pytest.mark.parametrize("case", GOLDEN["cases"], ids=lambda case: case["name"])
def test_cuts_time_as_pygaze_does(case, chunk):
    samples = [
        (time_ms / 1000, *((math.nan, math.nan) if x == y == 0 else (x, y)))
        for time_ms, x, y in zip(case["t_ms"], case["x"], case["y"], strict=True)
    ]
    for name, expected in case["fixations"].items():
        radius, shortest_ms = map(int, re.findall(r"\d+", name))
        found = detect(samples, chunk=chunk, radius_deg=radius, min_duration_s=shortest_ms / 1000)
        cuts_ms = [(1000 * each.onset_s, 1000 * (each.onset_s + each.duration_s)) for each in found]
        # PyGaze keeps the last fixation however short it is.
        np.testing.assert_allclose(cuts_ms, [cut for cut in expected if cut[1] - cut[0] >= shortest_ms])


@pytest.mark.parametrize("rate_hz", [25, 29.97, 142, 2000])
@pytest.mark.parametrize("min_duration_s", [0, 0.1])
@pytest.mark.parametrize("gaps", [False, True])
def test_two_points_give_two_fixations_exactly_there(rate_hz, min_duration_s, gaps):
    samples = two_points(rate_hz)
    if gaps:
        for index in (3, len(samples) - 3):
            samples[index] = (samples[index][0], math.nan, math.nan)
    found = detect(samples, min_duration_s=min_duration_s)
    assert [(each.x, each.y) for each in found] == [(100.1, 200.3), (700.7, 50.9)]
    # The first sample at a point only shows that the gaze has arrived.
    np.testing.assert_allclose([each.onset_s - 1 / rate_hz for each in found], [0, 0.3], atol=1.001 / rate_hz)
    np.testing.assert_allclose([each.onset_s + each.duration_s for each in found], [0.3, 0.6], atol=1.001 / rate_hz)


def test_lies_at_the_centroid():
    (found,) = detect([(0, 10, 10), (0.1, 10, 10), (0.2, 13, 10), (0.3, 16, 19)])
    assert found[:2] == pytest.approx((13, 13))


def test_the_radius_is_a_circle_on_the_stimulus_however_the_retina_stretches_it():
    view = View((1000, 100), (100, 100), pixels_per_degree=1)
    across, down = (
        [(0.1 * index, 50 + dx * (index > 3), 50 + dy * (index > 3)) for index in range(9)]
        for dx, dy in ((5, 0), (0, 5))
    )
    assert len(detect(across, view)) == 2
    assert len(detect(down, view)) == 1
