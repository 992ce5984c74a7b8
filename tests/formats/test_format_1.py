"""What commit 139afac wrote opens whole, and takes the same commands again.

That commit made format-1/ from a made-up study, with the commands below and these two. `expected.json` holds what it
then computed from the weights.

    attnframe fit wave --dataset study --vary potential.drag=5:100:log --trials 3 --observers 2
    attnframe train learned_priority --dataset study --split all --epochs 1 --out weights
"""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

import attnframe
from attnframe.datasets import read_fixations
from attnframe.runs.manifest import Manifest
from attnframe.stimuli import find_stimuli

RUN = "run wave study/stimuli/0.png --out results --observers 2 --duration 0.4 --workers 1"
COMPARE = "compare wave random --dataset study --out comparison --observers 2 --metrics scanmatch,nss --no-pictures"


@pytest.fixture(autouse=True)
def as_it_was_written(tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path, dirs_exist_ok=True)
    for record in tmp_path.rglob("*.json"):
        record.write_text(record.read_text().replace("/home/lab/project", tmp_path.resolve().as_posix()))


def contents(folder):
    return {path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != "run.json"}


def test_a_result_folder_opens():
    manifest = Manifest.read(Path("results"))
    assert (manifest.format_version, manifest.complete, manifest.inputs[0].name) == (1, True, "0.png")
    stored = [trial.scanpath for trial in read_fixations("results/fixations.csv")["0.png"]]
    again = attnframe.load(manifest.spec).run("study/stimuli/0.png", seed=manifest.seed)
    np.testing.assert_allclose(np.concatenate(again.scanpaths), np.concatenate(stored), atol=0.05)
    assert [each.name for each in find_stimuli(".")] == [f"study/stimuli/{number}.png" for number in range(6)]


@pytest.mark.parametrize("save", [" --save gaze,saliency,maps,animation", ""])
def test_a_result_folder_takes_the_run_again_and_loses_nothing(cli, save):
    before, names = contents("results"), list(Path("results").glob("[!.]*/*"))
    assert cli(*f"{RUN}{save}".split()).exit_code == 0
    assert before <= contents("results")
    assert all(path.exists() for path in names)
    assert "1 already done" in cli(*RUN.split()).stdout


def test_a_result_folder_that_has_moved_is_known_by_its_inputs(cli):
    Path("elsewhere").mkdir()
    for name in ("study", "results"):
        Path(name).rename(f"elsewhere/{name}")
    assert cli(*RUN.replace("study", "elsewhere/study").replace("results", "elsewhere/results").split()).exit_code == 0


@pytest.mark.slow
def test_a_comparison_folder_takes_the_comparison_again_and_loses_nothing(cli):
    before, runs = contents("comparison"), sorted(Path("comparison/runs").iterdir())
    scores = pl.read_csv("comparison/scores.csv").filter(metric="scanmatch")
    assert cli(*COMPARE.split(), "--workers", 1).exit_code == 0
    assert before <= contents("comparison")
    assert sorted(Path("comparison/runs").iterdir()) == runs
    both = scores.join(pl.read_csv("comparison/scores.csv"), on=["model", "metric"])
    assert len(both) == len(scores)
    np.testing.assert_allclose(both["mean_right"], both["mean"], atol=0.02)


def test_a_fitted_spec_opens_with_every_value_and_what_it_was_fitted_on():
    written, loaded = yaml.safe_load(Path("fitted.yaml").read_text()), attnframe.load("fitted.yaml")
    assert {key: json.loads(json.dumps(loaded.to_dict()[key])) for key in written} == written
    assert loaded.fitted_on == set(written["fitted_on"])


@pytest.mark.slow
def test_trained_weights_give_the_same_maps_and_densities():
    expected, image = json.loads(Path("expected.json").read_text()), "study/stimuli/0.png"
    for name in ("wave", "sampler"):
        pipeline = attnframe.load(f"weights/{name}-trained.yaml")
        assert attnframe.Stimulus.of(image).digest in pipeline.fitted_on
    np.testing.assert_allclose(
        attnframe.resample(pipeline.feature_maps(image)["late"], (8, 6)), expected["map"], 2e-3, 2e-5
    )
    # As the preset stood then.
    pipeline = pipeline.with_overrides({"gaze.focus": 0.4, "gaze.reach": 0.15})
    grids = [grid for *_, grid in pipeline.log_densities(image, [np.array(expected["scanpath"])])]
    densities = [attnframe.resample(np.exp(grid), (8, 6)) * grid.size for grid in grids]
    np.testing.assert_allclose(densities, expected["densities"], 5e-3, 2e-5)
