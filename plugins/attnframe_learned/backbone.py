"""The frozen backbone: DINOv2-small (Oquab et al. 2023), a vision transformer of 12 blocks.

Its forward pass is written out here because importing `transformers` takes longer than ten images do.
"""

import functools
import math
from collections.abc import Iterator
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
"""A picture is cut into about this many patches, 37 x 28 at 4:3, so that any shape takes the same time."""
WIDTH = 384
HEADS = 6
READ_AFTER_BLOCKS = (3, 6, 8, 10, 12)
BLOCKS = READ_AFTER_BLOCKS[-1]

_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SD = np.array([0.229, 0.224, 0.225], np.float32)


def patch_grid(size: Size, patches: int = PATCHES) -> Size:
    """The columns and rows of patches for a picture. One more elongated than 16:1 is squeezed to that."""
    stretch = math.sqrt(min(max(size[0] / size[1], 1 / 16), 16))
    return round(math.sqrt(patches) * stretch), round(math.sqrt(patches) / stretch)


def channels_after(blocks: int) -> int:
    return WIDTH * (READ_AFTER_BLOCKS.index(blocks) + 1)


def standardized(rgb: NDArray[np.uint8], size: Size, device: torch.device | str = "cpu") -> Tensor:
    """A picture at `size` as networks take it: [1, channel, row, column]."""
    levels = torch.tensor(resample(rgb, size), device=device)
    mean, deviation = (torch.from_numpy(each).to(device) for each in (_IMAGENET_MEAN, _IMAGENET_SD))
    return ((levels / 255 - mean) / deviation).permute(2, 0, 1)[None]


class Backbone:
    def __init__(self, path: Path, device: str = "cpu", dtype: torch.dtype = torch.float32) -> None:
        self._weights = {name: value.to(device, dtype) for name, value in load_file(path).items()}
        self._positions = functools.lru_cache(maxsize=8)(self._positions_on)
        self.device = device

    def pixels(self, rgb: NDArray[np.uint8], grid: Size) -> Tensor:
        return standardized(rgb, (grid[0] * PATCH_PX, grid[1] * PATCH_PX), self.device)

    def tokens(self, pixels: Tensor, blocks: int = BLOCKS) -> Tensor:
        """[picture, row, column, channel]: each patch after each of `READ_AFTER_BLOCKS` up to `blocks`, at zero mean
        and unit variance."""
        *_, read = self.by_block(pixels, blocks)
        return torch.cat(read, dim=3)

    def by_block(self, pixels: Tensor, blocks: int) -> Iterator[list[Tensor]]:
        """Computes one block at a time, and yields the parts of `tokens` that there are so far."""
        state, read = self._embed(pixels), []
        for block in range(blocks):
            state = self._block(state, f"encoder.layer.{block}")
            if block + 1 in READ_AFTER_BLOCKS:
                patches = functional.layer_norm(state[:, 1:], (WIDTH,))
                read.append(patches.unflatten(1, (pixels.shape[2] // PATCH_PX, -1)))
            yield read

    def _embed(self, pixels: Tensor) -> Tensor:
        weight, bias = self._affine("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(pixels.to(weight), weight, bias, stride=PATCH_PX)
        patches += self._positions(patches.shape[2:])
        first = self._weights["embeddings.cls_token"] + self._weights["embeddings.position_embeddings"][:, :1]
        return torch.cat([first.expand(len(pixels), 1, -1), patches.flatten(2).mT], dim=1)

    def _positions_on(self, shape: tuple[int, ...]) -> Tensor:
        positions = self._weights["embeddings.position_embeddings"]
        square = positions[:, 1:].mT.unflatten(2, (math.isqrt(positions.shape[1]), -1))
        return functional.interpolate(square.float(), shape, mode="bicubic").to(positions)

    def _block(self, state: Tensor, name: str) -> Tensor:
        normed = self._norm(state, f"{name}.norm1")
        query, key, value = (
            self._linear(normed, f"{name}.attention.attention.{part}").unflatten(2, (HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        attended = self._linear(attended, f"{name}.attention.output.dense")
        state = state.addcmul(attended, self._weights[f"{name}.layer_scale1.lambda1"])
        hidden = functional.gelu(self._linear(self._norm(state, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return state.addcmul(self._linear(hidden, f"{name}.mlp.fc2"), self._weights[f"{name}.layer_scale2.lambda1"])

    def _affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _linear(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self._affine(name)
        if not (_HAS_AVX512 and values.is_cpu and values.dtype == torch.float32):
            return functional.linear(values, weight, bias)
        # The same product as a 1 x 1 convolution. PyTorch hands a dilated one to oneDNN, which uses AVX-512 on AMD's
        # processors too, and is then twice as fast as its matrix library.
        image = values[:, None].permute(0, 3, 1, 2)
        return functional.conv2d(image, weight[..., None, None], bias, dilation=2).permute(0, 2, 3, 1)[:, 0]

    def _norm(self, values: Tensor, name: str) -> Tensor:
        return functional.layer_norm(values, (WIDTH,), *self._affine(name), eps=1e-6)
