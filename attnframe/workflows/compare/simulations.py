"""Simulates each pipeline of a comparison in a run folder of its own."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from attnframe.datasets import Trial, Viewing
from attnframe.evaluation.casting import Casting
from attnframe.evaluation.prediction import Prediction, blended
from attnframe.runs.job import Failure
from attnframe.runs.manifest import Manifest
from attnframe.runs.pipeline import Pipeline
from attnframe.runs.result import Result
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


class Simulation:
    """One pipeline's run. Where people's trials differ in what it reads, a stimulus is simulated for several."""

    def __init__(self, pipeline: Pipeline, viewings: Sequence[Viewing], observers: int) -> None:
        self._pipeline, self._observers = pipeline, observers
        self._stimuli = {each.stimulus.label: each.stimulus for each in viewings}
        self._castings = {each.stimulus.label: Casting(each, pipeline) for each in viewings}
        self._results: dict[str, Result] = {}
        self.lengths_s: dict[str, float] = {}
        self.failures: dict[str, Failure] = {}

    def run(self, run: Callable[..., Run], folder: Path, audiences: Sequence[Viewing]) -> Run:
        """For these sets of trials. What the folder holds from an earlier comparison stays in it."""
        earlier = Manifest.read(folder)
        wanted = {each.label for each in (earlier.inputs if earlier else ())}
        wanted |= {it.label for each in audiences for it in self._cast(each.stimulus.label, each.trials)}
        stimuli = [(name, it) for name, each in self._castings.items() for it in each.stimuli if it.label in wanted]
        start = functools.partial(run, self._pipeline, [each for _, each in stimuli], folder)
        try:
            done = start()
        except UsageError:
            # The folder belongs to the comparison, which has already settled that these inputs may follow the earlier
            # ones. What is unchanged is still reused, and any other mistake is raised again.
            done = start(overwrite=True)
        self._results = done.results
        for name, stimulus in stimuli:
            if result := done.results.get(stimulus.label):
                self.lengths_s[name] = max(result.duration_s, self.lengths_s.get(name, 0))
            else:
                self.failures[name] = Failure(done.failures[stimulus.label], done.tracebacks[stimulus.label])
        return done

    def prediction(self, name: str, trials: Sequence[Trial]) -> Prediction:
        results = [self._results[each.label] for each in self._cast(name, trials)]
        return blended(results, self._pipeline, self._stimuli[name])

    def _cast(self, name: str, trials: Sequence[Trial]) -> list[Stimulus]:
        return self._castings[name].cast(trials, self._observers)
