"""Whole comparisons: the default one, one with fits, and how a long video and a large sweep grow."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import attnframe
from attnframe.support.tables import write_csv
from benchmarks.measuring import Table, command, duration

_COLUMNS = ("stimulus", "observer", "index", "x", "y", "onset_s", "duration_s")


def tables(data: Path) -> Iterator[Table]:
    osie = ("--dataset", "osie", "--root", data / "osie", "--split", "validation")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        thirty, three = (photo_study(data, count, scratch) for count in (30, 3))
        command("compare", "wave", "--dataset", three)
        jobs = {
            "`wave` on 70 images, with every metric and the report": ("wave", *osie),
            "`wave staged --fit --folds 3` on 30 images": (
                "wave",
                "staged",
                "--fit",
                "--folds",
                3,
                "--dataset",
                thirty,
            ),
        }
        for minutes in (1, 10):
            study = video_study(60 * minutes, scratch)
            jobs[f"a table on a {minutes}-minute video, 15 people"] = (study / "model.csv", "--dataset", study)
        for points in (30, 300):
            sweep = ",".join(f"{each:.4f}" for each in np.linspace(0.2, 3, points))
            options = ("--sweep", f"features.center.power={sweep}", "--dataset", three, "--no-pictures")
            jobs[f"a sweep of {points} points on 3 images"] = ("center-gaussian", *options)
        rows = []
        for number, (title, arguments) in enumerate(jobs.items()):
            done = command("compare", *arguments, "--out", out := scratch / f"out-{number}")
            tables_mb = sum(each.stat().st_size for each in out.glob("*.csv")) / 1e6
            rows.append((title, duration(done.seconds), f"{done.peak_mb:.0f} MB", f"{tables_mb:.1f} MB"))
    yield Table("`compare`, with an empty ATTNFRAME_CACHE", ("job", "time", "peak memory", "tables"), rows)


def photo_study(data: Path, count: int, scratch: Path) -> Path:
    """The first of OSIE's validation images."""
    viewings = attnframe.load_dataset("osie", data / "osie", "validation").viewings[:count]
    (stimuli := scratch / f"photos-{count}" / "stimuli").mkdir(parents=True)
    for each in viewings:
        (stimuli / each.stimulus.name).symlink_to(each.stimulus.path)
    rows = (
        (each.stimulus.name, trial.observer, index, *fixation)
        for each in viewings
        for trial in each.trials
        for index, fixation in enumerate(trial.scanpath.tolist())
    )
    write_csv(stimuli.parent / "fixations.csv", _COLUMNS, rows)
    (stimuli.parent / "dataset.yaml").write_text("duration_s: 3\npixels_per_degree: 24\n")
    return stimuli.parent


def video_study(seconds: int, scratch: Path) -> Path:
    """A blank clip with three random fixations a second, since only the scoring is to be timed."""
    (stimuli := scratch / f"video-{seconds}" / "stimuli").mkdir(parents=True)
    source = f"color=gray:size=640x360:rate=2:duration={seconds}"
    subprocess.run(["ffmpeg", "-loglevel", "error", "-f", "lavfi", "-i", source, stimuli / "clip.mp4"], check=True)
    rng = np.random.default_rng(0)
    for name, observers in (("fixations.csv", 15), ("model.csv", 10)):
        rows = (
            ("clip.mp4", observer, index, *rng.uniform(0, (639, 359)).tolist(), index / 3 + 0.03, 0.28)
            for observer in range(observers)
            for index in range(3 * seconds)
        )
        write_csv(stimuli.parent / name, _COLUMNS, rows)
    return stimuli.parent
