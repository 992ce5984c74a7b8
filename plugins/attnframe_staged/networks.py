"""What the features that run a pretrained network share."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
import pydantic
from numpy.typing import NDArray

from attnframe import FeatureProducer, Frame, WeightsError, file_digest, fit_long_side, resample, torch_threads

if TYPE_CHECKING:
    import torch

SMALLEST_INPUT_PX = 32
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_SD = np.array([0.229, 0.224, 0.225], np.float32)

Score = Annotated[float, pydantic.Field(ge=0, le=1)]
InputSide = Annotated[int, pydantic.Field(ge=64, le=4096)]

WITHOUT_HUB = "The preset 'staged-paper' uses networks that are not on the hub, and 'wave' uses none."
WITH_HUB = "The preset 'staged' is the same model with networks from the Hugging Face hub."


class NetworkFeature(FeatureProducer):
    """A map that is costly, and the same for every retina."""

    cached: ClassVar[bool] = True
    depends_on_view: ClassVar[bool] = False


class DownloadedFeature(NetworkFeature):
    """One whose weights do not come with a package."""

    weights: Path | None = None
    """A local file of the network's weights. Unset: they are downloaded once."""

    @pydantic.field_validator("weights")
    @classmethod
    def _exists(cls, weights: Path | None) -> Path | None:
        if weights and not weights.is_file():
            raise ValueError(f"there is no file {weights}. Correct the path, or leave it out to download the weights")
        return weights


def scaled_picture(frame: Frame, long_side_px: int) -> NDArray[np.uint8]:
    """The frame with that long side. A sliver is stretched, since the networks halve their input five times."""
    height, width = frame.full.shape[:2]
    return resample(frame.full, fit_long_side((width, height), long_side_px, smallest=SMALLEST_INPUT_PX))


def as_batch(picture: NDArray[np.uint8], device: str, *, standardize: bool = True) -> torch.Tensor:
    """A batch of one picture in 0..1, or in standard scores of ImageNet's colours."""
    import torch

    values = picture / np.float32(255)
    if standardize:
        values = (values - IMAGENET_MEAN) / IMAGENET_SD
    return torch.from_numpy(values[None]).permute(0, 3, 1, 2).to(device)


def prepared(network: Any, device: str) -> Any:
    """A convolutional network, ready for inference."""
    import torch

    for layer in network.modules():
        # Dilation means nothing to a 1 x 1 kernel, but it makes torch choose oneDNN on one thread, which is faster.
        if device == "cpu" and isinstance(layer, torch.nn.Conv2d) and layer.kernel_size == (1, 1):
            layer.dilation = (2, 2)
    return network.eval().to(device, memory_format=torch.channels_last)


@contextmanager
def serial_inference() -> Iterator[None]:
    """One thread, because the last bits of a result depend on their number. Workers spread images over the cores."""
    import torch

    with torch_threads(1), torch.inference_mode():
        yield


@contextmanager
def loading(path: Path, network: str) -> Iterator[None]:
    """Turns the many ways in which a damaged or foreign file fails to load into one message."""
    try:
        yield
    except Exception as error:
        raise WeightsError(
            f"{path} does not load as the weights of {network} ({type(error).__name__}). "
            "It may be cut short or belong to another network: replace it, or delete it to download it again."
        ) from error


def checkpoint(path: Path, published_sha256: str) -> Any:
    """A file of `torch.save`. The published ones are in a format from before 2020, which PyTorch reads only as a full
    pickle. That could run code, so it is allowed for the very file that is known, and for no other."""
    import torch

    return torch.load(path, map_location="cpu", weights_only=file_digest(path) != published_sha256)


def packaged_file(package: str, pattern: str) -> Path:
    """Weights that come inside an installed package, found without the seconds that importing it takes."""
    spec = importlib.util.find_spec(package)
    found = sorted(Path(spec.origin).parent.glob(pattern)) if spec and spec.origin else []
    if not found:
        raise WeightsError(f"The package {package} and its weights ({pattern}) are missing. Install it again.")
    return found[-1]
