"""Video, one frame at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2

from attnframe.core.maps import Pixels, resample
from attnframe.core.view import Size
from attnframe.stimuli.containers import is_cut_off
from attnframe.stimuli.images import check_pixels
from attnframe.support.errors import InputError

SUFFIXES = frozenset(
    [
        ".3gp",
        ".avi",
        ".flv",
        ".m2ts",
        ".m4v",
        ".mkv",
        ".mov",
        ".mp4",
        ".mpeg",
        ".mpg",
        ".mts",
        ".ogv",
        ".ts",
        ".webm",
        ".wmv",
    ]
)
DEFAULT_INTERVAL_S = 1 / 25

# Damage is reported once, by name, in place of the decoder's own lines.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def end_s(times_s: Sequence[float]) -> float:
    """When frames at these times are over: the last one lasts as long as the one before it."""
    return round(times_s[-1] + (times_s[-1] - times_s[-2] if len(times_s) > 1 else DEFAULT_INTERVAL_S), 6)


def video_size(path: Path) -> Size:
    with _opened(path) as capture:
        return _shown_size(capture)


def nominal_duration_s(path: Path) -> float:
    """What the container claims: good for a progress bar, and for nothing else."""
    with _opened(path) as capture:
        return max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 1) * _interval_s(capture)


def read_frames(path: Path) -> Iterator[tuple[Pixels, float]]:
    """Each frame as RGB, with its own timestamp in seconds since the first."""
    with _opened(path) as capture:
        first_s, time_s = None, -1.0
        while capture.grab():
            stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            first_s = stamp_s if first_s is None else first_s
            # Some containers give the last frames, or all of them, no timestamp.
            time_s = stamp_s - first_s if stamp_s - first_s > time_s else time_s + _interval_s(capture)
            yield _retrieve(capture, path), time_s
        if first_s is None:
            raise InputError(f"{path} holds no frame that can be decoded.")
        # The decoder ends at a damaged packet as it does at the end, but then more can follow.
        if any(capture.grab() for _ in range(1000)):
            raise InputError(f"{path} is damaged after {time_s:.2f} s. Copy or encode it again.")


def read_frame_at(path: Path, time_s: float) -> Pixels:
    """The frame near that time, or else the first."""
    with _opened(path) as capture:
        for position_s in (time_s, 0):
            capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * position_s)
            if capture.grab():
                break
        return _retrieve(capture, path)


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    try:
        if is_cut_off(path):
            raise InputError(f"{path} is cut off: it is shorter than its own header says. Copy or download it again.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    cv2.utils.logging.setLogLevel(level)
    try:
        if not capture.isOpened():
            raise InputError(f"{path} cannot be read as a video: it is damaged, cut off or of an unknown kind.")
        check_pixels(_shown_size(capture), str(path))
        yield capture
    finally:
        capture.release()


def _retrieve(capture: cv2.VideoCapture, path: Path) -> Pixels:
    decoded, bgr = capture.retrieve()
    if not decoded:
        raise InputError(f"{path} holds a frame that cannot be decoded.")
    return resample(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), _shown_size(capture))


def _shown_size(capture: cv2.VideoCapture) -> Size:
    """Camcorders store pixels that are not square, and a player stretches their rows."""
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    stretch = across / down if across > 0 and down > 0 else 1
    if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90:
        return round(width), max(round(height * stretch), 1)
    return max(round(width * stretch), 1), round(height)


def _interval_s(capture: cv2.VideoCapture) -> float:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return 1 / rate if rate > 0 else DEFAULT_INTERVAL_S
