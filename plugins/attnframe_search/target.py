"""What is searched for, as a source of mass."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps
from pydantic import Field as Bounds

from attnframe import (
    FeatureProducer,
    Frame,
    InputError,
    Map,
    Size,
    Stimulus,
    View,
    center_gaussian,
    resample,
    target_picture,
)
from attnframe_learned.weights_file import backbone_file
from attnframe_search import locating, words
from attnframe_search.evidence import DEEPEST, cosines, grid_for, similarity

if TYPE_CHECKING:
    from torch import Tensor

# OWL-ViT gives a plainly visible thing a score of about this or more.
_SURE_SCORE = 0.1
_TARGET_PATCHES = 36


class TargetFeature(FeatureProducer):
    """A feature that looks for the trial's `target`, a picture or words."""

    cached = True
    reads_conditions = ("target",)

    def files(self, view: View) -> list[Path]:
        if "target" not in view.conditions:
            raise InputError(
                f"'{self.name}' needs a target, and a trial of {view.name} has none. Give --target PICTURE or "
                "--target WORDS, or fill in the column `target` of the table of conditions."
            )
        return [backbone_file(), *([] if target_picture(view.conditions) else words.detector_files())]

    def look(self, frame: Frame) -> tuple[Map, Tensor]:
        """The target's match on the grid, and the backbone's tokens of the frame."""
        from attnframe_learned.backbone import patch_grid
        from attnframe_learned.ensemble import tokens_of

        view = frame.view
        self.files(view)  # Refuses a trial without a target.
        grid, picture = grid_for(view.size), target_picture(view.conditions)
        target = Stimulus.of(picture).picture() if picture else None
        tokens = tokens_of(frame.full, view.device)
        if picture is None or target is None:
            return _match_of_words(frame, grid), tokens
        if (match := locating.match_of_crop(frame.full, target, grid, _opacity(picture))) is not None:
            return match, tokens
        own = tokens_of(target, view.device, patch_grid(target.shape[1::-1], _TARGET_PATCHES))
        likeness = cosines(tokens[..., DEEPEST].cpu().numpy(), _middle(own[..., DEEPEST].cpu().numpy()))
        return locating.match_of_likeness(likeness, grid), tokens


class TargetMatch(TargetFeature):
    """Where the trial's `target` is, and more faintly what looks like it.

    A picture is found by correlation if it is a piece of the stimulus, and otherwise by DINOv2-small. Words are found
    by OWL-ViT. The networks, 88 and 613 MB, are downloaded from the Hugging Face hub on first use.
    """

    name = "target_match"

    lookalikes: float = Bounds(default=0.5, ge=0)
    """How high the places that resemble the target stand, where the target stands at 1."""

    def compute(self, frame: Frame) -> Map:
        match, tokens = self.look(frame)
        alike = resample(similarity(tokens[..., DEEPEST].cpu().numpy(), match), match.shape[::-1])
        return np.maximum(match, self.lookalikes * np.maximum(alike, 0) / max(alike.max(), 1e-6))


def _match_of_words(frame: Frame, grid: Size) -> Map:
    boxes, scores = words.detect(frame.full, frame.view.conditions["target"], frame.view.device)
    best = max(float(scores.max()), 1e-9)
    return locating.match_of_boxes(boxes, (scores / best) ** 3 * min(best / _SURE_SCORE, 1) ** 0.5, grid)


def _opacity(picture: Path) -> Map | None:
    with Image.open(picture) as image:
        if not image.has_transparency_data:
            return None
        opacity = np.asarray(ImageOps.exif_transpose(image).convert("RGBA").getchannel("A")) / np.float32(255)
    return None if opacity.min() == 1 else opacity


def _middle(tokens: Map) -> Map:
    """Their mean, in which the edges count little, since those are mostly background."""
    weights = center_gaussian(tokens.shape[1::-1], sigma_share=0.25)
    return np.tensordot(weights / weights.sum(), tokens, 2)
