from pathlib import Path

import pytest
from PIL import Image

import attnframe
from attnframe.stimuli import find_stimuli
from attnframe.workflows.sweep import sweep

QUICK = ("--observers", 2, "--duration", 0.5, "--workers", 1)


@pytest.mark.slow
def test_each_run_of_a_grid_is_the_run_with_those_settings(cli, photos):
    photo, grid = photos / "0.png", ("--sweep", "potential.drag=10,30,100", "--sweep", "gaze.damping_per_s=99,142")
    swept = cli("run", "wave", photo, *grid, *QUICK, "--out", "swept")
    assert swept.exit_code == 0
    assert f"{Path('swept/sheets/0.jpg')}\n" in swept.output
    cli("run", "wave", photo, "--set", "potential.drag=30", "--set", "gaze.damping_per_s=99", *QUICK, "--out", "one")
    tables = {path.parent.name: path.read_bytes() for path in Path("swept").glob("*/fixations.csv")}
    assert len(set(tables.values())) == 6
    assert tables["drag=30_damping_per_s=99"] == Path("one/fixations.csv").read_bytes()
    width, height = Image.open("swept/sheets/0.jpg").size
    assert (width // 410, height // 510) == (2, 3)


@pytest.mark.slow
def test_the_same_sweep_carries_on_and_takes_no_sheet_for_a_stimulus(photos):
    for reused in (0, 4):
        done = sweep("random", photos, {"observers": [1, 2]}, photos / "out", workers=1)
        assert [run.reused for run in done.runs.values()] == [reused] * 2
    assert len(done.sheets) == len(find_stimuli(photos)) == 4


def test_another_sweep_gets_another_folder(photos):
    folders = [sweep("random", photos / "0.png", {"observers": [1, 2]}, seed=seed).folder.name for seed in (0, 1, 0)]
    assert folders == ["random-sweep", "random-sweep-2", "random-sweep"]


@pytest.mark.parametrize(
    ("text", "words"),
    [("potential.drag=5,-1", "potential.drag"), ("potential.drag=5,5", "once"), ("duration_s=1,2", "is swept")],
)
def test_a_wrong_sweep_runs_nothing(cli, photos, text, words):
    refused = cli("run", "wave", photos, "--sweep", text, *QUICK, "--out", "out")
    assert (refused.exit_code, words in refused.output, Path("out").exists()) == (2, True, False)


def test_a_folder_of_sheets_from_elsewhere_is_left_alone(photos):
    Path("out/sheets").mkdir(parents=True)
    with pytest.raises(attnframe.UsageError, match="from elsewhere"):
        sweep("random", photos, {"observers": [1, 2]}, "out", overwrite=True)
