"""The solvers against the plain form of their equations."""

import itertools

import numpy as np
import pytest

from attnframe import Inhibition, Mass
from attnframe_wave import Ex1, Ex2, Gravity, Imp, Poisson
from tests.plugins.wave.oracle import Oracle, force, force_error, in_step, make_view, random_mass

SOLVERS = [Ex1(), Ex2(), Imp(), Poisson(), Gravity()]
SHORTCUT_ERROR = 1e-3
NARROW = Inhibition(rate_per_s=14.2, sigma_retina_px=9)

each_solver = pytest.mark.parametrize("solver", SOLVERS, ids=lambda solver: solver.name)


def worst_error(solver, view, masses, rate_hz, duration_s, every=1):
    field, oracle = solver.start(view), Oracle(solver, view)
    ticks = enumerate(in_step([field, oracle], view, masses, rate_hz, duration_s))
    return max(force_error(field.map(), oracle.map()) for tick, _ in ticks if tick < 10 or tick % every == 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape", [(40, 27, 0), (32, 32, 1), (33, 18, 7), (17, 45, 16), (256, 8, 30), (8, 256, 3)], ids=str
)
@each_solver
def test_follows_its_equation_through_changing_masses(solver, shape):
    view = make_view(*shape)
    masses = [random_mass(view, seed, NARROW, steady=seed % 2) for seed in range(7)]
    assert worst_error(solver, view, masses, 142, 0.5) < SHORTCUT_ERROR


@pytest.mark.slow
@pytest.mark.parametrize("inhibition", [None, Inhibition(sigma_retina_px=0.01), Inhibition(sigma_retina_px=1e6)])
@each_solver
def test_follows_its_equation_under_any_inhibition(solver, inhibition):
    view = make_view(30, 20, 5)
    assert worst_error(solver, view, [random_mass(view, 0, inhibition)], 142, 0.3) < SHORTCUT_ERROR


@pytest.mark.parametrize("solver", [Ex1(drag=10), Ex2(drag=10)], ids=lambda solver: solver.name)
def test_explicit_potential_is_exact_to_rounding(solver):
    view = make_view(37, 21, 4)
    field, oracle = solver.start(view), Oracle(solver, view)
    for _ in in_step([field, oracle], view, [random_mass(view, steady=True)], 142, 1):
        np.testing.assert_allclose(field.map(), oracle.map(), atol=2e-5 * oracle.map().max())


def hard_masses(view):
    """The masses that send the most into the padding, for the force that they exert."""
    edge, corner = np.zeros((2, *view.shape), np.float32)
    edge[:, 0] = corner[0, 0] = 1
    return {"level": np.ones(view.shape, np.float32), "edge": edge, "corner": corner}


@pytest.mark.slow
@pytest.mark.parametrize("mass", ["level", "edge", "corner"])
@pytest.mark.parametrize(
    ("solver", "rate_hz"),
    [
        (Ex2(), 142),
        (Ex2(drag=10), 142),
        (Ex2(drag=30, speed=40), 142),
        (Ex2(drag=0.5), 142),
        (Ex2(drag=0), 142),
        (Ex2(inertia=0, drag=300), 142),
        (Ex2(inertia=20, drag=100), 142),
        (Ex2(inertia=0.2, drag=1000, speed=150), 142),
        (Ex1(drag=50), 142),
        (Imp(), 5),
        (Imp(inertia=0), 25),
    ],
    ids=str,
)
def test_the_padding_left_out_does_not_matter(solver, rate_hz, mass):
    view = make_view(61, 45, 100)
    assert worst_error(solver, view, [Mass(hard_masses(view)[mass])], rate_hz, 2, every=8) < SHORTCUT_ERROR


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"drag": 20}, {"drag": 10}, {"drag": 0}, {"inertia": 0}, {"speed": 3000}])
@pytest.mark.parametrize("rate_hz", [2, 25, 142, 1000])
def test_imp_is_right_at_any_rate(rate_hz, settings):
    view = make_view(45, 37, 22)
    dot = np.zeros(view.shape, np.float32)
    dot[9, 30] = 1
    for mass in (Mass(dot), random_mass(view, inhibition=NARROW)):
        assert worst_error(Imp(**settings), view, [mass], rate_hz, min(2, 300 / rate_hz), every=3) < SHORTCUT_ERROR


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(224, 224, 100), (50, 31, 45), (50, 31, 0), (256, 8, 19), (8, 90, 100)], ids=str)
@pytest.mark.parametrize("solver", [Poisson(), Gravity()], ids=lambda solver: solver.name)
def test_summed_patches_agree_with_the_whole_solution(solver, shape):
    view = make_view(*shape)
    width, height = view.retina
    for mass in (random_mass(view, steady=True), *map(Mass, hard_masses(view).values())):
        field, oracle = solver.start(view), Oracle(solver, view)
        for each in (field, oracle):
            each.advance(mass, (3.5, 4.5), 0.2)
        truth = force(oracle.map())
        for x, y in [(2, 2), (width - 3, 2), (width // 2, height // 2), (width - 3, height - 3)]:
            values, left, top = field.patch(x, y, 2)
            error = force(values)[:, y - top, x - left] - truth[:, y, x]
            assert np.hypot(*error) < SHORTCUT_ERROR * np.hypot(*truth).max()


@pytest.mark.slow
@pytest.mark.parametrize("radius", [2, 7, 20])
@pytest.mark.parametrize("padding_px", [0, 20])
@each_solver
def test_a_patch_is_a_window_on_the_map(solver, padding_px, radius):
    view = make_view(41, 29, padding_px)
    patched, mapped = solver.start(view), solver.start(view)
    assert not patched.patch(3.0, 4.0, radius)[0].any()
    assert not mapped.map().any()
    for x, y in in_step([patched, mapped], view, [random_mass(view, seed) for seed in range(3)], 142, 1.5):
        values, left, top = patched.patch(x, y, radius)
        assert values.dtype == np.float32
        assert values.flags.c_contiguous
        assert radius <= round(x) - left < values.shape[1] - radius
        assert radius <= round(y) - top < values.shape[0] - radius
        whole = mapped.map()
        part = whole[max(top, 0) : top + values.shape[0], max(left, 0) : left + values.shape[1]]
        on_retina = values[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]]
        # A wave gives the same bits, however often its map is asked for.
        np.testing.assert_allclose(on_retina, part, rtol=0, atol=1e-3 * whole.max() if solver.memoryless else 0)


@pytest.mark.parametrize("solver", SOLVERS[:3], ids=lambda solver: solver.name)
def test_stale_memory_never_reaches_a_patch(solver):
    view = make_view(70, 50, 30)
    field = solver.start(view)
    for x, y in in_step([field], view, [random_mass(view)], 142, 3):
        field._grid.scratch[:] = np.nan
        assert np.isfinite(field.patch(x, y, 2)[0]).all()


@pytest.mark.slow
@pytest.mark.parametrize("solver", [Poisson(), Gravity()], ids=lambda solver: solver.name)
def test_lumps_stand_for_far_mass_wherever_the_gaze_is(solver):
    view = make_view(203, 161, 100)
    dot, line = np.zeros((2, *view.shape), np.float32)
    # Half way between lumps, where they are furthest from the mass.
    dot[85, 105] = line[85] = 1
    for mass in (Mass(dot), Mass(line), Mass(np.ones_like(dot)), random_mass(view)):
        field = solver.start(view)
        field.advance(mass, view.center, 0)
        truth = force(field.map())
        peak = np.hypot(*truth).max()
        for x, y in itertools.product(range(1, 202, 4), range(1, 160, 4)):
            error = force(field.patch(x, y, 2)[0])[:, 2, 2] - truth[:, y, x]
            assert np.hypot(*error) < SHORTCUT_ERROR * peak


def test_gravity_points_at_a_mass_with_newtons_strength():
    view = make_view(64, 48)
    dot = np.zeros(view.shape, np.float32)
    dot[10, 50] = 3
    field = Gravity().start(view)
    field.advance(Mass(dot), view.center, 0)
    assert field.map().min() > 0
    np.testing.assert_allclose(force(field.map())[:, 40, 10], 3 / (2 * np.pi * 50) * np.array([-0.6, 0.8]), rtol=1e-3)


@each_solver
def test_a_blank_mass_leaves_no_potential(solver):
    view = make_view(20, 20, 10)
    field = solver.start(view)
    list(in_step([field], view, [Mass(np.zeros(view.shape, np.float32))], 142, 0.2))
    assert not field.map().any()


@pytest.mark.parametrize("solver", SOLVERS[:3], ids=lambda solver: solver.name)
def test_a_spreading_wave_has_no_denormal_fringe(solver):
    view = make_view(200, 200)
    dot = np.zeros(view.shape, np.float32)
    dot[100, 100] = 1
    field = solver.start(view)
    for _ in in_step([field], view, [Mass(dot)], 142, 0.7):
        values = np.abs(field.map())
        assert values[values > 0].min() > np.finfo(np.float32).tiny
