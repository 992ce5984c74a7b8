"""The presets as users run them."""

import dataclasses
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

import attnframe
from attnframe import FeatureProducer, Stimulus
from attnframe.engine.simulation import simulate
from attnframe.evaluation import score_scanpaths

PRESETS = ["wave", "wave-video", "wave-saliency", "wave-ex1", "wave-imp", "wave-fitted", "poisson", "gravity"]
SOLVERS = ["ex1", "ex2", "imp", "poisson", "gravity"]


class Redness(FeatureProducer):
    name = "redness"
    margin: float = 0.0

    def compute(self, frame):
        return np.clip(frame.rgb[..., 0] - frame.rgb[..., 1] - self.margin, 0, None)


@pytest.fixture(scope="module")
def photos(data):
    return [Stimulus.of(path).picture() for path in sorted((data / "mit1003" / "STIMULI").iterdir())[::14]]


def assert_moves_like_an_eye(pipeline, pictures):
    results = [pipeline.run(picture, observers=2, duration_s=3) for picture in pictures]
    in_degrees = [path[:, :2] / result.view.pixels_per_degree for result in results for path in result.scanpaths]
    assert 4 <= np.mean([len(path) for path in in_degrees]) <= 14
    assert np.median(np.concatenate([np.hypot(*np.diff(path, axis=0).T) for path in in_degrees])) >= 2


def mean_scores(pipeline, dataset, every, protocol, metric):
    scores = [
        score_scanpaths(
            viewing,
            pipeline.run(viewing.stimulus).scanpaths,
            starts_at_center=dataset.starts_at_center,
            protocol=protocol,
            metrics=[metric],
        )
        for viewing in dataset.viewings[::every]
    ]
    return {name: np.nanmean([each[name] for each in scores]) for name in scores[0]}


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_moves_like_an_eye(preset, photos):
    assert_moves_like_an_eye(attnframe.load(preset), photos)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"mass.weights.details": 50},
        {"features.red": {"use": "redness", "margin": 0.1}, "mass.weights.red": 0.5},
    ],
    ids=["100 times the mass", "redness"],
)
def test_moves_like_an_eye_under_another_mass(settings, photos):
    assert_moves_like_an_eye(attnframe.load("wave", plugins=[Redness], overrides=settings), photos)


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "interpolation"), [(0.5, cv2.INTER_AREA), (4, cv2.INTER_LINEAR)])
def test_moves_like_an_eye_on_copies_of_another_size(scale, interpolation, photos):
    copies = (cv2.resize(photo, None, fx=scale, fy=scale, interpolation=interpolation) for photo in photos)
    assert_moves_like_an_eye(attnframe.load("wave"), copies)


@pytest.mark.slow
def test_multimatch_is_the_papers(data):
    dataset = attnframe.load_dataset("mit1003", root=data / "mit1003")
    scores = mean_scores(attnframe.load("wave"), dataset, 5, "wave-paper", "multimatch")
    parts = [scores[f"multimatch_{part}"] for part in ("shape", "direction", "length", "position", "duration")]
    np.testing.assert_allclose(parts, [0.93, 0.59, 0.90, 0.80, 0.53], atol=0.03)


@pytest.mark.slow
def test_follows_faces_on_video(data):
    dataset = attnframe.load_dataset(data / "videos")
    pipeline = attnframe.load("wave-video").with_overrides({"observers": 3})
    assert mean_scores(pipeline, dataset, 1, "standard", "scanmatch")["scanmatch"] >= 0.30


@pytest.mark.parametrize("preset", PRESETS)
def test_stays_near_the_centre_of_a_blank_image(preset):
    result = attnframe.load(preset).run(np.full((300, 400), 128, np.uint8), observers=2, duration_s=3, trace=True)
    for trace in result.gaze:
        assert np.hypot(*(trace[:, 1:] - (199.5, 149.5)).T).max() <= 2.5 * result.view.pixels_per_degree


@pytest.mark.parametrize("preset", ["wave-video", "poisson", "gravity"])
def test_finds_a_dot_in_the_upper_right(preset):
    picture = cv2.circle(np.zeros((100, 200), np.uint8), (150, 20), 5, 255, cv2.FILLED)
    pipeline = attnframe.load(preset)
    for trace in pipeline.run(picture, observers=3, trace=True).gaze:
        assert np.hypot(*(trace[:, 1:] - (150, 20)).T).min() < 10


@pytest.mark.parametrize("retina", [{"size": [256, 8]}, {"size": [8, 64], "padding_px": 0}], ids=str)
@pytest.mark.parametrize("jumping", [False, True])
@pytest.mark.parametrize("solver", SOLVERS)
def test_runs_on_a_thin_retina(solver, jumping, retina, portrait):
    settings = {"retina": retina, "duration_s": 1, "observers": 1}
    settings |= {"gaze": {"use": "cle"}, "fixations": {"use": "dwell"}} if jumping else {}
    preset = solver if solver in PRESETS else "wave"
    result = attnframe.load(preset, overrides=settings | {"potential": {"use": solver}}).run(portrait, trace=True)
    points = result.gaze[0][:, 1:]
    assert ((points >= 0) & (points < result.view.size)).all()
    assert np.ptp(points, axis=0).any()


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["wave", "wave-imp", "poisson", "gravity"])
def test_the_engine_drives_a_batch_along_the_same_paths(preset, portrait):
    pipeline = attnframe.load(preset, overrides={"retina.padding_px": 20, "duration_s": 0.25, "observers": 3})
    stimulus = Stimulus.of(portrait)
    # PyTorch's other name for the CPU takes the path of a GPU.
    view = dataclasses.replace(pipeline.view(stimulus), device="cpu:0")
    traces = [[], [], []]
    simulate(pipeline.spec, stimulus, view, 0, lambda number, samples: traces[number].extend(samples))
    np.testing.assert_allclose(traces, pipeline.run(stimulus, trace=True).gaze, atol=1)


@pytest.mark.slow
def test_fresh_and_cached_kernels_give_the_same_bytes_without_torch(portrait, tmp_path):
    program = f"""
import hashlib, sys, numpy, attnframe
shift = numpy.zeros(int(sys.argv[1]), numpy.uint8)
for preset in ("wave", "wave-imp", "poisson", "gravity"):
    gaze = attnframe.load(preset).run({str(portrait)!r}, observers=1, duration_s=1, trace=True).gaze[0]
    print(hashlib.sha256(gaze.tobytes()).hexdigest())
assert "torch" not in sys.modules
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", program, shift], env=environment) for shift in ("1", "5000")
    )
    assert len(fresh.split()) == 4
    assert fresh == cached
