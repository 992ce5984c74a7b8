import numpy as np
import pytest

from attnframe import Mass
from attnframe_learned.fading_wave import FadingWave
from tests.plugins.wave.oracle import make_view, random_mass, solve_screened

VIEW = make_view(40, 30, padding_px=1)


def after(field, mass, duration_s):
    for _ in range(round(100 * duration_s)):
        field.advance(mass, (0, 0), 0.01)
    return field.map().copy()


@pytest.mark.slow
def test_it_comes_to_rest_at_the_solution_of_the_screened_poisson_equation():
    solver, mass = FadingWave(drag=80, speed=30, memory_s=0.4), random_mass(VIEW, inhibition=None)
    exact = solve_screened(mass.array(), 80 / 0.4, 30**2)
    np.testing.assert_allclose(after(solver.start(VIEW), mass, 6), exact, rtol=1e-3)


def test_it_forgets_in_its_memory_time():
    field = FadingWave(drag=400, speed=1, memory_s=0.4).start(VIEW)
    level, empty = (Mass(np.full(VIEW.shape, each, np.float32)) for each in (1, 0))
    assert after(field, level, 5)[15, 20] / after(field, empty, 0.4)[15, 20] == pytest.approx(np.e, rel=0.03)
