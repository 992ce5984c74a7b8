import json
from pathlib import Path

import numpy as np
import pytest

from attnframe import PluginError
from attnframe_staged.cle import Cle
from tests.plugins.staged.support import Still, view_of, walk

GOLDEN = json.loads(Path(__file__).with_name("golden_cle.json").read_text(encoding="utf-8"))
CASES = {case["name"]: case for case in GOLDEN["cases"]}
LARGE = CASES["three_blobs_768x1024"]


def blob_map(blobs, height, width):
    rows, columns = np.mgrid[:height, :width]
    total = sum(
        weight * np.exp(-((columns - x * width) ** 2 + (rows - y * height) ** 2) / (2 * (sigma * height) ** 2))
        for x, y, sigma, weight in blobs
    )
    return np.floor(255 * total / total.max() + 0.5).astype(np.float32)


def explore(stage, values, scanpaths=200):
    """Amplitudes and saliencies, a row for each scanpath of 20 shifts from the centre."""
    center = values.shape[1] // 2, values.shape[0] // 2
    paths = np.array([walk(stage, values, 20, seed, center) for seed in range(scanpaths)]).astype(int)
    saliency = 100 * (values - values.min()) / np.ptp(values)
    return np.linalg.norm(np.diff(paths, axis=1), axis=2), saliency[paths[:, 1:, 1], paths[:, 1:, 0]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reference"), [*((name, "spec_default") for name in CASES), (LARGE["name"], "python")]
)
def test_distributions_match_the_references(name, reference):
    case, golden = CASES[name], CASES[name][reference]
    values = blob_map(case["blobs"], case["height"], case["width"])
    assert values.sum(dtype=np.float64) == case["map_sum"]

    amplitudes, saliency = explore(Cle(jump_scale=case["height"] / 180, repeat_rejected=reference == "python"), values)

    for ours, mean, error in [
        (amplitudes == 0, golden["repeat_fraction"], golden["repeat_fraction_se"]),
        (amplitudes, golden["mean_amplitude_px"], golden["mean_amplitude_se"]),
        (saliency, golden["mean_saliency"], golden["mean_saliency_se"]),
    ]:
        our_error = ours.mean(axis=1).std(ddof=1) / np.sqrt(len(ours))
        assert abs(ours.mean() - mean) <= 4 * np.hypot(error, our_error)
    quantiles = np.quantile(amplitudes[amplitudes > 0], GOLDEN["quantile_levels"])
    assert quantiles == pytest.approx(golden["nonzero_amplitude_quantiles_px"], rel=0.15, abs=0.5)


def test_a_small_retina_gives_the_same_walk():
    amplitudes, saliency = explore(Cle(), blob_map(LARGE["blobs"], 192, 256))
    golden = LARGE["spec_default"]
    assert 4 * np.median(amplitudes) == pytest.approx(golden["nonzero_amplitude_quantiles_px"][2], rel=0.1)
    assert saliency.mean() == pytest.approx(golden["mean_saliency"], abs=5)


def test_scale_and_offset_of_the_map_do_not_matter():
    values = blob_map(LARGE["blobs"], 48, 64)
    assert np.array_equal(walk(Cle(), values, 50), walk(Cle(), 1024 * values - 4096, 50))


@pytest.mark.parametrize("seed", range(20))
def test_every_shift_moves_and_stays_on_any_map(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 40), rng.integers(2, 40)
    path = walk(Cle(), rng.random(shape) ** rng.choice([0, 1, 50]), 30, seed, start=(0, 0))
    assert (path >= 0).all()
    assert (path < shape[::-1]).all()
    assert np.diff(path, axis=0).any(axis=1).all()


def test_a_flat_map_pushes_the_gaze_nowhere():
    path = walk(Cle(), np.ones((60, 80)), 3000)
    assert path.mean(axis=0) == pytest.approx((39.5, 29.5), abs=3)


def test_a_lone_peak_that_rejects_everything_is_left_in_the_end():
    values = np.zeros((30, 30))
    values[5, 5] = 1
    assert tuple(walk(Cle(temperature=1e-3), values, 1, start=(5, 5))[1]) != (5, 5)


@pytest.mark.parametrize("values", [[[1.0]], [[0.0, np.nan]], [[0.0, np.inf]]])
def test_an_unusable_map_is_refused(values):
    with pytest.raises(PluginError, match="finite potential of more than one pixel"):
        walk(Cle(), values, 1)


@pytest.mark.slow
def test_durations_are_those_of_mit1003_and_the_start_is_central():
    field = Still(np.ones((9, 11)))
    gaze = Cle().start(view_of(field.values), np.random.default_rng(0), 0.001)
    assert gaze.begin(field)[:2] == (5, 4)
    durations_s = [gaze.step(field, 7.0)[2] - 7.0 - Cle().saccade_s for _ in range(10_000)]
    assert (np.median(durations_s), np.mean(durations_s)) == pytest.approx((0.225, 0.299), abs=0.01)
