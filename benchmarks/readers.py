"""Each data set reader, on made-up files of a small and a large set."""

from __future__ import annotations

import functools
import io
import multiprocessing
import shutil
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.io import savemat

import attnframe
from benchmarks.measuring import Table, best_of, duration, python

OBSERVERS, FIXATIONS = 15, 10
SIZE = (800, 600)
FRAMES, FRAME_RATE_HZ = 425, 25


def tables(data: Path) -> Iterator[Table]:
    rows = []
    # A child's peak memory counts from its parent's, so this process neither makes nor reads the large sets.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as helper:
        for label, write, counts in READERS:
            for count in counts:
                with tempfile.TemporaryDirectory() as folder:
                    arguments = helper.submit(write, Path(folder), count).result()
                    fixations, seconds = helper.submit(_load_warm, arguments).result()
                    fresh = python("-c", "import sys, attnframe; attnframe.load_dataset(*sys.argv[1:])", *arguments)
                times = duration(seconds), duration(fresh.seconds)
                rows.append([label, f"{count:,}", f"{fixations:,}", *times, f"{fresh.peak_mb:.0f} MB"])
    header = ["reader", "stimuli", "fixations", "`load_dataset`", "in a fresh process", "peak memory"]
    yield Table("Reading data sets", header, rows)


def _load_warm(arguments: list[str]) -> tuple[int, float]:
    load = functools.partial(attnframe.load_dataset, *arguments)
    return sum(len(trial.scanpath) for viewing in load().viewings for trial in viewing.trials), best_of(1, load)


def _images(folder: Path, count: int) -> list[str]:
    folder.mkdir(parents=True)
    encoded = io.BytesIO()
    Image.new("L", SIZE).save(encoded, "JPEG")
    names = [f"{number}.jpg" for number in range(count)]
    for name in names:
        (folder / name).write_bytes(encoded.getvalue())
    return names


def _points(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(2, SIZE, (*shape, 2)).round(1)


def _osie(root: Path, count: int) -> list[str]:
    durations = np.full(FIXATIONS, 220, np.uint16)
    subjects = [{"fix_x": x, "fix_y": y, "fix_duration": durations} for x, y in _points(OBSERVERS, FIXATIONS).mT]
    images = [{"img": name, "subjects": np.array(subjects)} for name in _images(root / "data/stimuli", count)]
    (root / "data/eye").mkdir()
    savemat(root / "data/eye/fixations.mat", {"fixations": np.array(images)})
    return ["osie", str(root)]


def _fixatons(root: Path, count: int) -> list[str]:
    text = "".join(f"{x} {y} {0.3 * n:.3f} {0.3 * n + 0.25:.3f}\n" for n, (x, y) in enumerate(_points(FIXATIONS)))
    for name in _images(root / "STIMULI", count):
        (folder := root / "SCANPATHS" / Path(name).stem).mkdir(parents=True)
        for observer in range(OBSERVERS):
            (folder / str(observer)).write_text(text)
    return ["mit1003", str(root)]


def _coutrot(root: Path, count: int) -> list[str]:
    (folder := root / "ERB3_Stimuli").mkdir()
    video = cv2.VideoWriter(str(folder / "clip_1.avi"), cv2.VideoWriter.fourcc(*"MJPG"), FRAME_RATE_HZ, SIZE)
    video.write(np.zeros((*SIZE[::-1], 3), np.uint8))
    video.release()
    for number in range(2, count + 1):
        shutil.copy(folder / "clip_1.avi", folder / f"clip_{number}.avi")
    gaze = np.repeat(_points(72, FRAMES // 8).T, 8, axis=1)
    clip = {"data": gaze, "info": {"fps": FRAME_RATE_HZ, "vidwidth": SIZE[0], "vidheight": SIZE[1]}}
    clips = {f"clip_{number + 1}": clip for number in range(count)}
    savemat(root / "coutrot_database1.mat", {"Coutrot_Database1": {"OriginalSounds": clips}})
    return ["coutrot1", str(root)]


def _table(header: str, settings: str, root: Path, count: int) -> list[str]:
    points = _points(FIXATIONS)
    trials = [f",{person},1,{x},{y},{300 * n},250\n" for person in range(OBSERVERS) for n, (x, y) in enumerate(points)]
    rows = (name + rest for name in _images(root / "stimuli", count) for rest in trials)
    (root / "fixations.csv").write_text(f"{header}\n{''.join(rows)}")
    (root / "dataset.yaml").write_text(settings)
    return [str(root)]


_study = functools.partial(_table, "stimulus,observer,trial,x,y,onset_ms,duration_ms", "duration_s: 3")
_eyelink = functools.partial(
    _table,
    "image,RECORDING_SESSION_LABEL,TRIAL_INDEX,CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_START,CURRENT_FIX_DURATION",
    "screen: {size_px: [800, 600]}\ntable: {format: eyelink, columns: {stimulus: image}}",
)

READERS: list[tuple[str, Callable[[Path, int], list[str]], tuple[int, int]]] = [
    ("OSIE", _osie, (1, 700)),
    ("FixaTons layout", _fixatons, (1, 1000)),
    ("Coutrot 1", _coutrot, (1, 60)),
    ("study folder", _study, (1, 7000)),
    ("EyeLink report", _eyelink, (1, 1000)),
]
