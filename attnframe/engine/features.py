"""From a feature's raw map to the one that an assembler sees, by way of the disk cache."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attnframe.core.frame import Frame
from attnframe.core.maps import Map, blur_by_degrees, resample
from attnframe.core.stages import FeatureProducer
from attnframe.core.view import View
from attnframe.engine.faults import call, fault
from attnframe.engine.reuse import map_key
from attnframe.support.store import Arrays, Store

PHOTO_MEAN_GRADIENT = 0.04


def compute_map(feature: FeatureProducer, frame: Frame, content: str | None = None) -> NDArray[Any]:
    """A feature's checked raw map. `content`, the digest of a still, allows the disk cache."""
    return _cached(feature, frame, content, lambda: {"map": _computed(feature, frame)})["map"]


def prepare(feature: FeatureProducer, frame: Frame, content: str | None) -> Arrays:
    """What a gaze-contingent feature shares between observers."""

    def checked() -> Arrays:
        arrays = call(feature, frame.view, feature.prepare, frame)
        if not isinstance(arrays, dict) or not all(isinstance(each, np.ndarray) for each in arrays.values()):
            raise fault(feature, frame.view, "should return a dict of NumPy arrays from prepare.")
        return arrays

    shared = {name: values.view() for name, values in _cached(feature, frame, content, checked).items()}
    for values in shared.values():
        values.flags.writeable = False
    return shared


def _cached(feature: FeatureProducer, frame: Frame, content: str | None, compute: Callable[[], Arrays]) -> Arrays:
    if content is None or not feature.cached or feature.time_varying:
        return compute()
    return Store.cache("maps").remember(map_key(feature, frame.view, content), compute)


def map_problem(values: Any) -> str | None:
    """What keeps `values` from being a feature map, as the end of a sentence."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "buif":
        what = f"an array of {values.dtype}" if isinstance(values, np.ndarray) else type(values).__name__
        return f"{what}, not a NumPy array of real numbers"
    if values.ndim != 2 or not values.size:
        return f"an array of shape {values.shape}, not a map of [row, column]"
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        return "a map with NaN or infinite values"
    if low < 0:
        return f"a map with negative values (down to {low:g}); clip them or take their size"
    return None


def finish_map(feature: FeatureProducer, raw: NDArray[Any], view: View) -> Map:
    """Resample, blur, raise and normalise."""
    if feature.normalize != "none" and (peak := float(raw.max())) > 0:
        raw = _without_scale(raw, peak)
    values = resample(np.ascontiguousarray(raw, dtype=np.float32), view.retina)
    values = blur_by_degrees(values, feature.blur_deg, view)
    if feature.power != 1:
        values = values**feature.power
    if feature.normalize != "none" and (peak := float(values.max())) > 0:
        level = peak if feature.normalize == "max" else float(values.mean(dtype=np.float64)) / PHOTO_MEAN_GRADIENT
        values = (values / np.float64(level)).astype(np.float32)
    # A plugin may fill its own array again while this map is still held.
    values = values.copy() if np.may_share_memory(values, raw) else values
    values.flags.writeable = False
    return values


def _without_scale(raw: NDArray[Any], peak: float) -> NDArray[np.float64]:
    """The map over its peak, to 11 significant bits. That drops the rounding errors of the scale that it came on,
    which the gaze would amplify, so a map made from 8-bit levels comes out the same to the bit."""
    dropped = 42
    bits = np.divide(raw, peak, dtype=np.float64).view(np.int64)
    bits += 1 << dropped - 1
    bits &= -1 << dropped
    return bits.view(np.float64)


def _computed(feature: FeatureProducer, frame: Frame) -> NDArray[Any]:
    values = call(feature, frame.view, feature.compute, frame)
    values = values.filled(0) if isinstance(values, np.ma.MaskedArray) else values
    if problem := map_problem(values):
        raise fault(feature, frame.view, f"returned {problem}.")
    return values
