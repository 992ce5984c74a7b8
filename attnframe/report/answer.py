"""The answer of a comparison in plain sentences."""

import itertools
import math
from collections.abc import Iterator, Sequence

from attnframe.evaluation.protocols import DISTANCE, LINKED
from attnframe.evaluation.references import CENTER, HABITS, HUMAN, OTHER_IMAGE
from attnframe.report.finding import finding
from attnframe.report.scoreboard import Estimate, Scoreboard
from attnframe.runs.pipeline import Pipeline

_LIST_CHARACTERS = 60
_BLIND = {CENTER: "looking round the centre by chance", OTHER_IMAGE: "people who were looking at other stimuli"}


def answer(board: Scoreboard) -> list[str]:
    """Short paragraphs, of which the first is one sentence that can stand alone."""
    if board.ranked_by is None:
        return ["No model has a score against people here, so none can be called nearest to them."]
    verdict = _Verdict(board, board.ranked_by)
    first, *lead = verdict.nearest()
    found = finding(board, [verdict.best])
    paragraphs = [first], [*lead, *verdict.gap(), *verdict.floors()], found, _potential(board), _fairness(board)
    return list(filter(None, map(" ".join, paragraphs)))


def listed(names: Sequence[str], word: str = "and", room: float = _LIST_CHARACTERS) -> str:
    """As many names as there is room for, and a count of the others."""
    shown = max(1, sum(total <= room for total in itertools.accumulate(map(len, names))))
    if shown < len(names) - 1:
        names = [*names[:shown], f"{len(names) - shown} others"]
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


class _Verdict:
    """By one score, about the model that does best in it."""

    def __init__(self, board: Scoreboard, metric: str) -> None:
        self._board, self._metric, self._better = board, metric, board.comparison.selection.better(metric)
        self._name = "ScanMatch distance" if metric == DISTANCE else metric
        self.best, *self._rivals = board.ranked(metric)
        self._own = board.score(self.best, metric)

    def nearest(self) -> Iterator[str]:
        best, name = self.best, self._name
        if not self._rivals:
            yield f"{best} has a {name} of {self.said(self._own)}."
            return
        leads = {rival: self.lead(rival) for rival in self._rivals}
        tied, second = [rival for rival, lead in leads.items() if not lead.low > 0], self._rivals[0]
        if not leads[second].has_interval:
            yield f"The data cannot tell {best} from {second}, since an interval needs two stimuli."
        elif tied:
            yield f"The data cannot tell {best} from {listed(tied, 'or')}."
        else:
            yield f"{best} is nearest to people."
        yield f"In {name}, {best} has {self.said(self._own)}, and leads {second} by {self.said(leads[second])}."
        if tied and (beaten := [rival for rival in self._rivals if rival not in tied]):
            yield f"It is surely nearer to people than {listed(beaten)}."

    def gap(self) -> Iterator[str]:
        human, behind = self._board.score(HUMAN, self._metric), self.lead(HUMAN)
        if self._metric != DISTANCE:
            if not math.isnan(human.mean):
                yield f"People have {self._board.number(human.mean, self._metric)} among themselves."
            if self._metric != LINKED:
                yield "This score can reward a model whose observers are all alike, which scanmatch_distance does not."
        elif not behind.has_interval:
            yield "A model whose scanpaths varied as people's do would have a distance of 0."
        elif behind.high < 0:
            yield "It still differs from people, whose own distance is 0."
        else:
            yield "This score cannot tell it from people, whose own distance is 0."

    def floors(self) -> Iterator[str]:
        found: dict[str, list[str]] = {}
        for row, description in _BLIND.items():
            if (lead := self.lead(row)).has_interval and self._better != "human":
                verb = (
                    "does better than"
                    if lead.low > 0
                    else "does worse than"
                    if lead.high < 0
                    else "cannot be told from"
                )
                score = self._board.number(self._board.score(row, self._metric).mean, self._metric)
                found.setdefault(verb, []).append(f"{description} ({score})")
        if found:
            yield f"It {', and '.join(f'{verb} {listed(rows)}' for verb, rows in found.items())}."

    def lead(self, row: str) -> Estimate:
        """By how much the best model is ahead of a row."""
        human = self._board.score(HUMAN, self._metric).mean
        lower = self._better == "lower" or (self._better == "human" and self._own.mean > human)
        pair = (row, self.best) if lower else (self.best, row)
        theirs = self._board.score(row, self._metric).mean
        if self._better == "human" and (self._own.mean - human) * (theirs - human) < 0:
            # On either side of people, their difference says nothing of which is nearer.
            return Estimate(abs(theirs - human) - abs(self._own.mean - human), -math.inf, math.inf)
        return self._board.difference(*pair, self._metric)

    def said(self, estimate: Estimate, unit: str = "") -> str:
        mean, low, high = (self._board.number(it, self._metric) for it in (estimate.mean, estimate.low, estimate.high))
        return f"{mean}{unit} (95% interval {low} to {high})" if math.isfinite(estimate.low) else mean + unit


def _potential(board: Scoreboard) -> Iterator[str]:
    if LINKED not in board.headline or not (ranked := board.ranked(LINKED)):
        return
    verdict = _Verdict(board, LINKED)
    gain = verdict.lead(HABITS)
    if not any(board.difference(model, HABITS, LINKED).low > 0 for model in ranked):
        yield (
            "For people's next fixation, no potential surely adds to what their habits predict: that of "
            f"{verdict.best} adds {verdict.said(gain, ' bits')}."
        )
        return
    among = ""
    if len(ranked) > 1:
        among = (
            ", the most of these models" if verdict.lead(ranked[1]).low > 0 else f", not surely more than {ranked[1]}"
        )
    yield (
        f"For people's next fixation, the potential of {verdict.best} adds {verdict.said(gain, ' bits')} to what their "
        f"habits predict{among}."
    )


def _fairness(board: Scoreboard) -> Iterator[str]:
    models = board.comparison.models
    if len(models) < 2:
        return
    if board.comparison.settings["fit"]:
        if unfitted := [each.label for each in models if not each.folds]:
            yield f"This is not like against like: {listed(unfitted)} could not be fitted as the others were."
        else:
            yield "All models were fitted alike, and each stimulus was scored with a fit that did not see it."
        return
    pipelines = {each.label: each.source for each in models if isinstance(each.source, Pipeline)}
    if 0 < len(tuned := [label for label, each in pipelines.items() if each.fitted_on]) < len(pipelines):
        yield f"Only {listed(tuned)} had been fitted to human gaze. --fit gives every model the same tuning."
    elif pipelines:
        yield "The models were scored as they are, without fitting to this study."
