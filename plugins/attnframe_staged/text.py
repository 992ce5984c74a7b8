"""Text, found and read by PP-OCR."""

import functools
import os
from pathlib import Path
from typing import Any

import cv2
from pydantic import PositiveInt

from attnframe import Frame, Map, View
from attnframe_staged.networks import SMALLEST_INPUT_PX, InputSide, NetworkFeature, Score, packaged_file, scaled_picture
from attnframe_staged.regions import paint, polygons


class Text(NetworkFeature):
    """The outline of each line of text that PP-OCR can read. Empty if there is none.

    Detection alone takes fences and windows for text, so a line counts only when the recogniser reads it.
    """

    name = "text"
    reads_conditions = ()

    min_score: Score = 0.9
    """The recogniser's confidence that a line needs."""
    min_characters: PositiveInt = 2
    """The fewest letters and digits in a line. Many shapes read as one character, or as a row of symbols."""
    long_side_px: InputSide = 800
    """The image is scaled to this before the search."""

    def files(self, view: View) -> list[Path]:
        return list(_weights().values())

    def compute(self, frame: Frame) -> Map:
        picture = scaled_picture(frame, self.long_side_px)
        read = _reader()(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
        lines = zip(read.boxes, read.txts, read.scores, strict=True) if getattr(read, "txts", None) else ()
        outlines = [
            outline
            for outline, text, score in lines
            if score >= self.min_score and sum(map(str.isalnum, text)) >= self.min_characters
        ]
        return paint(((mask, 1.0) for mask in polygons(outlines, picture.shape)), picture.shape)


@functools.cache
def _weights() -> dict[str, Path]:
    return {part: packaged_file("rapidocr", f"models/*_{part.lower()}_*.onnx") for part in ("Det", "Rec")}


@functools.cache
def _reader() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from rapidocr import RapidOCR

    # The variable is read on import, which the caller's program may have done already.
    onnxruntime.disable_telemetry_events()
    # Naming the files keeps rapidocr from ever downloading others.
    files = {f"{part}.model_path": str(path) for part, path in _weights().items()}
    settings = {
        "Global.log_level": "error",
        "Global.text_score": 0.0,
        "Global.use_cls": False,
        "Det.limit_side_len": SMALLEST_INPUT_PX,
        # Lines in one batch are padded to the longest, which is slow and makes each score depend on the others.
        "Rec.rec_batch_num": 1,
        # One thread, for the reason that `serial_inference` gives.
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
    }
    return RapidOCR(params=files | settings)
