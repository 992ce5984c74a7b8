"""The paper's two sources of mass: details and motion."""

from pathlib import Path

import cv2
import numpy as np

from attnframe import FeatureProducer, Frame, Map, View

FLOW_INTERVAL_S = 1 / 25
# DIS refuses some smaller pictures and crashes on others.
SMALLEST_FLOW_SIDE_PX = 48


class BrightnessGradient(FeatureProducer):
    """Details: |∇b|, by central differences of the brightness b in 0..1, per retina pixel."""

    name = "brightness_gradient"
    reads_conditions = ()

    def compute(self, frame: Frame) -> Map:
        return _gradient(frame.grey)

    def files(self, view: View) -> list[Path]:
        return []


class FoveatedGradient(BrightnessGradient):
    """Details as the eye resolves them from where it rests: |∇b| of the brightness, blurred with eccentricity."""

    name = "foveated_gradient"
    gaze_contingent = True

    def compute(self, frame: Frame) -> Map:
        return _gradient(frame.foveated_grey)


class OpticalFlow(FeatureProducer):
    """Motion: |v| in retina widths per 1/25 s, by OpenCV's DIS flow between frames. Zero on a still."""

    name = "optical_flow"
    reads_conditions = ()

    def compute(self, frame: Frame) -> Map:
        height, width = frame.view.shape
        previous = frame.previous
        if previous is None or frame.time_s <= previous.time_s:
            return np.zeros((height, width), np.float32)
        tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        flow = tracker.calc(_trackable(previous), _trackable(frame), None)  # type: ignore[call-overload]
        shift_px = np.abs(flow.view(np.complex64)[:height, :width, 0])
        return shift_px * np.float32(FLOW_INTERVAL_S / (frame.time_s - previous.time_s) / width)

    def files(self, view: View) -> list[Path]:
        return []


def _gradient(brightness: Map) -> Map:
    """The bits of `np.gradient`, in a fraction of its time."""
    across, down = (
        cv2.Sobel(brightness, -1, dx, 1 - dx, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0)
    )
    # On an edge the difference is over one pixel.
    across[:, :: across.shape[1] - 1] *= 2
    down[:: len(down) - 1] *= 2
    return np.sqrt(across * across + down * down, dtype=np.float32)


def _trackable(frame: Frame) -> np.ndarray:
    below, right = (max(SMALLEST_FLOW_SIDE_PX - side, 0) for side in frame.view.shape)
    return cv2.copyMakeBorder(cv2.convertScaleAbs(frame.grey, alpha=255), 0, below, 0, right, cv2.BORDER_REPLICATE)
