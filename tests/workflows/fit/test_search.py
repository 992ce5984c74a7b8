import functools
import math

import numpy as np
import pytest

import attnframe
from attnframe import UsageError
from attnframe.evaluation import score_result
from attnframe.workflows.fit.objective import Measures, Objective
from attnframe.workflows.fit.space import Range, ranges_of


@pytest.mark.parametrize(
    "metric", ["scanmatch_distance", "scanmatch", "string_edit", "nss", "kl", "information_gain", "log_likelihood"]
)
@pytest.mark.slow
def test_a_fit_finds_where_the_humans_looked(toy, metric):
    fit = toy.fit(metric=metric, trials=30, pipeline=toy.load(**{"saliency.source": "mass"}))
    assert fit.changes["features.spot.x"] == (0.2, pytest.approx(0.7, abs=0.05))
    gain = fit.held_out.after.score - fit.held_out.before.score
    assert gain < 0 if metric in ("scanmatch_distance", "string_edit", "kl") else gain > 0


@pytest.mark.slow
def test_the_reported_scores_are_those_of_the_written_spec(toy):
    fit = toy.fit(out=toy.out, seed=3)
    written = attnframe.load(toy.out, [toy.plugin])
    assert written.to_dict() == fit.pipeline.to_dict()
    assert written.spec.observers == 10
    viewings = attnframe.load_dataset(toy.study, split="validation").viewings
    results = [written.run(each.stimulus, seed=3, observers=4) for each in viewings]
    scores = [score_result(*each, written, metrics=[fit.metric]) for each in zip(viewings, results, strict=True)]
    assert fit.held_out.after.score == pytest.approx(np.mean([each["scanmatch_distance"] for each in scores]))


@pytest.mark.slow
def test_the_starting_spec_stays_if_no_trial_beats_it(toy):
    fit = toy.fit("features.spot.x=0:0.3", toy.load(**{"features.spot.x": 0.7}))
    assert fit.changes == {"features.spot.x": (0.7, 0.7)}
    assert fit.held_out.after == fit.held_out.before
    assert "No trial beat the starting spec" in repr(fit)


@pytest.mark.slow
def test_the_objective_refuses_the_dull_paths_that_scanmatch_rewards(toy):
    fit = functools.partial(toy.fit, "features.spot.width=0.01:0.3:log", trials=20, metric="scanmatch")
    start = toy.load(**{"features.spot.x": 0.7})
    human, dull = (fit(start, human_weight=w) for w in (1, 0))
    humans = human.training.humans
    assert dull.training.after.score > human.training.after.score
    assert dull.training.after.saccade_amplitude_deg < 0.6 * humans.saccade_amplitude_deg
    assert human.training.after.saccade_amplitude_deg == pytest.approx(humans.saccade_amplitude_deg, rel=0.2)

    varied = fit(start, human_weight=0, max_likeness=0.5)
    assert varied.training.after.self_scanmatch < 0.55 < dull.training.after.self_scanmatch
    by_distance = fit(start, human_weight=0, metric="scanmatch_distance").training.after
    assert by_distance.self_scanmatch == pytest.approx(humans.self_scanmatch, abs=0.08)


def test_the_objective_by_hand():
    humans = Measures(0.4, 10, 4, 0.4)
    assert Objective("higher").value(Measures(0.3, 10.9, 3.5, 0.9), humans, 0.05) == 0.3
    twice = Measures(0.3, 22, 4, 0.9)
    assert Objective("lower").value(twice, humans, 0.05) == pytest.approx(-0.3 - 0.2 * math.log(2))
    assert Objective("human", 0, 0.3).value(twice, humans, 0.05) == pytest.approx(-0.1 - 0.8 * math.log(3))
    assert -3 < Objective("higher").value(Measures(0.3, 0, math.nan, math.nan), humans, 0.05) < -1


@pytest.mark.slow
def test_trials_that_cannot_run_are_skipped_with_the_reason(toy):
    vary = {"features.spot.x": (0, 1), "features.spot.blur_deg": (-1, 2)}
    fit = toy.fit(vary, toy.load(**{"features.spot.breaks_above": 0.75}), trials=25)
    for trial in fit.trials[1:]:
        if trial.values["features.spot.blur_deg"] < 0:
            assert "blur_deg: should be greater than or equal to 0" in trial.skipped
        elif trial.values["features.spot.x"] > 0.75:
            assert "NaN" in trial.skipped
        else:
            assert trial.measures
    assert len({trial.skipped[:9] for trial in fit.trials if trial.skipped}) == 2
    assert fit.training.after.score < fit.training.before.score


def test_a_range_that_is_unstable_throughout_says_so(toy):
    with pytest.raises(UsageError, match=r"No trial could be scored.*unstable at 142 Hz"):
        toy.fit("potential.speed=200:300", "wave", trials=3, stimuli=1, observers=2)


@pytest.mark.slow
def test_a_start_that_the_metric_cannot_score_is_left_behind(toy):
    start = toy.load(**{"gaze.median_duration_s": 2})
    fit = toy.fit("gaze.median_duration_s=0.1:3:log", start, metric="multimatch_position", trials=16)
    assert fit.training.before is None
    assert fit.training.after.fixation_count == pytest.approx(10, abs=2)


@pytest.mark.slow
def test_trailing_trials_stop_early_and_the_best_does_not(toy):
    toy.record({"train": 24, "validation": 1})
    fit = toy.fit(trials=16)
    stopped = sum(not trial.measures for trial in fit.trials)
    assert stopped >= 4
    assert toy.simulations() == 6 * stopped + 24 * (16 - stopped) + 2
    assert fit.changes["features.spot.x"][1] == pytest.approx(0.7, abs=0.06)


@pytest.mark.slow
def test_whole_numbers_list_items_and_unset_keys_can_be_varied(toy):
    vary = ["retina.size.0=16:64:log", "features.spot.copies=0.5:3.5", "features.spot.rate_hz=1:9", "rate_hz=100:900"]
    fit = toy.fit(vary, trials=4)
    for trial in fit.trials[1:]:
        assert trial.measures
        assert [type(value) for value in trial.values.values()] == [int, float, float, int]
    assert fit.changes["features.spot.rate_hz"][0] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ([], "Nothing is varied"),
        ("features.spot.x", "PATH=LOW:HIGH"),
        ("features.spot.x=1,2", "PATH=LOW:HIGH"),
        ("features.spot.x=0:1:lin", "PATH=LOW:HIGH"),
        ("features.spot.x=2:1", "must be below"),
        ("features.spot.x=0:inf", "finite"),
        ("features.spot.x=0:1:log", "above 0"),
        ("features.spot.widht=0:1", "Did you mean 'width'"),
        ("features.spot.normalize=0:1", "cannot be varied"),
        ("features.spot.copies=1.2:2.2", "whole number"),
        ("duration_s=1:2", "the data set sets it"),
        (["features.spot.x=0:1", "features.spot.x=0:2"], "twice"),
    ],
)
def test_a_wrong_range_is_refused_with_the_fix(toy, vary, message):
    with pytest.raises(UsageError, match=message):
        ranges_of(vary, toy.load())


@pytest.mark.parametrize("seed", range(5))
def test_rounding_keeps_a_value_in_its_range_and_near_itself(seed):
    rng = np.random.default_rng(seed)
    for _ in range(200):
        low, width = (10 ** rng.uniform(-6, 12, 2)).tolist()
        log = bool(rng.integers(2))
        low *= 1 if log else int(rng.choice([-1, 0, 1]))
        span = Range("key", low, low + max(width, abs(low) * 1e-6), log)
        value = rng.uniform(span.low, span.high)
        assert span.low <= span.nearest(value) <= span.high
        assert span.nearest(value) == pytest.approx(value, abs=(span.high - span.low) / 1000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "scanmach"}, "Did you mean 'scanmatch'"),
        ({"metric": "multimatch"}, "one score.*multimatch_shape"),
        ({"metric": "log_likelihood", "pipeline": "wave", "vary": "potential.drag=1:9"}, "needs a density"),
        ({"trials": 0}, "at least 1"),
        ({"human_weight": math.nan}, "0 or more"),
        ({"max_likeness": 60}, "at most 1"),
    ],
)
def test_a_wrong_call_simulates_nothing(toy, options, message):
    with pytest.raises(UsageError, match=message):
        toy.fit(**options)
    assert not toy.simulations()
