"""Image files and arrays as 8-bit RGB, the way a viewer shows them."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from attnframe.core.maps import Pixels
from attnframe.core.view import Size
from attnframe.support.errors import InputError
from attnframe.support.limits import MAX_PIXELS

SUFFIXES = frozenset(
    [".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm",
     ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"]
)  # fmt: skip
# Listed so that a folder of them is reported, not passed over.
UNSUPPORTED_SUFFIXES = frozenset([".heic", ".heif"])
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
_QUARTER_TURNS = (5, 6, 7, 8)


def image_size(path: Path) -> Size:
    with _opened(path) as image:
        # Pillow's TIFF reader reports the upright size itself.
        turned = image.format != "TIFF" and _orientation(image) in _QUARTER_TURNS
        return (image.height, image.width) if turned else image.size


def read_image(path: Path) -> Pixels:
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):
            levels = np.asarray(image)
            if levels.min() < 0 or levels.max() > 65535:
                raise InputError(f"{path} holds 32-bit levels of no known range. Save it with 8 or 16 bits.")
            return from_array(levels.astype(np.uint16), str(path))
        if image.mode == "F":
            return from_array(np.asarray(image), str(path))
        if image.has_transparency_data:
            colours = _to_srgb(image)
            shown = Image.new("RGB", image.size, "white")
            shown.paste(colours, mask=image.convert("RGBA").getchannel("A"))
            return np.asarray(shown)
        return np.asarray(_to_srgb(image))


def from_array(array: Any, name: str = "The array") -> Pixels:
    """A copy of a grey, RGB or RGBA array: uint8, uint16, bool, or floats in 0..1."""
    values = np.asarray(array.convert("RGBA") if isinstance(array, Image.Image) else array)
    if values.ndim == 2:
        values = values[..., None]
    if values.ndim != 3 or values.shape[2] not in (1, 3, 4) or not values.size or values.dtype.kind not in "buif":
        raise InputError(
            f"{name} should hold numbers as [row, column] or [row, column, 3 or 4 channels], "
            f"not {values.dtype} of shape {np.shape(array)}."
        )
    check_pixels((values.shape[1], values.shape[0]), name)
    if values.dtype != np.uint8:
        top = 65535 if values.dtype == np.uint16 else 255 if values.dtype.kind in "ui" else 1
        low, high = float(values.min()), float(values.max())
        if not (low >= -1e-3 and high <= top + 1e-3):
            raise InputError(
                f"{name} holds {values.dtype} from {low:g} to {high:g}, but should lie in 0..{top}. "
                "Give floats in 0..1, or uint8."
            )
        values = np.rint(values.astype(np.float32) * (255 / top)).astype(np.uint8)
    if values.shape[2] == 4:
        cover = values[..., 3:] / np.float32(255)
        return np.rint(values[..., :3] * cover + 255 * (1 - cover)).astype(np.uint8)
    if values.shape[2] == 3 and values.strides[2] == -1:
        # `bgr[..., ::-1]`, which NumPy would copy byte by byte at ten times the cost.
        return cast(Pixels, cv2.cvtColor(values[..., ::-1], cv2.COLOR_BGR2RGB))
    return np.repeat(values, 3, axis=2) if values.shape[2] == 1 else np.array(values, order="C")


def check_pixels(size: Size, name: str) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"{name} is {size[0]} x {size[1]}, above the limit of {MAX_PIXELS:,} pixels. Shrink it.")


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            # MAX_PIXELS is the limit here, and damage that matters raises.
            warnings.simplefilter("ignore")
            with Image.open(path, formats=_FORMATS) as image:
                check_pixels(image.size, str(path))
                if image.format in ("GIF", "PNG", "WEBP", "AVIF") and getattr(image, "is_animated", False):
                    raise InputError(f"{path} is an animation. Convert it to a video, or save one frame.")
                yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is above the limit of {MAX_PIXELS:,} pixels. Shrink it.") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{path} is damaged, or not in a format that can be read: {', '.join(_FORMATS)}.") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{path} cannot be read as an image: {error}.") from error


def _orientation(image: Image.Image) -> Any:
    return image.getexif().get(ExifTags.Base.Orientation)


def _to_srgb(image: Image.Image) -> Image.Image:
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("LA" if image.mode == "LA" else "RGBA").convert("L" if image.mode == "LA" else "RGB")
    if embedded := image.info.get("icc_profile"):
        try:
            profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
            if "sRGB" not in ImageCms.getProfileDescription(profile):
                converted = ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"), outputMode="RGB")
                image = converted or image
        except (OSError, ImageCms.PyCMSError):
            pass  # Viewers ignore a profile that is broken or made for other channels.
    return image if image.mode == "RGB" else image.convert("RGB")
