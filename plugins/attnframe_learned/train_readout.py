"""Fits one readout to human fixations, by maximum likelihood."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from attnframe_learned.descent import Descent
from attnframe_learned.lessons import Lesson, Versions
from attnframe_learned.readout import Readout

_LEARNING_RATE = 2.5e-3
_WEIGHT_DECAY = 0.3


def predicted(readout: Readout, lessons: Sequence[Lesson], bfloat16: bool = False) -> Tensor:
    """[lesson, phase, row, column], for lessons of one shape."""
    device, dtype = readout.project.weight.device, torch.bfloat16 if bfloat16 else torch.float32
    tokens = torch.stack([torch.from_numpy(each.tokens()).to(device, dtype) for each in lessons])
    thumbnails = torch.stack([each.thumbnail for each in lessons]).to(device, dtype)
    with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
        return readout(tokens, thumbnails, lessons[0].mirrored)


def fit_readout(
    readout: Readout, pictures: Sequence[Versions], epochs: int, rng: np.random.Generator, pace: float, bfloat16: bool
) -> Iterator[None]:
    """Trains `readout` in place, and yields after each epoch. A picture's versions take turns."""
    device = readout.project.weight.device
    # A small study needs small batches to take enough steps.
    size = min(max(len(pictures) // 100, 2), 8)
    plan = [
        _batches([versions[(epoch + index) % len(versions)] for index, versions in enumerate(pictures)], size, rng)
        for epoch in range(epochs)
    ]
    descent = Descent(readout, pace * _LEARNING_RATE, _WEIGHT_DECAY, sum(map(len, plan)))
    usual_count = float(np.mean([versions[0].counts.sum() for versions in pictures]))
    for batches in plan:
        readout.train()
        for batch in batches:
            log_densities = predicted(readout, batch, bfloat16)
            counts = torch.stack([each.counts for each in batch]).to(device)
            descent.step(-(log_densities * counts).sum() / (usual_count * size))
        readout.eval()
        yield


def _batches(lessons: Sequence[Lesson], size: int, rng: np.random.Generator) -> list[list[Lesson]]:
    alike = defaultdict(list)
    for index in rng.permutation(len(lessons)):
        alike[lessons[index].counts.shape, lessons[index].mirrored].append(lessons[index])
    batches = [group[start : start + size] for group in alike.values() for start in range(0, len(group), size)]
    return [batches[index] for index in rng.permutation(len(batches))]
