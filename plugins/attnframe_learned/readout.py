"""The trained part of the priority map: a small network on the backbone's tokens."""

from __future__ import annotations

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from attnframe import Size
from attnframe_learned.backbone import CHANNELS, standardized
from attnframe_learned.phases import PHASE_ONSETS_S

CELLS_PER_PATCH = 2
_COARSE = 64
_FINE = 24
_DROPOUT = 0.4


def thumbnail(rgb: NDArray[np.uint8], grid: Size) -> Tensor:
    """The picture as the readout takes it beside the tokens: two pixels to a cell of the map."""
    return standardized(rgb, (grid[0] * 2 * CELLS_PER_PATCH, grid[1] * 2 * CELLS_PER_PATCH))


class Readout(nn.Module):
    """Tokens say what is where, a thumbnail sharpens that, and the position gives the centre bias."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(CHANNELS, _COARSE)
        self.place = nn.Conv2d(4, _COARSE, 1)
        self.blocks = nn.Sequential(_Block(), _Block())
        self.split = nn.Sequential(nn.Conv2d(_COARSE, _FINE * CELLS_PER_PATCH**2, 1), nn.PixelShuffle(CELLS_PER_PATCH))
        self.detail = nn.Sequential(nn.Conv2d(3, _FINE, 4, stride=2, padding=1), nn.GELU())
        self.head = nn.Sequential(
            nn.Conv2d(2 * _FINE, _FINE, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(_FINE, len(PHASE_ONSETS_S), 3, padding=1),
        )

    def forward(self, tokens: Tensor, picture: Tensor, mirrored: bool = False) -> Tensor:
        """[phase, row, column]: the log probability of a fixation in each cell.

        People lean to the left at first, so a `mirrored` picture, whose fixations lean right, has its x reversed.
        """
        # Dropping a channel of all tokens is dropping a column of the weights, which are far fewer.
        kept = functional.dropout(self.project.weight.new_ones(CHANNELS), _DROPOUT, self.training)
        coarse = functional.linear(tokens, self.project.weight * kept, self.project.bias)[None].permute(0, 3, 1, 2)
        positions = _positions(coarse)
        coarse = self.blocks(coarse + self.place(positions.flip(3) if mirrored else positions))
        logits = self.head(torch.cat([self.split(coarse), self.detail(picture)], dim=1))[0].float()
        return logits - logits.logsumexp((1, 2), keepdim=True)


class _Block(nn.Module):
    """Lets a patch see its neighbours and the whole picture, since things compete for attention."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Conv2d(_COARSE, _COARSE, 3, padding=1, groups=_COARSE)
        self.whole = nn.Linear(2 * _COARSE, _COARSE // 2)
        self.widen = nn.Linear(_COARSE, 3 * _COARSE // 2)
        self.gate = nn.Linear(_COARSE // 2, 3 * _COARSE // 2)
        self.narrow = nn.Linear(3 * _COARSE // 2, _COARSE)

    def forward(self, state: Tensor) -> Tensor:
        mixed = functional.layer_norm((state + self.near(state)).permute(0, 2, 3, 1), (_COARSE,))
        summary = functional.gelu(self.whole(torch.cat([mixed.mean((0, 1, 2)), mixed.amax((0, 1, 2))])))
        return state + self.narrow(functional.gelu(self.widen(mixed) + self.gate(summary))).permute(0, 3, 1, 2)


def _positions(like: Tensor) -> Tensor:
    rows, columns = like.shape[2:]
    y, x = torch.meshgrid(torch.linspace(-1, 1, rows), torch.linspace(-1, 1, columns), indexing="ij")
    return torch.stack([x, y, x * x, y * y])[None].to(like)
