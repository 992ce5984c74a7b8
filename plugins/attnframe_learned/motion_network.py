"""The network that turns a still's map and the motion into the map of one moment of a video."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from attnframe_learned.motion_cues import PLANES, SHOT_AGE, STILL_PLANES, USUAL
from attnframe_learned.readout import positions

_WIDTH = 16


class MotionNetwork(nn.Module):
    """It starts as the still's map. With more than these 600 weights, it learns a few dozen clips by heart."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Conv2d(PLANES, _WIDTH, 1)
        self.around = nn.Conv2d(_WIDTH, _WIDTH, 1)
        self.vote = nn.Conv2d(2 * _WIDTH, 1, 1)
        # How much the place and the still's maps count, which changes as a shot goes on.
        self.biases = nn.Conv2d(SHOT_AGE.stop - SHOT_AGE.start, 4 + len(STILL_PLANES), 1)
        for values in (*self.vote.parameters(), *self.biases.parameters()):
            nn.init.zeros_(values)

    def forward(self, planes: Tensor) -> Tensor:
        """[moment, row, column]: the log probability of the gaze in each cell, from [moment, plane, row, column]."""
        near = functional.gelu(self.near(planes.contiguous(memory_format=torch.channels_last)))
        coarse = _smoothed(functional.avg_pool2d(near, 4, ceil_mode=True))
        around = functional.interpolate(self.around(coarse), near.shape[2:], mode="bilinear")
        votes = self.vote(torch.cat([near, functional.gelu(near + around)], dim=1))
        biased = torch.cat([positions(planes).expand(len(planes), -1, -1, -1), planes[:, : len(STILL_PLANES)]], dim=1)
        logits = _smoothed(2 * votes + 4 * planes[:, USUAL, None])[:, 0]
        logits = logits + 4 * (self.biases(planes[:, SHOT_AGE, :1, :1]) * biased).sum(1)
        return logits - logits.logsumexp((1, 2), keepdim=True)


def _smoothed(values: Tensor) -> Tensor:
    return functional.avg_pool2d(values, 3, stride=1, padding=1, count_include_pad=False)
