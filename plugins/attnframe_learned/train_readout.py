"""Fits one readout to human fixations, by maximum likelihood."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from attnframe import Scanpath, Size, gaussian_profile, rescale
from attnframe_learned.phases import PHASE_ONSETS_S, phase_at
from attnframe_learned.readout import Readout

_BATCH = 4
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.3
_TARGET_BLUR_CELLS = 0.6


@dataclass(frozen=True)
class Lesson:
    """One picture as the readout learns from it. The tokens stay on disk, since they take 4 MB."""

    key: str
    """Of its tokens."""
    tokens: Callable[[], np.ndarray]
    thumbnail: Tensor
    counts: Tensor
    """[phase, row, column]: the fixations in each cell."""
    mirrored: bool = False

    def predicted_by(self, readout: Readout) -> Tensor:
        device = readout.project.weight.device
        tokens = torch.from_numpy(self.tokens()).to(device)
        # Under autocast, going through float32 would double the time of a step.
        dtype = torch.bfloat16 if torch.is_autocast_enabled(device.type) else torch.float32
        return readout(tokens.to(dtype), self.thumbnail.to(device, dtype), self.mirrored)


def fixation_counts(fixations: Scanpath, size: Size, cells: Size) -> Tensor:
    """Each fixation spread as a small Gaussian, so that it keeps its place within a cell and its weight of 1."""
    counts = np.zeros((len(PHASE_ONSETS_S), cells[1], cells[0]), np.float32)
    for x, y, onset_s, _ in fixations:
        across, down = (_spread(rescale(at, side, n), n) for at, side, n in zip((x, y), size, cells, strict=True))
        counts[phase_at(onset_s)] += np.outer(down, across)
    return torch.from_numpy(counts)


def _spread(center: float, cells: int) -> np.ndarray:
    profile = gaussian_profile(cells, center, _TARGET_BLUR_CELLS)
    return profile / profile.sum()


def fit_readout(
    readout: Readout,
    pictures: Sequence[Sequence[Lesson]],
    epochs: int,
    rng: np.random.Generator,
    pace: float,
    bfloat16: bool,
) -> Iterator[None]:
    """Trains `readout` in place, and yields after each epoch. A picture's versions take turns."""
    device = readout.project.weight.device
    optimizer = torch.optim.AdamW(readout.parameters(), pace * _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    batches = -(-len(pictures) // _BATCH)
    schedule = warm_then_decay(optimizer, epochs * batches)
    usual_count = float(np.mean([versions[0].counts.sum() for versions in pictures]))
    for epoch in range(epochs):
        readout.train()
        for batch in np.array_split(rng.permutation(len(pictures)), batches):
            for index in batch:
                lesson = pictures[index][(epoch + index) % len(pictures[index])]
                with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                    log_density = lesson.predicted_by(readout)
                (-(log_density * lesson.counts.to(device)).sum() / (usual_count * len(batch))).backward()
            torch.nn.utils.clip_grad_norm_(readout.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        readout.eval()
        yield


def warm_then_decay(optimizer: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LambdaLR:
    """The learning rate rises over the first twentieth of the steps, and then falls in a line to zero."""
    return torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(20 * (step + 1) / steps, 1 - step / steps))
