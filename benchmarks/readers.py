"""Each data set reader, on made-up files of a small and a large set."""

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
import polars as pl
from PIL import Image
from scipy.io import savemat

import attnframe
from benchmarks.measuring import Table, best_of, duration, python

OBSERVERS, FIXATIONS = 15, 10
SIZE = (800, 600)
FRAMES, FRAME_RATE_HZ = 425, 25
TOBII_MEASURES = ("Gaze point", "Gaze direction", "Eye position", "Pupil position", "Gaze origin")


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
    yield large_export()


def large_export(size_bytes: int = 2_000_000_000) -> Table:
    """A Tobii Pro Lab export, against polars reading all its columns. Each figure is of a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as helper:
            export = helper.submit(_tobii, Path(folder, "study"), size_bytes).result()
        cache = f"import os, sys; os.environ['ATTNFRAME_CACHE'] = {str(Path(folder, 'cache'))!r}"
        load = f"{cache}; import attnframe; attnframe.load_dataset(sys.argv[1])"
        # In batches, which is no slower, and spares the machine 6 GB.
        scan = "polars.scan_csv(sys.argv[1], separator='\\t', decimal_comma=True, infer_schema_length=5000)"
        parse = f"import sys, polars; sum(map(len, {scan}.collect_batches()))"
        runs = {
            "polars parses it": python("-c", parse, export),
            "`load_dataset`": python("-c", load, export.parent),
            "`load_dataset` again": python("-c", load, export.parent),
        }
        title = f"A Tobii export of {export.stat().st_size / 1e9:.1f} GB"
    parse_s = runs["polars parses it"].seconds
    rows = [
        [name, duration(run.seconds), f"{run.seconds / parse_s:.2f}", f"{run.peak_mb:.0f} MB"]
        for name, run in runs.items()
    ]
    return Table(title, ["", "time", "times polars", "peak memory"], rows)


def _tobii(root: Path, size_bytes: int) -> Path:
    """People who see 100 pictures for 5 s each at 300 Hz, with the 58 columns of a usual export."""
    names, rng = _images(root / "stimuli", 100), np.random.default_rng(0)
    sample = np.arange(len(names) * 1500)
    event, is_saccade = sample // 75, sample % 75 < 9
    points = _points(event[-1] + 1)[event].round().astype(int) + np.array([560, 240])
    measures = [f"{kind} {eye} {axis}" for kind in TOBII_MEASURES for eye in ("left", "right") for axis in "XYZ"]
    person = pl.DataFrame(
        {
            "Recording timestamp": sample * 3333,
            "Computer timestamp": sample * 3333 + 987_654_321,
            "Sensor": "Eye Tracker",
            "Project name": "Pictures",
            "Export date": "01.02.2024",
            "Participant name": "",
            "Group": "control",
            "Recording name": "",
            "Recording date": "01.02.2024",
            "Timeline name": "Timeline1",
            "Recording Fixation filter name": "Tobii I-VT (Fixation)",
            "Recording resolution width": 1920,
            "Recording resolution height": 1080,
            "Event": None,
            **{f"Gaze point {axis}": points[:, n] + rng.integers(-9, 9, len(sample)) for n, axis in enumerate("XY")},
            **{name: rng.uniform(-600, 600, len(sample)).round(3) for name in measures},
            "Presented Stimulus name": np.array(names)[sample // 1500],
            "Eye movement type": np.where(is_saccade, "Saccade", "Fixation"),
            "Gaze event duration": np.where(is_saccade, 30, 220),
            "Eye movement type index": event + 1,
            **{f"Fixation point {axis}": points[:, n] for n, axis in enumerate("XY")},
            **{f"AOI hit [{name}]": event % 2 for name in "abcdef"},
        }
    )
    with (path := root / "Data Export.tsv").open("wb") as file:
        while (start := file.tell()) < size_bytes:
            named = person.with_columns(
                pl.lit(f"P{start}").alias(name) for name in ("Participant name", "Recording name")
            )
            named.write_csv(file, include_header=not start, separator="\t", decimal_comma=True, line_terminator="\r\n")
    return path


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
