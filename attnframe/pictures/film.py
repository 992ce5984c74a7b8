"""Pictures in a row as an H.264 film, which browsers play."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2

from attnframe.core.maps import Pixels
from attnframe.stimuli.video import end_s

# MPEG's clock, in which all the usual frame rates are whole numbers of ticks.
_TICKS_PER_S = 90_000


def write_film(frames: Iterator[tuple[Pixels, float]], path: Path) -> None:
    """Each picture is shown from its time in seconds, and the last for as long as the one before it."""
    import av

    opening = list(itertools.islice(frames, 2))
    times_s = [time_s for _, time_s in opening]
    rate = Fraction(len(opening) / end_s(times_s)).limit_denominator(1001)
    # Its colour is stored for blocks of 2 x 2, so an odd side gains a pixel.
    height, width = opening[0][0].shape[:2]
    lengths: dict[int, int] = {}

    def mux(packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = lengths.pop(packet.pts)
        container.mux(packets)

    with av.open(str(path.absolute()), "w", options={"movflags": "faststart"}) as container:
        # Without frames out of order, whose lengths an MP4 file would add up wrongly at an uneven rate.
        stream = container.add_stream("libx264", rate, {"preset": "superfast", "crf": "20", "bf": "0"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        # On one thread, the same pictures give the same bytes.
        encoder.thread_count, encoder.time_base = 1, Fraction(1, _TICKS_PER_S)
        for picture, start, end in _timed(itertools.chain(opening, frames)):
            even: Any = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            frame = av.VideoFrame.from_ndarray(even, "rgb24")
            frame.pts, lengths[start] = start, end - start
            mux(stream.encode(frame))
        mux(stream.encode())


def _timed(frames: Iterator[tuple[Pixels, float]]) -> Iterator[tuple[Pixels, int, int]]:
    """Each picture with the ticks at which it begins and ends."""
    times_s: list[float] = []
    for (picture, time_s), following in itertools.pairwise(itertools.chain(frames, [None])):  # type: ignore[misc]
        times_s = [*times_s[-1:], time_s]
        until_s = following[1] if following else end_s(times_s)
        yield picture, round(time_s * _TICKS_PER_S), round(until_s * _TICKS_PER_S)
