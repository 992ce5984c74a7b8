"""From data sets to what the networks learn from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from attnframe import Dataset, Scanpath, Stimulus, Training, code_digest, digest_of, file_digest
from attnframe_learned.backbone import PATCHES, Backbone, patch_grid
from attnframe_learned.readout import CELLS_PER_PATCH, thumbnail
from attnframe_learned.train_readout import Lesson, fixation_counts
from attnframe_learned.weights_file import backbone_file

# The mirrored copy is also a little smaller, so that the patches cut it in other places.
_VERSIONS = ((PATCHES, False), (884, True))


@dataclass(frozen=True)
class Example:
    dataset: str
    stimulus: Stimulus
    scanpaths: list[Scanpath]
    """Each begins with its start fixation, and has at least one more."""

    @property
    def fixations(self) -> Scanpath:
        """Those that people chose."""
        return np.concatenate([scanpath[1:] for scanpath in self.scanpaths])


def examples_of(dataset: Dataset) -> list[Example]:
    """The stills that have fixations to learn from."""
    examples = []
    for viewing in dataset.viewings:
        stimulus = viewing.stimulus
        center = [(stimulus.size[0] - 1) / 2, (stimulus.size[1] - 1) / 2, 0, np.nan]
        scanpaths = [
            trial.scanpath if dataset.starts_at_center else np.vstack([center, trial.scanpath])
            for trial in viewing.trials
        ]
        if not stimulus.is_video and (chosen := [scanpath for scanpath in scanpaths if len(scanpath) > 1]):
            examples.append(Example(dataset.name, stimulus, chosen))
    return examples


def lessons_of(examples: list[Example], training: Training) -> list[list[Lesson]]:
    """Each example as it is, and mirrored too when training from scratch. The backbone sees each only once.

    A mirror makes a few hundred photos go further, but would blur what a study of, say, web pages has to teach.
    """
    versions = _VERSIONS if training.from_scratch else _VERSIONS[:1]
    backbone = Backbone(backbone_file(), training.device, torch.bfloat16 if training.bfloat16 else torch.float32)
    maker = digest_of(code_digest(Backbone), file_digest(backbone_file()), training.device, training.bfloat16)

    def lesson(example: Example, patches: int, mirrored: bool) -> Lesson:
        stimulus, grid = example.stimulus, patch_grid(example.stimulus.size, patches)
        key = digest_of(maker, stimulus.digest, patches, mirrored)

        def picture() -> NDArray[np.uint8]:
            return np.ascontiguousarray(stimulus.picture()[:, :: -1 if mirrored else 1])

        def compute() -> dict[str, NDArray[np.float16]]:
            return {"tokens": backbone.tokens(picture(), grid).half().cpu().numpy()}

        def tokens() -> NDArray[np.float16]:
            return training.store.remember(key, compute)["tokens"]

        tokens()
        cells = grid[0] * CELLS_PER_PATCH, grid[1] * CELLS_PER_PATCH
        counts = fixation_counts(example.fixations, stimulus.size, cells)
        return Lesson(key, tokens, thumbnail(picture(), grid).half(), counts.flip(2) if mirrored else counts, mirrored)

    return [
        [lesson(example, *version) for version in versions]
        for example in training.track(examples, "Reading images", len(examples))
    ]
