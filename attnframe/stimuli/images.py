"""Image files and arrays as 8-bit RGB, the way a viewer shows them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from attnframe.core.maps import Pixels, as_array
from attnframe.core.view import Size
from attnframe.support.errors import InputError
from attnframe.support.limits import MAX_PIXELS

SUFFIXES = frozenset(
    [".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm",
     ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"]
)  # fmt: skip
# What holds a picture that cannot be read. Such a file is named as a failure, and not passed over.
UNREADABLE = {
    **dict.fromkeys([".heic", ".heif"], "a HEIC photo"),
    **dict.fromkeys([".ai", ".emf", ".eps", ".svg", ".svgz", ".wmf"], "a vector drawing (SVG, EPS or the like)"),
    **dict.fromkeys([".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"], "a camera's raw file"),
    **{f".{kind.lower()}": f"in the format {kind}" for kind in ("EXR", "HDR", "JXL", "PCX", "PSD", "TGA", "XCF")},
    ".pdf": "a PDF document",
}
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
_QUARTER_TURNS = (5, 6, 7, 8)
_NEARLY_WHITE, _GREY = 235, 128


def image_size(path: Path) -> Size:
    with _opened(path) as image:
        # Pillow's TIFF reader reports the upright size itself.
        turned = image.format != "TIFF" and _orientation(image) in _QUARTER_TURNS
        return (image.height, image.width) if turned else image.size


def read_image(path: Path) -> Pixels:
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return _shown(image, str(path))


def from_array(array: Any, name: str = "The array") -> Pixels:
    """A copy of a Pillow image, or of a grey, RGB or RGBA array or tensor: uint8, uint16, bool, or floats in 0..1."""
    if isinstance(array, Image.Image):
        check_pixels(array.size, name)
        return _shown(ImageOps.exif_transpose(array), name)
    values = as_array(array)
    if values.ndim == 2:
        values = values[..., None]
    if values.ndim != 3 or values.shape[2] not in (1, 3, 4) or not values.size or values.dtype.kind not in "buif":
        raise InputError(
            f"{name} should hold numbers as [row, column] or [row, column, 3 or 4 channels], "
            f"not {values.dtype} of shape {tuple(np.shape(array))}."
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
        return _on_ground(Image.fromarray(values[..., :3]), Image.fromarray(values[..., 3]))
    if values.shape[2] == 3 and values.strides[2] == -1:
        # `bgr[..., ::-1]`, which NumPy would copy byte by byte at ten times the cost.
        return cast(Pixels, cv2.cvtColor(values[..., ::-1], cv2.COLOR_BGR2RGB))
    return np.repeat(values, 3, axis=2) if values.shape[2] == 1 else np.array(values, order="C")


def check_pixels(size: Size, name: str) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"{name} is {size[0]} x {size[1]}, above the limit of {MAX_PIXELS:,} pixels. Shrink it.")


def _shown(upright: Image.Image, name: str) -> Pixels:
    if upright.mode.startswith("I"):
        levels = np.asarray(upright)
        if levels.min() < 0 or levels.max() > 65535:
            raise InputError(f"{name} holds 32-bit levels of no known range. Save it with 8 or 16 bits.")
        return from_array(levels.astype(np.uint16), name)
    if upright.mode == "F":
        return from_array(np.asarray(upright), name)
    if upright.has_transparency_data:
        return _on_ground(_to_srgb(upright), upright.convert("RGBA").getchannel("A"))
    return np.asarray(_to_srgb(upright))


def _on_ground(colours: Image.Image, opacity: Image.Image) -> Pixels:
    """White lies behind what is transparent, or grey where a third of a cut-out shape would vanish on white."""
    cover = np.asarray(opacity)
    ink, pale_ink = cover.sum(), cover.sum(where=np.asarray(colours.convert("L")) >= _NEARLY_WHITE)
    vanishes = pale_ink > ink / 3 and ink < 0.95 * 255 * cover.size
    shown = Image.new("RGB", colours.size, (_GREY,) * 3 if vanishes else "white")
    shown.paste(colours, mask=opacity)
    return np.asarray(shown)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    if kind := UNREADABLE.get(path.suffix.lower()):
        raise InputError(f"{path} is {kind}, which cannot be read. Export it as PNG or JPEG, or move it away.")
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
        except OSError, ImageCms.PyCMSError:
            pass  # Viewers ignore a profile that is broken or made for other channels.
    return image if image.mode == "RGB" else image.convert("RGB")
