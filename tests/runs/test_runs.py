import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe.datasets import read_fixations
from attnframe.support.tables import guard, unguard
from tests.loose_plugins import LOGGED, logged, write_feature

QUICK = ["--workers", 1, "--observers", 2]
COMMAND = [sys.executable, "-m", "attnframe"]
posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")


def table(folder):
    return Path(folder, "fixations.csv").read_bytes()


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.slow
def test_every_output(cli, photos):
    result = cli("run", "wave", photos / "0.png", "--out", "out", "--save", "gaze,saliency,maps,animation", *QUICK)
    assert result.exit_code == 0
    header, *rows = csv.reader(table("out").decode().splitlines())
    assert header == ["stimulus", "observer", "index", "x", "y", "onset_s", "duration_s"]
    expected = attnframe.load("wave").run(photos / "0.png", observers=2)
    np.testing.assert_array_equal(np.array(rows)[:, 3:].astype(float), np.concatenate(expected.scanpaths))
    manifest = json.loads(Path("out/run.json").read_text())
    assert (manifest["format_version"], manifest["complete"], manifest["spec"]["observers"]) == (2, True, 2)
    assert len(np.loadtxt("out/gaze/0.csv", delimiter=",", skiprows=1)) == 2 * 3 * 142
    picture, log_density = Image.open("out/saliency/0.png"), np.load("out/log_density/0.npy")
    assert (picture.mode, picture.size, log_density.shape) == ("I;16", (128, 150), (150, 128))
    assert np.exp(log_density).sum() == pytest.approx(1)
    assert len(list(attnframe.Stimulus.of("out/animation/0.mp4").frames())) == 75
    assert all(np.asarray(Image.open(f"out/{kind}/0.jpg")).std() > 20 for kind in ("scanpaths", "maps"))


def test_a_bad_file_is_named_and_the_rest_are_done(cli, photos):
    (photos / "1.png").write_bytes((photos / "1.png").read_bytes()[:5000])
    result = cli("run", "wave", photos, "--out", "out", *QUICK)
    assert result.exit_code == 1
    assert "1.png" in result.stderr
    assert set(read_fixations(Path("out/fixations.csv"))) == {"0.png", "2.png", "3.png"}
    assert list(json.loads(Path("out/run.json").read_text())["failures"]) == ["1.png"]


def test_the_same_command_simulates_only_what_has_changed(cli, photos):
    command = ["run", *write_feature(LOGGED), photos, "--out", "out", *QUICK]
    cli(*command, "--no-pictures")
    first = table("out")
    cli(*command)
    assert (len(logged()), table("out"), len(list(Path("out/scanpaths").iterdir()))) == (4, first, 4)
    (photos / "0.png").write_bytes((photos / "1.png").read_bytes())
    cli(*command, "--no-pictures")
    assert logged()[4:] == ["0.png"]
    assert not Path("out/scanpaths/0.jpg").exists()
    assert table("out/earlier/1") == first != table("out")


@pytest.mark.slow
@pytest.mark.parametrize("change", [["--seed", 1], ["--set", "potential.drag=10"], ["--pixels-per-degree", 9], []])
def test_a_different_run_leaves_the_folder_alone_unless_asked(cli, photos, change):
    cli("run", "wave", photos, "--out", "out", "--save", "gaze", *QUICK)
    before = contents("out")
    other = ["run", "wave", photos if change else photos / "0.png", "--out", "out", *QUICK, *change]
    refused = cli(*other)
    assert (refused.exit_code, contents("out")) == (2, before)
    assert "--overwrite" in refused.stderr
    assert cli(*other, "--overwrite").exit_code == 0
    cli(*other, "--out", "fresh")
    assert table("out") == table("fresh")
    assert len(list(Path("out/gaze").iterdir())) == (0 if change else 1)


def test_a_table_from_elsewhere_is_never_replaced_unasked(cli, photos):
    (photos / "fixations.csv").write_text("precious")
    before = contents(photos)
    assert cli("run", "wave", photos, "--out", photos, *QUICK).exit_code == 2
    assert contents(photos) == before


def test_results_inside_the_input_folder_are_not_taken_for_input(photos):
    for _ in range(2):
        done = attnframe.run("wave", photos, photos / "out", observers=1, workers=1)
    assert (len(done.results), done.reused) == (4, 4)


def test_each_run_finds_a_default_folder_of_its_own(photos):
    folders = [attnframe.run("wave", photos / "0.png", seed=seed, observers=1).folder.name for seed in (0, 1, 0, 1)]
    assert folders == ["wave", "wave-2", "wave", "wave-2"]


def test_awkward_names_keep_their_own_files_and_read_back(photos):
    names = ["=1+1.png", "a.png", "a.tif", 'a, "b".png', "猫 1.PNG", "'-x.png"]
    (folder := Path("named")).mkdir()
    for name in names:
        Image.open(photos / "0.png").save(folder / name)
    attnframe.run("wave", folder, "out", observers=1, workers=1)
    assert len(list(Path("out/scanpaths").iterdir())) == len(names)
    assert set(read_fixations(Path("out/fixations.csv"))) == set(names)
    assert not any(row[0].startswith("=") for row in csv.reader(table("out").decode().splitlines()))


def test_guarding_text_can_always_be_undone():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        text = "".join(rng.choice(list("'=+-@ \ta"), rng.integers(0, 5)))
        assert unguard(guard(text)) == text
        assert not guard(text).lstrip().startswith(("=", "+", "-", "@"))


def start_slow_run(photos, workers):
    """Returns when the run has finished one stimulus and waits in another."""
    waits = 'while frame.view.name != "0.png" and not os.path.exists("go"):\n    time.sleep(0.01)'
    command = [*COMMAND, "run", *write_feature(waits + LOGGED), photos, "--out", "out", "--workers", str(workers)]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    deadline = time.monotonic() + 120
    while not Path("out/scanpaths/0.jpg").exists():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return command, process


@pytest.mark.slow
@posix
@pytest.mark.parametrize(("how", "workers"), [("ctrl-c", 1), ("ctrl-c", 2), ("kill", 2)])
def test_an_interrupted_run_carries_on(cli, photos, how, workers):
    command, process = start_slow_run(photos, workers)
    assert "Another run" in cli(*command[3:]).stderr
    os.killpg(process.pid, signal.SIGINT) if how == "ctrl-c" else process.kill()
    # The pipe closes only when every worker has gone too.
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert not Path("out/fixations.csv").exists()
    Path("go").touch()
    assert cli(*command[3:-1], 1).exit_code == 0
    assert sorted(logged()) == ["0.png", "1.png", "2.png", "3.png"]
    cli(*command[3:-1], 1, "--out", "whole")
    assert table("out") == table("whole")


@pytest.mark.slow
@posix
@pytest.mark.parametrize("save", ["saliency", "animation"])
def test_a_disk_that_fills_leaves_no_half_written_file(cli, photos, save):
    import resource

    arguments = ["run", "wave", str(photos / "0.png"), "--out", "out", "--save", save, "--no-pictures"]
    cli(*arguments[:3], "--out", "warm")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))  # noqa: E731
    stopped = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, preexec_fn=limit)
    assert stopped.returncode == 1
    assert "Traceback" not in stopped.stderr
    assert all(len(content) < 50_000 for content in contents("out").values())
    assert "already done" in cli(*arguments).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["wav", "photos"],
        ["wave", "nowhere"],
        ["wave", "photos", "--set", "potential.drag"],
        ["wave", "photos", "--save", "salency"],
        ["wave", "photos", "--observers", 0],
        ["wave", "photos", "--workers", 0],
        ["wave", "photos", "--duration", "nan"],
        ["wave", "photos", "--pixels-per-degree", -1],
        ["wave", "photos", "--device", "cuda:99"],
        ["wave", "photos", "--plugin", "nowhere.py"],
        ["wave", "photos", "--out", "photos/0.png"],
        ["photos/0.png", "wave"],
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(cli, photos, arguments):
    result = cli("run", *arguments)
    assert (result.exit_code, result.stderr[:6]) == (2, "Error:")
    assert os.listdir() == ["photos"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "unwanted"), [(["--help"], {"numpy", "pydantic"}), (["demo"], {"torch", "polars", "matplotlib"})]
)
def test_heavy_libraries_load_only_when_they_are_used(arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported, imported & unwanted) == (0, True, set())


def test_a_saliency_map_from_mass_is_read_from_the_folder_and_never_from_another_run(photos):
    result = attnframe.run("itti", photos / "0.png", "out").results["0.png"]
    np.testing.assert_array_equal(result.saliency(), attnframe.load("itti").run(photos / "0.png").saliency())
    attnframe.run("random", photos / "0.png", "out", overwrite=True)
    with pytest.raises(attnframe.InputError, match="changed"):
        result.saliency()


def test_not_even_overwrite_takes_over_the_folders_of_a_data_set(cli, photos):
    Path("study").mkdir()
    photos.rename("study/maps")
    before = contents("study")
    command = ["run", "wave", "study/maps", "--out", "study", "--overwrite", *QUICK]
    assert cli(*command, "--save", "maps").exit_code == 2
    assert contents("study") == before
    Path("study/fixations.csv").write_text("precious")
    Path("study/maps/0.jpg").write_bytes(before[Path("study/maps/0.png")])
    maps = contents("study/maps")
    assert cli(*command).exit_code == 0
    assert (contents("study/maps"), table("study/earlier/1")) == (maps, b"precious")
