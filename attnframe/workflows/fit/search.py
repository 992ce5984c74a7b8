"""The sequence of trials. It follows from the seed and the trials' outcomes alone, so a replay retraces it."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from attnframe.evaluation.seen import Seen
from attnframe.runs.pipeline import Pipeline
from attnframe.support import progress
from attnframe.support.errors import InputError, PluginError, SpecError, UsageError
from attnframe.workflows.fit.judge import Judge
from attnframe.workflows.fit.objective import Measures, Objective, Table, spread_of
from attnframe.workflows.fit.samples import seen_in
from attnframe.workflows.fit.space import Range, is_number, value_at

RANDOM_TRIALS = 8
# A trial that trails on the first quarter of the stimuli is not worth the rest, if that quarter is large enough.
FIRST_ROUND_ONE_IN = 4
SMALLEST_FIRST_ROUND = 6
# A mean over the few stimuli that a dull scanpath can be scored on says nothing.
LEAST_SHARE_SCORED = 0.8


@dataclass(frozen=True)
class Attempt:
    """One trial of a fit. The first is the starting spec, and has no values of its own."""

    number: int
    values: dict[str, float]
    objective: float = -math.inf
    measures: Measures | None = None
    """On the training stimuli. None if the trial was skipped or stopped."""
    skipped: str | None = None
    """Why these values could not be run or scored."""


class _Unscored(Exception):
    """The metric is not defined for a trial's scanpaths."""


class Search:
    """Optuna's tree-structured Parzen estimator proposes values. The poorer half are stopped after a first round."""

    def __init__(self, start: Pipeline, ranges: Sequence[Range], judge: Judge, objective: Objective, seed: int) -> None:
        self._start, self._ranges, self._judge, self._objective = start, ranges, judge, objective
        self._distributions = {each.path: _distribution(each) for each in ranges}
        first = len(judge.viewings) // FIRST_ROUND_ONE_IN
        self._rounds = [slice(first), slice(first, None)] if first >= SMALLEST_FIRST_ROUND else [slice(None)]
        self.humans = judge.humans(start)
        self._spread: float | None = None
        self._least_scored = LEAST_SHARE_SCORED * len(judge.viewings)
        self._first_rounds: list[float] = []
        self._study = _new_study(seed)

    def run(self, trials: int, description: str, on_trial: Callable[[Attempt], None] | None = None) -> list[Attempt]:
        if self._objective.better == "human" and math.isnan(Measures.of(self.humans).score):
            raise UsageError("That score is best when near the humans' own, which needs two people on one stimulus.")
        attempts = []
        with progress.bar(description, trials) as bar:
            for attempt in itertools.islice(self._attempts(), trials):
                attempts.append(attempt)
                if on_trial:
                    on_trial(attempt)
                if bar:
                    bar.advance()
        if all(attempt.skipped for attempt in attempts[1:] or attempts):
            raise UsageError(
                f"No trial could be scored. Change the ranges. The last was skipped: {attempts[-1].skipped}"
            )
        return attempts

    def fitted(self, attempt: Attempt) -> Pipeline:
        """The starting spec with a trial's values, and with the record of all that it has now been fitted on."""
        seen = Seen.by(self._start) | seen_in(self._judge.viewings)
        return self._start.with_overrides({**attempt.values, **seen.to_overrides()})

    def _attempts(self) -> Iterator[Attempt]:
        """Without end."""
        yield self._first_attempt()
        for number in itertools.count(2):
            trial = self._study.ask(self._distributions)
            values = {each.path: each.nearest(trial.params[each.path]) for each in self._ranges}
            try:
                attempt = self._attempt(number, values, trial)
            except (SpecError, PluginError, InputError, _Unscored) as error:
                attempt = Attempt(number, values, skipped=" ".join(str(error).split()))
            # The sampler steers away from pruned trials, whereas it would forget failed ones.
            if attempt.measures:
                self._study.tell(trial, attempt.objective)
            else:
                self._study.tell(trial, state=TrialState.PRUNED)
            yield attempt

    def _first_attempt(self) -> Attempt:
        """The starting spec as it is. An error here is not the search's doing, and ends the fit."""
        table = np.concatenate([self._judge.measure(self._start, part) for part in self._rounds])
        if not (scored := _scored(table)):
            return Attempt(1, {}, skipped="the metric is not defined for its scanpaths on any stimulus.")
        self._least_scored = min(self._least_scored, scored)
        attempt = self._finished(1, {}, table)
        current = {each: value_at(self._start, each.path) for each in self._ranges}
        if all(map(is_number, current.values())):
            known = optuna.create_trial(
                params={each.path: min(max(value, each.low), each.high) for each, value in current.items()},
                distributions=self._distributions,
                value=attempt.objective,
            )
            self._study.add_trial(known)
        return attempt

    def _attempt(self, number: int, values: dict[str, float], trial: optuna.Trial) -> Attempt:
        pipeline = self._start.with_overrides(values)
        first, *rest = self._rounds
        table = self._judge.measure(pipeline, first)
        if rest and self._spread is not None and not math.isnan(early := self._value(table)):
            trial.report(early, step=0)
            self._first_rounds.append(early)
            # Optuna's median pruner compares with finished trials alone, and so one lucky round stops nearly all.
            if len(self._first_rounds) > 2 and early < np.median(self._first_rounds):
                return Attempt(number, values)
        table = np.concatenate([table, *(self._judge.measure(pipeline, part) for part in rest)])
        if _scored(table) < self._least_scored:
            raise _Unscored(
                f"the metric is defined for its scanpaths on only {_scored(table)} of {len(table)} stimuli."
            )
        return self._finished(number, values, table)

    def _finished(self, number: int, values: dict[str, float], table: Table) -> Attempt:
        self._spread = self._spread or spread_of(table)
        return Attempt(number, values, self._value(table), Measures.of(table))

    def _value(self, table: Table) -> float:
        """The objective on the first so many stimuli."""
        assert self._spread is not None
        return self._objective.value(Measures.of(table), Measures.of(self.humans[: len(table)]), self._spread)


def _scored(table: Table) -> int:
    return int(np.count_nonzero(~np.isnan(table[:, 0])))


def _distribution(span: Range) -> BaseDistribution:
    if span.integer:
        return IntDistribution(int(span.low), int(span.high), log=span.log)
    return FloatDistribution(span.low, span.high, log=span.log)


def _new_study(seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=RANDOM_TRIALS, multivariate=True)
    return optuna.create_study(direction="maximize", sampler=sampler)
