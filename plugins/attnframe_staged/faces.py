"""Faces, found by MTCNN (Zhang, Zhang, Li and Qiao 2016)."""

import functools
from pathlib import Path
from typing import Any

from attnframe import Frame, Map, View
from attnframe_staged import networks
from attnframe_staged.networks import InputSide, NetworkFeature, Score
from attnframe_staged.regions import ellipses, paint

SHA256_BY_PART = {
    "pnet": "a2a71925e0b9996a42f63e47efc1ca19043e69558b5c523b978d611dfae49c8f",
    "rnet": "bbb937de72efc9ef83b186c49f5f558467a1d7e3453a8ece0d71a886633f6a86",
    "onet": "165bfbe42940416ccfb977545cf0e976d5bf321f67083ae2aaaa5c764280118d",
}
_SMALLEST_FACE_PX, _THRESHOLDS, _PYRAMID_STEP = 20, (0.6, 0.7, 0.7), 0.709


class Faces(NetworkFeature):
    """An ellipse on each face that MTCNN finds. Empty if there is none."""

    name = "faces"
    reads_conditions = ()

    min_score: Score = 0.95
    """The confidence that a face needs. Below 0.95, patterns begin to pass as faces."""
    long_side_px: InputSide = 800
    """The image is scaled to this before the search, which finds faces from 20 pixels."""

    def files(self, view: View) -> list[Path]:
        return list(map(_file_of, SHA256_BY_PART))

    def compute(self, frame: Frame) -> Map:
        from facenet_pytorch.models.utils.detect_face import detect_face

        picture, device = networks.scaled_picture(frame, self.long_side_px), frame.view.device
        cascade = _cascade(device)
        with networks.serial_inference():
            (found,), _ = detect_face(picture, _SMALLEST_FACE_PX, *cascade, _THRESHOLDS, _PYRAMID_STEP, device)
        faces = found[found[:, 4] >= self.min_score, :4]
        return paint(((mask, 1.0) for mask in ellipses(faces, picture.shape)), picture.shape)


def _file_of(part: str) -> Path:
    return networks.packaged_file("facenet_pytorch", f"data/{part}.pt")


@functools.cache
def _cascade(device: str) -> list[Any]:
    """The package's own `MTCNN` cannot read its weights under the present PyTorch."""
    from facenet_pytorch import ONet, PNet, RNet

    cascade = [each(pretrained=False) for each in (PNet, RNet, ONet)]
    for network, (part, sha256) in zip(cascade, SHA256_BY_PART.items(), strict=True):
        with networks.loading(_file_of(part), "MTCNN"):
            network.load_state_dict(networks.checkpoint(_file_of(part), sha256))
    return [network.eval().to(device) for network in cascade]
