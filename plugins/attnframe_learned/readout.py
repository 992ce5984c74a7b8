"""The trained part of the priority map: a small network on the backbone's tokens."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from attnframe import Size
from attnframe_learned.backbone import channels_after, standardized
from attnframe_learned.phases import PHASE_ONSETS_S

_COARSE = 64
_FINE = 24
_DROPOUT = 0.4


class Design(NamedTuple):
    """How much of the backbone a set of readouts uses. The weights record it."""

    members: int
    blocks: int
    patches: int
    video_patches: int
    cells_per_patch: int
    """Along each side, in the readout's map."""

    def cells(self, grid: Size) -> Size:
        return grid[0] * self.cells_per_patch, grid[1] * self.cells_per_patch

    def thumbnail(self, rgb: NDArray[np.uint8], grid: Size, device: str = "cpu") -> Tensor:
        """The picture as the readout takes it beside the tokens: two pixels to a cell of the map."""
        columns, rows = self.cells(grid)
        return standardized(rgb, (2 * columns, 2 * rows), device)


class Readout(nn.Module):
    """Tokens say what is where, a thumbnail sharpens that, and the position gives the centre bias."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        side = design.cells_per_patch
        self.project = nn.Linear(channels_after(design.blocks), _COARSE)
        self.place = nn.Conv2d(4, _COARSE, 1)
        self.blocks = nn.Sequential(_Block(), _Block())
        self.split = nn.Sequential(nn.Conv2d(_COARSE, _FINE * side**2, 1), nn.PixelShuffle(side))
        self.detail = nn.Sequential(nn.Conv2d(3, _FINE, 4, stride=2, padding=1), nn.GELU())
        self.head = nn.Sequential(
            nn.Conv2d(2 * _FINE, _FINE, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(_FINE, len(PHASE_ONSETS_S), 3, padding=1),
        )

    def forward(self, tokens: Tensor, pictures: Tensor, mirrored: bool = False) -> Tensor:
        """[picture, phase, row, column]: the log probability of a fixation in each cell.

        People lean to the left at first, so `mirrored` pictures, whose fixations lean right, have their x reversed.
        """
        # Dropping a channel of all tokens is dropping a column of the weights, which are far fewer.
        kept = functional.dropout(self.project.weight.new_ones(tokens.shape[3]), _DROPOUT, self.training)
        coarse = functional.linear(tokens, self.project.weight * kept, self.project.bias).permute(0, 3, 1, 2)
        places = positions(coarse)
        coarse = self.blocks(coarse + self.place(places.flip(3) if mirrored else places))
        logits = self.head(torch.cat([self.split(coarse), self.detail(pictures)], dim=1)).float()
        return logits - logits.logsumexp((2, 3), keepdim=True)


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
        summary = functional.gelu(self.whole(torch.cat([mixed.mean((1, 2)), mixed.amax((1, 2))], dim=1)))[:, None, None]
        return state + self.narrow(functional.gelu(self.widen(mixed) + self.gate(summary))).permute(0, 3, 1, 2)


def positions(like: Tensor) -> Tensor:
    """[1, 4, row, column]: x, y and their squares, each from −1 to 1."""
    y, x = torch.meshgrid(*(torch.linspace(-1, 1, side, device=like.device) for side in like.shape[2:]), indexing="ij")
    return torch.stack([x, y, x * x, y * y])[None].to(like)
