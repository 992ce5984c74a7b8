"""Every preset on photos, from the command line and from a warm Python process."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Table, command, duration, python

# Its weights are not on the model hub.
LEFT_OUT = {"staged-paper"}
PHOTOS = 8

_NAMES = "from attnframe.spec.merging import presets; print(*presets())"
_WARM = """
import json, statistics, sys, time
import attnframe
pipeline, target = attnframe.load(sys.argv[1]), sys.argv.pop()
def seconds(path):
    start = time.perf_counter()
    pipeline.run(path, target=target)
    return time.perf_counter() - start
seconds(sys.argv[2])
print(json.dumps([pipeline.spec.observers, *(statistics.mean(map(seconds, sys.argv[3:])) for _ in range(2))]))
"""


def tables(data: Path) -> Iterator[Table]:
    photos = sorted((data / "mit1003/STIMULI").iterdir())[-PHOTOS - 1 :]
    # Only the searchers read it.
    target = min((data / "search/targets").iterdir())
    rows = []
    for preset in python("-c", _NAMES).output.split():
        if preset not in LEFT_OUT:
            with tempfile.TemporaryDirectory() as cache:
                os.environ["ATTNFRAME_CACHE"] = cache
                warm = python("-c", _WARM, preset, *photos, target)
                cli = min(command("run", preset, photos[0], "--target", target) for _ in range(2))
            observers, new_s, seen_s = json.loads(warm.output)
            times = map(duration, (new_s, seen_s, cli.seconds))
            rows.append((f"`{preset}`", str(observers), *times, f"{warm.peak_mb:.0f} MB"))
    header = (
        "preset",
        "observers",
        "API, new photo",
        "API, photo seen before",
        "CLI, photo seen before",
        "peak memory",
    )
    yield Table("Presets, for one photo", header, rows)
