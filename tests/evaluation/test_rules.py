"""The rules of the protocols, on scanpaths whose scores can be worked out by hand."""

import math

import numpy as np
import pytest

from attnframe import UsageError, metrics
from attnframe.evaluation import PROTOCOLS, GroundTruth, score_scanpaths, select_metrics
from attnframe.evaluation.behavior import histograms
from attnframe.evaluation.marking import Entry, Marker
from attnframe.evaluation.prediction import Prediction
from attnframe.evaluation.references import center_row
from attnframe.evaluation.windows import Window, even_windows, split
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


def course_of(truth, prediction):
    entry = Entry(Marker(truth, None, select_metrics(["nss", "scanpath_nss"], truth.protocol)), prediction, True)
    return entry.scores(), entry.course()


def test_the_time_course_tells_the_right_places_from_the_right_times():
    truth = GroundTruth.of(
        viewing([timed(LEFT, RIGHT, start_s=0, step_s=0.5)], duration_s=1.5), PROTOCOLS["wave-paper"], False
    )

    def course(*places):
        _, found = course_of(truth, Prediction([timed(*places, start_s=0, step_s=0.5)]))
        return np.array([[found[name, *window].value for name in ("nss", "scanmatch")] for window in truth.windows])

    in_time, swapped = course(LEFT, RIGHT), course(RIGHT, LEFT)
    # The peak of a Gaussian with σ = 8 px, over its standard deviation on the image.
    assert in_time[:2, 0] == pytest.approx(math.sqrt(160 * 120 / (math.pi * 64)), rel=0.03)
    assert (swapped[:2, 0] < 0).all()
    assert (in_time[:2, 1].tolist(), swapped[:2, 1].tolist()) == ([1, 1], [0, 0])
    assert np.isnan(in_time[2]).all()


@pytest.mark.parametrize("row", ["human", "center", "model"])
def test_one_window_over_the_whole_viewing_is_the_main_table(row):
    truth = GroundTruth.of(viewing(random_paths(4)), PROTOCOLS["standard"], False, windows=[Window(0, 2)])
    rows = {"human": None, "center": center_row(truth, 3, 0, False), "model": Prediction(random_paths(3, seed=1))}
    scores, course = course_of(truth, rows[row])
    for name in ("nss", "scanpath_nss"):
        assert course[name, 0, 2].value == pytest.approx(scores[name].value, abs=1e-4)


def test_the_distance_is_the_energy_form_and_sameness_does_not_lower_it():
    humans, models = random_paths(5), random_paths(4, seed=1)

    def mean(first, second):
        return np.mean([metrics.scanmatch(a, b, SIZE) for a in first for b in second if a is not b])

    def scores(scanpaths):
        return score_scanpaths(viewing(humans), scanpaths, metrics=["scanmatch_distance", "scanmatch"])

    expected = mean(humans, humans) + mean(models, models) - 2 * mean(humans, models)
    assert scores(models)["scanmatch_distance"] == pytest.approx(expected)
    typical = scores([max(humans, key=lambda each: mean([each], humans))] * 4)
    assert typical["scanmatch"] > scores(models)["scanmatch"]
    assert typical["scanmatch_distance"] > expected + 0.3
    assert scores(None)["scanmatch_distance"] == 0
    assert math.isnan(scores(models[:1])["scanmatch_distance"])


@pytest.mark.parametrize("is_human", [False, True])
def test_a_scores_debt_to_each_person_is_what_leaving_them_out_changes(is_human):
    names = ["scanmatch_distance", "string_edit", "multimatch_shape_best", "scanpath_nss"][: 2 if is_human else 4]
    paths, people = random_paths(6), ["a", "a", "b", "c", "d", "e"]
    models = None if is_human else random_paths(3, seed=1)
    truth = GroundTruth.of(viewing(paths, people), PROTOCOLS["standard"], False)
    tallies = Entry(Marker(truth, None, select_metrics(names, truth.protocol)), models and Prediction(models)).scores()
    without = []
    for person in "abcde":
        others = [path for path, owner in zip(paths, people, strict=True) if owner != person]
        without.append(score_scanpaths(viewing(others, [it for it in people if it != person]), models, metrics=names))
    for name in [*names, "fixation_count", "saccade_amplitude_deg", "self_scanmatch"]:
        shifts, exact = tallies[name].shifts, np.array([tallies[name].value - each[name] for each in without])
        # Maps are scored again on a coarser grid.
        assert shifts - shifts.mean() == pytest.approx(exact - exact.mean(), abs=0.02 if "nss" in name else 1e-9)


def test_a_long_viewing_is_the_mean_of_its_pieces():
    rng = np.random.default_rng(0)
    human, model = (timed(*rng.uniform((0, 0), SIZE, (120, 2)), start_s=0, step_s=0.5) for _ in range(2))
    rules = {"protocol": "wave-paper", "metrics": ["stde"]}
    halves = [metrics.stde(human[part], model[part], SIZE) for part in (slice(60), slice(60, None))]
    assert score_scanpaths(viewing([human], duration_s=60), [model], **rules)["stde"] == pytest.approx(np.mean(halves))


def test_splitting_selects_what_each_window_would():
    rng = np.random.default_rng(0)
    scanpath = np.column_stack([np.zeros((60, 2)), np.sort(rng.integers(0, 40, 60)) / 4, rng.integers(0, 9, 60) / 4])
    scanpath[::7, 3] = np.nan
    windows = [*even_windows(11, 1), Window(0.5, 7)]
    for window, found in zip(windows, split(scanpath, windows), strict=True):
        np.testing.assert_array_equal(found, window.select(scanpath))


def test_histograms_keep_every_saccade_and_have_up_at_90_degrees():
    counts = histograms([timed((10, 100), (10, 20), (10, 20), (900, 21))], pixels_per_degree=8)
    assert np.flatnonzero(counts["saccade_amplitude_deg"]).tolist() == [0, 10, 23]
    assert (15 * np.flatnonzero(counts["saccade_direction_deg"])).tolist() == [0, 90]
