"""Means over stimuli, with bootstrap intervals."""

from __future__ import annotations

import numpy as np

from attnframe.evaluation.tally import defined_mean
from attnframe.metrics.pairs import Scores

RESAMPLES = 2000
CONFIDENCE = 0.95


class Bootstrap:
    """Draws stimuli with replacement. Every score is averaged over the same draws."""

    def __init__(self, stimuli: int) -> None:
        draws = np.random.default_rng(0).multinomial(stimuli, np.full(stimuli, 1 / stimuli), RESAMPLES)
        self._weights = draws.T.astype(np.min_scalar_type(draws.max()))

    def summarize(self, values: Scores) -> dict[str, np.ndarray]:
        """The columns of a summary for values [score, stimulus], of which NaN are skipped.

        The interval is the percentile one. It and the standard deviation need two stimuli.
        """
        defined = ~np.isnan(values)
        counts = defined.sum(axis=1)
        # A log-likelihood of −∞ is a true score, which has a mean and no spread.
        spread = (counts > 1) & ~np.isinf(values).any(axis=1)
        finite = np.where(spread[:, None], values, np.nan)
        squares = defined_mean((finite - defined_mean(finite)[:, None]) ** 2)
        draws = ~np.isnan(finite) @ self._weights.astype(np.float64)
        means = np.sort(np.nan_to_num(finite) @ self._weights / np.where(draws, draws, np.nan), axis=1)
        tails = np.array([1 - CONFIDENCE, 1 + CONFIDENCE]) / 2
        ranks = np.rint(tails * np.maximum(np.count_nonzero(draws, axis=1, keepdims=True) - 1, 0)).astype(int)
        low, high = np.take_along_axis(means, ranks, axis=1).T
        return {
            "mean": defined_mean(values),
            "sd": np.sqrt(squares * counts / np.maximum(counts - 1, 1)),
            "ci_low": low,
            "ci_high": high,
            "n_scored": counts,
        }
