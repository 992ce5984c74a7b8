"""The fields of all observers as one PyTorch tensor, for a GPU.

A tick sends the gazes up and fetches a window round each of them, so the gaze logic stays on the CPU.
"""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from attnframe import Field, Map, Mass, Patch, Point, View
from attnframe_wave.green import RIM_PX, Green
from attnframe_wave.passes import BEFORE, MASS, NOW, Pass, Scheme, plane_count
from attnframe_wave.wall import margin_px

# A gaze that outruns this within one tick costs a second transfer.
WINDOW_RADIUS_PX = 40
NEIGHBOURS = ((-1, 0), (1, 0), (0, -1), (0, 1))


class Batch(ABC):
    """Steps once every observer has given its gaze."""

    def __init__(self, view: View, observers: int) -> None:
        self.view = view
        self._gazes, self._given = np.zeros((observers, 2)), 0
        self._level = self.zeros(observers, *view.shape)
        self._mass: Mass | None = None
        self._rows, self._columns, self._each = (self._count(length) for length in (*view.shape, observers))
        self._offsets = self._count(2 * WINDOW_RADIUS_PX + 1) + RIM_PX - WINDOW_RADIUS_PX
        self._centers = np.zeros((observers, 2), np.int64)
        self._device_centers = self.zeros(observers, 2).long()
        self._windows: Map | None = None

    @abstractmethod
    def step(self, source: Tensor, dt: float) -> None:
        """Move on under μ = `source`, which is [observer, row, column]."""

    @abstractmethod
    def potential(self) -> Tensor:
        """[observer, row, column] on the retina and its rim."""

    def fields(self) -> list[Field]:
        return [Member(self, index) for index in range(len(self._gazes))]

    def zeros(self, *shape: int) -> Tensor:
        return torch.zeros(shape, dtype=torch.float32, device=self.view.device)

    def upload(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.view.device)

    def download(self, values: Tensor) -> Map:
        return np.ascontiguousarray(values.to("cpu", copy=True).numpy())

    def advance(self, index: int, mass: Mass, gaze: Point, dt: float) -> None:
        self._gazes[index] = gaze
        self._given = (self._given + 1) % len(self._gazes)
        if not self._given:
            self._centers = self._gazes.round().astype(np.int64)
            gazes, centers = self.upload(np.stack([self._gazes, self._centers]))
            self._device_centers, self._windows = centers.long(), None
            self.step(self._source(mass, gazes, dt), dt)

    def patch(self, index: int, x: float, y: float, radius: int) -> Patch:
        center_x, center_y = self._centers[index].tolist()
        if max(abs(round(x) - center_x), abs(round(y) - center_y)) + radius > WINDOW_RADIUS_PX:
            beyond = max(radius - RIM_PX, 0)
            return np.pad(self.download(self.potential()[index]), beyond, "edge"), -RIM_PX - beyond, -RIM_PX - beyond
        if self._windows is None:
            potential = self.potential()
            columns, rows = self._device_centers.T[..., None] + self._offsets
            rows, columns = rows.clamp(0, potential.shape[1] - 1), columns.clamp(0, potential.shape[2] - 1)
            self._windows = self.download(potential[self._each[:, None, None], rows[:, :, None], columns[:, None, :]])
        return self._windows[index], center_x - WINDOW_RADIUS_PX, center_y - WINDOW_RADIUS_PX

    def _parts_of(self, mass: Mass) -> Tensor:
        """The whole mass, and its inhibitable part."""
        if mass is not self._mass:
            self._mass, self._parts = mass, self.upload(np.stack([mass.array(), mass.inhibitable]))
        return self._parts

    def _source(self, mass: Mass, gazes: Tensor, dt: float) -> Tensor:
        if inhibition := mass.inhibition:
            across, down = (
                torch.exp(-0.5 * ((positions - center[:, None]) / inhibition.sigma_retina_px) ** 2)
                for positions, center in zip((self._columns, self._rows), gazes.T, strict=True)
            )
            self._level.lerp_(down[:, :, None] * across[:, None, :], inhibition.blend(dt))
        whole, inhibitable = self._parts_of(mass)
        return torch.addcmul(whole, inhibitable, self._level, value=-1)

    def _count(self, length: int) -> Tensor:
        return torch.arange(length, device=self.view.device)


class WaveBatch(Batch):
    """Runs a scheme's passes on the whole padded grid."""

    def __init__(self, scheme: Scheme, view: View, observers: int) -> None:
        super().__init__(view, observers)
        self._scheme = scheme
        self._free = margin_px(view) - 1
        self._passes: list[Pass] = []
        shape = (observers, *(side + 2 * (self._free + RIM_PX) for side in view.shape))
        self._planes = [self.zeros(*shape) for _ in (NOW, BEFORE)]

    def step(self, source: Tensor, dt: float) -> None:
        planes = self._planes
        if not self._passes:
            self._passes = self._scheme.passes(self.view, dt)
            planes += [torch.zeros_like(planes[NOW]) for _ in range(len(planes), plane_count(self._passes))]
        for target, around, *terms in self._passes:
            up, down, left, right = (inset(planes[around.plane], RIM_PX, *shift) for shift in NEIGHBOURS)
            value = (up + down).add_(left).add_(right).mul_(around.weight)
            for plane, weight in terms:
                if plane == MASS:
                    inset(value, self._free).add_(source, alpha=weight)
                elif weight:
                    value.add_(inset(planes[plane], RIM_PX), alpha=weight)
            inset(planes[target], RIM_PX).copy_(value)
        planes[NOW], planes[BEFORE] = planes[BEFORE], planes[NOW]

    def potential(self) -> Tensor:
        return inset(self._planes[NOW], self._free)


class InstantBatch(Batch):
    """Convolves the mass with a Green's function, when the potential is asked for."""

    def __init__(self, green: Green, view: View, observers: int) -> None:
        super().__init__(view, observers)
        self._green, self._spectrum = green, self.upload(green.spectrum)
        self.step(self.zeros(observers, *view.shape), 0)

    def step(self, source: Tensor, dt: float) -> None:
        self._present_source = source
        self._potential: Tensor | None = None

    def potential(self) -> Tensor:
        if self._potential is None:
            self._potential = self._green.convolve(torch, self._present_source, self._spectrum)
        return self._potential


class Member(Field):
    def __init__(self, batch: Batch, index: int) -> None:
        self._batch, self._index = batch, index

    def advance(self, mass: Mass, gaze: Point, dt: float) -> None:
        self._batch.advance(self._index, mass, gaze, dt)

    def map(self) -> Map:
        return self._batch.download(inset(self._batch.potential(), RIM_PX)[self._index])

    def patch(self, x: float, y: float, radius: int) -> Patch:
        return self._batch.patch(self._index, x, y, radius)


def inset(values: Tensor, border: int, down: int = 0, across: int = 0) -> Tensor:
    """A view without a border of that width, shifted."""
    _, rows, columns = values.shape
    return values[:, border + down : rows - border + down, border + across : columns - border + across]
