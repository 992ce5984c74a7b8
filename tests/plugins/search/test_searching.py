"""Targets, the searcher and its training, with the real networks."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe.datasets import by_target, found_at
from attnframe.testing import check_stage
from attnframe_search import locating
from attnframe_search.searcher import Searcher
from attnframe_search.target import TargetMatch

MEDAL, FACE = (330, 380, 410, 460), (170, 110, 350, 330)
NOISE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), dtype=np.uint8)


def cut(portrait, box, name="target.png"):
    Image.open(portrait).crop(box).save(name)
    return name


def share_that_finds(result, box, saccades):
    points = [scanpath[1 : saccades + 1, :2] for scanpath in result.scanpaths]
    return np.mean([((each > np.subtract(box[:2], 10)) & (each < np.add(box[2:], 10))).all(1).any() for each in points])


def test_a_crop_is_found_with_its_twins_and_a_stranger_is_not():
    scene = NOISE.copy()
    scene[160:200, 240:280] = target = scene[40:80, 40:80]
    match = locating.match_of_crop(scene, target, (32, 24))
    assert min(match[5:7, 5:7].max(), match[17:19, 25:27].max()) > 0.8
    assert match[12, 16] < 0.01
    assert locating.match_of_crop(NOISE[100:], target, (32, 24)) is None


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["search", "wave-search"])
def test_the_gaze_goes_to_whichever_target_it_is_given(preset, portrait):
    flag = (30, 120, 110, 200)
    pipeline = attnframe.load(preset)
    for_medal, for_flag = (pipeline.run(portrait, target=cut(portrait, box), observers=20) for box in (MEDAL, flag))
    assert share_that_finds(for_medal, MEDAL, 12) > share_that_finds(for_flag, MEDAL, 12) + 0.25
    assert share_that_finds(for_flag, flag, 12) > share_that_finds(for_medal, flag, 12) + 0.25


def test_a_cut_out_is_found_by_its_opaque_part():
    scene = NOISE.copy()
    scene[100:] = 0
    target, opacity = np.full((40, 40, 3), 255, np.uint8), np.zeros((40, 40), np.float32)
    target[10:30], opacity[10:30] = scene[50:70, 40:80], 1
    assert locating.match_of_crop(scene, target, (32, 24)) is None
    assert locating.match_of_crop(scene, target, (32, 24), opacity)[5:7, 5:7].max() > 0.8


def test_a_trial_without_a_target_fails_alone(portrait):
    Path("trials.csv").write_text(f"trial,target,block\na,{cut(portrait, MEDAL)},1\nb,,2\n")
    done = attnframe.run("search", portrait, conditions="trials.csv", observers=1, workers=1)
    assert ([each[-1] for each in done.results], [each[-1] for each in done.failures]) == (["a"], ["b"])


@pytest.mark.slow
def test_a_picture_from_elsewhere_is_found_by_what_it_shows(portrait):
    Image.open(portrait).crop(FACE).resize((90, 110)).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save("face.jpg")
    pipeline = attnframe.load("wave-search", overrides={"features.target.lookalikes": 0})
    stimulus = attnframe.Stimulus.of(portrait).under({"target": "face.jpg"})
    match = pipeline.feature_maps(stimulus)["target"]
    x, y = pipeline.view(stimulus).to_stimulus(*np.unravel_index(match.argmax(), match.shape)[::-1])
    assert FACE[0] < x < FACE[2]
    assert FACE[1] < y < FACE[3]


@pytest.mark.slow
def test_a_named_thing_is_found(data):
    # The box is model-labelled.
    result = attnframe.load("search").run(data / "mit1003/STIMULI/i40576393.jpeg", target="a person", observers=20)
    assert share_that_finds(result, np.multiply((0.127, 0.47, 0.22, 0.82), result.view.size * 2), 4) >= 0.7


@pytest.mark.slow
def test_an_edited_target_is_never_answered_with_the_old_result(portrait):
    tables = set()
    for box in (MEDAL, FACE):
        attnframe.run("search", portrait, "out", target=cut(portrait, box), overwrite=True)
        tables.add(Path("out/fixations.csv").read_text())
    assert len(tables) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs a target.*--target"),
        (["--target", "gone.png"], "gone.png is not there"),
        (["--target", "bad.png"], "bad.png"),
    ],
)
def test_a_wrong_target_names_the_cause(cli, portrait, options, message):

    Path("bad.png").write_text("no picture")
    result = cli("run", "search", portrait, *options)
    assert result.exit_code != 0
    assert re.search(message, " ".join(result.stderr.split()))


@pytest.mark.slow
@pytest.mark.parametrize("stage", [TargetMatch, Searcher])
def test_the_stages_pass_the_checks(stage):
    check_stage(stage)


@pytest.mark.slow
def test_training_on_a_study_moves_the_searcher_toward_its_people(cli, data):
    source = attnframe.load_dataset(data / "search", split="validation")
    names = [viewing.stimulus.name for viewing in source.viewings[:2]]
    shutil.copytree(data / "search", "study")
    Path("study/dataset.yaml").write_text(
        f"pixels_per_degree: 33.6\nstarts_at_center: true\nsplits: {{train: {names}}}"
    )
    result = cli("train", "search", "--dataset", "study", "--out", "mine", "--epochs", 10)
    assert result.exit_code == 0, result.output

    viewing = by_target(source)[0]
    scanpaths = [trial.scanpath[: (found_at(viewing, trial.scanpath) or 99) + 1] for trial in viewing.trials[:15]]

    def log_likelihood(pipeline):
        view = pipeline.view(viewing.stimulus)
        return sum(
            grid[
                tuple(
                    np.clip(
                        np.round(view.to_retina(*scanpaths[number][index, :2]))[::-1], 0, np.subtract(grid.shape, 1)
                    ).astype(int)
                )
            ]
            for number, index, grid in pipeline.log_densities(viewing.stimulus, scanpaths)
        )

    trained = attnframe.load("mine/search-trained.yaml")
    assert log_likelihood(trained) > log_likelihood(attnframe.load("search"))
    assert viewing.stimulus.digest in trained.spec.features["search"].fitted_on()
