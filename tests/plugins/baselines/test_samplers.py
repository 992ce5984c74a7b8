import numpy as np
import pytest
from scipy import stats

import attnframe
from attnframe import View
from attnframe_baselines.samplers import SampleMap, WinnerTakeAll
from tests.plugins.staged.support import Still, view_of, walk


def peaks(*points, shape=(60, 90)):
    """Single pixels (x, y), each lower than the one before."""
    values = np.zeros(shape)
    for rank, (x, y) in enumerate(points):
        values[y, x] = 1 - rank / 10
    return values


def test_the_winner_takes_the_peaks_in_order_and_skips_those_in_its_disc():
    path = walk(WinnerTakeAll(first="map"), peaks((80, 5), (80, 15), (69, 5), (10, 50)) - 3, 2)
    assert path.tolist() == [[80, 5], [69, 5], [10, 50]]


def test_fading_inhibition_lets_the_gaze_return():
    values = peaks((80, 5), (10, 50))
    assert walk(WinnerTakeAll(first="map", persistence=0.5), values, 3).tolist() == [[80, 5], [10, 50]] * 2
    assert [80, 5] not in walk(WinnerTakeAll(first="map"), values, 10)[1:].tolist()


def test_the_disc_is_round_on_a_stretched_retina():
    wide = View((240, 60), (60, 60), pixels_per_degree=8)
    values = peaks((30, 30), (30, 39), (33, 30), shape=(60, 60))
    assert walk(WinnerTakeAll(first="map"), values, 1, view=wide).tolist() == [[30, 30], [33, 30]]


def test_on_a_flat_map_the_winner_works_outwards_and_never_stalls():
    path = walk(WinnerTakeAll(), np.ones((60, 90)), 300)
    assert np.linalg.norm(path[:7] - (44.5, 29.5), axis=1).max() < 18
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).min() > 10


def test_draws_follow_the_map():
    values = np.array([[1, 2, 3], [4, 1, 9]])
    columns, rows = np.rint(walk(SampleMap(first="map"), values, 3999)).astype(int).T
    assert stats.chisquare(np.bincount(3 * rows + columns), 200 * values.ravel()).pvalue > 0.001


def test_inhibited_draws_never_return():
    path = walk(SampleMap(radius_share=1 / 6), np.ones((60, 90)), 12)
    distances = np.linalg.norm(path[:, None] - path, axis=2)
    assert distances[np.triu_indices(len(path), 1)].min() > 9


@pytest.mark.parametrize("seed", range(10))
def test_the_density_is_finite_and_sums_to_one_on_any_map(seed):
    rng = np.random.default_rng(seed)
    field = Still(rng.normal(size=(20, 30)).clip(rng.choice([-9, 0, 9])) * rng.choice([0, 1e-9, 1e9]))
    gaze = SampleMap(radius_share=rng.random()).start(view_of(field.values), rng, 0.001)
    for _ in range(5):
        gaze.step(field, 0.0)
        log_density = gaze.log_density(field, 0.0)
        assert np.isfinite(log_density).all()
        assert np.exp(log_density).sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(("preset", "sd_share"), [("random", 12**-0.5), ("center-gaussian", 0.191)])
def test_the_blind_presets_have_their_distributions(preset, sd_share):
    """0.191 is the SD of a Gaussian of σ = 0.2 that is cut off at 0.5."""
    points = np.vstack(attnframe.load(preset).run(np.zeros((300, 400, 3), np.uint8), observers=300).scanpaths)[:, :2]
    assert points.mean(axis=0) / (400, 300) == pytest.approx(0.5, abs=0.02)
    assert points.std(axis=0) / (400, 300) == pytest.approx(sd_share, abs=0.01)


def test_chance_has_no_information():
    history = [np.array([[10, 10, 0, 0.3], [200, 50, 0.3, 0.3]])]
    ((_, _, log_density),) = attnframe.load("random").log_densities(np.zeros((300, 400, 3), np.uint8), history)
    assert log_density == pytest.approx(-np.log(log_density.size), abs=1e-5)
