"""Pictures in a row as an H.264 film, which browsers play."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from attnframe.core.maps import Pixels


def write_film(pictures: Iterator[Pixels], frames_per_s: int, path: Path) -> None:
    import av

    first = next(pictures)
    # Its colour is stored for blocks of 2 x 2.
    height, width = (side - side % 2 for side in first.shape[:2])
    with av.open(str(path.absolute()), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", frames_per_s, {"preset": "superfast", "crf": "20"})
        encoder = stream.codec_context
        # On one thread, the same pictures give the same bytes.
        encoder.width, encoder.height, encoder.pix_fmt, encoder.thread_count = width, height, "yuv420p", 1
        for picture in itertools.chain([first], pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture[:height, :width]), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
