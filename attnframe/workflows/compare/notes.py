"""What the reader of a comparison must know about the scores that it could not give, or gave on assumed times."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from attnframe.datasets import Viewing
from attnframe.evaluation.models import Model
from attnframe.evaluation.protocols import DISTANCE, LINKED
from attnframe.evaluation.references import HABITS
from attnframe.evaluation.scoring import Task
from attnframe.evaluation.selection import Selection
from attnframe.metrics.pairs import ONSET
from attnframe.runs.pipeline import Pipeline
from attnframe.stimuli.conditions import TARGET
from attnframe.support.phrases import examples


def on_targets(tasks: Mapping[str, Task]) -> Iterator[str]:
    truths = {name: task.truth for name, task in tasks.items()}
    if unplaced := [name for name, each in truths.items() if TARGET in each.stimulus.conditions and not each.task]:
        yield (
            "These stimuli have a target but no area of interest that is called `target` or named after it, so their "
            f"scanpaths are not cut and are in no found curve: {examples(unplaced)}."
        )


def on_times(tasks: Mapping[str, Task], viewings: Mapping[str, Viewing]) -> Iterator[str]:
    trials = [(trial, task.truth.duration_s) for name, task in tasks.items() for trial in viewings[name].trials]
    surplus_s = (np.nansum(trial.scanpath[-1, ONSET:]) - duration_s for trial, duration_s in trials)
    if late_s := [each for each in surplus_s if each >= 0.01]:
        yield (
            f"Human trials that outlast the viewing time, by up to {max(late_s):.2f} s, and were cut there: "
            f"{len(late_s)}."
        )
    if any(trial.onsets_filled for trial, _ in trials):
        yield (
            "People's onsets were filled in, not measured. The time course, times of first entry and the moments at "
            "which likelihoods read a model all rest on them."
        )
    longest_s = max(duration_s for _, duration_s in trials)
    windows = next(iter(tasks.values())).truth.chosen_windows or ()
    if beyond := [f"{each.from_s:g} to {each.to_s:g} s" for each in windows if each.from_s >= longest_s]:
        yield f"The viewing ends at {longest_s:g} s, so these windows have no scores: {examples(beyond)}."


def on_scores(
    tasks: Mapping[str, Task], models: Sequence[Model], selection: Selection, observers: int
) -> Iterator[str]:
    has_density = any(isinstance(each.source, Pipeline) and each.source.spec.gaze.has_density for each in models)
    if not has_density and {*selection.scores.values()} <= {*selection.densities(linked=False)}:
        yield from (f"{name} needs a pipeline with a density, and there is none." for name in selection.scores)
    if DISTANCE in selection.scores and observers < 2:
        yield f"{DISTANCE} needs at least two observers of each model, to see how alike they are."
    if LINKED in selection.scores and not any(HABITS in task.links for task in tasks.values()):
        yield f"{LINKED} needs at least two stimuli, since its link is fitted on those that it does not score."
