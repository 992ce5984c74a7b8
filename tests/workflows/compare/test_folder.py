"""Work is reused only while it is unchanged, and nothing in a folder is lost unasked."""

from pathlib import Path

import pytest
from PIL import Image

import attnframe
from attnframe import UsageError
from tests.evaluation.support import SIZE, compare, spotted_study

RAMP = """
import numpy as np
from attnframe import FeatureProducer, hookimpl

class Ramp(FeatureProducer):
    name = "ramp"

    def files(self, view):
        return []

    def compute(self, frame):
        return np.linspace([0], [1], 8).T

@hookimpl
def attnframe_stages():
    return [Ramp]
"""
RAMPED = {"ramped": {"extends": "random", "features": {"anywhere": {"use": "ramp"}}}}


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.slow
def test_the_same_call_again_simulates_nothing_and_changes_nothing(study):
    first = compare("random", study)
    before = contents(first.folder)
    again = compare("random", study)
    assert (first.reused, again.reused, again.earlier) == ({"random": 0}, {"random": 3}, None)
    assert contents(again.folder) == before


@pytest.mark.slow
def test_adding_changing_or_renaming_a_model_carries_on_and_keeps_the_earlier_results(study):
    compare("random", study, out="out", sweep={"saliency.blur_deg": [0]})
    first = contents("out")
    added = compare(["random", "center-gaussian"], study, out="out")
    assert added.reused == {"random": 3, "center-gaussian": 0}
    assert contents(added.earlier) == first
    assert not Path("out/sweep.csv").exists()

    changed = {"extends": "random", "saliency": {"center_weight": 0.5}}
    assert compare({"random": changed, "middle": "center-gaussian"}, study, out="out").reused == {
        "random": 0,
        "middle": 3,
    }
    assert compare("random", study, out="out").reused == {"random": 3}
    assert contents("out/earlier/1") == first


@pytest.mark.slow
def test_an_edited_plugin_or_image_is_simulated_again(study):
    def ramped():
        return compare(RAMPED, study, plugins=["ramp.py"], out="out")

    Path("ramp.py").write_text(RAMP)
    rightward = ramped()
    Path("ramp.py").write_text(RAMP.replace("[0], [1]", "[1], [0]"))
    leftward = ramped()
    assert leftward.reused == {"ramped": 0}
    assert leftward.mean("ramped", "nss") == pytest.approx(-rightward.mean("ramped", "nss"), rel=0.01)
    Image.new("RGB", SIZE, "red").save(study / "stimuli/b.png")
    assert ramped().reused == {"ramped": 2}


@pytest.mark.slow
def test_leaving_out_fitted_stimuli_loses_no_earlier_simulation(study):
    digest = attnframe.load_dataset(study).viewings[0].stimulus.digest
    compare("random", study, out="out")
    compare({"random": "random", "fitted": {"extends": "random", "fitted_on": [digest]}}, study, out="out")
    assert compare("random", study, out="out").reused == {"random": 3}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "reused"),
    [({"protocol": "wave-paper"}, 3), ({"split": "train"}, 3), ({"dataset": "elsewhere/study"}, 3)],
    ids=["protocol", "split", "dataset"],
)
def test_a_different_comparison_needs_overwrite(study, change, reused):
    spotted_study(Path("elsewhere/study"))
    first = compare("random", study)
    before, call = contents(first.folder), {"dataset": study, **change}
    with pytest.raises(UsageError, match=r"different comparison.*--overwrite"):
        compare("random", out=first.folder, **call)
    assert compare("random", **call).folder != first.folder
    assert contents(first.folder) == before

    replaced = compare("random", out=first.folder, overwrite=True, **call)
    assert replaced.reused == {"random": reused}
    assert contents(first.folder)["comparison.json"] != before["comparison.json"]


@pytest.mark.parametrize("name", ["report.html", "scores.csv", "comparison.json"])
def test_a_foreign_file_is_not_overwritten(study, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    with pytest.raises(UsageError, match=name):
        compare("random", study, out="out")
    assert [path.name for path in Path("out").iterdir()] == [name]


@pytest.mark.slow
def test_other_files_may_share_the_folder(study):
    compare("random", study, out=study)
    assert compare("random", study, out=study, overwrite=True).stimuli == ["a.png", "b.png", "c.png"]
    assert (study / "dataset.yaml").exists()


@pytest.mark.slow
def test_an_interrupted_comparison_leaves_the_earlier_one_and_carries_on(study, monkeypatch):
    def interrupted(models):
        with monkeypatch.context() as patch:
            patch.setattr("attnframe.workflows.compare.command.write_report", disk_full)
            with pytest.raises(OSError, match="full"):
                compare(models, study, out="out")

    def disk_full(*_):
        raise OSError("full")

    interrupted("random")
    first = compare("random", study, out="out")
    assert (first.reused, first.earlier) == ({"random": 3}, None)
    before = contents("out")
    interrupted("center-gaussian")
    assert contents("out") == before
