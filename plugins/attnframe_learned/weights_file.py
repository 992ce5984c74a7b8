"""Trained weights on disk, with the stimuli that they were trained on. Reading them needs no PyTorch."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe import WeightsError, atomic_write, hub_file, keep_loaded

SHIPPED = Path(__file__).parent
PRIORITY = "priority.safetensors"
QUICK = "quick.safetensors"
"""Of the kind `PRIORITY` too."""
SAMPLER = "sampler.safetensors"
_SEEN, _STILL_HASH_DIGITS = ("fitted_on", "fitted_pictures"), 64
# A matrix with this many values is stored as whole numbers of 8 bits, times a scale for each row.
_LARGE, _SCALE = 50_000, ".scale"


@dataclass(frozen=True, eq=False)
class Weights:
    arrays: Mapping[str, NDArray[np.float32]]
    fitted_on: frozenset[str] = frozenset()
    fitted_pictures: frozenset[str] = frozenset()
    design: Mapping[str, Any] = field(default_factory=dict)
    """What the arrays need beside them to be a network."""

    def write(self, path: Path, kind: str) -> None:
        from safetensors.numpy import save

        stored: dict[str, NDArray[Any]] = {}
        for name, values in self.arrays.items():
            if values.ndim == 2 and values.size >= _LARGE:
                stored[name + _SCALE] = scale = np.abs(values).max(axis=1, keepdims=True) / 127
                stored[name] = np.rint(values / scale).astype(np.int8)
            else:
                stored[name] = np.ascontiguousarray(values, np.float16)
        # As rows of bytes, the hashes take half the room of their text. A video's are longer than a still's.
        for key in _SEEN:
            for digits, hashes in groupby(sorted(sorted(getattr(self, key)), key=len), len):
                stored[f"{key}.{digits}"] = np.array([list(bytes.fromhex(each)) for each in hashes], np.uint8)
        with atomic_write(path) as partial:
            partial.write_bytes(save(stored, {"kind": kind, "design": json.dumps(self.design)}))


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
        stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if "design" not in about:
        return _from_format_1(stored, frozenset(about.get("fitted_on", "").split()), kind)
    fitted_on, pictures = (
        frozenset(row.tobytes().hex() for name in stored if name.startswith(key) for row in stored[name])
        for key in _SEEN
    )
    arrays = {
        name: values.astype(np.float32) * stored.get(name + _SCALE, 1)
        for name, values in stored.items()
        if not name.endswith(_SCALE) and not name.startswith(_SEEN)
    }
    return Weights(arrays, fitted_on, pictures, json.loads(about["design"]))


def _from_format_1(stored: Mapping[str, NDArray[Any]], fitted_on: frozenset[str], kind: str) -> Weights:
    """They give the same maps of stills, and the same densities. For video they borrow the shipped motion network."""
    shipped = read_weights(SHIPPED / kind, kind)
    if kind == PRIORITY:
        arrays = {f"readouts.{name}": values.astype(np.float32) for name, values in stored.items()}
        design = {"members": 5, "blocks": 12, "patches": 1036, "video_patches": 1036, "cells_per_patch": 2}
        videos = frozenset(each for each in shipped.fitted_pictures if len(each) > _STILL_HASH_DIGITS)
        return Weights({**shipped.arrays, **arrays}, fitted_on, videos, design)
    # The cues that have been added since come last, and get no weight.
    arrays = {name: np.zeros_like(shipped.arrays[name]) for name in stored}
    for name, values in stored.items():
        arrays[name][tuple(map(slice, values.shape))] = values
    return Weights(arrays, fitted_on, design={"degree_share": 0, "lapse": 0})


def _advice(kind: str) -> str:
    return f"Set 'weights' to the {kind} that `attnframe train` wrote, or leave it out."
