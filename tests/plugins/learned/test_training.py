import re

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe_learned import examples, training
from tests.datasets.studies import make_study

NAMES = [f"{number}.png" for number in range(5)]


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Everyone looks at the lower edge, which no shipped weights expect."""
    monkeypatch.setattr(examples, "_VERSIONS", ((48, False), (35, True)))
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
    for name in "sampler-trained.yaml", "wave-trained.yaml":
        pipeline = attnframe.load(out / name)
        assert pipeline.fitted_on == digests(study)
        points = np.concatenate([scanpath[1:, :2] for scanpath in pipeline.run(unseen).scanpaths])
        np.testing.assert_allclose(np.median(points, axis=0), (80, 100), atol=15)


def test_adapted_weights_improve_and_remember_what_the_shipped_ones_saw(cli, study, tmp_path):
    result = train(cli, study, tmp_path / "out", "--epochs", 1)
    after, before = re.search(r"5 images: (\S+) \((\S+) before training", result.output).groups()
    assert float(after) > float(before)
    shipped = attnframe.load("sampler-learned").fitted_on
    assert attnframe.load(tmp_path / "out/sampler-trained.yaml").fitted_on == shipped | digests(study)


@pytest.mark.slow
def test_finished_readouts_are_reused_only_for_the_same_fixations(cli, study, tmp_path, monkeypatch):
    fits, fit = [], training.fit_readout
    monkeypatch.setattr(training, "fit_readout", lambda *arguments: fits.append(1) or fit(*arguments))
    options = tmp_path / "out", "--epochs", 1, "--keep-scratch", "--overwrite"
    first = train(cli, study, *options)
    assert (train(cli, study, *options).output, len(fits)) == (first.output, 5)
    with (study / "fixations.csv").open("a") as table:
        table.write("0.png,late,0,100,20,0.2,0.3\n")
    train(cli, study, *options)
    # One readout leaves that image out.
    assert len(fits) == 9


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
