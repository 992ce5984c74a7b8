"""Faces, found by MTCNN (Zhang, Zhang, Li and Qiao 2016)."""

import functools
from pathlib import Path
from typing import Any

from attnframe import Frame, Map, View
from attnframe_staged.networks import InputSide, NetworkFeature, Score, packaged_file, scaled_picture, serial_inference
from attnframe_staged.regions import ellipses, paint


class Faces(NetworkFeature):
    """An ellipse on each face that MTCNN finds. Empty if there is none."""

    name = "faces"
    reads_conditions = ()

    min_score: Score = 0.95
    """The confidence that a face needs. Below 0.95, patterns begin to pass as faces."""
    long_side_px: InputSide = 800
    """The image is scaled to this before the search, which finds faces from 20 pixels."""

    def files(self, view: View) -> list[Path]:
        return [packaged_file("facenet_pytorch", f"data/{part}.pt") for part in ("pnet", "rnet", "onet")]

    def compute(self, frame: Frame) -> Map:
        picture = scaled_picture(frame, self.long_side_px)
        with serial_inference():
            boxes, scores = _mtcnn(frame.view.device).detect(picture)
        faces = [] if boxes is None else boxes[scores >= self.min_score]
        return paint(((mask, 1.0) for mask in ellipses(faces, picture.shape)), picture.shape)


@functools.cache
def _mtcnn(device: str) -> Any:
    from facenet_pytorch import MTCNN

    return MTCNN(min_face_size=20, keep_all=True, device=device).eval()
