import shutil

import numpy as np
import polars as pl
import pytest

import attnframe
from attnframe.datasets import Detection, detect_fixations
from attnframe.datasets.study import Study

PIXELS_PER_DEGREE = 30
POINTS = np.array([[100, 100], [400, 130], [420, 380], [360, 380]])


def trace(rate_hz, noise_deg=0.0, seed=0):
    """Four fixations of 0.37 s, between which lie saccades of 0.03 s. The last is 2° long."""
    times_s = np.arange(0, 1.57, 1 / rate_hz)
    edges_s = (0.4 * np.arange(4)[:, None] + [0, 0.37]).ravel()
    points = np.column_stack([np.interp(times_s, edges_s, np.repeat(axis, 2)) for axis in POINTS.T])
    noise = np.random.default_rng(seed).normal(0, noise_deg * PIXELS_PER_DEGREE, points.shape)
    return np.column_stack([times_s, points + noise])


@pytest.mark.parametrize("noise_deg", [0, 0.05, 0.3])
@pytest.mark.parametrize("rate_hz", [25, 60, 120, 500, 2000])
def test_fixations_are_found_at_any_rate(rate_hz, noise_deg):
    found = detect_fixations(trace(rate_hz, noise_deg), PIXELS_PER_DEGREE)
    np.testing.assert_allclose(found[:, :2], POINTS, atol=0.3 * PIXELS_PER_DEGREE)
    np.testing.assert_allclose(found[:, 2], 0.4 * np.arange(4), atol=0.045)
    np.testing.assert_allclose(found[:, 3], 0.37, atol=0.075)


@pytest.mark.parametrize(
    "lose", [lambda rows, lost: rows[~lost], lambda rows, lost: np.where(lost[:, None] * [0, 1, 1], np.nan, rows)]
)
def test_a_short_gap_is_bridged_and_a_blink_ends_the_fixation(lose):
    rows = trace(250, 0.02)
    lost = (abs(rows[:, 0] - 0.2) < 0.02) | (abs(rows[:, 0] - 0.6) < 0.07)
    found = detect_fixations(lose(rows, lost), PIXELS_PER_DEGREE)
    np.testing.assert_allclose(found[:, :2], POINTS[[0, 1, 1, 2, 3]], atol=3)
    assert found[1, 2] + found[1, 3] == pytest.approx(0.53, abs=0.01)


@pytest.mark.parametrize("rate_hz", [25, 500])
@pytest.mark.parametrize("deg_per_s", [5, 20])
def test_pursuit_is_a_chain_of_fixations_that_follows_the_gaze(rate_hz, deg_per_s):
    times_s = np.arange(0, 2, 1 / rate_hz)
    x = times_s * deg_per_s * PIXELS_PER_DEGREE
    found = detect_fixations(np.column_stack([times_s, x, np.ones_like(x)]), PIXELS_PER_DEGREE)
    assert found[:, 3].sum() == pytest.approx(2, abs=0.1)
    held = found[np.searchsorted(found[:, 2], times_s + 1e-9).clip(1) - 1, 0]
    assert np.abs(held - x).max() < 2 * PIXELS_PER_DEGREE


@pytest.mark.parametrize(
    "rows", [[], [[0, 1, 1]], [[0, np.nan, 1], [0.1, np.nan, 1]], [[0, 1, 1], [0.01, np.nan, 1], [9, 1, 1]]]
)
def test_too_little_gaze_has_no_fixation(rows):
    assert detect_fixations(rows, PIXELS_PER_DEGREE, Detection(min_duration_s=20)).shape == (0, 4)


@pytest.mark.slow
@pytest.mark.parametrize("coder", ["MN", "RA"])
def test_saccades_agree_with_the_coders_of_real_samples(data, tmp_path, coder):
    for name in ("gaze.csv", "dataset.yaml"):
        shutil.copyfile(data / "samples" / name, tmp_path / name)
    (tmp_path / "stimuli").symlink_to(data / "samples/stimuli")
    gaze, events = (pl.read_csv(data / "samples" / name) for name in ("gaze.csv", "events.csv"))
    theirs, ours = [], []
    study = Study.at(tmp_path)
    # Before cleaning, which leaves out a fixation beside the film. That gap is no detected saccade.
    for stimulus in study.stimuli(tmp_path):
        for trial in study.fixations_on(stimulus):
            labels = {"stimulus": stimulus.name, "observer": trial.observer}
            times_s = gaze.filter(**labels)["time_s"].to_numpy() + 1e-4
            onsets_s, durations_s = trial.scanpath[:, 2:].T
            is_resting = ((times_s[:, None] >= onsets_s) & (times_s[:, None] < onsets_s + durations_s)).any(axis=1)
            for label, onset_s, duration_s in events.filter(**labels, coder=coder)[
                "label", "onset_s", "duration_s"
            ].rows():
                if label in ("fixation", "pursuit", "saccade"):
                    ours += list(~is_resting[(times_s >= onset_s) & (times_s < onset_s + duration_s)])
                    theirs += [label == "saccade"] * (len(ours) - len(theirs))
    chance = np.mean(ours) * np.mean(theirs) + (1 - np.mean(ours)) * (1 - np.mean(theirs))
    kappa = (np.mean(np.equal(ours, theirs)) - chance) / (1 - chance)
    assert kappa >= 0.8


@pytest.mark.slow
def test_the_stage_finds_in_a_models_gaze_what_the_function_finds(portrait):
    detection = Detection(merge_deg=0.3)
    result = (
        attnframe.load("wave").with_overrides({"fixations": detection.stage()}).run(portrait, observers=1, trace=True)
    )
    expected = detect_fixations(result.gaze[0], max(attnframe.Stimulus.of(portrait).size) / 30, detection)
    assert len(expected) > 2
    np.testing.assert_allclose(result.scanpaths[0], expected, atol=0.01)
