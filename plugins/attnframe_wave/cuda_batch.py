"""A batch of explicit waves on an NVIDIA GPU, which `newton` can take through many ticks there."""

import math
import warnings
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from attnframe import Field, Mass
from attnframe_wave.arrays import NO_INHIBITION
from attnframe_wave.batch import Member, WaveBatch, inset
from attnframe_wave.carrier import Carrier
from attnframe_wave.green import RIM_PX
from attnframe_wave.tiles import KEPT, MOST_TICKS, THREADS, cuda, evolve, steer


class CudaBatch(WaveBatch):
    """For a scheme of one pass."""

    _ticks = 0

    def fields(self) -> list[Field]:
        return [_CarryingMember(self, index) for index in range(len(self._gazes))]

    def carry(
        self, mass: Mass, dt: float, motions: NDArray[np.float64], legs: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        observers, ticks, _ = legs.shape
        inhibition = mass.inhibition or NO_INHIBITION
        ((_, *terms),) = self._scheme.passes(self.view, dt)
        weights = *(term.weight for term in terms), inhibition.blend(dt), -0.5 / inhibition.sigma_retina_px**2
        # A tick of the plain batch computes all of the padding, and so must any that comes after it.
        reaches_px = self._free if self._passes else self._scheme.reach_px((self._ticks + 2 + np.arange(ticks)) * dt)
        reaches = np.full(ticks, np.minimum(reaches_px, self._free)).astype(int)
        state = torch.stack([*self._planes, torch.nn.functional.pad(self._level, [self._free + RIM_PX] * 4)], 1)
        self._hold(state)
        # Neighbouring tiles overlap, so each round of ticks goes from one copy of the state to the other.
        copies = state, torch.zeros_like(state)
        sent = [torch.tensor(each, device=self.view.device) for each in (motions, legs)]
        path = sent[0][:, None, :2].repeat(1, ticks + 1, 1)
        # Numba works in whichever context PyTorch has made current.
        with torch.cuda.device_of(path), warnings.catch_warnings():
            # One block for each observer is all that a gaze has use for.
            warnings.filterwarnings("ignore", ".*Grid size .* will likely result in GPU under-utilization")
            source, target, *gazes = map(_shared, (*copies, *sent))
            setting = (
                _shared(self._parts_of(mass)),
                tuple(map(np.float32, weights)),
                _shared(self.upload(reaches)),
                _shared(path),
            )
            for first in range(0, ticks, MOST_TICKS):
                last = min(first + MOST_TICKS, ticks)
                across, down = (math.ceil((side + 2 * reaches[last - 1]) / KEPT) for side in self.view.retina)
                steer[observers, THREADS](source, *setting, first, last, *gazes)
                evolve[(across, down, observers), THREADS](source, *setting, first, last, target)
                source, target = target, source
        self._hold(copies[math.ceil(ticks / MOST_TICKS) % 2])
        self._ticks, self._windows = self._ticks + ticks, None
        motions[:] = sent[0].cpu().numpy()
        return path.cpu().numpy()[:, 1:]

    def _hold(self, state: Tensor) -> None:
        *self._planes, level = state.unbind(1)
        self._level = inset(level, self._free + RIM_PX)


class _CarryingMember(Member, Carrier):
    _batch: CudaBatch

    def carry(
        self, mass: Mass, dt: float, motions: NDArray[np.float64], legs: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        return self._batch.carry(mass, dt, motions, legs)


def _shared(tensor: Tensor) -> Any:
    """The same memory as Numba sees it. Both libraries work on the default stream, so neither need wait."""
    return cuda.as_cuda_array(tensor, sync=False)
