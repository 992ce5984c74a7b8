"""Today against the first release, in turns: the learned presets and starting up. And live stepping."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measuring import Table, command, duration, python

RELEASE = "139afac"
_PHOTOS = """
import os, sys, tempfile, time
with tempfile.TemporaryDirectory() as os.environ["ATTNFRAME_CACHE"]:
    import attnframe
    pipeline, photos = attnframe.load(sys.argv[1]), sys.argv[3:]
    with attnframe.Executor(workers=1) as executor:
        attnframe.run(pipeline, sys.argv[2], "warm-up", pictures=False, executor=executor)
        start = time.perf_counter()
        assert not attnframe.run(pipeline, photos, "out", pictures=False, executor=executor).failures
        print((time.perf_counter() - start) / len(photos))
"""
_VIDEO = """
import sys, time
import attnframe
pipeline = attnframe.load(sys.argv[1])
pipeline.run(sys.argv[2], duration_s=0.2)
start = time.perf_counter()
pipeline.run(sys.argv[2], duration_s=9)
print((time.perf_counter() - start) / 9)
"""
_LIVE = """
import itertools, json, sys, time
import attnframe
pipeline, clip = attnframe.load(sys.argv[1]), attnframe.Stimulus.of(sys.argv[2])
live, times = pipeline.start(size=clip.size), []
for index, (rgb, _) in enumerate(itertools.islice(clip.frames(), 450)):
    start = time.perf_counter()
    live.step(rgb, time_s=index / 30).potential
    times.append(time.perf_counter() - start)
print(json.dumps(times))
"""


def tables(data: Path) -> Iterator[Table]:
    photos = sorted((data / "mit1003/STIMULI").iterdir())[-13:]
    large, small = data / "videos/stimuli/012.mp4", data / "clips/stimuli/PartyScene.mp4"

    def printed(script: str, *inputs: Path) -> Callable[[str], float]:
        return lambda preset: float(python("-c", script, preset, *inputs, cores=1).output)

    jobs = [
        ("a new photo, on one core", printed(_PHOTOS, *photos), 2, "sampler-learned", "sampler-fast"),
        ("a new photo, on one core", printed(_PHOTOS, *photos[:7]), 2, "sampler-learned", "sampler-learned"),
        ("a second of 720p video, on one core", printed(_VIDEO, large), 2, "sampler-learned", "sampler-learned"),
        ("a second of 360p video, on one core", printed(_VIDEO, small), 2, "sampler-learned", "sampler-learned"),
        ("`attnframe run` on one photo", lambda preset: command("run", preset, photos[0]).seconds, 9, "wave", "wave"),
    ]
    rows = []
    with tempfile.TemporaryDirectory() as release:
        source = f"git+{Path(__file__).resolve().parents[1].as_uri()}@{RELEASE}"
        subprocess.run([sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "-t", release, source], check=True)
        for title, seconds, repeats, then, now in jobs:
            pairs = [(_with_path(release, seconds, then), seconds(now)) for _ in range(repeats)]
            then_s, now_s = map(min, zip(*pairs, strict=True))
            rows.append((title, f"`{then}` {duration(then_s)}", f"`{now}` {duration(now_s)}", f"{then_s / now_s:.2f}"))
    yield Table("Against version 0.1.0, with 10 observers", ("job", "0.1.0", "today", "times as fast"), rows)

    rows = []
    for preset in ("sampler-fast", "sampler-learned", "wave-learned"):
        first_s, *times_s = json.loads(python("-c", _LIVE, preset, large, cores=2).output)
        rows.append((f"`{preset}`", *map(duration, (first_s, statistics.mean(times_s), max(times_s)))))
    header = "preset", "first step", "mean step", "longest later step"
    yield Table("Live stepping on 720p at 30 frames a second, on two cores", header, rows)


def _with_path(folder: str, seconds: Callable[[str], float], preset: str) -> float:
    os.environ["PYTHONPATH"] = folder
    try:
        return seconds(preset)
    finally:
        del os.environ["PYTHONPATH"]
