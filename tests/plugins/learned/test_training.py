import re

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe_learned import train_ensemble, training
from attnframe_learned.weights_file import PRIORITY, SHIPPED, read_weights
from tests.datasets.studies import make_study
from tests.stimuli.test_video import encode

NAMES = [f"{number}.png" for number in range(5)]


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Everyone looks at the lower edge, which no shipped weights expect."""
    for name in "FULL_DESIGN", "QUICK_DESIGN":
        monkeypatch.setattr(training, name, getattr(training, name)._replace(patches=48, video_patches=48))
    rng = np.random.default_rng(0)
    rows = [
        (name, observer, index, *rng.normal((80, 100), 5), 0.2 + 0.3 * index, 0.25)
        for name in NAMES
        for observer in range(6)
        for index in range(9)
    ]
    folder = make_study(tmp_path / "study", rows, NAMES, (160, 120), duration_s=3)
    for name in NAMES:
        Image.fromarray(rng.integers(0, 256, (120, 160, 3), np.uint8)).save(folder / "stimuli" / name)
    return folder


def digests(study):
    return {viewing.stimulus.digest for viewing in attnframe.load_dataset(study).viewings}


def train(cli, study, out, *more):
    return cli("train", "learned_priority", "--dataset", study, "--split", "all", "--out", out, *more)


@pytest.mark.slow
def test_a_study_retrains_both_pipelines(cli, study, tmp_path):
    result = train(cli, study, tmp_path / "out", "--from-scratch", "--epochs", 30)
    assert result.exit_code == 0, result.output
    # The folder stands on its own.
    out = (tmp_path / "out").rename(tmp_path / "moved")
    assert {path.suffix for path in out.iterdir()} == {".safetensors", ".yaml"}
    unseen = np.random.default_rng(1).integers(0, 256, (120, 160, 3), np.uint8)
    for name in "sampler-trained.yaml", "fast-trained.yaml", "wave-trained.yaml":
        pipeline = attnframe.load(out / name)
        assert pipeline.fitted_on == digests(study)
        points = np.concatenate([scanpath[1:, :2] for scanpath in pipeline.run(unseen).scanpaths])
        np.testing.assert_allclose(np.median(points, axis=0), (80, 100), atol=15)


@pytest.mark.slow
def test_adapted_weights_improve_and_remember_what_the_shipped_ones_saw(cli, study, tmp_path):
    result = train(cli, study, tmp_path / "out", "--epochs", 1)
    after, before = re.search(r"5 images: (\S+) \((\S+) before training", result.output).groups()
    assert float(after) > float(before)
    shipped = attnframe.load("sampler-learned").fitted_on
    assert attnframe.load(tmp_path / "out/sampler-trained.yaml").fitted_on == shipped | digests(study)


@pytest.mark.slow
def test_finished_readouts_are_reused_only_for_the_same_fixations(cli, study, tmp_path, monkeypatch):
    fits, fit = [], train_ensemble.fit_readout
    monkeypatch.setattr(train_ensemble, "fit_readout", lambda *given, **named: fits.append(1) or fit(*given, **named))
    options = tmp_path / "out", "--epochs", 1, "--keep-scratch", "--overwrite"
    first = train(cli, study, *options)
    assert (train(cli, study, *options).output, len(fits)) == (first.output, 6)
    with (study / "fixations.csv").open("a") as table:
        table.write("0.png,late,0,100,20,0.2,0.3\n")
    train(cli, study, *options)
    # One of the five full readouts leaves that image out.
    assert len(fits) == 11


@pytest.mark.slow
def test_videos_alone_adapt_the_map_of_video_and_leave_that_of_stills(cli, study, tmp_path, portrait):
    rows = [("a.mp4", who, index, 140 + who, 100, 0.3 * index, 0.3) for who in range(6) for index in range(6)]
    clips = make_study(tmp_path / "clips", rows, [".keep.png"], starts_at_center=False)
    clip = encode(clips / "stimuli/a.mp4")
    result = train(cli, clips, tmp_path / "out", "--epochs", 30)
    assert "1 videos trained the motion network" in result.output, result.output

    trained, shipped = (attnframe.load(each) for each in (tmp_path / "out/fast-trained.yaml", "sampler-fast"))
    assert attnframe.Stimulus.of(clip).digest in trained.fitted_on
    *_, (mass, _, _) = trained.masses(clip)
    *_, (before, _, _) = shipped.masses(clip)
    assert mass.array()[70:90, 104:124].mean() > 2 * before.array()[70:90, 104:124].mean()
    own, theirs = (read_weights(folder / PRIORITY, PRIORITY).arrays for folder in (tmp_path / "out", SHIPPED))
    np.testing.assert_allclose(own["readouts.0.project.weight"], theirs["readouts.0.project.weight"], atol=1e-6)


def test_mistakes_are_refused(cli, study, tmp_path):
    out = tmp_path / "out"
    (study / "stimuli/0.png").write_bytes((study / "stimuli/1.png").read_bytes())
    for result, message in (
        (train(cli, study, out), "at least 5 still images with fixations, and there are 4"),
        (train(cli, study, study), "not empty"),
        (train(cli, study, out, "--root", tmp_path), "one --root for each named data set"),
        (cli("train", "newton", "--dataset", study, "--out", out), "learned_priority"),
    ):
        assert (result.exit_code, message in result.output) == (2, True), result.output
    assert not out.exists()
