"""The learned presets against people, on stimuli that they were not trained on: the tables of docs/learned.md."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

import attnframe
from attnframe import metrics
from benchmarks.measuring import Table

PRESETS = ("sampler-learned", "sampler-fast", "wave-learned")
STUDIES = ("osie", "mit1003", "crowds", "scenes", "webpages", "children", "clips")
_ROWS = {
    "scanmatch_distance": (PRESETS, 3),
    "log_likelihood": ((*PRESETS[:2], "center"), 2),
    "nss": ((*PRESETS[:2], "center", "human"), 2),
    "self_scanmatch": ((*PRESETS, "human"), 2),
    "fixation_count": ((*PRESETS, "human"), 1),
    "saccade_amplitude_deg": ((*PRESETS, "human"), 1),
}


def tables(data: Path) -> Iterator[Table]:
    scores = {name: _scores(data / name) for name in STUDIES}
    for metric, (models, digits) in _ROWS.items():
        rows = [(name, *(_cell(scores[name][model, metric], digits) for model in models)) for name in STUDIES]
        yield Table(metric, ("study", *(f"`{each}`" for each in models)), rows)

    clips = attnframe.load_dataset(data / "clips", split="validation").viewings
    rows = [(f"`{preset}`", *_moments(preset, clips)) for preset in PRESETS[:2]]
    yield Table("NSS of each moment's map", ("preset", "on video", "frames as stills", "gain"), rows)
    yield _stacked(data)


def _scores(folder: Path) -> dict[tuple[str, str], tuple[float, float, float]]:
    # Nothing was trained on the children. `compare` leaves out their pictures that are copies of training images.
    split = None if folder.name == "children" else "validation"
    source = (folder, None) if (folder / "dataset.yaml").exists() else (folder.name, folder)
    with tempfile.TemporaryDirectory() as out:
        wanted = "scanmatch,scanmatch_distance,log_likelihood,nss"
        done = attnframe.compare(
            PRESETS, attnframe.load_dataset(*source, split), metrics=wanted, out=out, pictures=False
        )
        rows = done.scores.select("model", "metric", "mean", "ci_low", "ci_high").rows()
    return {(model, metric): tuple(values) for model, metric, *values in rows}


def _cell(values: tuple[float, ...], digits: int) -> str:
    return "{:.{n}f} [{:.{n}f}, {:.{n}f}]".format(*values, n=digits)


def _over_stimuli(values: np.ndarray) -> str:
    return _cell((values.mean(), *stats.ttest_1samp(values, 0).confidence_interval()), 2)


def _nss(values: np.ndarray, rgb: np.ndarray, points: np.ndarray) -> float:
    return metrics.nss(attnframe.resample(values, rgb.shape[1::-1]), points)


def _moments(preset: str, clips: list[attnframe.Viewing]) -> list[str]:
    """Twice a second, against the fixations that are under way."""
    pipeline, means = attnframe.load(preset), []
    for viewing in clips:
        live, pairs = pipeline.start(size=viewing.stimulus.size), []
        fixations = np.vstack([trial.scanpath for trial in viewing.trials])
        for rgb, time_s in viewing.stimulus.frames():
            step = live.step(rgb, time_s=time_s)
            now = fixations[(fixations[:, 2] <= time_s) & (fixations[:, 2:].sum(axis=1) > time_s), :2]
            if time_s >= 0.25 + len(pairs) / 2 and len(now):
                pairs.append([_nss(each, rgb, now) for each in (step.potential, pipeline.feature_maps(rgb)["late"])])
        means.append(np.mean(pairs, axis=0))
    moving, still = np.transpose(means)
    return [_over_stimuli(each) for each in (moving, still, moving - still)]


def _stacked(data: Path) -> Table:
    pipeline, pages = attnframe.load(PRESETS[0]), attnframe.load_dataset(data / "webpages", split="validation").viewings
    pages = (2 * pages)[:8]
    pictures = [each.stimulus.picture() for each in pages]
    points = [np.vstack([trial.scanpath[:, :2] for trial in each.trials]) for each in pages]
    tops = np.cumsum([0, *map(len, pictures[:-1])])

    def nss(rgb: np.ndarray, fixations: np.ndarray) -> float:
        return _nss(sum(pipeline.feature_maps(rgb).values()), rgb, fixations)

    apart = np.mean(list(map(nss, pictures, points, strict=True)))
    whole = nss(np.vstack(pictures), np.vstack([np.add(it, (0, top)) for it, top in zip(points, tops, strict=True)]))
    row = f"{apart:.2f}", f"{whole:.2f}", f"{whole / apart:.2f}"
    return Table("NSS on eight web pages", ("one by one", "stacked", "ratio"), [row])
