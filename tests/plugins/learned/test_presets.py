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
@pytest.mark.parametrize(("name", "distance"), [("wave-learned", 0.08), ("sampler-learned", 0.055)])
def test_scanpaths_are_like_people_s(osie, name, distance):
    model = scores(name, osie, ["scanmatch", "scanmatch_distance"])
    assert model["scanmatch_distance"] < distance
    assert model["self_scanmatch"] < 0.45
    assert 8 < model["fixation_count"] < 11
    assert 75 < model["saccade_amplitude_px"] < 125


@pytest.mark.slow
def test_the_sampler_predicts_the_next_fixation(osie):
    assert scores("sampler-learned", osie, ["log_likelihood"])["log_likelihood"] > 3.5


@pytest.mark.slow
def test_the_fast_preset_has_a_good_map(osie):
    assert scores("sampler-fast", osie, ["nss"])["nss"] > 3.3


@pytest.mark.slow
def test_web_pages_are_looked_at_as_people_do(data):
    model = scores(
        "sampler-learned", attnframe.load_dataset(data / "webpages", split="validation"), ["scanmatch_distance"]
    )
    assert model["scanmatch_distance"] < 0.08
    assert 15 < model["fixation_count"] < 19
    assert 3.5 < model["saccade_amplitude_deg"] < 6


@pytest.mark.slow
def test_the_likelihood_holds_for_children_without_onsets(data):
    children = attnframe.load_dataset(data / "children")
    done = attnframe.compare("sampler-fast", children, metrics="log_likelihood", out="out", pictures=False, observers=2)
    bits = dict(done.scores.filter(metric="log_likelihood").select("model", "mean").rows())
    assert bits["sampler-fast"] > bits["center"] + 0.8


@pytest.mark.slow
def test_only_training_splits_were_trained_on(data):
    named = (attnframe.load_dataset(name, data / name, "train") for name in ("osie", "mit1003", "siena12"))
    folders = "crowds", "scenes", "webpages", "clips", "videos", "samples"
    studies = [*named, *(attnframe.load_dataset(data / name, split="train") for name in folders)]
    digests = {each.stimulus.digest for study in studies for each in study.viewings}
    for name in (*PRESETS, "sampler-fast"):
        assert attnframe.load(name).fitted_on == digests


@pytest.mark.slow
def test_given_a_weight_the_optical_flow_draws_the_wave():
    texture = np.random.default_rng(0).integers(0, 256, (45, 80, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    weights = {f"mass.stages.{name}.weights.motion": 20 for name in ("early", "middle", "late")}
    pipeline = attnframe.load("wave-learned", overrides=weights)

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
