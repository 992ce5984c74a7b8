import os
import signal
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
import threadpoolctl

import attnframe
from attnframe.support.threads import at_most
from tests.loose_plugins import write_feature


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    ) as local:
        yield local


@pytest.mark.slow
def test_one_worker_two_workers_and_a_cluster_that_loses_one_give_the_same_bytes(cli, photos, cluster):
    fuse = Path("fuse").absolute()
    body = f"""
    if frame.view.name == "2.png" and os.path.exists({str(fuse)!r}):
        os.remove({str(fuse)!r})
        os.kill(os.getpid(), {int(getattr(signal, "SIGKILL", signal.SIGTERM))})
    return frame.rgb[..., 0]
    """
    command = ["run", *write_feature(body), photos]
    assert cli(*command, "--out", "one", "--workers", 1).exit_code == 0
    assert cli(*command, "--out", "two", "--workers", 2).exit_code == 0
    fuse.touch()
    assert cli(*command, "--out", "dask", "--scheduler", cluster.scheduler_address).exit_code == 0
    assert not fuse.exists()
    assert len({Path(name, "fixations.csv").read_bytes() for name in ("one", "two", "dask")}) == 1


@pytest.mark.slow
def test_a_plugin_reaches_workers_that_cannot_see_its_file(photos, cluster):
    write_feature("return frame.grey")
    pipeline = attnframe.load("mine.yaml", plugins=["mine.py"])
    os.remove("mine.py")
    done = attnframe.run(pipeline, photos, "out", scheduler=cluster.scheduler_address)
    assert (len(done.results), done.failures) == (4, {})


@pytest.mark.slow
def test_a_file_that_crashes_its_worker_is_named_and_the_rest_are_done(cli, photos):
    plugin = write_feature('if frame.view.name == "1.png":\n    os._exit(9)\nreturn frame.grey')
    result = cli("run", *plugin, photos, "--workers", 2)
    assert result.exit_code == 1
    assert "1.png made its worker crash" in result.stderr
    assert "3 stimuli" in result.stdout


@pytest.mark.slow
def test_a_stimulus_gives_the_same_scanpaths_alone_and_anywhere_in_a_folder(photos):
    in_folder = attnframe.run("wave", photos.parent, "out", observers=3, workers=1).results["photos/2.png"]
    alone = attnframe.load("wave").run(photos / "2.png", observers=2)
    for first, second in zip(alone.scanpaths, in_folder.scanpaths, strict=False):
        np.testing.assert_array_equal(first, second)
    assert not np.array_equal(alone.scanpaths[0], attnframe.load("wave").run(photos / "2.png", seed=1).scanpaths[0])


def test_threads_within_one_stimulus_change_nothing(portrait):
    pipeline = attnframe.load("wave").with_overrides({"retina.size": [512, 400], "duration_s": 1, "observers": 3})
    threaded = pipeline.run(portrait)
    with at_most(1):
        assert list(pipeline.run(portrait).rows()) == list(threaded.rows())


@pytest.mark.slow
def test_a_worker_that_loads_a_network_is_kept():
    def work(index):
        if index > 2 and not hasattr(os, "network"):
            os.network = np.ones(50_000_000)
        time.sleep(0.2)
        return os.getpid()

    with attnframe.Executor(workers=2) as executor:
        assert len(set(executor.map(work, range(24)))) <= 2


@pytest.mark.slow
def test_workers_and_their_threads_keep_within_a_quota(monkeypatch):
    def threads(_):
        return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info()), cv2.getNumThreads()

    # Loky reads a container's quota and this variable in one place.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert attnframe.Executor().workers == 1
    for workers in (None, 1, 2):
        with attnframe.Executor(workers) as executor:
            assert set(executor.map(threads, range(2))) == {(1, 1)}
