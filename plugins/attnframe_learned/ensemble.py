"""The priority network as a whole: one backbone, and several readouts whose densities are averaged."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from attnframe import Map, Size, keep_loaded, torch_threads
from attnframe_learned.backbone import Backbone, patch_grid
from attnframe_learned.readout import Readout, thumbnail
from attnframe_learned.weights_file import Weights

MEMBERS = 5

Module = TypeVar("Module", bound=nn.Module)


def predict(rgb: NDArray[np.uint8], backbone: Path, weights: Weights, device: str) -> Map:
    """[phase, row, column]: densities that each sum to 1."""
    return read_out(tokens_of(rgb, backbone, device), rgb, weights)


def tokens_of(rgb: NDArray[np.uint8], backbone: Path, device: str, grid: Size | None = None) -> Tensor:
    """[row, column, channel]. Without a grid of patches, on the one that the readouts were trained on."""
    with torch_threads():
        return _backbone(backbone, device).tokens(rgb, grid or patch_grid((rgb.shape[1], rgb.shape[0])))


def read_out(tokens: Tensor, rgb: NDArray[np.uint8], weights: Weights) -> Map:
    picture = thumbnail(rgb, (tokens.shape[1], tokens.shape[0])).to(tokens.device)
    with torch_threads(), torch.no_grad():
        return mean_density([readout(tokens, picture) for readout in _readouts(weights, str(tokens.device))])


def mean_density(log_densities: Sequence[Tensor]) -> Map:
    """At twice the readouts' resolution: a peak is smooth in its logarithm, so that is what is interpolated."""
    finer = functional.interpolate(torch.stack(list(log_densities)), scale_factor=2, mode="bicubic")
    return finer.flatten(2).softmax(2).mean(0).reshape(finer.shape[1:]).cpu().numpy()


def members(weights: Weights | None) -> nn.ModuleList:
    """The readouts, with these weights or with random ones."""
    readouts = nn.ModuleList(Readout() for _ in range(MEMBERS))
    return load_into(readouts, weights).eval() if weights else readouts


def load_into(network: Module, weights: Weights) -> Module:
    network.load_state_dict({name: torch.from_numpy(values) for name, values in weights.arrays.items()})
    return network


@keep_loaded
def _backbone(path: Path, device: str) -> Backbone:
    return Backbone(path, device)


@functools.lru_cache(maxsize=4)
def _readouts(weights: Weights, device: str) -> nn.ModuleList:
    # Making a network draws random weights, which must not disturb the caller's own stream.
    with torch.random.fork_rng(devices=[]):
        return members(weights).to(device)
