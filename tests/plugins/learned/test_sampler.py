import numpy as np
import pytest
import torch
from scipy import stats

from attnframe import Field, View, blur, center_gaussian, resample
from attnframe_learned.cues import Grid, History, Terrain, departure, targets
from attnframe_learned.ensemble import load_into
from attnframe_learned.policy import Policy, jump_scores, rest_scores
from attnframe_learned.sampler import LearnedSampler
from attnframe_learned.train_policy import PolicyNetwork, fit_policy, jumps_of, rests_of
from attnframe_learned.weights_file import SAMPLER, SHIPPED, read_weights

SIZE = (800, 600)
VIEW = View(SIZE, (128, 96), 24.0)
GRID = Grid(SIZE, 24.0, read_weights(SHIPPED / SAMPLER, SAMPLER).design["degree_share"])
SCANPATH = np.array([[400, 300, 0, 0.2], [200, 150, 0.25, 0.2], [620, 410, 0.55, 0.3], [600, 380, 0.95, 0.2]])


class Fixed(Field):
    def __init__(self, values):
        self.values = values

    def advance(self, mass, gaze, dt):
        pass

    def map(self):
        return self.values


def two_peaks():
    peak = center_gaussian(VIEW.retina, 0.04)
    return np.roll(peak, (-24, -32), (0, 1)) + np.roll(peak, (18, 35), (0, 1)) + np.float32(0.01)


def gaze_after(scanpath, rng=None, view=VIEW, focus=0.4, reach=0.15):
    gaze = LearnedSampler(focus=focus, reach=reach).start(view, rng or np.random.default_rng(0), 0.001)
    for x, y, onset_s, _ in scanpath:
        gaze.impose(*view.to_retina(x, y), onset_s)
    return gaze


@pytest.mark.slow
def test_it_samples_from_the_density_that_it_reports():
    field, rng, draws = Fixed(two_peaks()), np.random.default_rng(1), 1500
    density = np.exp(gaze_after(SCANPATH).log_density(field, 1.3))
    landings = np.array([gaze_after(SCANPATH, rng).step(field, 1.3)[:2] for _ in range(draws)])
    cells = (landings + 0.5) / VIEW.retina * density.shape[::-1]
    assert stats.kstest((cells % 1).ravel(), "uniform").pvalue > 0.001
    # Ranking the cells by probability shows a wrong temperature as well as a wrong place.
    order = np.argsort(density.ravel())
    below = np.empty(density.size)
    below[order] = np.cumsum(density.ravel()[order]) - density.ravel()[order]
    chosen = np.ravel_multi_index(cells.astype(int).T[::-1], density.shape)
    assert stats.kstest(below[chosen] + rng.random(draws) * density.ravel()[chosen], "uniform").pvalue > 0.001


def test_focus_and_reach_are_the_exponents_that_they_claim_to_be():
    history = History([GRID.point(x, y, SIZE) for x, y, *_ in SCANPATH], list(SCANPATH[:, 2]))

    def log_density(focus, reach):
        policy = Policy(read_weights(SHIPPED / SAMPLER, SAMPLER).arrays, focus=focus, reach=reach)
        return np.log(policy.where(Terrain(two_peaks(), GRID), history, 1.3))

    lengths = np.hypot(*(GRID.centers - history.points[-1][:, None]))
    assert np.ptp(log_density(0, 2) - log_density(0, 0) - 2 * np.log(lengths + 0.3)) < 1e-3
    soft = blur(resample(two_peaks(), GRID.counts), tuple(0.8 / GRID.step)).ravel()
    assert np.ptp(log_density(2, 0) - log_density(0, 0) - 2 * np.log(soft)) < 0.01


@pytest.mark.parametrize("seed", range(20))
def test_no_history_makes_a_place_all_but_impossible(seed):
    rng = np.random.default_rng(seed)
    count, view = rng.integers(1, 30), View(SIZE, VIEW.retina, 10 ** rng.uniform(-1, 4), is_video=seed % 2 == 1)
    places = np.cumsum(rng.normal(0, 10 ** rng.uniform(-2, 3), (count, 2)), axis=0) % SIZE
    onsets_s = np.cumsum(rng.exponential(10 ** rng.uniform(-4, 2), count))
    gaze = gaze_after(np.column_stack([places, onsets_s, onsets_s]), view=view)
    log_density = gaze.log_density(Fixed(two_peaks()), onsets_s[-1] + 1e-3)
    assert np.exp(log_density).sum() == pytest.approx(1)
    assert (log_density.min() + np.log(log_density.size)) / np.log(2) > -8


def test_a_first_fixation_that_is_there_at_the_onset_need_not_be_near_the_assumed_start():
    density = np.exp(gaze_after(SCANPATH[:1]).log_density(Fixed(np.ones(VIEW.shape, np.float32)), 0.01))
    assert density.min() * density.size >= 0.499


def own_scanpath(view, duration_s, seed=0):
    gaze, field = gaze_after([], np.random.default_rng(seed), view, 0, 0), Fixed(blur(two_peaks(), (8, 8)))
    moves = [gaze.begin(field)]
    while moves[-1][2] < duration_s:
        moves.append(gaze.step(field, moves[-1][2]))
    return np.array(moves)


@pytest.mark.slow
def test_saccades_grow_with_the_picture_in_degrees_and_on_a_large_one_less_than_it():
    def median_deg(width_deg):
        moves = own_scanpath(View(SIZE, VIEW.retina, SIZE[0] / width_deg), 200)
        return np.median(np.hypot(*np.diff(moves[:, :2], axis=0).T)) * width_deg / VIEW.retina[0]

    small, usual, large = map(median_deg, (15, 33, 66))
    assert small < usual < large < 1.8 * usual


@pytest.mark.slow
def test_a_long_viewing_does_not_drift():
    paths = [own_scanpath(VIEW, 90, seed) for seed in range(8)]
    steps = np.vstack(
        [np.column_stack([np.hypot(*np.diff(it[:, :2], axis=0).T), np.diff(it[:, 2]), it[1:, 2]]) for it in paths]
    )
    early, late = (
        np.median(steps[(steps[:, 2] > start) & (steps[:, 2] < start + 20), :2], axis=0) for start in (3, 70)
    )
    np.testing.assert_allclose(late, early, rtol=0.25)


def test_its_own_history_counts_as_an_imposed_one():
    field, gaze = Fixed(two_peaks()), gaze_after([])
    rows, time_s = [], 0.0
    for _ in range(20):
        x, y, until_s = gaze.step(field, time_s) if rows else gaze.begin(field)
        rows.append((x, y, time_s))
        time_s = until_s
    replayed = gaze_after([])
    for row in rows:
        replayed.impose(*row)
    np.testing.assert_array_equal(gaze.log_density(field, time_s), replayed.log_density(field, time_s))


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_the_scale_of_the_potential_does_not_matter(scale):
    gaze = gaze_after(SCANPATH)
    plain, scaled = (gaze.log_density(Fixed(two_peaks() * np.float32(by)), 1.3) for by in (1, scale))
    np.testing.assert_allclose(scaled, plain, atol=1e-3)


@pytest.mark.parametrize("size", [(800, 600), (1, 1), (5000, 3), (2, 900)])
@pytest.mark.parametrize("level", [0, -1, 1])
def test_a_level_potential_of_any_shape_gives_a_density(size, level):
    view = View(size, (32, 32), 30.0)
    field = Fixed(np.full(view.shape, level, np.float32))
    assert np.exp(gaze_after(SCANPATH, view=view).log_density(field, 900.0)).sum() == pytest.approx(1)


def test_numpy_runs_the_network_that_torch_trains():
    terrain, weights = Terrain(two_peaks(), GRID), read_weights(SHIPPED / SAMPLER, SAMPLER)
    jumps = jumps_of(lambda _: terrain, [SCANPATH], np.random.default_rng(0))
    rests = rests_of(lambda _: terrain, [SCANPATH])
    network, history = load_into(PolicyNetwork(jumps, rests), weights), History()
    for x, y, onset_s, _ in SCANPATH:
        history.add(terrain.grid.point(x, y, SIZE), onset_s)
    inputs = departure(terrain, history, 1.3), targets(terrain, history)
    with torch.no_grad():
        batch = (torch.from_numpy(each)[None] for each in inputs)
        where = jump_scores(network.state_dict(), *batch, torch.relu)[0].log_softmax(0)
        how_long = rest_scores(network.state_dict(), rests.situations[-1:], torch.relu)[0].log_softmax(0)
    np.testing.assert_allclose(np.log(Policy(weights.arrays).where(terrain, history, 1.3)), where, atol=1e-3)
    np.testing.assert_allclose(np.log(Policy(weights.arrays).how_long(terrain, history)), how_long, atol=1e-3)


@pytest.mark.slow
def test_training_against_rivals_recovers_a_known_density():
    """Jumps from the centre are Gaussian, 90 px to the right with a σ of 50 px, whatever the map says."""
    rng, terrain = np.random.default_rng(0), Terrain(two_peaks(), GRID)
    scanpaths = [np.array([SCANPATH[0], [*rng.normal((490, 300), 50), 0.3, 0.2]]) for _ in range(4000)]
    jumps, rests = jumps_of(lambda _: terrain, scanpaths, rng), rests_of(lambda _: terrain, scanpaths)
    torch.manual_seed(0)
    network = PolicyNetwork(jumps, rests)
    list(fit_policy(network, jumps, rests, 15, rng, pace=1))
    policy = Policy({name: values.numpy() for name, values in network.state_dict().items()})
    history = History([terrain.grid.point(400, 300, SIZE)], [0.0])
    density, points = policy.where(terrain, history, 0.3), GRID.centers * 800 / GRID.extent[0]
    mean = points @ density
    np.testing.assert_allclose(mean, (90, 0), atol=6)
    np.testing.assert_allclose(np.sqrt((points - mean[:, None]) ** 2 @ density), 50, rtol=0.12)
