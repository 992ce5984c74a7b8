"""A folder of results carries on when it is moved or damaged, and nothing in it is lost."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe import metrics
from attnframe.core.saliency import fixation_density
from attnframe.stimuli import find_stimuli
from tests.evaluation.support import compare, spotted_study
from tests.loose_plugins import write_feature


def run(inputs, out, pipeline="wave", **options):
    return attnframe.run(pipeline, inputs, out, observers=1, duration_s=0.5, workers=1, **options)


def test_the_users_images_beside_results_stay_stimuli(photos):
    (photos / "maps").mkdir()
    (photos / "0.png").rename(photos / "maps/city.png")
    run(photos, photos)
    (photos / "1.png").write_bytes((photos / "2.png").read_bytes())
    assert run(photos, photos).superseded
    assert [each.name for each in find_stimuli(photos)] == ["1.png", "2.png", "3.png", "maps/city.png"]


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_project_whose_folder_is_renamed_carries_on(photos, monkeypatch, interrupted):
    Path("before").mkdir()
    photos.rename("before/photos")
    monkeypatch.chdir("before")
    Path("masks").mkdir()
    write_feature("return frame.grey", fields="masks: Path")
    load = lambda: attnframe.load("mine.yaml", ["mine.py"], {"features.mine.masks": "masks"})  # noqa: E731
    run("photos", "out", load())
    if interrupted:
        record = json.loads(Path("out/run.json").read_text())
        inputs = [each | {"sha256": None} for each in record["inputs"]]
        Path("out/run.json").write_text(json.dumps(record | {"complete": False, "inputs": inputs}))
    monkeypatch.chdir("..")
    monkeypatch.chdir(Path("before").rename("after"))
    again = run("photos", "out", load())
    assert (again.reused, again.superseded) == (4, None)


def test_other_photos_of_the_same_names_are_a_different_run(photos):
    run(photos / "0.png", "out")
    Path("other").mkdir()
    with pytest.raises(attnframe.UsageError, match="another file"):
        run((photos / "1.png").rename("other/0.png"), "out")


@pytest.mark.slow
def test_a_comparison_carries_on_when_its_study_is_renamed():
    compare("random", spotted_study(Path("before")), out="before/comparison")
    Path("before").rename("after")
    assert compare("random", "after", out="after/comparison").reused == {"random": 3}


@pytest.mark.parametrize(
    "name", ["fixations.csv", "run.json", "scanpaths/0.jpg", "gaze/0.csv", "saliency/0.png", "log_density/0.npy"]
)
def test_a_damaged_file_is_written_again(photos, name):
    run(photos / "0.png", "out", save="gaze,saliency")
    whole = (path := Path("out", name)).read_bytes()
    path.write_bytes(whole[:20] + bytes(len(whole) - 20))
    run(photos / "0.png", "out", save="gaze,saliency")
    assert path.read_bytes() == whole


def test_a_picture_that_the_user_drew_on_is_kept(photos):
    run(photos / "0.png", "out")
    Path("out/scanpaths/0.jpg").write_text("with arrows")
    assert (run(photos / "0.png", "out").superseded / "scanpaths/0.jpg").read_text() == "with arrows"


def test_simulating_afresh_leaves_no_copies_where_nothing_differs(photos):
    write_feature("return frame.grey", files=None)
    for save in ("gaze,animation", ()):
        done = run(photos / "0.png", "out", attnframe.load("mine.yaml", ["mine.py"]), save=save)
    assert (done.reused, done.superseded, Path("out/gaze/0.csv").exists()) == (0, None, True)
    assert len(list(Path("out/.attnframe").rglob("*.npz"))) == 1


def test_an_animation_is_h264(photos):
    import av

    run(photos / "0.png", "out", save="animation")
    with av.open("out/animation/0.mp4") as film:
        codec = film.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["sampler-learned", "itti", "wave-saliency"])
def test_a_saved_saliency_map_scores_as_the_map_does(data, preset):
    for viewing in attnframe.load_dataset("osie", data / "osie", "validation").viewings[:3]:
        name = viewing.stimulus.name
        own = attnframe.run(preset, viewing.stimulus, name, save="saliency", workers=1).results[name].saliency()
        saved = np.asarray(Image.open(next(Path(name, "saliency").iterdir())))
        points = np.concatenate([trial.scanpath[:, :2] for trial in viewing.trials])
        human = fixation_density(points, viewing.stimulus.size, 24)
        assert metrics.kl(saved, human) == pytest.approx(metrics.kl(own, human), rel=0.02)
        assert metrics.nss(saved, points) == pytest.approx(metrics.nss(own, points), rel=0.02)


@pytest.mark.slow
def test_the_revision_of_a_model_on_the_hub_is_pinned_and_recorded(photos):
    run(photos / "0.png", "out", "sampler-learned")
    revisions = json.loads(Path("out/run.json").read_text())["revisions"]
    assert revisions == {"facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056"}
