"""Made-up studies, in which people look around a spot of each image's own."""

import csv

import numpy as np
import polars as pl
from PIL import Image

import attnframe
from attnframe.datasets import Trial, Viewing
from tests.datasets.studies import HEADER, make_study

SIZE = (160, 120)
IMAGES = ("a.png", "b.png", "c.png")


def gaze_rows(images=IMAGES, observers=4, fixations=6, seed=0):
    rng = np.random.default_rng(seed)
    spots = {name: np.random.default_rng(index).uniform(30, 90, 2) for index, name in enumerate(images)}
    return [
        (name, observer, index, *(spots[name] + rng.uniform(-25, 25, 2)).round(1), 0.1 + 0.3 * index, 0.25)
        for name in images
        for observer in range(observers)
        for index in range(fixations)
    ]


def spotted_study(folder, images=IMAGES, rows=None, **settings):
    rows = gaze_rows(images) if rows is None else rows
    make_study(folder, rows, images, SIZE, **{"duration_s": 2, "pixels_per_degree": 8, **settings})
    with Image.open(attnframe.sample_photo()) as photo:
        for index, name in enumerate(images):
            photo.rotate(40 * index).resize(SIZE).save(folder / "stimuli" / name)
    return folder


def write_table(path, rows, header=HEADER):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def compare(models, dataset, **options):
    return attnframe.compare(
        models, dataset, **{"workers": 1, "pictures": False, "metrics": "scanmatch,nss", **options}
    )


def stimulus_scores(comparison, model, metric):
    return comparison.scores_by_stimulus.filter(pl.col("model") == model, pl.col("metric") == metric)


def viewing(scanpaths, people=None, size=SIZE, duration_s=2.0):
    stimulus = attnframe.Stimulus("blank", None, 8.0, duration_s, np.zeros((*size[::-1], 3), np.uint8))
    people = people or [str(index) for index in range(len(scanpaths))]
    trials = zip(people, scanpaths, strict=True)
    return Viewing(stimulus, [Trial(person, str(n), np.array(path, float)) for n, (person, path) in enumerate(trials)])
