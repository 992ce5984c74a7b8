"""Intervals, on simulated studies whose answer is known."""

import numpy as np
import pytest
from scipy import stats

from attnframe.evaluation import PROTOCOLS, GroundTruth, select_metrics
from attnframe.evaluation.marking import Entry, Marker
from attnframe.evaluation.prediction import Prediction
from attnframe.evaluation.roster import Roster
from attnframe.evaluation.scorebook import Scorebook
from attnframe.evaluation.scoring import Block, Row
from attnframe.evaluation.statistics import Errors, Sample, ids_of
from attnframe.evaluation.truth import Observers
from tests.evaluation.support import viewing

STUDIES = 2000


def sample_of(looks, people="p", stimuli="s"):
    """From scores [study, stimulus, person], of which NaN were not recorded. Each study is a score of its own."""
    counts = (~np.isnan(looks)).sum(axis=2, keepdims=True)
    means = np.nanmean(looks, axis=2)
    errors = np.nan_to_num(looks - means[..., None]) / np.sqrt(counts * (counts - 1))
    studies, stimulus_count, person_count = looks.shape
    ids = np.tile(ids_of("person", [f"{people}{each}" for each in range(person_count)]), stimulus_count)
    return Sample(
        [(each,) for each in range(studies)],
        means,
        ids_of("stimulus", [f"{stimuli}{each}" for each in range(stimulus_count)]),
        Errors(errors.reshape(studies, -1), ids),
        np.repeat(np.arange(stimulus_count), person_count),
    )


def effects(rng, stimuli, people, spreads):
    """Of the stimuli, of the people, and of single looks."""
    shapes = (STUDIES, stimuli, 1), (STUDIES, 1, people), (STUDIES, stimuli, people)
    return [rng.normal(0, spread, shape) for spread, shape in zip(spreads, shapes, strict=True)]


def coverage(summary, truth=0):
    return np.mean((summary["ci_low"] < truth) & (truth < summary["ci_high"]))


@pytest.mark.parametrize("spreads", [(1, 1, 1), (1, 0, 1), (0, 1, 1), (0, 0, 1), (0.3, 0.3, 1)], ids=str)
@pytest.mark.parametrize(("stimuli", "people"), [(30, 10), (8, 20), (40, 5)])
def test_intervals_cover_the_true_mean_whatever_varies(stimuli, people, spreads):
    looks = sum(effects(np.random.default_rng(0), stimuli, people, spreads))
    assert 0.92 <= coverage(sample_of(looks).summary()) <= 0.98


def test_they_cover_when_people_miss_stimuli():
    rng = np.random.default_rng(0)
    looks = sum(effects(rng, 30, 16, (1, 1, 1)))
    looks[:, rng.random((30, 16)) < 0.4] = np.nan
    assert 0.92 <= coverage(sample_of(looks).summary()) <= 0.98


def test_what_two_rows_share_drops_out_of_their_difference():
    rng = np.random.default_rng(0)
    shared = sum(effects(rng, 20, 10, (5, 5, 5)))
    one, other = (sample_of(shared + shift + sum(effects(rng, 20, 10, (1, 1, 1)))) for shift in (2, 0))
    assert 0.92 <= coverage(one.minus(other).summary(), 2) <= 0.98


@pytest.mark.parametrize("shared", ["stimuli", "people", "both", "neither"])
def test_contrasts_between_groups_cover_their_true_difference(shared):
    rng = np.random.default_rng(0)
    ours, theirs = (effects(rng, 20, 10, (1, 1, 1)) for _ in range(2))
    names = {"stimuli": "t", "people": "q"}
    for index, kind in enumerate(names):
        if shared in (kind, "both"):
            theirs[index], names[kind] = ours[index], kind[0]
    _, summary = sample_of(sum(ours) + 1).contrast(sample_of(sum(theirs), **names))
    assert 0.92 <= coverage(summary, 1) <= 0.98


def test_without_people_it_is_students_interval_and_skips_what_is_undefined():
    values = np.random.default_rng(0).normal(3, 2, 12)
    sample = sample_of(np.repeat(values[None, :, None], 2, axis=2))
    sample.values[0, 9:] = np.nan
    summary, known = sample.summary(), values[:9]
    assert [*summary["ci_low"], *summary["ci_high"]] == pytest.approx(stats.ttest_1samp(known, 0).confidence_interval())
    assert (summary["sd"], summary["n_scored"]) == (pytest.approx(known.std(ddof=1)), 9)


def test_one_stimulus_or_an_impossible_fixation_gives_a_mean_without_an_interval():
    sample = sample_of(np.zeros((3, 2, 2)))
    sample.values[:] = [[1, np.nan], [1, -np.inf], [np.nan, np.nan]]
    summary = sample.summary()
    np.testing.assert_array_equal(summary["mean"], [1, -np.inf, np.nan])
    assert np.isnan([summary["sd"], summary["ci_low"], summary["ci_high"]]).all()


def test_the_jackknife_of_a_mean_has_its_standard_error():
    values, people = np.random.default_rng(0).normal(size=7), list("abcdefg")
    humans = Observers(people, [np.empty((0, 4))] * 7, people)
    roster = Roster(humans, humans)
    errors = roster.errors([roster.mean(values, roster.humans), roster.statistic(np.mean, values, roster.humans)])
    assert np.linalg.norm(errors, axis=1) == pytest.approx(stats.sem(values), rel=1e-5)


@pytest.mark.slow
def test_intervals_of_whole_studies_cover_their_answer():
    """People each have a place of their own that they favour, and so does each stimulus. The model favours neither."""
    rng, protocol = np.random.default_rng(0), PROTOCOLS["standard"]
    selection = select_metrics(["scanmatch_distance", "scanmatch"], protocol)

    def path(place):
        return np.column_stack([np.clip(rng.normal(place, 12, (5, 2)), 0, 119), 0.1 + np.arange(5) / 3, [0.2] * 5])

    def summary():
        biases, scored = rng.normal(0, 10, (10, 2)), {}
        for name, spot in enumerate(rng.normal((80, 60), 12, (12, 2))):
            truth = GroundTruth.of(viewing([path(spot + bias) for bias in biases]), protocol, False)
            entry = Entry(Marker(truth, None, selection), Prediction([path((70, 60)) for _ in range(5)]))
            tallies = {key: it for key, it in entry.scores().items() if key in (*selection.scores, "fixation_count")}
            scored[str(name)] = {"model": Row(Block.of(tallies, entry.roster), *[None] * 4)}
        found = Scorebook(scored).sample("model", "scores").summary()
        return found["mean"][:2], found["ci_low"][:2], found["ci_high"][:2]

    means, lows, highs = np.transpose([summary() for _ in range(400)], (1, 0, 2))
    # Both scores are unbiased, so the mean of all studies is the answer to within a twentieth of one study's error.
    covered = ((lows < means.mean(axis=0)) & (means.mean(axis=0) < highs)).mean(axis=0)
    assert covered == pytest.approx(0.95, abs=0.03)
