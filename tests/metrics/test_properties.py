"""What must hold for any input, and the faults that other tools are known for."""

import math

import numpy as np
import pytest

from attnframe import InputError, metrics

SIZE = (800, 600)
seeds = pytest.mark.parametrize("seed", range(10))


def random_scanpath(rng, fewest=3, most=20):
    count = rng.integers(fewest, most + 1)
    durations_s = rng.uniform(0.08, 0.6, count)
    return np.column_stack([rng.uniform((0, 0), SIZE, (count, 2)), np.cumsum(durations_s) - durations_s, durations_s])


def random_case(seed):
    rng = np.random.default_rng(seed)
    return rng.random((24, 32)) ** 3, rng.random((24, 32)) ** 3, rng.integers((0, 0), (32, 24), (15, 2))


@seeds
def test_a_scanpath_matches_itself_perfectly(seed):
    path = random_scanpath(np.random.default_rng(seed))
    assert metrics.multimatch(path, path, SIZE) == (1, 1, 1, 1, 1)
    assert metrics.multimatch(path, path, SIZE, simplify=True) == (1, 1, 1, 1, 1)
    assert metrics.scanmatch(path, path, SIZE) == metrics.scanmatch(path, path, SIZE, bin_s=0.05) == 1
    assert metrics.string_edit(path, path, SIZE) == 0
    assert metrics.stde(path, path, SIZE) == 1
    assert metrics.cross_recurrence(path, path, 1e-6) == pytest.approx((100 / len(path), 100, 0, 0))


@seeds
def test_symmetry_range_and_scale(seed):
    rng = np.random.default_rng(seed)
    a, b = random_scanpath(rng), random_scanpath(rng)
    for metric in (metrics.multimatch, metrics.scanmatch, metrics.string_edit):
        assert metric(a, b, SIZE) == pytest.approx(metric(b, a, SIZE))
    for metric in (metrics.multimatch, metrics.scanmatch, metrics.stde):
        assert (np.clip(score := metric(a, b, SIZE), 0, 1) == score).all()
    for metric in (metrics.multimatch, metrics.string_edit, metrics.stde):
        assert metric(a * [2, 2, 1, 1], b * [2, 2, 1, 1], (1600, 1200)) == pytest.approx(metric(a, b, SIZE))
    forward, backward = metrics.cross_recurrence(a, b, 300), metrics.cross_recurrence(b, a, 300)
    assert forward == pytest.approx(backward._replace(corm=-backward.corm))


@seeds
def test_string_edit_obeys_the_triangle_inequality(seed):
    rng = np.random.default_rng(seed)
    a, b, c = (random_scanpath(rng, 0) for _ in range(3))
    assert abs(len(a) - len(c)) <= metrics.string_edit(a, c, SIZE)
    assert metrics.string_edit(a, c, SIZE) <= metrics.string_edit(a, b, SIZE) + metrics.string_edit(b, c, SIZE)


@pytest.mark.parametrize("equal_lengths", [False, True])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("multimatch", (SIZE,)),
        ("multimatch", (SIZE, True)),
        ("scanmatch", (SIZE, (12, 8), 0.05)),
        ("string_edit", (SIZE,)),
        ("stde", (SIZE,)),
        ("cross_recurrence", (150,)),
    ],
)
def test_all_pairs_at_once_are_the_pairs_one_by_one(name, arguments, equal_lengths):
    rng = np.random.default_rng(0)
    humans, simulated = (
        [random_scanpath(rng, count, count) for count in counts] for counts in ([9, 0, 2, 5], [7, 1, 12, 4])
    )
    simulated[-1][1, 3] = np.nan
    together = getattr(metrics, f"{name}_pairs")(
        metrics.Pairs.between(humans, simulated, None, equal_lengths), *arguments
    )
    alone = [
        getattr(metrics, name)(a[:count], b[:count], *arguments)
        for b in simulated
        for a in humans
        for count in [min(len(a), len(b)) if equal_lengths else None]
    ]
    np.testing.assert_array_equal(together, alone)


def test_multimatch_takes_long_scanpaths_and_is_undefined_for_short_ones():
    rng = np.random.default_rng(0)
    long, other = random_scanpath(rng, 100, 100), random_scanpath(rng, 100, 100)
    assert np.isfinite(metrics.multimatch(long, other, SIZE)).all()
    assert np.isnan(metrics.multimatch(long, other[:2], SIZE)).all()


def test_without_durations_only_the_scores_that_need_them_are_undefined():
    rng = np.random.default_rng(0)
    a, b = random_scanpath(rng), random_scanpath(rng)
    scores = metrics.multimatch(a, b[:, :2], SIZE)
    assert scores[:4] == metrics.multimatch(a, b, SIZE)[:4]
    assert math.isnan(scores.duration)
    assert np.isnan(metrics.multimatch(a, b[:, :2], SIZE, simplify=True)).all()
    assert metrics.scanmatch(a, b[:, :2], SIZE) == metrics.scanmatch(a, b, SIZE)
    assert math.isnan(metrics.scanmatch(a, b[:, :2], SIZE, bin_s=0.05))


def test_two_zero_durations_are_alike():
    path = [(0, 0, 0), (50, 10, 0), (20, 90, 0)]
    assert metrics.multimatch(path, path, SIZE).duration == 1


def test_the_far_edge_does_not_spill_into_the_next_row_of_cells():
    assert metrics.string_edit([(1022, 10)], [(10, 160)], (1024, 768)) == 1


@pytest.mark.parametrize(
    "faulty",
    [([(1, 2)] * 4, [0.2] * 9), [1, 2, 3], [(1, 2, 3, 4, 5)], [(1, np.nan)], [(1, 2, -0.1)]],
    ids=["4 positions and 9 durations", "flat", "too wide", "no position", "negative duration"],
)
def test_a_malformed_scanpath_is_refused_by_name(faulty):
    with pytest.raises(InputError, match="second scanpath"):
        metrics.scanmatch([(1, 2)], faulty, SIZE)


def test_nss_uses_the_sample_deviation_on_any_scale():
    saliency = np.array([[0, 0], [0, 1]])
    assert metrics.nss(saliency, [(1, 1)]) == pytest.approx(1.5)
    assert metrics.nss(saliency * 10 + 3, [(1, 1)]) == pytest.approx(1.5)


@pytest.mark.parametrize("level", [0, 0.1, 7])
def test_a_flat_map_is_at_chance(level):
    _, density, fixations = random_case(0)
    flat = np.full(density.shape, level)
    assert metrics.auc_judd(flat, fixations) == metrics.auc_borji(flat, fixations) == 0.5
    assert metrics.auc_shuffled(flat, fixations, fixations[::-1, ::-1] // 2) == 0.5
    assert metrics.nss(flat, fixations) == metrics.cc(flat, density) == 0


@seeds
def test_a_map_matches_itself_perfectly(seed):
    saliency, _, fixations = random_case(seed)
    assert metrics.cc(saliency, saliency) == pytest.approx(1)
    assert metrics.sim(saliency, saliency) == pytest.approx(1)
    assert metrics.kl(saliency, saliency) == pytest.approx(0, abs=1e-9)
    assert metrics.emd(saliency, saliency, (8, 6)) == 0
    assert metrics.information_gain(saliency, fixations, saliency) == 0
    assert metrics.auc_shuffled(saliency, fixations, fixations) == pytest.approx(0.5)


@seeds
def test_invariances_of_map_metrics(seed):
    saliency, density, fixations = random_case(seed)
    assert metrics.auc_judd(np.exp(saliency), fixations) == metrics.auc_judd(saliency, fixations)
    assert metrics.nss(saliency, np.repeat(fixations, range(1, 16), axis=0)) == metrics.nss(saliency, fixations)
    assert metrics.cc(saliency, density) == pytest.approx(np.corrcoef(saliency.ravel(), density.ravel())[0, 1])
    for metric in (metrics.cc, metrics.sim, metrics.kl, lambda a, b: metrics.emd(a, b, (8, 6))):
        assert metric(255 * saliency, density) == pytest.approx(metric(saliency, density))
        assert metric(saliency[::-1, ::-1], density[::-1, ::-1]) == pytest.approx(metric(saliency, density))


def test_emd_is_the_distance_moved_in_cells_of_32_pixels():
    here, there = np.zeros((2, 192, 256))
    here[10, 10] = there[10 + 3 * 32, 10 + 4 * 32] = 1
    assert metrics.emd(here, there) == pytest.approx(5)


def test_points_are_x_then_y_and_never_wrap_round():
    saliency = np.zeros((480, 640))
    saliency[20, 639] = 1
    assert metrics.auc_judd(saliency, [(639.9, 20)]) == 1
    for x in (641, 640, -1):
        with pytest.raises(InputError, match="off the 640 x 480 map"):
            metrics.nss(saliency, [(x, 20)])


def test_no_fixations_are_undefined_and_faulty_maps_are_refused():
    saliency, density, _ = random_case(0)
    assert np.isnan([metric(saliency, []) for metric in (metrics.nss, metrics.auc_judd, metrics.auc_borji)]).all()
    with pytest.raises(InputError, match="Resize"):
        metrics.cc(saliency, density.T)
    with pytest.raises(InputError, match="NaN"):
        metrics.cc(np.where(saliency > 0.5, np.nan, saliency), density)


def test_scores_of_a_density_whose_upper_right_quarter_holds_half():
    log_density = np.log(np.array([[1, 3], [1, 1]]) / 6)
    for grid in (log_density, np.kron(log_density, np.ones((3, 5))) - math.log(15)):
        assert metrics.log_likelihood(grid, (150, 20), (200, 100)) == pytest.approx(1)
        assert metrics.log_likelihood(grid, (99, 20), (200, 100)) == pytest.approx(math.log2(2 / 3))
        assert metrics.conditional_auc(grid, (150, 20), (200, 100)) == 0.875
    assert metrics.conditional_nss(log_density, (150, 20), (200, 100)) == pytest.approx(1.5)
