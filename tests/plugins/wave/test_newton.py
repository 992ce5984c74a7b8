import numpy as np
import pytest
from scipy.integrate import solve_ivp

from attnframe import Field, InputError, View
from attnframe_wave import Newton, Noise, Particle
from tests.plugins.wave.oracle import make_view

VIEW = make_view(100, 80)


class Landscape(Field):
    def __init__(self, height_at):
        y, x = np.indices(VIEW.shape)
        self.values = np.asarray(height_at(x, y), np.float32)

    def advance(self, mass, gaze, dt):
        pass

    def map(self):
        return self.values


LEVEL = Landscape(lambda x, y: 0 * x)
BOWL = Landscape(lambda x, y: -((x - 60.25) ** 2 + (y - 30.5) ** 2) / 2)


def trace(stage, field, duration_s, start=None, rate_hz=142, seed=0, view=VIEW):
    gaze = stage.start(view, np.random.default_rng(seed), 1 / rate_hz)
    if start:
        gaze.impose(*start, 0)
    points = [start or gaze.begin(field)[:2]]
    points += [gaze.step(field, tick / rate_hz)[:2] for tick in range(1, round(duration_s * rate_hz) + 1)]
    return np.array(points)


@pytest.mark.parametrize(("damping", "gain"), [(9, 400), (142, 2e3), (142, 3e4), (2000, 3e4)])
def test_follows_an_adaptive_integrator_over_a_hill(damping, gain):
    def rates(_, state):
        offset = state[:2] - (60, 30)
        return [*state[2:], *(-gain * offset * np.exp(-offset @ offset / 800) - damping * state[2:])]

    hill = Landscape(lambda x, y: 400 * np.exp(-((x - 60) ** 2 + (y - 30) ** 2) / 800))
    times = np.arange(72) / 142
    truth = solve_ivp(rates, (0, 0.5), [40, 50, 0, 0], "LSODA", times, rtol=1e-9, atol=1e-9).y[:2].T
    found = trace(Newton(damping_per_s=damping, gain=gain), hill, 0.5, start=(40, 50))
    assert np.abs(found - truth).max() < 0.25


@pytest.mark.parametrize("gain", [1e3, 1e6, 1e9, 1e14, 1e40])
def test_comes_to_rest_on_a_peak_of_any_stiffness(gain):
    np.testing.assert_allclose(trace(Newton(gain=gain), BOWL, 1, start=(10, 70))[-10:], [(60.25, 30.5)] * 10, atol=0.1)


@pytest.mark.slow
def test_stops_at_the_border_and_leaves_it_at_once():
    gaze = Newton(damping_per_s=1, gain=1e4).start(VIEW, np.random.default_rng(0), 0.01)
    gaze.impose(50, 40, 0)
    assert gaze.step(Landscape(lambda x, y: x - y), 1)[:2] == (99, 0)
    x, y, _ = gaze.step(Landscape(lambda x, y: y - x), 1.02)
    assert x < 98.5
    assert y > 0.5


def test_rests_on_a_level_potential():
    assert np.ptp(trace(Newton(), LEVEL, 1), axis=0).max() == 0


def test_a_potential_that_overflows_is_an_error():
    with pytest.raises(InputError, match="not finite"):
        trace(Newton(), Landscape(lambda x, y: np.where(x > 0, np.inf, 0)), 0.1)


def test_starts_uniformly_in_a_disc_on_the_stimulus():
    view = View((1000, 400), (100, 80), pixels_per_degree=40)
    starts = [view.to_stimulus(*trace(Newton(), LEVEL, 0, seed=seed, view=view)[0]) for seed in range(1000)]
    radius_deg = np.hypot(*(np.array(starts) - (499.5, 199.5)).T) / 40
    assert 2.45 < radius_deg.max() <= 2.5
    assert np.mean(radius_deg < 2.5 / np.sqrt(2)) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("radius_deg", [0, 2.5, 1e6])
def test_starts_on_a_thin_image(radius_deg):
    view = make_view(256, 8)
    for seed in range(50):
        x, y = trace(Newton(start_radius_deg=radius_deg), LEVEL, 0, seed=seed, view=view)[0]
        assert 0 <= y <= 7
        assert abs(x - 127.5) <= min(radius_deg * view.pixels_per_degree, 127.5)


def test_noise_follows_the_seed_and_not_the_rate():
    stage = Newton(noise=Noise(drift_deg_per_s=2))
    slow, fast, other = (
        trace(stage, LEVEL, 2, rate_hz=rate, seed=seed) for rate, seed in ((142, 0), (568, 0), (142, 1))
    )
    assert np.ptp(slow, axis=0).min() > 2
    np.testing.assert_allclose(slow, fast[::4], atol=0.15)
    assert np.abs(slow - slow[0] - (other - other[0])).max() > 2


def test_noise_has_the_stated_size():
    gaze = Newton(noise=Noise(drift_deg_per_s=3, interval_s=0.25)).start(VIEW, np.random.default_rng(0), 0.01)
    drifts = [gaze.drift(index * 0.25) for index in range(2000)]
    np.testing.assert_allclose(np.std(drifts, axis=0) / VIEW.pixels_per_degree, 3, rtol=0.06)


def test_a_subclass_can_add_a_force():
    class Leaning(Particle):
        def drift(self, time_s):
            return 20.0, 0.0

    gaze = Leaning(Newton(start_radius_deg=0), VIEW, np.random.default_rng(0), 0.01)
    gaze.begin(LEVEL)
    points = [gaze.step(LEVEL, tick / 100)[:2] for tick in range(1, 101)]
    assert points[-1] == pytest.approx((49.5 + 20, 39.5), abs=0.3)
