"""Maps that another program made."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pydantic
from numpy.typing import NDArray

from attnframe import FeatureProducer, Frame, InputError, Stimulus, View

EXTENSIONS = (".npy", ".png", ".jpg", ".jpeg", ".tif", ".tiff")


class Precomputed(FeatureProducer):
    """Reads each stimulus's map from a folder: this is how DeepGaze, SAM-ResNet, GBVS and the like come in.

    The map of `street/01.jpg` is `street/01.png` or `street/01.jpg.png` below the folder, or the same with `.npy`,
    `.jpg` or `.tif`. It is grey, of any size, and covers the whole stimulus. A video may have one for each frame:
    numbered files in a folder `street/01`, or a `.npy` of [frame, row, column].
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
        endings = (*EXTENSIONS, "") if view.is_video else EXTENSIONS
        return sorted({self.folder / f"{name}{self.suffix}{ending}" for name in names for ending in endings})

    def named_paths(self) -> list[Path]:
        """Editing one map renews that stimulus's result alone."""
        return []

    def compute(self, frame: Frame) -> NDArray[Any]:
        if (key := (self.name, self.folder, self.suffix)) not in frame.memory:
            frame.memory[key] = _maps_in(self._find(frame.view), frame.view)
        path, values = frame.memory[key](frame.index)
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
        found = [path for path in self.files(view) if path.is_dir() or (path.suffix in EXTENSIONS and path.is_file())]
        if not found:
            example = f"{PurePosixPath(view.name).with_suffix('')}{self.suffix}"
            raise InputError(f"{self.folder} has no map for {view.name}. Add {example}.png or .npy, or set suffix.")
        if len(found) > 1:
            names = " and ".join(path.name for path in found)
            raise InputError(f"{self.folder} has several maps for {view.name}: {names}. Keep one.")
        return found[0]


def _maps_in(path: Path, view: View) -> Callable[[int], tuple[Path, NDArray[Any]]]:
    """Gives the map of a frame, and the file that it is from."""
    if path.is_dir():
        files = _numbered(path)
        _check_count(path, len(files), view)
        return lambda index: (file := _at(files, index, path), _grey(file, _read(file)))
    values = _read(path)
    if view.is_video and path.suffix == ".npy" and values.ndim == 3 and values.shape[2] != 3:
        _check_count(path, len(values), view)
        return lambda index: (path, _grey(path, np.array(_at(values, index, path))))
    only = _grey(path, np.array(values))
    return lambda index: (path, only)


def _numbered(folder: Path) -> list[Path]:
    """In the order of the last number in their names, which must count up without a gap."""
    files = [each for each in folder.iterdir() if each.suffix.lower() in EXTENSIONS and not each.name.startswith(".")]
    numbers = {each: int(found[-1]) if (found := re.findall(r"\d+", each.stem)) else None for each in files}
    files.sort(key=lambda each: (numbers[each] or 0, each))
    for place, each in enumerate(files):
        if numbers[each] != (numbers[files[0]] or 0) + place:
            raise InputError(
                f"The maps in {folder} should count up by frame, with no gap or repeat: {each.name} is out of turn."
            )
    return files


def _check_count(path: Path, count: int, view: View) -> None:
    """Maps made at another frame rate, or without the first frames, would be scored against the wrong moments."""
    if view.path and count != (frames := sum(1 for _ in Stimulus.of(view.path).frames())):
        raise InputError(f"{path} holds {count} maps, and {view.name} has {frames} frames. Give each frame one map.")


def _at(maps: Sequence[Any] | NDArray[Any], index: int, path: Path) -> Any:
    if index >= len(maps):
        raise InputError(f"{path} holds only {len(maps)} maps, and more frames are shown. Give each frame one map.")
    return maps[index]


def _read(path: Path) -> NDArray[Any]:
    from PIL import Image

    try:
        if path.suffix.lower() == ".npy":
            values = np.load(path, mmap_mode="r")
            # Networks leave axes for the batch and the channel.
            return values.squeeze() if values.ndim > 2 else values
        with Image.open(path) as image:
            return np.asarray(image if image.getbands() in {("L",), ("I",), ("F",)} else image.convert("RGB"))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} cannot be read as a map: {error}") from error


def _grey(path: Path, values: NDArray[Any]) -> NDArray[Any]:
    if values.ndim == 3 and values.shape[2] == 3 and (values == values[..., :1]).all():
        values = values[..., 0]
    if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "buif":
        raise InputError(
            f"{path} is not a grey map: it holds {values.dtype} in the shape {values.shape}. "
            "Save one number for each pixel, since the colours of a heat map are not in order of brightness."
        )
    return np.asarray(values)
