"""Simulates each pipeline of a comparison in a run folder of its own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from attnframe.runs.manifest import Manifest
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.run import Run
from attnframe.spec.keys import with_leaves
from attnframe.stimuli import Stimulus
from attnframe.support.errors import UsageError
from attnframe.support.files import digest_of
from attnframe.support.folders import seen_from
from attnframe.support.layout import folder_name

RUNS = "runs"


def run_folder(out: Path, label: str, pipeline: Pipeline, *settings: object) -> Path:
    """Named by what it simulates, so that a changed model never replaces an earlier one and a renamed one is found."""
    spec = {key: value for key, value in pipeline.to_dict().items() if key not in ("fit", "fitted_pictures")}
    key = digest_of(with_leaves(spec, functools.partial(seen_from, out)), settings)[:10]
    return min((out / RUNS).glob(f"*-{key}"), default=out / RUNS / f"{folder_name(label)}-{key}")


def simulate(
    run: Callable[..., Run], pipeline: Pipeline, folder: Path, wanted: Sequence[str], stimuli: Sequence[Stimulus]
) -> Run:
    """Runs the `wanted` ones of the stimuli. Those that the folder holds from an earlier comparison stay in it."""
    earlier = Manifest.read(folder)
    names = {*wanted, *(each.name for each in (earlier.inputs if earlier else ()))}
    start = functools.partial(run, pipeline, [each for each in stimuli if each.name in names], folder)
    try:
        return start()
    except UsageError:
        # The folder belongs to the comparison, which has already settled that these inputs may follow the earlier
        # ones. What is unchanged is still reused, and any other mistake is raised again.
        return start(overwrite=True)
