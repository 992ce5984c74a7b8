"""The two questions of docs/results.md: `python -m benchmarks.questions models|timing [--data DIR] [--out DIR]`."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import attnframe

METRICS = "scanmatch_distance,scanmatch,linked_log_likelihood,scanpath_nss"
WINDOWS = (0, 0.5, 1.5, 3)
PERIODS_S = {"orient": 0, "explore": 0.5, "inspect": 1.5}
STATIC = {"center": 0.5, "context": 1, "faces": 0.75, "text": 0.6, "objects": 0.15}
WEIGHT_RANGE = [0.01, 10, "log"]


def constant_mix() -> dict[str, Any]:
    """The weight of faces stays, since only the ratios matter."""
    free = {f"mass.weights.{name}": WEIGHT_RANGE for name in STATIC if name != "faces"}
    return {"extends": "staged-static", "fit": _only(free, "staged-static")}


def schedule() -> dict[str, Any]:
    """It starts as the same mix in the paper's three periods, and may weigh the centre and the context anew in each."""
    stages = {name: {"from_s": from_s, "weights": STATIC} for name, from_s in PERIODS_S.items()}
    free = {f"mass.stages.{period}.weights.{name}": WEIGHT_RANGE for period in stages for name in ("center", "context")}
    return {"extends": "staged", "mass": {"stages": stages}, "fit": _only(free, "staged")}


def _only(free: dict[str, Any], preset: str) -> dict[str, Any]:
    return dict.fromkeys(attnframe.load(preset).spec.fit) | free


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", choices=["models", "timing"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds mit1003")
    parser.add_argument("--out", type=Path, default=Path("attnframe-results/questions"))
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    whole = attnframe.load_dataset("mit1003", given.data / "mit1003")
    dataset = replace(whole, viewings=whole.viewings[::3])
    options = {"out": given.out / given.question, "workers": given.workers, "metrics": METRICS, "windows": WINDOWS}
    if given.question == "models":
        print(attnframe.compare(["wave", "staged", "staged-static"], dataset, fit=True, **options))
    else:
        models = {"schedule": schedule(), "constant": constant_mix(), "paper": {"extends": "staged", "fit": None}}
        print(attnframe.compare(models, dataset, fit=True, trials=30, fit_metric="linked_log_likelihood", **options))


if __name__ == "__main__":
    main()
