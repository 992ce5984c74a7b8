"""The presets of the staged model and of the baselines, from end to end."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe.evaluation import score_scanpaths
from attnframe.metrics import nss

PRESETS = ["staged", "staged-static", "staged-wave", "itti", "cle-itti", "center-gaussian", "random"]
FACE_XY = (130, 105)


@pytest.fixture(scope="module")
def off_center(photo):
    picture = np.full((480, 640, 3), 128, np.uint8)
    picture[:300, :256] = cv2.resize(photo, (256, 300), interpolation=cv2.INTER_AREA)
    return picture


@pytest.fixture(scope="module")
def osie(data):
    return attnframe.load_dataset("osie", root=data / "osie", split="validation").viewings[:12]


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("mode", "size"), [("L", (120, 140)), ("RGB", (800, 10)), ("RGBA", (10, 800)), ("RGB", (1, 1))]
)
def test_odd_images_run(portrait, tmp_path, preset, mode, size):
    Image.open(portrait).convert(mode).resize(size).save(path := tmp_path / "odd.png")
    points = np.vstack(attnframe.load(preset).run(path, observers=2).scanpaths)[:, :2]
    assert len(points)
    assert ((points >= 0) & (points < size)).all()


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_on_a_blank_image_the_gaze_slides_nowhere(preset):
    result = attnframe.load(preset).run(np.full((300, 400, 3), 255, np.uint8), observers=30)
    points = np.vstack([path[-2:, :2] for path in result.scanpaths])
    assert points.mean(axis=0) == pytest.approx((200, 150), abs=60)
    assert np.isfinite(result.saliency()).all()


@pytest.mark.slow
def test_the_gaze_is_central_first_and_on_the_face_last(off_center):
    x, y, onset_s, _ = np.vstack(attnframe.load("staged").run(off_center, observers=50).scanpaths).T
    assert np.median(np.hypot(x - 320, y - 240)[(onset_s > 0) & (onset_s < 0.5)]) < 60
    assert ((x < 256) & (y < 300))[onset_s > 1.5].mean() > 0.85
    # The walk is blind between its candidates, so it takes a few jumps to find so small a peak.
    assert np.median(np.hypot(x - FACE_XY[0], y - FACE_XY[1])[onset_s > 2.5]) < 40


@pytest.mark.slow
def test_the_networks_predict_gaze_better_than_the_centre_alone(osie):
    staged = attnframe.load("staged")
    center = staged.with_overrides({"mass": {"use": "weighted_sum", "weights": {"center": 1}}})

    def mean_nss(pipeline):
        humans = [np.vstack([trial.scanpath[1:, :2] for trial in viewing.trials]) for viewing in osie]
        return np.mean([nss(pipeline.run(each.stimulus).saliency(), xy) for each, xy in zip(osie, humans, strict=True)])

    assert mean_nss(staged) > mean_nss(center) + 0.3


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["staged", "staged-wave", "itti", "center-gaussian", "random"])
def test_it_moves_like_an_eye(osie, preset):
    pipeline = attnframe.load(preset)
    runs = [(viewing, pipeline.run(viewing.stimulus, observers=4).scanpaths) for viewing in osie]
    scores = [score_scanpaths(*run, starts_at_center=True, metrics=["scanmatch"]) for run in runs]
    assert 4 <= np.mean([len(path) for _, paths in runs for path in paths]) <= 14
    assert np.mean([score["saccade_amplitude_deg"] for score in scores]) >= 2


def test_a_face_that_leaves_a_clip_is_found_again(off_center):
    stages = {"orient": None, "explore": None, "inspect": {"from_s": 0, "weights": {"text": 0, "objects": 0}}}
    live = attnframe.load("staged").with_overrides({"mass.stages": stages}).start(size=(640, 480))
    empty = np.full_like(off_center, 128)
    frames = [(0, off_center), (0.2, empty), (0.5, empty), (1.0, off_center)]
    # At 0.2 s the map is still held, since the preset computes it twice a second.
    seen = []
    for time_s, frame in frames:
        live.step(frame, time_s=time_s)
        seen.append(bool(live.step(frame, time_s=time_s + 0.19, gaze=(1, 1)).potential.any()))
    assert seen == [True, True, False, True]


@pytest.mark.slow
def test_a_warm_run_needs_no_connection_and_a_cached_one_no_network(portrait, tmp_path, monkeypatch):
    attnframe.load("staged").run(portrait)
    monkeypatch.setenv("ATTNFRAME_CACHE", str(tmp_path))
    script = """if True:
        import os, sys
        sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
        import attnframe
        result = attnframe.load(sys.argv[1]).run(sys.argv[2], observers=1)
        print(sorted({"torch", "transformers", "onnxruntime"} & set(sys.modules)))
    """

    def imported(preset):
        return subprocess.check_output([sys.executable, "-c", script, preset, portrait], text=True).strip()

    assert imported("staged") == "['onnxruntime', 'torch', 'transformers']"
    assert imported("staged-wave") == "[]"
