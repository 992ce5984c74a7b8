"""Whole jobs, small and large, through the command line and the Python API."""

import itertools
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measuring import Process, Table, command, duration, python

_RESIZE = "import sys; from PIL import Image; Image.open(sys.argv[1]).resize(eval(sys.argv[3])).save(sys.argv[2])"
_API = """
import json, sys, time
import attnframe
pipeline = attnframe.load(sys.argv[1]).with_overrides(json.loads(sys.argv[3]))
attnframe.run(pipeline.with_overrides({"observers": 1}), attnframe.sample_photo(), "warm-up", duration_s=0.1)
start = time.perf_counter()
assert not attnframe.run(pipeline, sys.argv[2], "out").failures
print(time.perf_counter() - start)
"""
_LIVE = """
import sys, time
import attnframe
clip = attnframe.Stimulus.of(sys.argv[1])
pipeline = attnframe.load("wave-video")
pipeline.run(clip, observers=1, duration_s=0.2)
live = pipeline.start(size=clip.size)
start = time.perf_counter()
for rgb, time_s in clip.frames():
    live.step(rgb, time_s=time_s)
print(time_s / (time.perf_counter() - start))
"""


def tables(data: Path) -> Iterator[Table]:
    photos = sorted((data / "mit1003/STIMULI").iterdir()) + sorted((data / "osie/data/stimuli").iterdir())
    clips = sorted((data / "videos/stimuli").iterdir())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        command("run", "wave", photos[0])
        yield _sizes(photos, clips[0], scratch)
        yield _ratios(data, _folder(photos[:335], 335, scratch), clips)


def _sizes(photos: list[Path], clip: Path, scratch: Path) -> Table:
    jobs: dict[str, tuple[str, Path, dict[str, Any]]] = {
        "a thumbnail, 96 x 72": ("wave", _resized(photos[0], (96, 72), scratch), {}),
        "a photo": ("wave", photos[0], {}),
        "a photo of 24 megapixels": ("wave", _resized(photos[0], (6000, 4000), scratch), {}),
        "a 1024 x 768 retina": ("wave", photos[0], {"retina.size": [1024, 768]}),
        "20 observers": ("wave", photos[0], {"observers": 20}),
        "200 observers": ("wave", photos[0], {"observers": 200}),
        "100 photos": ("wave", _folder(photos[:100], 100, scratch), {}),
        "1,000 photos": ("wave", _folder(photos, 1000, scratch), {}),
        "1 minute of 720p video": ("wave-video", _looped(clip, 60, scratch), {}),
        "10 minutes of 720p video": ("wave-video", _looped(clip, 600, scratch), {}),
    }
    rows = []
    for title, (preset, source, changes) in jobs.items():
        cli = command("run", preset, source, *(f"--set={key}={value}" for key, value in changes.items()))
        api = python("-c", _API, preset, source, json.dumps(changes))
        rows.append((title, duration(cli.seconds), duration(float(api.output)), f"{cli.peak_mb:.0f} MB"))
    return Table("`run wave`, 10 observers, with pictures", ("input", "CLI", "API", "peak memory"), rows)


def _ratios(data: Path, folder: Path, clips: list[Path]) -> Table:
    def best(*arguments: object, cores: int = 2) -> Process:
        return min(command(*arguments, cores=cores) for _ in range(2))

    one, two = (best("run", "wave", folder, "--no-pictures", cores=cores).seconds for cores in (1, 2))
    drawn = best("run", "wave", folder).seconds
    compare = best("compare", "wave", "--dataset", "osie", "--root", data / "osie", "--split", "validation")
    rows = [
        ("`attnframe --help`", duration(best("--help").seconds)),
        ("335 photos without pictures, on one core", duration(one)),
        ("the same on two cores", f"{duration(two)}: {one / two:.2f} times as fast"),
        ("the same with pictures", f"{duration(drawn)}: {drawn / two:.2f} times as long"),
        (
            "`compare wave` on 70 images, every metric and the report",
            f"{duration(compare.seconds)}, {compare.peak_mb:.0f} MB",
        ),
    ]
    for cores, where in ((1, "one core"), (2, "two cores")):
        speeds = [float(python("-c", _LIVE, clip, cores=cores).output) for clip in clips]
        rows.append(
            (f"one live observer on 720p clips, on {where}", f"{min(speeds):.1f} to {max(speeds):.1f} times real time")
        )
    return Table("Other jobs", ("job", "measured"), rows)


def _resized(photo: Path, size: tuple[int, int], scratch: Path) -> Path:
    python("-c", _RESIZE, photo, path := scratch / f"{size[0]}.jpg", size)
    return path


def _folder(photos: list[Path], count: int, scratch: Path) -> Path:
    (folder := scratch / f"photos-{count}").mkdir()
    for index, photo in zip(range(count), itertools.cycle(photos), strict=False):
        (folder / f"{index}{photo.suffix}").symlink_to(photo)
    return folder


def _looped(clip: Path, seconds: int, scratch: Path) -> Path:
    path = scratch / f"{seconds}.mp4"
    looping = ["-stream_loop", "-1", "-i", str(clip), "-an", "-c", "copy", "-t", str(seconds)]
    subprocess.run(["ffmpeg", "-loglevel", "error", *looping, path], check=True)
    return path
