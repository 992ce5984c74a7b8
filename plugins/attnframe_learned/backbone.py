"""The frozen backbone: DINOv2-small (Oquab et al. 2023), a vision transformer of 12 blocks.

Its forward pass is written out here because importing `transformers` takes longer than ten images do.
"""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from attnframe import Size, resample

PATCH_PX = 14
PATCHES = 1036
"""Every picture is cut into about this many patches, 37 x 28 at 4:3, so that any shape takes the same time."""
WIDTH = 384
HEADS = 6
READ_AFTER_BLOCKS = (3, 6, 8, 10, 12)
CHANNELS = WIDTH * len(READ_AFTER_BLOCKS)

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SD = np.array([0.229, 0.224, 0.225], np.float32)


def patch_grid(size: Size, patches: int = PATCHES) -> Size:
    """The columns and rows of patches for a picture. One more elongated than 16:1 is squeezed to that."""
    stretch = math.sqrt(min(max(size[0] / size[1], 1 / 16), 16))
    return round(math.sqrt(patches) * stretch), round(math.sqrt(patches) / stretch)


def standardized(rgb: NDArray[np.uint8], size: Size) -> Tensor:
    """A picture at `size` as networks take it: [1, channel, row, column]."""
    values = (resample(rgb, size) / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_SD
    return torch.from_numpy(values).permute(2, 0, 1)[None]


class Backbone:
    def __init__(self, path: Path, device: str = "cpu", dtype: torch.dtype = torch.float32) -> None:
        self._weights = {name: value.to(device, dtype) for name, value in load_file(path).items()}

    @torch.no_grad()
    def tokens(self, rgb: NDArray[np.uint8], grid: Size) -> Tensor:
        """[row, column, CHANNELS]: each patch after each of `READ_AFTER_BLOCKS`, at zero mean and unit variance."""
        columns, rows = grid
        state = self._embed(standardized(rgb, (columns * PATCH_PX, rows * PATCH_PX)))
        read = []
        for block in range(max(READ_AFTER_BLOCKS)):
            state = self._block(state, f"encoder.layer.{block}")
            if block + 1 in READ_AFTER_BLOCKS:
                read.append(functional.layer_norm(state[0, 1:], (WIDTH,)))
        return torch.cat(read, dim=1).reshape(rows, columns, CHANNELS)

    def _embed(self, pixels: Tensor) -> Tensor:
        weight, bias = self._affine("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(pixels.to(weight), weight, bias, stride=PATCH_PX)
        positions = self._weights["embeddings.position_embeddings"]
        square = positions[:, 1:].mT.unflatten(2, (math.isqrt(positions.shape[1]), -1))
        patches += functional.interpolate(square.float(), patches.shape[2:], mode="bicubic").to(patches)
        return torch.cat([self._weights["embeddings.cls_token"] + positions[:, :1], patches.flatten(2).mT], dim=1)

    def _block(self, state: Tensor, name: str) -> Tensor:
        normed = self._norm(state, f"{name}.norm1")
        query, key, value = (
            self._linear(normed, f"{name}.attention.attention.{part}").unflatten(2, (HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        attended = self._linear(attended, f"{name}.attention.output.dense")
        state = state + attended * self._weights[f"{name}.layer_scale1.lambda1"]
        hidden = functional.gelu(self._linear(self._norm(state, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return state + self._linear(hidden, f"{name}.mlp.fc2") * self._weights[f"{name}.layer_scale2.lambda1"]

    def _affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _linear(self, values: Tensor, name: str) -> Tensor:
        return functional.linear(values, *self._affine(name))

    def _norm(self, values: Tensor, name: str) -> Tensor:
        return functional.layer_norm(values, (WIDTH,), *self._affine(name), eps=1e-6)
