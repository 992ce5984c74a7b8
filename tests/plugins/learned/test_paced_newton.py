import math

import numpy as np
import pytest

from attnframe import View
from attnframe_learned.paced_newton import PacedNewton
from tests.plugins.learned.test_sampler import Fixed

VIEW = View((400, 400), (200, 200), 10.0)
RAMP = Fixed(np.tile(np.arange(200, dtype=np.float32), (200, 1)))


def trace(stage, rate_hz, duration_s, seed=0):
    gaze = stage.start(VIEW, np.random.default_rng(seed), 1 / rate_hz)
    moves = [gaze.begin(RAMP), *(gaze.step(RAMP, tick / rate_hz) for tick in range(1, round(duration_s * rate_hz) + 1))]
    return np.array(moves)[:, 0] - VIEW.center[0]


@pytest.mark.parametrize("rate_hz", [2, 50, 142, 1000])
def test_each_flight_on_a_ramp_follows_the_exact_solution_at_any_clock_rate(rate_hz):
    gain, damping, flight_s = 20_000, 100, 0.043
    stage = PacedNewton(
        gain=gain, damping_per_s=damping, start_radius_deg=0, rest_spread=0, first_rest_s=0.1, flight_s=flight_s
    )
    flight_px = gain / damping * (flight_s + math.expm1(-damping * flight_s) / damping)
    # Flights begin at 0.1, 0.393, 0.686, 0.979 and 1.272 s.
    assert trace(stage, rate_hz, 1.5)[-1] == pytest.approx(5 * flight_px, rel=0.02)


def test_the_gaze_stands_still_for_log_normal_rests():
    stage = PacedNewton(gain=50, start_radius_deg=0, first_rest_s=0.2, rest_s=0.2, rest_spread=0.3, flight_s=0.01)
    moving = np.diff(trace(stage, 1000, 60)) != 0
    rests_s = np.diff(np.flatnonzero(moving[1:] & ~moving[:-1])) / 1000 - stage.flight_s
    assert np.median(rests_s) == pytest.approx(0.2, rel=0.08)
    assert np.log(rests_s).std() == pytest.approx(0.3, rel=0.15)


def test_on_a_level_potential_throws_carry_the_gaze_log_normal_distances():
    view, level = View((4000, 4000), (2000, 2000), 4.0), Fixed(np.ones((2000, 2000), np.float32))
    throw = {"median_deg": 5, "spread": 0.5, "upright": 1}
    stage = PacedNewton(throw=throw, damping_per_s=260, first_rest_s=0.07, rest_s=0.06, rest_spread=0)
    gaze = stage.start(view, np.random.default_rng(0), 0.01)
    moves = np.array([gaze.begin(level), *(gaze.step(level, tick / 100) for tick in range(1, 4000))])
    logs = np.log(np.hypot(*np.diff(moves[4::10, :2], axis=0).T) / 2)
    assert (np.exp(logs.mean()), logs.std()) == pytest.approx((5, 0.5), rel=0.1)


def test_aimed_throws_end_more_often_where_the_potential_is_higher():
    stepped = Fixed(np.tile(np.where(np.arange(200) < 100, 1, 4).astype(np.float32), (200, 1)))

    def share_to_the_right(aim):
        stage = PacedNewton(gain=0, start_radius_deg=0, rest_spread=0, throw={"aim": aim, "spread": 0.2})
        gazes = [stage.start(VIEW, np.random.default_rng(seed), 0.01) for seed in range(600)]
        return np.mean([gaze.begin(stepped) and gaze.step(stepped, 0.25)[0] > VIEW.center[0] for gaze in gazes])

    assert [share_to_the_right(aim) for aim in (0, 1)] == pytest.approx([0.5, 0.8], abs=0.05)
