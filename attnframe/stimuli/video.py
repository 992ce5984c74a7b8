"""Video, one frame at a time, as a player shows it. PyAV loads when the first one is opened."""

from __future__ import annotations

import functools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from attnframe.core.maps import Pixels, resample
from attnframe.core.view import Size
from attnframe.stimuli.containers import check_whole, cut_off, opened
from attnframe.stimuli.images import check_pixels
from attnframe.support.errors import InputError
from attnframe.support.files import file_stamp

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

SUFFIXES = frozenset(
    [".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts",
     ".webm", ".wmv"]
)  # fmt: skip
DEFAULT_INTERVAL_S = 1 / 25
# The packet that a cut has hit may be shown before a few whole ones.
_LAST_FRAMES = 4


def end_s(times_s: Sequence[float]) -> float:
    """When frames at these times are over: the last one lasts as long as the one before it."""
    return round(times_s[-1] + (times_s[-1] - times_s[-2] if len(times_s) > 1 else DEFAULT_INTERVAL_S), 6)


def video_size(path: Path) -> Size:
    return _size(path, file_stamp(path))


def nominal_duration_s(path: Path) -> float:
    with opened(path) as (container, _):
        return container.duration / 1e6 if container.duration else math.inf


def read_frames(path: Path) -> Iterator[tuple[Pixels, float]]:
    """Each frame as RGB, with its own timestamp in seconds since the first."""
    from av.video.reformatter import VideoReformatter

    size, converter = video_size(path), VideoReformatter()
    check_whole(path)
    with opened(path) as (container, stream):
        interval_s = float(1 / stream.guessed_rate) if stream.guessed_rate else DEFAULT_INTERVAL_S
        first_s, time_s, damaged = None, -math.inf, deque[bool](maxlen=_LAST_FRAMES)
        for frame in _decoded(container, stream):
            stamp_s = _stamp_s(frame, stream)
            first_s = stamp_s if first_s is None else first_s
            # A frame may have no timestamp, or the one before's and a tick, which would pass for violent motion.
            time_s = stamp_s - first_s if stamp_s - first_s > time_s + interval_s / 50 else time_s + interval_s
            damaged.append(frame.is_corrupt)
            yield _shown(converter.reformat(frame, format="rgb24", threads=1), frame.rotation, size), time_s
    if any(damaged):
        raise cut_off(path)


def read_frame_at(path: Path, time_s: float) -> Pixels:
    """The first frame from that time on, or else the last."""
    size = video_size(path)
    check_whole(path)
    with opened(path) as (container, stream):
        frame = next(_decoded(container, stream))
        first_s = _stamp_s(frame, stream)
        # A stream without an index goes on from the key frame after the place that is sought.
        for lead_s in (0, 5, time_s) if time_s > 0 and stream.time_base else ():
            container.seek(int((first_s + time_s - min(lead_s, time_s)) / (stream.time_base or 1)), stream=stream)
            passed = 0
            for frame in _decoded(container, stream):
                if _stamp_s(frame, stream) >= first_s + time_s:
                    break
                passed += 1
            if passed:
                break
        return _shown(frame.reformat(format="rgb24"), frame.rotation, size)


def _decoded(container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
    from av import InvalidDataError

    begun = False
    for packet in container.demux(stream):
        try:
            for frame in packet.decode():
                begun = True
                yield frame
        except InvalidDataError:
            # An excerpt of a recording may open with packets that lean on earlier ones.
            if begun:
                raise


@functools.lru_cache(maxsize=1024)
def _size(path: Path, stamp: tuple[int, ...]) -> Size:
    """Phones store their pictures turned, and camcorders with pixels that are not square."""
    with opened(path) as (container, stream):
        if (frame := next(_decoded(container, stream), None)) is None:
            raise InputError(f"{path} holds no frame that can be decoded.")
        size = max(round(frame.width * (stream.sample_aspect_ratio or 1)), 1), frame.height
    check_pixels(size, str(path))
    return size[::-1] if round(frame.rotation / 90) % 2 else size


def _stamp_s(frame: VideoFrame, stream: VideoStream) -> float:
    # AVI stores no times of showing, and FFmpeg's guess at them is out of order where frames are.
    tick = frame.dts if stream.container.format.name == "avi" else frame.best_effort_timestamp
    return float((tick or 0) * (stream.time_base or 0))


def _shown(rgb: VideoFrame, rotation_deg: float, size: Size) -> Pixels:
    return resample(np.ascontiguousarray(np.rot90(rgb.to_ndarray(), round(rotation_deg / 90))), size)
