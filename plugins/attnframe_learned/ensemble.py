"""The priority network as a whole: one backbone, several readouts whose densities are averaged, and one for motion."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from attnframe import Map, Size, keep_loaded, torch_threads
from attnframe_learned.backbone import Backbone, patch_grid
from attnframe_learned.motion_network import MotionNetwork
from attnframe_learned.readout import Design, Readout
from attnframe_learned.screenfuls import joined, screenfuls
from attnframe_learned.weights_file import Weights, backbone_file

# On a CPU a batch would only take more memory.
_SCREENFULS_AT_ONCE_ON_A_GPU = 16


class Ensemble(nn.Module):
    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.readouts = nn.ModuleList(Readout(design) for _ in range(design.members))
        self.motion = MotionNetwork()

    @classmethod
    def of(cls, weights: Weights) -> Ensemble:
        # Making a network draws random weights, which must not disturb the caller's own stream.
        with torch.random.fork_rng(devices=[]):
            return load_into(cls(Design(**weights.design)), weights).eval()

    @property
    def backbone(self) -> Backbone:
        return backbone_on(str(self.motion.vote.weight.device))

    def predict(self, rgb: NDArray[np.uint8]) -> Map:
        """Of a still. [phase, row, column]: densities that each sum to 1."""
        size, backbone = (rgb.shape[1], rgb.shape[0]), self.backbone
        shown = [box.of(rgb) for box in screenfuls(size)]
        grid = patch_grid(shown[0].shape[1::-1], self.design.patches)
        at_once, densities = 1 if backbone.device == "cpu" else _SCREENFULS_AT_ONCE_ON_A_GPU, []
        for start in range(0, len(shown), at_once):
            batch = shown[start : start + at_once]
            with torch_threads():
                pixels = torch.cat([backbone.pixels(each, grid) for each in batch])
                densities += self.read_out(backbone.tokens(pixels, self.design.blocks), batch)
        return joined(densities, size)

    def predict_in_steps(self, rgb: NDArray[np.uint8]) -> Iterator[Map | None]:
        """Of a video's frame: None after each block of the backbone, and then the densities."""
        backbone, grid = self.backbone, patch_grid((rgb.shape[1], rgb.shape[0]), self.design.video_patches)
        pixels, thumbnail = backbone.pixels(rgb, grid), self.design.thumbnail(rgb, grid, backbone.device)

        def steps() -> Iterator[Map | None]:
            for read in backbone.by_block(pixels, self.design.blocks):  # noqa: B007
                yield None
            yield from self._densities(torch.cat(read, dim=3), thumbnail)

        # The pixels are taken now, since a live caller may fill its array again.
        return steps()

    def read_out(self, tokens: Tensor, pictures: Sequence[NDArray[np.uint8]]) -> list[Map]:
        grid, device = (tokens.shape[2], tokens.shape[1]), str(tokens.device)
        return self._densities(tokens, torch.cat([self.design.thumbnail(each, grid, device) for each in pictures]))

    @torch.no_grad()
    def _densities(self, tokens: Tensor, thumbnails: Tensor) -> list[Map]:
        with torch_threads():
            log_densities = torch.stack([readout(tokens, thumbnails) for readout in self.readouts], dim=1)
            return [mean_density(each) for each in log_densities]

    @torch.no_grad()
    def moment(self, planes: Map) -> Map:
        """The density at one moment of a video, from `MotionCues.planes`."""
        return mean_density(self.motion(torch.from_numpy(planes).to(self.motion.vote.weight)[None])[None])[0]


def mean_density(log_densities: Tensor) -> Map:
    """Over the first axis, at twice the resolution: a peak is smooth in its logarithm, so that is interpolated."""
    finer = functional.interpolate(log_densities, scale_factor=2, mode="bicubic")
    return finer.flatten(2).softmax(2).mean(0).reshape(finer.shape[1:]).cpu().numpy()


@functools.lru_cache(maxsize=4)
def ensemble_on(device: str, weights: Weights) -> Ensemble:
    return Ensemble.of(weights).to(device)


def backbone_on(device: str) -> Backbone:
    return _backbone(backbone_file(), device)


def tokens_of(rgb: NDArray[np.uint8], device: str, grid: Size | None = None) -> Tensor:
    """[row, column, channel]. Without a grid of patches, on the one that the full readouts were trained on."""
    backbone = backbone_on(device)
    with torch_threads():
        return backbone.tokens(backbone.pixels(rgb, grid or patch_grid((rgb.shape[1], rgb.shape[0]))))[0]


def load_into[Module: nn.Module](network: Module, weights: Weights) -> Module:
    network.load_state_dict({name: torch.from_numpy(values) for name, values in weights.arrays.items()})
    return network


def arrays_of(network: nn.Module) -> dict[str, Map]:
    return {name: values.cpu().numpy() for name, values in network.state_dict().items()}


@keep_loaded
def _backbone(path: Path, device: str) -> Backbone:
    return Backbone(path, device)
