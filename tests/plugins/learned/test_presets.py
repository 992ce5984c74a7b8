"""The presets against human gaze that they were not trained on."""

import numpy as np
import pytest

import attnframe
from attnframe.evaluation import score_result

PRESETS = ["wave-learned", "sampler-learned"]


def mean(rows):
    return {name: np.nanmean([row[name] for row in rows]) for name in rows[0]}


def scores(name, dataset, metrics):
    pipeline = attnframe.load(name)
    options = {"starts_at_center": dataset.starts_at_center, "metrics": metrics}
    return mean([score_result(each, pipeline.run(each.stimulus), pipeline, **options) for each in dataset.viewings])


@pytest.fixture(scope="module")
def osie(data):
    return attnframe.load_dataset("osie", data / "osie", "validation")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "scanmatch", "likeness"), [("wave-learned", 0.38, 0.6), ("sampler-learned", 0.355, 0.45)]
)
def test_scanpaths_are_like_people_s(osie, name, scanmatch, likeness):
    model = scores(name, osie, ["scanmatch"])
    assert model["scanmatch"] > scanmatch
    assert model["self_scanmatch"] < likeness
    assert 8 < model["fixation_count"] < 11
    assert 75 < model["saccade_amplitude_px"] < 125


@pytest.mark.slow
def test_the_sampler_predicts_the_next_fixation(osie):
    assert scores("sampler-learned", osie, ["log_likelihood"])["log_likelihood"] > 3.3


@pytest.mark.slow
@pytest.mark.parametrize("name", PRESETS)
def test_only_training_splits_were_trained_on(data, name):
    viewings = [each for set_ in ("osie", "mit1003") for each in attnframe.load_dataset(set_, data / set_).viewings]
    assert attnframe.load(name).fitted_on == {each.stimulus.digest for each in viewings if each.split == "train"}


def test_the_wave_follows_motion_that_the_network_has_not_seen():
    texture = np.random.default_rng(0).integers(0, 256, (45, 80, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    pipeline = attnframe.load("wave-learned")

    def mean_x(moving):
        live, xs = pipeline.start(size=(320, 180), seed=0), []
        level = dict.fromkeys(("early", "middle", "late"), np.ones((9, 16)))
        for index in range(100):
            rgb = texture.copy()
            rgb[50:130, moving] = np.roll(texture[50:130, moving], 4 * index, axis=0)
            xs.append(live.step(rgb, time_s=index / 25, maps=level).xy[0])
        return np.mean(xs[25:])

    assert mean_x(slice(20, 100)) < 130 < 190 < mean_x(slice(220, 300))


@pytest.mark.slow
@pytest.mark.parametrize("name", PRESETS)
def test_on_video(data, name):
    result = attnframe.load(name).run(data / "videos/stimuli/012.mp4", observers=2, duration_s=1.2)
    assert all(2 <= len(scanpath) <= 8 for scanpath in result.scanpaths)
    assert ("motion" in result.contributions) == (name == "wave-learned")
