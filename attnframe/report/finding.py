"""How like people's the models' found curves are, in sentences."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from scipy.special import ndtri

from attnframe.evaluation.references import HUMAN
from attnframe.evaluation.statistics import CONFIDENCE
from attnframe.report.scoreboard import Scoreboard

_FEWEST_CORRELATED = 5


def finding(board: Scoreboard, models: Sequence[str]) -> Iterator[str]:
    curves, by_stimulus = board.comparison.found, board.comparison.found_by_stimulus
    if curves is None or by_stimulus is None:
        return
    people = curves.filter(model=HUMAN)["mean"].to_numpy()
    for model in models:
        if len(own := curves.filter(model=model)["mean"].to_numpy()):
            widest = int(np.abs(own - people).argmax())
            yield (
                f"The found curve of {model} is furthest from people's at saccade {widest + 1}, with {own[widest]:.0%} "
                f"found against {people[widest]:.0%}.{_agreement(by_stimulus, model)}"
            )


def _agreement(by_stimulus: pl.DataFrame, model: str) -> str:
    """A stimulus's ease is the mean of its found curve. The interval is Fisher's."""
    own, people = (by_stimulus.filter(model=each).group_by("stimulus").agg(pl.mean("value")) for each in (model, HUMAN))
    ease = own.join(people, on="stimulus").sort("stimulus").drop("stimulus").to_numpy().T
    if ease.shape[1] < _FEWEST_CORRELATED or not np.ptp(ease, axis=1).all():
        return ""
    r = np.corrcoef(ease)[0, 1].clip(-0.999, 0.999)
    low, high = np.tanh(np.arctanh(r) + ndtri((1 + CONFIDENCE) / 2) * np.array([-1, 1]) / np.sqrt(ease.shape[1] - 3))
    return f" On which stimuli are hard, it agrees with people at r = {r:.2f} [{low:.2f}, {high:.2f}]."
