"""A still as the readouts learn from it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from attnframe import (
    Map,
    Scanpath,
    Size,
    Training,
    code_digest,
    digest_of,
    file_digest,
    gaussian_profile,
    resample,
    rescale,
)
from attnframe_learned.backbone import Backbone, patch_grid
from attnframe_learned.examples import Example
from attnframe_learned.phases import PHASE_ONSETS_S, phase_at
from attnframe_learned.readout import Design
from attnframe_learned.screenfuls import Box, screenfuls
from attnframe_learned.weights_file import backbone_file

# A mirrored copy is also a little smaller, so that the patches cut it in other places.
_MIRRORED_SHARE = 0.85
_TARGET_BLUR_CELLS = 0.6


@dataclass(frozen=True)
class Lesson:
    """One version of one screenful. The tokens stay on disk, since they take up to 4 MB."""

    key: str
    """Of its tokens."""
    tokens: Callable[[], np.ndarray]
    thumbnail: Tensor
    counts: Tensor
    """[phase, row, column]: the fixations in each cell."""
    mirrored: bool

    def guided_by(self, densities: Map, share: float) -> Lesson:
        """With that share of its fixations spread as another network predicts them, which is less noisy."""
        spread = torch.from_numpy(
            np.stack([resample(each, (self.counts.shape[2], self.counts.shape[1])) for each in densities])
        )
        spread = spread * self.counts.sum((1, 2), keepdim=True) / spread.sum((1, 2), keepdim=True)
        return replace(self, counts=self.counts.lerp(spread.flip(2) if self.mirrored else spread, share))


Versions = Sequence[Lesson]
"""Of one screenful. The first is as a run sees it."""


class Teacher:
    """Makes lessons for readouts of one design. The backbone sees each only once."""

    def __init__(self, design: Design, training: Training) -> None:
        self._design, self._store = design, training.store
        self._versions = [(patches, False) for patches in dict.fromkeys((design.patches, design.video_patches))]
        # A mirror makes a few hundred photos go further, but would blur what a study of, say, web pages has to teach.
        if training.from_scratch:
            self._versions += [(round(patches * _MIRRORED_SHARE), True) for patches, _ in self._versions]
        precision = torch.bfloat16 if training.bfloat16 else torch.float32
        self._backbone = Backbone(backbone_file(), training.device, precision)
        self._maker = code_digest(Backbone), file_digest(backbone_file()), training.device, training.bfloat16

    def lessons(self, example: Example) -> list[Versions]:
        """For each of its screenfuls."""
        rgb = example.stimulus.picture()
        return [
            [self._lesson(example, rgb, box, *version) for version in self._versions]
            for box in screenfuls(example.stimulus.size)
        ]

    def _lesson(self, example: Example, rgb: NDArray[np.uint8], box: Box, patches: int, mirrored: bool) -> Lesson:
        grid = patch_grid(box[2:], patches)
        key = digest_of(self._maker, example.stimulus.digest, box, patches, self._design.blocks, mirrored)

        def shown(whole: NDArray[np.uint8]) -> NDArray[np.uint8]:
            return np.ascontiguousarray(box.of(whole)[:, :: -1 if mirrored else 1])

        def tokens(picture: Callable[[], NDArray[np.uint8]]) -> np.ndarray:
            return self._store.remember(key, lambda: self._tokens(shown(picture()), grid))["tokens"]

        tokens(rgb.view)
        fixations = example.fixations - (box.left, box.top, 0, 0)
        inside = ((fixations[:, :2] >= -0.5) & (fixations[:, :2] <= box[2:])).all(axis=1)
        counts = fixation_counts(fixations[inside], box[2:], self._design.cells(grid))
        thumbnail = self._design.thumbnail(shown(rgb), grid)[0].half()
        stored = functools.partial(tokens, example.stimulus.picture)
        return Lesson(key, stored, thumbnail, counts.flip(2) if mirrored else counts, mirrored)

    def _tokens(self, rgb: NDArray[np.uint8], grid: Size) -> dict[str, np.ndarray]:
        tokens = self._backbone.tokens(self._backbone.pixels(rgb, grid), self._design.blocks)
        return {"tokens": tokens[0].half().cpu().numpy()}


def fixation_counts(fixations: Scanpath, size: Size, cells: Size) -> Tensor:
    """[phase, row, column]"""
    phases = np.array([phase_at(onset_s) for onset_s in fixations[:, 2]])
    return torch.stack([spread(fixations[phases == phase], size, cells) for phase in range(len(PHASE_ONSETS_S))])


def spread(points: NDArray[np.float64], size: Size, cells: Size) -> Tensor:
    """Each point as a small Gaussian, so that it keeps its place within a cell and its weight of 1."""

    def profiles(axis: int) -> Map:
        centers = rescale(points[:, axis, None], size[axis], cells[axis])
        heights = gaussian_profile(cells[axis], centers, _TARGET_BLUR_CELLS)  # type: ignore[arg-type]
        return heights / heights.sum(axis=1, keepdims=True)

    return torch.from_numpy(profiles(1).T @ profiles(0))
