import shutil
import subprocess
import sys

import pytest

from attnframe import UsageError, cache_dir


def from_scratch(toy, cli, *arguments):
    shutil.rmtree(cache_dir(), ignore_errors=True)
    toy.out.unlink(missing_ok=True)
    assert cli(*toy.command(*arguments)).exit_code == 0
    return toy.out.read_bytes()


@pytest.mark.slow
def test_one_worker_two_workers_and_a_cluster_write_the_same_file(toy, cli):
    from distributed import LocalCluster

    alone = from_scratch(toy, cli, "--trials", 11, "--workers", 1)
    assert from_scratch(toy, cli, "--trials", 11, "--workers", 2) == alone
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        assert from_scratch(toy, cli, "--trials", 11, "--scheduler", cluster.scheduler_address) == alone


@pytest.mark.slow
def test_a_killed_fit_carries_on_to_the_same_file(toy, cli):
    arguments = ("--trials", 60, "--workers", 1)
    whole = from_scratch(toy, cli, *arguments)
    everything = toy.simulations()
    shutil.rmtree(cache_dir())
    toy.out.unlink()

    program = [sys.executable, "-c", "from attnframe.cli import main; main()"]
    with subprocess.Popen([*program, *toy.command(*arguments)], stdout=subprocess.PIPE) as process:
        assert any(line.startswith(b"Trial 10:") for line in process.stdout)
        process.kill()
    toy.simulations()
    assert cli(*toy.command(*arguments)).exit_code == 0
    assert toy.simulations() <= everything - 10 * 6
    assert toy.out.read_bytes() == whole


@pytest.mark.slow
def test_more_trials_continue_the_same_search(toy):
    short = toy.fit(trials=10)
    toy.simulations()
    assert toy.fit(trials=12).trials[:10] == short.trials
    assert toy.simulations() <= 2 * 6 + 3


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


CHANGES = {
    "plugin": lambda toy: edit(toy.plugin, "down - 0.5", "down - 0.4"),
    "spec": lambda toy: edit(toy.spec, "0.3", "0.4"),
    "file that a stage reads": lambda toy: toy.spec.with_name("shift.txt").write_text("0.2"),
    "gaze": lambda toy: edit(toy.study / "fixations.csv", "train0.png,0,", "train0.png,9,"),
    "geometry": lambda toy: {"pixels_per_degree": 9},
    "image": lambda toy: shutil.copy(toy.study / "stimuli/test0.png", toy.study / "stimuli/train0.png"),
    "metric": lambda toy: {"metric": "stde"},
    "protocol": lambda toy: {"protocol": "staged-paper"},
    "seed": lambda toy: {"seed": 1},
    "observers": lambda toy: {"observers": 3},
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_a_different_fit_is_never_resumed(toy, change):
    toy.spec.with_name("shift.txt").write_text("0")
    edit(toy.spec, "use: spot", "use: spot, shift: shift.txt")
    toy.fit(trials=2)
    toy.simulations()
    toy.fit(trials=2)
    assert toy.simulations() == 0
    options = CHANGES[change](toy)
    toy.fit(trials=2, **options if isinstance(options, dict) else {})
    assert toy.simulations() >= 2 * 6


@pytest.mark.slow
def test_another_file_at_out_is_refused_before_any_work(toy, cli):
    toy.out.write_text("extends: wave")
    result = cli(*toy.command("--trials", 2, "--workers", 1))
    assert (result.exit_code, toy.simulations(), toy.out.read_text()) == (2, 0, "extends: wave")
    assert "--overwrite" in result.stderr
    assert cli(*toy.command("--trials", 2, "--workers", 1, "--overwrite")).exit_code == 0
    assert "fitted_on" in toy.out.read_text()


@pytest.mark.slow
def test_the_same_fit_may_be_repeated_but_not_over_an_edit_or_another_fit(toy):
    toy.fit(trials=2, out=toy.out)
    toy.fit(trials=2, out=toy.out)
    with pytest.raises(UsageError, match="--overwrite"):
        toy.fit("features.spot.x=0:2", trials=2, out=toy.out)
    edit(toy.out, "observers: 10", "observers: 99")
    with pytest.raises(UsageError, match="--overwrite"):
        toy.fit(trials=2, out=toy.out)
    assert "observers: 99" in toy.out.read_text()
