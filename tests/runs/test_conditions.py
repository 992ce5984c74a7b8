"""A trial's conditions reach the stages, and the keys of what is stored."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import attnframe
from tests.loose_plugins import logged, write_feature

CUED = """
with open("log.txt", "a") as log:
    print(frame.view.conditions["cue"], file=log)
side = np.zeros((9, 9))
side[4, 3 if frame.view.conditions["cue"] == "left" else 5] = 1
return side
"""


def table(text):
    Path("trials.csv").write_text(text)
    return ["--conditions", "trials.csv"]


@pytest.mark.slow
def test_each_row_is_a_trial_with_its_own_start_and_length(cli, photos):
    rows = "stimulus,trial,start_x,start_y,duration_s\n0.png,a,10,20,1\n0.png,b,100,130,4\n"
    assert cli("run", "cle-itti", photos, "--out", "out", *table(rows)).exit_code == 0
    fixations = pl.read_csv("out/fixations.csv").filter(stimulus="0.png")
    for trial, start, duration_s in (("a", (10, 20), 1), ("b", (100, 130), 4)):
        own = fixations.filter(trial=trial)
        np.testing.assert_allclose(own.filter(index=0).select("x", "y"), [start] * 15, atol=0.01)
        assert (own["onset_s"] + own["duration_s"]).max() == pytest.approx(duration_s, abs=0.01)
    assert len(list(Path("out/scanpaths").iterdir())) == 5


@pytest.mark.parametrize("fields", ["cached = True", "cached, depends_on_view = True, False"])
def test_a_changed_condition_is_never_answered_with_the_old_result(cli, photos, fields):
    command = ["run", *write_feature(CUED, fields=fields), photos / "0.png", "--out", "out", "--overwrite"]
    sides = []
    for cue in ("left", "right"):
        assert cli(*command, *table(f"stimulus,cue\n0.png,{cue}\n")).exit_code == 0
        sides.append(pl.read_csv("out/fixations.csv")["x"].median() > 64)
    assert sides == [False, True]
    assert logged() == ["left", "right"]


@pytest.mark.slow
def test_trials_are_never_given_each_others_numbers(photos):
    table("trial,Duration (ms)\n2,500\n1,600\n,700\n")
    done = attnframe.run("random", photos / "0.png", conditions="trials.csv")
    assert {each.stimulus.trial: each.duration_s for each in done.results.values()} == {
        "2": 0.5,
        "1": 0.6,
        "line 4": 0.7,
    }


def test_the_waves_observers_differ_though_they_start_on_one_point(portrait):
    result = attnframe.load("wave").run(portrait, conditions={"start_x": 100, "start_y": 200}, trace=True)
    np.testing.assert_allclose([each[0, 1:] for each in result.gaze], [(100, 200)] * 10, atol=0.01)
    assert len({each.tobytes() for each in result.scanpaths}) == 10


def test_conditions_that_no_stage_reads_change_nothing(portrait):
    wave = attnframe.load("wave")
    plain, told = (wave.run(portrait, observers=1, conditions=each) for each in (None, {"cue": "left"}))
    np.testing.assert_array_equal(plain.scanpaths, told.scanpaths)
    assert told.view.conditions == {}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("stimulus,cue\n9.png,left\n", "line 2: the stimulus '9.png' is not among the inputs"),
        ("stimulus,start_x\n0.png,3\n", "only one of start_x and start_y"),
        ("stimulus,duration_s\n0.png,long\n", "duration_s"),
        ("stimulus,colour\n0.png,red\n", "no condition 'cue'. Give it a column"),
        ("image,cue\n0.png,left\n", "'image' seems to name the stimuli"),
    ],
)
def test_a_wrong_table_names_the_cause(cli, photos, rows, message):
    result = cli("run", *write_feature(CUED), photos / "0.png", *table(rows))
    assert result.exit_code != 0
    assert message in " ".join(result.stderr.split())


def test_plugin_check_takes_conditions(cli):
    write_feature(CUED)
    assert "no condition 'cue'" in cli("plugin", "check", "mine.py").output
    assert cli("plugin", "check", "mine.py", "--condition", "cue=left").exit_code == 0
    assert "NAME=VALUE" in cli("plugin", "check", "mine.py", "--condition", "left").stderr
