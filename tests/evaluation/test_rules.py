"""The rules of the protocols, on scanpaths whose scores can be worked out by hand."""

import math

import numpy as np
import pytest

from attnframe import UsageError, metrics
from attnframe.evaluation import PROTOCOLS, GroundTruth, score_scanpaths
from attnframe.evaluation.behavior import histograms
from attnframe.evaluation.mapwise import time_course
from attnframe.evaluation.references import center_row
from attnframe.evaluation.statistics import Bootstrap
from tests.evaluation.support import SIZE, viewing

LEFT, MIDDLE, RIGHT = (15, 60), (80, 60), (145, 60)


def timed(*places, start_s=0.1, step_s=0.3):
    return np.array([(*place, start_s + step_s * index, step_s) for index, place in enumerate(places)])


def random_paths(count, seed=0):
    rng = np.random.default_rng(seed)
    return [timed(*rng.uniform((0, 0), SIZE, (rng.integers(3, 7), 2))) for _ in range(count)]


def test_no_one_is_paired_with_themselves_even_across_trials():
    trials = viewing([timed(LEFT), timed(LEFT), timed(RIGHT)], people=["ann", "ann", "bob"])
    scores = score_scanpaths(trials, None, metrics=["scanmatch", "nss"])
    assert scores["scanmatch"] == scores["self_scanmatch"] == 0
    assert scores["nss"] < 0


def test_a_lone_person_has_no_human_row():
    scores = score_scanpaths(viewing([timed(LEFT)]), None, metrics=["scanmatch", "nss"])
    assert np.isnan([scores["scanmatch"], scores["nss"]]).all()


@pytest.mark.parametrize(
    ("protocol", "forced", "onset_s", "edits"),
    [
        ("standard", True, 0.02, 0),
        ("standard", True, 0.03, 1),
        ("standard", False, 0.0, 1),
        ("standard", False, 0.03, 0),
        ("staged-paper", True, 0.0, 0),
        ("staged-paper", False, 0.0, 0),
    ],
)
def test_the_start_fixation(protocol, forced, onset_s, edits):
    rules = {"starts_at_center": forced, "protocol": protocol, "metrics": ["string_edit"]}
    model = timed(MIDDLE, LEFT, RIGHT, start_s=onset_s)
    assert score_scanpaths(viewing([timed(MIDDLE, LEFT, RIGHT, start_s=0)]), [model], **rules)["string_edit"] == edits


def test_both_sides_are_cut_to_the_viewing_time():
    human, model = timed(LEFT, RIGHT, step_s=0.45), timed(LEFT, RIGHT, MIDDLE, step_s=0.45)
    model[1, 3], model[2, 2] = 5, 6
    scores = score_scanpaths(viewing([human], duration_s=1), [model], metrics=["scanmatch", "scanmatch_duration"])
    assert (scores["scanmatch"], scores["scanmatch_duration"], scores["fixation_count"]) == (1, 1, 2)


def test_the_wave_paper_cuts_pairs_to_one_length_and_takes_the_best_human_for_each_scanpath():
    humans, models = random_paths(4), random_paths(3, seed=1)
    pairs = np.array([[metrics.multimatch(a[: len(b)], b[: len(a)], SIZE) for a in humans] for b in models])
    scores = score_scanpaths(viewing(humans), models, protocol="wave-paper", metrics=["multimatch"])
    for index, part in enumerate(["shape", "direction", "length", "position", "duration"]):
        assert scores[f"multimatch_{part}"] == pytest.approx(pairs[..., index].mean())
        assert scores[f"multimatch_{part}_best"] == pytest.approx(pairs[..., index].max(axis=1).mean())


def test_a_scanpath_without_fixations_earns_no_score():
    names = ["scanmatch", "string_edit", "stde", "multimatch_shape", "rqa_recurrence"]
    scores = score_scanpaths(viewing(random_paths(2)), [np.empty((0, 4))], protocol="wave-paper", metrics=names)
    assert np.isnan([scores[name] for name in names]).all()


def test_the_center_row_has_the_humans_durations_but_copies_no_one():
    rng = np.random.default_rng(0)
    human = timed(*[LEFT] * 12, step_s=0.15)
    human[:, 3] = rng.uniform(0.02, 0.12, 12)
    (center,) = center_row(GroundTruth.of(viewing([human]), PROTOCOLS["standard"], False), 1, 0, False).scanpaths
    assert sorted(center[:, 3]) == sorted(human[:, 3])
    assert center[:, 3].tolist() != human[:, 3].tolist()
    assert np.diff(center[:, 2]) - center[:-1, 3] == pytest.approx(np.diff(human[:, 2]) - human[:-1, 3])


def test_the_staged_paper_has_its_own_scanmatch_and_recurrence():
    human, model = random_paths(2)
    scores = score_scanpaths(viewing([human]), [model], protocol="staged-paper", metrics=["scanmatch"])
    assert scores["scanmatch"] == metrics.scanmatch(human, model, SIZE, (12, 8), 0.05)
    with pytest.raises(UsageError, match="--protocol staged-paper"):
        score_scanpaths(viewing([human]), [model], metrics=["rqa_phuselab_determinism"])


def test_the_time_course_tells_the_right_places_from_the_right_times():
    truth = GroundTruth.of(
        viewing([timed(LEFT, RIGHT, start_s=0, step_s=0.5)], duration_s=1.5), PROTOCOLS["wave-paper"], False
    )
    in_time, swapped = (
        time_course(truth, truth.prepare([timed(*places, start_s=0, step_s=0.5)]))
        for places in ((LEFT, RIGHT), (RIGHT, LEFT))
    )
    # The peak of a Gaussian with σ = 8 px, over its standard deviation on the image.
    assert in_time[:2, 0] == pytest.approx(math.sqrt(160 * 120 / (math.pi * 64)), rel=0.03)
    assert (swapped[:2, 0] < 0).all()
    assert (in_time[:2, 1].tolist(), swapped[:2, 1].tolist()) == ([1, 1], [0, 0])
    assert np.isnan(in_time[2]).all()


def test_histograms_keep_every_saccade_and_have_up_at_90_degrees():
    counts = histograms([timed((10, 100), (10, 20), (10, 20), (900, 21))], pixels_per_degree=8)
    assert np.flatnonzero(counts["saccade_amplitude_deg"]).tolist() == [0, 10, 23]
    assert (15 * np.flatnonzero(counts["saccade_direction_deg"])).tolist() == [0, 90]


def test_bootstrap_intervals_cover_the_true_mean_and_skip_what_is_undefined():
    values = np.random.default_rng(0).normal(3, 2, (600, 80))
    values[:, 60:] = np.nan
    summary = Bootstrap(80).summarize(values)
    assert np.mean((summary["ci_low"] < 3) & (summary["ci_high"] > 3)) == pytest.approx(0.95, abs=0.025)
    assert summary["sd"] == pytest.approx(values[:, :60].std(axis=1, ddof=1))
    assert set(summary["n_scored"]) == {60}


def test_one_stimulus_or_an_impossible_fixation_gives_a_mean_without_an_interval():
    summary = Bootstrap(2).summarize(np.array([[1, np.nan], [1, -np.inf], [np.nan, np.nan]]))
    np.testing.assert_array_equal(summary["mean"], [1, -np.inf, np.nan])
    assert np.isnan([summary["sd"], summary["ci_low"], summary["ci_high"]]).all()
