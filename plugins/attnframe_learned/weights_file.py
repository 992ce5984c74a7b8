"""Trained weights on disk, with the stimuli that they were trained on. Reading them needs no PyTorch."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from attnframe import WeightsError, atomic_write, hub_file, keep_loaded

SHIPPED = Path(__file__).parent
PRIORITY = "priority.safetensors"
SAMPLER = "sampler.safetensors"


@dataclass(frozen=True, eq=False)
class Weights:
    arrays: Mapping[str, NDArray[np.float32]]
    fitted_on: frozenset[str]
    fitted_pictures: frozenset[str] = frozenset()

    def write(self, path: Path, kind: str) -> None:
        from safetensors.numpy import save

        halves = {name: np.ascontiguousarray(values, np.float16) for name, values in self.arrays.items()}
        seen = {"fitted_on": self.fitted_on, "fitted_pictures": self.fitted_pictures}
        with atomic_write(path) as partial:
            partial.write_bytes(save(halves, {"kind": kind, **{key: " ".join(sorted(it)) for key, it in seen.items()}}))


def backbone_file() -> Path:
    return hub_file("facebook/dinov2-small", "model.safetensors", revision="ed25f3a31f01632728cabb09d1542f84ab7b0056")


def read_weights(path: Path, kind: str) -> Weights:
    """The same object for as long as the file stays the same. `kind` is `PRIORITY` or `SAMPLER`."""
    from safetensors import SafetensorError

    try:
        return _read(path, kind)
    except (OSError, SafetensorError) as error:
        raise WeightsError(f"Cannot read the weights {path}: {error}. {_advice(kind)}") from error


@keep_loaded
def _read(path: Path, kind: str) -> Weights:
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        about = file.metadata() or {}
        if about.get("kind") != kind:
            raise WeightsError(f"{path} holds other weights than this stage's. {_advice(kind)}")
        arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    return Weights(arrays, frozenset(about["fitted_on"].split()), frozenset(about.get("fitted_pictures", "").split()))


def _advice(kind: str) -> str:
    return f"Set 'weights' to the {kind} that `attnframe train` wrote, or leave it out."
