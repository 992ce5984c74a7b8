"""Maps that another program made."""

from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pydantic
from numpy.typing import NDArray

from attnframe import FeatureProducer, Frame, InputError, View

EXTENSIONS = (".npy", ".png", ".jpg", ".jpeg", ".tif", ".tiff")


class Precomputed(FeatureProducer):
    """Reads each stimulus's map from a folder: this is how DeepGaze, SAM-ResNet, GBVS and the like come in.

    The map of `street/01.jpg` is `street/01.png` or `street/01.jpg.png` below the folder, or the same with `.npy`,
    `.jpg` or `.tif`. It is grey, of any size, and covers the whole stimulus.
    """

    name = "precomputed"
    reads_conditions = ()

    folder: Path
    """Where the maps are."""
    suffix: str = ""
    """What the program added to each name before the extension, such as `_saliency`."""
    log_density: bool = False
    """The files hold natural logarithms, as DeepGaze gives them."""

    @pydantic.field_validator("folder")
    @classmethod
    def _exists(cls, folder: Path) -> Path:
        if not folder.is_dir():
            raise ValueError(f"there is no folder {folder}. A path is relative to the spec file that sets it")
        return folder

    def files(self, view: View) -> list[Path]:
        names = view.name, str(PurePosixPath(view.name).with_suffix(""))
        return sorted({self.folder / f"{name}{self.suffix}{extension}" for name in names for extension in EXTENSIONS})

    def named_paths(self) -> list[Path]:
        """Editing one map renews that stimulus's result alone."""
        return []

    def compute(self, frame: Frame) -> NDArray[Any]:
        path = self._find(frame.view)
        values = _read(path)
        if self.log_density:
            if values.dtype.kind != "f":
                raise InputError(f"{path} holds whole numbers, which are not log densities. Set log_density to false.")
            with np.errstate(invalid="ignore"):
                values = np.exp(values - values.max())
        if not np.isfinite(values).all():
            raise InputError(f"{path} holds values that are not finite. Replace them in the program that made it.")
        if values.min() < 0:
            raise InputError(f"{path} holds negative values. If they are log densities, set log_density to true.")
        return values

    def _find(self, view: View) -> Path:
        found = [path for path in self.files(view) if path.is_file()]
        if not found:
            example = f"{PurePosixPath(view.name).with_suffix('')}{self.suffix}"
            raise InputError(f"{self.folder} has no map for {view.name}. Add {example}.png or .npy, or set suffix.")
        if len(found) > 1:
            names = " and ".join(path.name for path in found)
            raise InputError(f"{self.folder} has several maps for {view.name}: {names}. Keep one.")
        return found[0]


def _read(path: Path) -> NDArray[Any]:
    from PIL import Image

    try:
        if path.suffix == ".npy":
            values = np.load(path)
            # Networks leave axes for the batch and the channel.
            values = values.squeeze() if values.ndim > 2 else values
        else:
            with Image.open(path) as image:
                values = np.asarray(image if image.getbands() in {("L",), ("I",), ("F",)} else image.convert("RGB"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} cannot be read as a map: {error}") from error
    if values.ndim == 3 and values.shape[2] == 3 and (values == values[..., :1]).all():
        values = values[..., 0]
    if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "buif":
        raise InputError(
            f"{path} is not a grey map: it holds {values.dtype} in the shape {values.shape}. "
            "Save one number for each pixel, since the colours of a heat map are not in order of brightness."
        )
    return values
