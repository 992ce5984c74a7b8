"""What the paper proves of its schemes: order, stability and the limit of a fast wave."""

import numpy as np
import pytest

import attnframe
from attnframe import Mass, SpecError
from attnframe_wave import Ex1, Ex2, Imp, Poisson
from tests.plugins.wave.oracle import force_error, make_view, random_mass


def potential_after(solver, view, mass_at, rate_hz, duration_s):
    field = solver.start(view)
    for tick in range(round(rate_hz * duration_s)):
        field.advance(mass_at(tick / rate_hz), view.center, 1 / rate_hz)
    return field.map().astype(np.float64)


def standing_wave_error(solver, side, rate_hz, wavenumber_squared):
    """Against φ = sin⁴(3t)·(the lowest mode), for which the mass is made to measure."""
    view = make_view(side, side)
    profile = np.sin(np.pi * np.arange(1, side + 1) / (side + 1))
    mode = np.outer(profile, profile)

    def mass_at(time_s):
        sine, cosine = np.sin(3 * time_s), np.cos(3 * time_s)
        rate, acceleration = 12 * sine**3 * cosine, 108 * sine**2 * cosine**2 - 36 * sine**4
        strength = solver.inertia * acceleration + solver.drag * rate + solver.speed**2 * wavenumber_squared * sine**4
        return Mass((strength * mode).astype(np.float32))

    return np.abs(potential_after(solver, view, mass_at, rate_hz, 0.75) - np.sin(2.25) ** 4 * mode).max()


@pytest.mark.parametrize(("scheme", "order"), [(Ex1, 2), (Ex2, 1), (Imp, 1)])
def test_order_in_time(scheme, order):
    on_the_grid = 8 * np.sin(np.pi / 32) ** 2
    coarse, fine = (standing_wave_error(scheme(drag=10, speed=20), 15, rate, on_the_grid) for rate in (80, 160))
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", [Ex1, Ex2, Imp])
def test_second_order_in_space(scheme):
    errors = []
    for side in (3, 7):
        solver = scheme(drag=10, speed=20 * (side + 1))
        errors.append(standing_wave_error(solver, side, 20_000, 2 * (np.pi / (side + 1)) ** 2))
    assert np.log2(errors[0] / errors[1]) == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize(
    ("solver", "limit_hz"), [(Ex1(drag=10), 141.42), (Ex2(drag=10), 138.94), (Ex2(inertia=0, drag=400), 100)]
)
def test_stable_above_the_limit_of_appendix_b_and_not_below(solver, limit_hz):
    assert solver.min_rate_hz() == pytest.approx(limit_hz, abs=0.005)
    view = make_view(96, 96)
    mass = random_mass(view, inhibition=None)
    above, below = (potential_after(solver, view, lambda _: mass, limit_hz + by, 25) for by in (0.01, -0.5))
    assert np.abs(above).max() < 0.03
    assert not np.abs(below).max() < 1


def test_imp_is_stable_at_one_tick_a_second():
    view = make_view(48, 48)
    mass = random_mass(view, inhibition=None)
    assert np.abs(potential_after(Imp(drag=0), view, lambda _: mass, 1, 50)).max() < 0.01


@pytest.mark.parametrize("kind", ["heat", "wave"])
def test_theorem_1_a_faster_field_has_the_force_of_poisson(kind):
    view = make_view(24, 24, 20)
    mass = random_mass(view, inhibition=None)
    poisson = potential_after(Poisson(), view, lambda _: mass, 1, 1)
    errors = []
    for speed in (10, 30, 300):
        solver = Ex2(inertia=0, drag=30, speed=speed) if kind == "heat" else Ex2(inertia=1, drag=30, speed=speed)
        potential = potential_after(solver, view, lambda _: mass, 10 + 1.1 * solver.min_rate_hz(), 1)
        errors.append(force_error(speed**2 * potential, poisson))
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 0.1
    assert errors[-1] < 1e-3


@pytest.mark.parametrize(
    ("preset", "settings", "message"),
    [
        ("wave-ex1", {"rate_hz": 141}, r"141\.4|142"),
        ("wave-video", {"rate_hz": 138}, r"138\.9|139"),
        ("wave-ex1", {"potential.inertia": 0}, "unstable at every rate"),
        ("wave-imp", {"potential.inertia": 0, "potential.drag": 0}, "poisson"),
        ("wave", {"gaze": {"use": "cle"}}, "dwell"),
    ],
)
def test_a_spec_that_cannot_work_is_refused_with_the_fix(preset, settings, message):
    with pytest.raises(SpecError, match=message):
        attnframe.load(preset).with_overrides(settings)
