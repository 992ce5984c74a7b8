"""A study whose observers all look at one known spot, and a pipeline whose spot starts in the wrong place."""

import numpy as np
from PIL import Image

import attnframe
from tests.datasets.studies import make_study

PLUGIN = '''
import os
from pathlib import Path

import numpy as np
from attnframe import FeatureProducer, hookimpl

class Spot(FeatureProducer):
    """A Gaussian, placed in shares of the image."""
    name = "spot"
    x: float = 0.2
    width: float = 0.1
    copies: int = 1
    breaks_above: float = 9.0
    shift: Path | None = None

    def files(self, view):
        return []

    def compute(self, frame):
        with open(os.environ["ATTNFRAME_TEST_CALLS"], "a") as calls:
            calls.write(".")
        x = self.x + (float(self.shift.read_text()) if self.shift else 0)
        down, across = (np.mgrid[:32, :32] + 0.5) / 32
        spot = np.exp(-((across - x) ** 2 + (down - 0.5) ** 2) / (2 * self.width**2))
        return spot * np.nan if x > self.breaks_above else spot

@hookimpl
def attnframe_stages():
    return [Spot]
'''
SPEC = """
retina: {size: [32, 32]}
rate_hz: 1000
features: {spot: {use: spot}}
mass: {use: weighted_sum, weights: {spot: 1}}
potential: {use: direct}
gaze: {use: sample, first: map, median_duration_s: 0.3, duration_spread: 0.1}
fixations: {use: dwell}
"""


class Toy:
    def __init__(self, folder):
        self.plugin, self.spec, self.study = folder / "spot.py", folder / "toy.yaml", folder / "study"
        self.out, self._calls = folder / "fitted.yaml", folder / "calls"
        self.plugin.write_text(PLUGIN)
        self.spec.write_text(SPEC)
        self._calls.touch()
        self.record({"train": 6, "validation": 3, "test": 1})

    def record(self, counts):
        """Ten fixations of each of four people on each image, around (0.7, 0.5)."""
        rng = np.random.default_rng(0)
        splits = {split: [f"{split}{number}.png" for number in range(count)] for split, count in counts.items()}
        names = [name for listed in splits.values() for name in listed]
        rows = [
            (name, person, index, *np.clip(rng.normal((70, 50), 10), 2, 99), 0.3 * index, 0.3)
            for name in names
            for person in range(4)
            for index in range(10)
        ]
        for old in self.study.glob("stimuli/*"):
            old.unlink()
        make_study(self.study, rows, names, duration_s=3, splits=splits)
        for shade, name in enumerate(names):
            Image.new("L", (100, 100), shade).save(self.study / "stimuli" / name)

    def digests(self, pattern):
        return {attnframe.Stimulus.of(path).digest for path in self.study.glob(f"stimuli/{pattern}")}

    def load(self, **overrides):
        return attnframe.load(self.spec, [self.plugin]).with_overrides(overrides)

    def fit(self, vary="features.spot.x=0:1", pipeline=None, **options):
        options = {"trials": 12, "observers": 4, "executor": attnframe.Executor(1), **options}
        return attnframe.fit(pipeline or self.load(), self.study, vary, **options)

    def command(self, *more):
        arguments = ["fit", self.spec, "--dataset", self.study, "--plugin", self.plugin, "--out", self.out]
        return [str(each) for each in (*arguments, "--vary", "features.spot.x=0:1", "--observers", 4, *more)]

    def simulations(self):
        """Since the last time of asking."""
        count = len(self._calls.read_text())
        self._calls.write_text("")
        return count
