"""The human rows that define the protocols, and the floors, on real gaze."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import attnframe
from attnframe import metrics
from attnframe.core.saliency import fixation_density
from attnframe.evaluation import score_result, score_scanpaths
from attnframe.evaluation.seen import Seen
from tests.evaluation.support import compare, write_table

MULTIMATCH = [f"multimatch_{part}" for part in ("shape", "direction", "length", "position", "duration")]


@pytest.fixture(scope="module")
def osie(data):
    return attnframe.load_dataset("osie", data / "osie", "validation")


@pytest.fixture(scope="module")
def mit1003(data):
    return attnframe.load_dataset("mit1003", data / "mit1003")


def human_row(dataset, protocol, names):
    """[stimulus, score]"""
    rules = {"starts_at_center": dataset.starts_at_center, "protocol": protocol, "metrics": names}
    rows = (score_scanpaths(viewing, None, **rules) for viewing in dataset.viewings)
    return np.array([[row[name] for name in names] for row in rows])


def assert_same_population(scores, published, published_count):
    """The published means are of another sample of MIT1003, so they agree within three standard errors."""
    errors = scores.std(axis=0) * np.sqrt(1 / len(scores) + 1 / published_count)
    np.testing.assert_array_less(np.abs(scores.mean(axis=0) - published), 3 * errors)


@pytest.mark.slow
def test_the_standard_human_row(osie):
    means = human_row(osie, "standard", ["scanmatch", *MULTIMATCH]).mean(axis=0)
    assert means == pytest.approx([0.393, 0.943, 0.697, 0.932, 0.854, 0.621], abs=0.0006)


@pytest.mark.slow
def test_the_wave_papers_human_row(mit1003):
    assert_same_population(human_row(mit1003, "wave-paper", MULTIMATCH), [0.934, 0.743, 0.928, 0.890, 0.595], 101)


@pytest.mark.slow
def test_the_staged_papers_human_row(mit1003):
    scores = human_row(mit1003, "staged-paper", ["scanmatch", "rqa_phuselab_determinism", "rqa_phuselab_corm_abs"])
    assert_same_population(scores, [0.455, 56.7, 10.6], 126)
    assert scores.std(axis=0) == pytest.approx([0.059, 7.8, 2.3], rel=0.15)


@pytest.mark.slow
def test_the_floors_on_osie(osie):
    comparison = compare("random", osie, metrics="scanmatch,multimatch_shape,auc_shuffled")
    assert comparison.mean("other-image", "scanmatch") == pytest.approx(0.194, abs=0.01)
    assert comparison.mean("other-image", "multimatch_shape") == pytest.approx(0.931, abs=0.006)
    assert comparison.mean("center", "fixation_count") == pytest.approx(9.43, abs=0.15)
    for blind in ("random", "center", "other-image"):
        assert comparison.mean(blind, "auc_shuffled") == pytest.approx(0.5, abs=0.04)


@pytest.mark.slow
def test_map_scores_on_the_working_grid_are_those_at_full_size(osie):
    """Half of the people predict the other half, which gives maps as sharp as any good model's."""
    ours, full_size = [], []
    for viewing in osie.viewings[::10]:
        guesses = [trial.scanpath for trial in viewing.trials[::2]]
        seen = np.concatenate([trial.scanpath for trial in viewing.trials[1::2]])
        names = ["nss", "auc_judd", "auc_borji", "cc", "sim", "emd"]
        scores = score_scanpaths(replace(viewing, trials=viewing.trials[1::2]), guesses, metrics=names)
        ours.append([scores[name] for name in names])
        predicted, density = (fixation_density(each, (800, 600), 24) for each in (np.concatenate(guesses), seen))
        full_size.append(
            [getattr(metrics, name)(predicted, seen if i < 3 else density) for i, name in enumerate(names)]
        )
    assert np.mean(ours, axis=0) == pytest.approx(np.mean(full_size, axis=0), rel=0.005)


@pytest.mark.slow
def test_wave_video_follows_people_on_video(data):
    pipeline, dataset = attnframe.load("wave-video"), attnframe.load_dataset(data / "videos")
    scores = [score_result(viewing, pipeline.run(viewing.stimulus))["scanmatch"] for viewing in dataset.viewings]
    assert np.mean(scores) >= 0.30


@pytest.mark.slow
def test_half_of_the_people_are_at_no_distance_from_the_other_half(osie):
    people = sorted({trial.observer for trial in osie.viewings[0].trials})
    rows = [
        (each.stimulus.name, trial.observer, index, *fixation[:2], "", fixation[3])
        for each in osie.viewings
        for trial in each.trials
        if trial.observer in people[::2]
        for index, fixation in enumerate(trial.scanpath.tolist())
    ]
    rest = [replace(each, trials=[it for it in each.trials if it.observer in people[1::2]]) for each in osie.viewings]
    comparison = compare(
        write_table(Path("half.csv"), rows), replace(osie, viewings=rest), metrics="scanmatch_distance"
    )
    score = comparison.scores.filter(model="half", metric="scanmatch_distance").row(0, named=True)
    assert -0.05 < score["ci_low"] < 0 < score["ci_high"] < 0.05
    assert "cannot tell it from people" in " ".join(str(comparison).split())


@pytest.mark.slow
def test_the_waves_potential_knows_more_than_habit_and_a_flat_one_does_not(osie):
    few = replace(osie, viewings=osie.viewings[::3])
    gains = compare(["wave", "random"], few, metrics="linked_log_likelihood", observers=1).differences.filter(
        versus="habits"
    )
    assert gains.filter(model="wave")["mean"].item() > 0.15
    assert abs(gains.filter(model="random")["mean"].item()) < 0.05


@pytest.mark.slow
def test_the_childrens_copies_of_training_images_are_known_and_no_other_photo_is(data, mit1003):
    trained = {each.stimulus.path.stem for each in mit1003.viewings if each.split == "train"}
    copies = {name for name, origin in pl.read_csv(data / "children/origins.csv").rows() if origin in trained}
    seen = Seen.by(attnframe.load("sampler-learned"))
    stimuli = [each.stimulus for each in attnframe.load_dataset(data / "children").viewings]
    assert {each.name for each in stimuli if each in seen} == copies
    assert 20 < len(copies) <= 30
