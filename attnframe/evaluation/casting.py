"""Under which trial's conditions each simulated observer looks, where people's trials differ."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from attnframe.datasets import Trial, Viewing
from attnframe.datasets.tasks import own_conditions
from attnframe.runs.pipeline import Pipeline
from attnframe.spec.keys import conditions_read
from attnframe.stimuli import Stimulus

Difference = tuple[tuple[str, str], ...]
"""The conditions of a trial that matter to a pipeline."""


def differences(pipeline: Pipeline, conditions: Sequence[Mapping[str, str]]) -> list[Difference]:
    names = sorted(conditions_read(pipeline.spec.stages, {name: "" for each in conditions for name in each}))
    return [tuple((name, each[name]) for name in names if name in each) for each in conditions]


class Casting:
    """Random numbers do not depend on the trial, so conditions that a pipeline ignores change none of its scanpaths."""

    def __init__(self, viewing: Viewing, pipeline: Pipeline) -> None:
        trials = sorted(viewing.trials, key=lambda each: (each.observer, each.trial))
        self._differences = dict(zip(trials, differences(pipeline, list(map(own_conditions, trials))), strict=True))
        firsts = {difference: trial for trial, difference in reversed(self._differences.items())}
        self._stimuli = {
            difference: _as_seen_by(viewing.stimulus, trial, difference) if len(firsts) > 1 else viewing.stimulus
            for difference, trial in firsts.items()
        }

    @property
    def stimuli(self) -> list[Stimulus]:
        """One for each different trial."""
        return [stimulus for _, stimulus in sorted(self._stimuli.items())]

    def cast(self, trials: Iterable[Trial], observers: int) -> list[Stimulus]:
        """One for each observer, in the proportions of these trials."""
        ordered = sorted(self._differences[trial] for trial in trials)
        return [self._stimuli[ordered[(2 * each + 1) * len(ordered) // (2 * observers)]] for each in range(observers)]


def _as_seen_by(stimulus: Stimulus, trial: Trial, difference: Difference) -> Stimulus:
    name = " ".join(filter(None, [stimulus.trial, "as", trial.observer, trial.trial]))
    return replace(stimulus.under(dict(difference)), trial=name)
