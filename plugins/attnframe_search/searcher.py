"""Where a searching person looks next, learned from people's searches."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field as Bounds

from attnframe import Frame, Map, View, target_picture
from attnframe_learned.policy import jump_scores
from attnframe_learned.weights_file import PRIORITY, SHIPPED, Weights, read_weights
from attnframe_search.cues import REMEMBERED, Ground, situation, targets
from attnframe_search.evidence import MATCH, MATCH_HEIGHT, evidence
from attnframe_search.target import TargetFeature
from attnframe_search.weights import OWN_WEIGHTS, SEARCHER

if TYPE_CHECKING:
    from attnframe import Training


class Searcher(TargetFeature):
    """The density of the next fixation in a search for the trial's `target`, given the fixations so far.

    Small networks score each of about 3,000 cells: from what `target_match` finds there, the learned priority, the
    likeness to the target in meaning, pattern and colour, the jump's length and direction, and the nearness of earlier
    fixations. Their densities are averaged. With the gaze `sample`, this map is the pipeline's likelihood.
    """

    name = "search"
    gaze_contingent = True

    weights: Path | None = None
    """A `search.safetensors` from `attnframe train`. Unset: the weights trained on searches for pictures in rooms."""
    named_pull: float = Bounds(default=2.0, ge=0, le=10)
    """The log of the factor by which a target in words draws the gaze more than a pictured one. It is set by hand."""

    def files(self, view: View) -> list[Path]:
        return [*super().files(view), SHIPPED / PRIORITY, self.weights or OWN_WEIGHTS]

    def prepare(self, frame: Frame) -> dict[str, NDArray[Any]]:
        from attnframe_learned.ensemble import ensemble_on

        match, tokens = self.look(frame)
        ensemble = ensemble_on(frame.view.device, read_weights(SHIPPED / PRIORITY, PRIORITY))
        (priorities,) = ensemble.read_out(tokens[None], [frame.full])
        return {"planes": evidence(frame.full, frame.view.pixels_per_degree, match, tokens.cpu().numpy(), priorities)}

    def compute(self, frame: Frame) -> Map:
        view = frame.view
        ground = Ground(frame.prepared["planes"], view)
        pixels = np.array([*(each[:2] for each in frame.fixations[-REMEMBERED:]), frame.gaze])
        history = ground.points(pixels, view.retina)
        # The members' weights are stacked, so one pass scores for all: [member, cell].
        scores = jump_scores(self._trained().arrays, situation(ground, history), targets(ground, history))
        if not target_picture(view.conditions):
            scores += self.named_pull / MATCH_HEIGHT * ground.planes[MATCH]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0).reshape(ground.shape)

    def fitted_on(self) -> frozenset[str]:
        return self._trained().fitted_on | read_weights(SHIPPED / PRIORITY, PRIORITY).fitted_on

    def fitted_pictures(self) -> frozenset[str]:
        return self._trained().fitted_pictures | read_weights(SHIPPED / PRIORITY, PRIORITY).fitted_pictures

    @classmethod
    def train(cls, training: Training) -> list[str]:
        from attnframe_search.training import train

        return train(cls(), training)

    def _trained(self) -> Weights:
        return read_weights(self.weights or OWN_WEIGHTS, SEARCHER)
