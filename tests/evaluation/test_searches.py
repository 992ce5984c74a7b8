"""Censored searches, against SciPy's estimator and against studies whose truth is known."""

import numpy as np
import pytest
from scipy import stats

import attnframe
from attnframe.evaluation import score_scanpaths
from attnframe.evaluation.searches import Search, found_curve, stopping_shares

BOX = attnframe.Area("target", [attnframe.Box(90, 90, 10, 10)])


def searches(rng, count):
    needed, allowed = rng.geometric(0.2, count), rng.choice([2, 4, 8, 12], count)
    return [Search(min(each), each[0] <= each[1]) for each in zip(needed, allowed, strict=True)]


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_is_scipys_and_its_error_is_greenwoods(seed):
    lengths, found = np.transpose(drawn := searches(np.random.default_rng(seed), 200))
    reference = stats.ecdf(stats.CensoredData.right_censored(lengths, found == 0)).cdf
    shares, influences = found_curve(drawn, 8)
    np.testing.assert_allclose(shares, reference.evaluate(np.arange(1, 9)))
    margins = reference.confidence_interval().high.evaluate(np.arange(1, 9)) - shares
    np.testing.assert_allclose(stats.norm.ppf(0.975) * np.linalg.norm(influences, axis=1), margins)


def test_the_experiments_limits_are_recovered_from_how_trials_ended():
    drawn = searches(np.random.default_rng(0), 20_000)
    shares = stopping_shares(drawn, [True] * len(drawn))
    np.testing.assert_allclose(np.take(shares, [1, 2, 3, 4, 8, 12]), [0, 0.25, 0.25, 0.5, 0.75, 1], atol=0.02)
    assert not any(stopping_shares(drawn, [False] * len(drawn)))


@pytest.mark.slow
def test_a_model_that_searches_as_people_do_is_at_distance_0_though_only_they_are_stopped():
    rng = np.random.default_rng(0)

    def search(most):
        points = rng.uniform(0, 80, (30, 2))
        points[min(rng.geometric(0.12), 29)] = 95
        return np.column_stack([points, np.arange(30) * 0.25, np.full(30, 0.2)])[: most + 1]

    scores = []
    for number in range(25):
        stimulus = attnframe.Stimulus(f"{number}", None, 10, 10, np.zeros((100, 100, 3), np.uint8), {"target": "a dot"})
        trials = [attnframe.Trial(str(each), "", search(rng.choice([2, 4, 8, 12]))) for each in range(30)]
        viewing = attnframe.Viewing(stimulus, trials, areas=[BOX])
        model, people = (
            score_scanpaths(viewing, each, starts_at_center=True, metrics=["scanmatch_distance"])
            for each in ([search(29) for _ in range(30)], None)
        )
        scores.append([model["scanmatch_distance"], model["fixation_count"] - people["fixation_count"]])
    assert stats.ttest_1samp(scores, 0).pvalue.min() > 0.01
    assert abs(np.mean(scores, axis=0)[0]) < 0.005
