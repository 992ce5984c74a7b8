"""Opens a video's file with PyAV, and tells a cut-off one from a whole one."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from attnframe.stimuli.images import check_pixels
from attnframe.support.errors import InputError
from attnframe.support.files import file_stamp
from attnframe.support.threads import spare_cores

if TYPE_CHECKING:
    from av import VideoStream
    from av.container import InputContainer

# A whole file may declare a little more than its packets fill, as when the last one states no length.
_SLACK_S = 0.5


@contextmanager
def opened(path: Path, end: int = 0) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file, or its bytes up to `end`, and its main stream of pictures."""
    import av

    try:
        # A file that is really a playlist must not lead to the network.
        options = {"protocol_whitelist": "file,subfile"}
        with av.open(
            f"subfile,,end,{end},,:" * bool(end) + str(path.absolute()), container_options=options
        ) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                raise InputError(f"{path} holds no video that can be decoded. It may be sound alone, or cut off.")
            decoder = stream.codec_context
            check_pixels((decoder.width, decoder.height), str(path))
            decoder.thread_type, decoder.thread_count = "AUTO", spare_cores()
            yield container, stream
    except av.FFmpegError as error:
        cause = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else "is damaged or cut off"
        raise InputError(f"{path} {cause}. Copy or encode it again.") from error


def check_whole(path: Path) -> None:
    """A decoder ends quietly at a cut, so the packets are first held against what their container declares."""
    _check_whole(path, file_stamp(path))


@functools.lru_cache(maxsize=1024)
def _check_whole(path: Path, stamp: tuple[int, ...]) -> None:
    size = path.stat().st_size
    with opened(path) as (container, stream), _demuxer_errors() as errors:
        kind, count, last_s, is_torn = container.format.name, 0, -math.inf, False
        for packet in container.demux():
            count += 1
            if packet.size and (tick := packet.dts if packet.pts is None else packet.pts) is not None:
                last_s = max(last_s, float((tick + (packet.duration or 0)) * packet.time_base))
                is_torn = packet.is_corrupt
        declared_s = (container.duration or math.nan) / 1e6
        if kind == "avi" and stream.time_base:
            # Its duration is an estimate from the file's size, and its count of frames is what it declares.
            declared_s = float(stream.frames * stream.time_base)
    # These kinds declare no length, and drop a torn packet.
    is_torn |= any("ended prematurely" in message for *_, message in errors)
    is_torn |= kind == "mpegts" and all(size % packet_size for packet_size in (188, 192, 204))
    if kind == "ogg":
        with opened(path, end=size - 1) as (shorter, _):
            # A whole one needs its last byte.
            is_torn |= sum(1 for _ in shorter.demux()) == count
    if is_torn or _SLACK_S < declared_s - last_s < math.inf:
        raise cut_off(path)


@contextmanager
def _demuxer_errors() -> Iterator[list[tuple[int, str, str]]]:
    from av import logging

    level, skipping = logging.get_level(), logging.get_skip_repeated()
    logging.set_level(logging.ERROR)
    logging.set_skip_repeated(False)
    try:
        with logging.Capture() as errors:
            yield errors
    finally:
        logging.set_level(level)
        logging.set_skip_repeated(skipping)


def cut_off(path: Path) -> InputError:
    return InputError(f"{path} is cut off: it ends before it should. Copy or download it again.")
