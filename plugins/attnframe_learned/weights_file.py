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
_SEEN, _HASH_BYTES = ("fitted_on", "fitted_pictures"), 32


@dataclass(frozen=True, eq=False)
class Weights:
    arrays: Mapping[str, NDArray[np.float32]]
    fitted_on: frozenset[str]
    fitted_pictures: frozenset[str] = frozenset()

    def write(self, path: Path, kind: str) -> None:
        from safetensors.numpy import save

        halves = {name: np.ascontiguousarray(values, np.float16) for name, values in self.arrays.items()}
        # As bytes, the hashes take half the room of their text.
        seen = {key: np.frombuffer(bytes.fromhex("".join(sorted(getattr(self, key)))), np.uint8) for key in _SEEN}
        with atomic_write(path) as partial:
            partial.write_bytes(save({**halves, **seen}, {"kind": kind}))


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
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    # Format 1 has the hashes as text in the metadata.
    seen = [arrays.pop(key).tobytes().hex(" ", _HASH_BYTES) if key in arrays else about.get(key, "") for key in _SEEN]
    floats = {name: values.astype(np.float32) for name, values in arrays.items()}
    return Weights(floats, *(frozenset(each.split()) for each in seen))


def _advice(kind: str) -> str:
    return f"Set 'weights' to the {kind} that `attnframe train` wrote, or leave it out."
