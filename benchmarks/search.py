"""How often a named thing is found, and what it costs to know the gaze."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import attnframe
from benchmarks.measuring import Table, best_of, duration

# Model-labelled boxes on OSIE's validation images, as left, top, right and bottom. Nothing was tuned on them.
NAMED = {
    "1045.jpg": ("a basket", 613, 259, 747, 386),
    "1051.jpg": ("a glass of wine", 366, 375, 451, 573),
    "1058.jpg": ("a dog", 34, 321, 130, 457),
    "1063.jpg": ("a picture frame", 384, 245, 773, 573),
    "1076.jpg": ("a tablet", 0, 386, 420, 600),
    "1078.jpg": ("a rose", 141, 226, 251, 344),
    "1090.jpg": ("a chair", 581, 111, 800, 314),
    "1092.jpg": ("candles", 355, 438, 497, 526),
    "1104.jpg": ("a roll of tape", 8, 292, 214, 428),
    "1109.jpg": ("a bag", 632, 323, 800, 442),
    "1135.jpg": ("a ball", 70, 295, 144, 368),
    "1166.jpg": ("a wooden spoon", 76, 451, 493, 522),
}
PIXELS_PER_DEGREE, SACCADES = 24, 4


def tables(data: Path) -> Iterator[Table]:
    photos = [attnframe.Stimulus.of(path).picture() for path in sorted((data / "mit1003/STIMULI").iterdir())[:8]]

    def run_all(pipeline: attnframe.Pipeline) -> None:
        for photo in photos:
            pipeline.run(photo)

    plain, foveated = (best_of(4, partial(run_all, attnframe.load(name))) / 8 for name in ("wave", "wave-foveated"))
    row = duration(plain), duration(foveated), f"{foveated / plain:.2f}"
    yield Table("Foveation, for one photo and 10 observers", ("`wave`", "`wave-foveated`", "ratio"), [row])

    rows = []
    for preset in ("search", "wave-search", "sampler-learned"):
        shares = [_found(attnframe.load(preset), data / "osie/data/stimuli" / name) for name in NAMED]
        low, high = stats.ttest_1samp(shares, 0).confidence_interval()
        rows.append((f"`{preset}`", f"{np.mean(shares):.2f} [{low:.2f}, {high:.2f}]", f"{min(shares):.2f}"))
    yield Table(f"Named things found within {SACCADES} saccades", ("preset", "share of observers", "worst case"), rows)


def _found(pipeline: attnframe.Pipeline, photo: Path) -> float:
    words, *box = NAMED[photo.name]
    low, high = np.subtract(box[:2], PIXELS_PER_DEGREE / 2), np.add(box[2:], PIXELS_PER_DEGREE / 2)
    result = pipeline.run(photo, target=words, observers=50, duration_s=2, pixels_per_degree=PIXELS_PER_DEGREE)
    landings = [scanpath[1 : SACCADES + 1, :2] for scanpath in result.scanpaths]
    return float(np.mean([((each > low) & (each < high)).all(axis=1).any() for each in landings]))
