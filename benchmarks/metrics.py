"""Each metric's time, and all pairs on an image against multimatch_gaze."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import attnframe
from attnframe import metrics
from attnframe.core.saliency import fixation_density
from benchmarks.measuring import Table, best_of, duration

SIZE = (800, 600)
RECORD = [("start_x", float), ("start_y", float), ("duration", float)]
SCANPATH_METRICS = {
    "MultiMatch": lambda pairs: metrics.multimatch_pairs(pairs, SIZE),
    "MultiMatch, simplified": lambda pairs: metrics.multimatch_pairs(pairs, SIZE, simplify=True),
    "ScanMatch": lambda pairs: metrics.scanmatch_pairs(pairs, SIZE),
    "ScanMatch, 50 ms bins": lambda pairs: metrics.scanmatch_pairs(pairs, SIZE, bin_s=0.05),
    "cross-recurrence": lambda pairs: metrics.cross_recurrence_pairs(pairs, 24),
    "string edit": lambda pairs: metrics.string_edit_pairs(pairs, SIZE),
    "STDE": lambda pairs: metrics.stde_pairs(pairs, SIZE),
}


def tables(data: Path) -> Iterator[Table]:
    yield against_multimatch_gaze(data)
    yield scanpath_metrics()
    yield map_metrics()


def against_multimatch_gaze(data: Path) -> Table:
    """Both start from their own form of the scanpaths, and their results are compared."""
    import multimatch_gaze

    viewing = attnframe.load_dataset("osie", data / "osie", "validation").viewings[0]
    scanpaths = [trial.scanpath for trial in viewing.trials]
    records = [np.rec.fromarrays(each[:, [0, 1, 3]].T, dtype=RECORD) for each in scanpaths]
    chosen = ~np.eye(len(scanpaths), dtype=bool)

    def ours() -> np.ndarray:
        return metrics.multimatch_pairs(metrics.Pairs.between(scanpaths, scanpaths, chosen), SIZE)

    def theirs() -> np.ndarray:
        return np.array([multimatch_gaze.docomparison(records[a], records[b], SIZE) for b, a in np.argwhere(chosen)])

    difference = np.nanmax(np.abs(ours() - theirs()))
    ours_s, theirs_s = best_of(50, ours), best_of(5, theirs)
    row = [str(chosen.sum()), duration(theirs_s), duration(ours_s), f"{theirs_s / ours_s:.0f}", f"{difference:.0e}"]
    header = ["pairs", "multimatch_gaze", "attnframe", "times as fast", "largest difference"]
    return Table("MultiMatch on all pairs of one OSIE image", header, [row])


def scanpath_metrics() -> Table:
    cases = {
        "1 pair of 10 fixations": _pairs(1, 1, 10),
        "15 x 200 pairs of 10": _pairs(15, 200, 10),
        "15 x 10 pairs of 200": _pairs(15, 10, 200),
    }
    rows = [
        [name, *(_time(functools.partial(metric, pairs)) for pairs in cases.values())]
        for name, metric in SCANPATH_METRICS.items()
    ]
    return Table("Scanpath metrics", ["metric", *cases], rows)


def map_metrics() -> Table:
    sizes = [(200, 150), (1024, 768)]
    calls = [_map_calls(size) for size in sizes]
    rows = [[f"`{name}`", *(_time(each[name]) for each in calls)] for name in calls[0]]
    return Table("Map metrics, with 150 fixations", ["metric", *(f"{across} x {down}" for across, down in sizes)], rows)


def _time(work: Callable[[], object]) -> str:
    return duration(best_of(4, work))


def _pairs(humans: int, simulated: int, fixations: int) -> metrics.Pairs:
    rng = np.random.default_rng(0)
    scanpaths = list(rng.uniform((0, 0, 0, 0.1), (*SIZE, 0, 0.4), (humans + simulated, fixations, 4)))
    return metrics.Pairs.between(scanpaths[:humans], scanpaths[humans:])


def _map_calls(size: tuple[int, int]) -> dict[str, Callable[[], float]]:
    guessed, seen, elsewhere = np.random.default_rng(0).uniform(0, size, (3, 150, 2))
    saliency, density = (fixation_density(points, size, size[0] / 30) for points in (guessed, seen))
    log_density = np.log(saliency + 1e-12)
    arguments = {
        **dict.fromkeys(["nss", "auc_judd", "auc_borji"], (saliency, seen)),
        "auc_shuffled": (saliency, seen, elsewhere),
        "information_gain": (saliency, seen, density),
        **dict.fromkeys(["cc", "sim", "kl", "emd"], (saliency, density)),
        **dict.fromkeys(["log_likelihood", "conditional_auc", "conditional_nss"], (log_density, seen[0], size)),
    }
    return {name: functools.partial(getattr(metrics, name), *given) for name, given in arguments.items()}
