import numpy as np
import pytest
from PIL import Image, ImageCms

import attnframe
from attnframe import InputError, Stimulus, UsageError
from attnframe.stimuli import find_stimuli

RGB = np.random.default_rng(0).integers(0, 256, (30, 40, 3), dtype=np.uint8)
GREY = RGB[..., 0]
# How a camera stores the upright picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def shown(image, path, **options):
    image.save(path, **options)
    stimulus = Stimulus.of(path)
    picture = stimulus.picture()
    assert stimulus.size == picture.shape[1::-1]
    return picture


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".jpg"])
def test_exif_rotation(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(np.ascontiguousarray(STORED[orientation](RGB)))
    options = {".webp": {"lossless": True}, ".jpg": {"quality": 100, "subsampling": 0}}.get(suffix, {})
    picture = shown(stored, tmp_path / f"a{suffix}", exif=exif, **options)
    np.testing.assert_allclose(picture, RGB.astype(int), atol=5 if suffix == ".jpg" else 0)


@pytest.mark.parametrize("suffix", [".png", ".TIFF", ".pgm"])
@pytest.mark.parametrize("levels", [GREY, GREY.astype(np.uint16) * 257], ids=["8", "16"])
def test_grey_of_8_and_16_bits(tmp_path, suffix, levels):
    assert (shown(Image.fromarray(levels), tmp_path / f"a{suffix}") == GREY[..., None]).all()


def test_palette_and_cmyk(tmp_path):
    palette = Image.fromarray(RGB).quantize(16)
    expected = np.reshape(palette.getpalette(), (-1, 3))[np.asarray(palette)]
    assert (shown(palette, tmp_path / "a.png") == expected).all()
    inks = Image.frombytes("CMYK", (40, 30), np.dstack([255 - RGB, 0 * GREY]).tobytes())
    assert (shown(inks, tmp_path / "a.tif") == RGB).all()


def test_what_is_transparent_is_white_whatever_lies_under_it(tmp_path):
    alpha = np.where(GREY > 128, 255, 0).astype(np.uint8)
    expected = np.where(alpha[..., None], RGB, 255)
    assert (shown(Image.fromarray(np.dstack([RGB, alpha])), tmp_path / "a.png") == expected).all()
    assert (Stimulus.of(np.dstack([RGB, alpha])).picture() == expected).all()
    grey = shown(Image.fromarray(np.dstack([GREY, alpha])), tmp_path / "b.png")
    assert (grey == expected[..., :1]).all()


def test_a_colour_profile_that_does_not_fit_is_ignored(tmp_path):
    lab = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    for profile in (lab, b"broken"):
        assert (shown(Image.fromarray(RGB), tmp_path / "a.png", icc_profile=profile) == RGB).all()


def test_arrays_of_any_usual_type_give_one_result():
    pipeline = attnframe.load("wave").with_overrides({"observers": 1})
    expected = pipeline.run(RGB).scanpaths[0]
    for array in (
        RGB / 255,
        (RGB / 255).astype(np.float32),
        RGB.astype(int),
        np.asfortranarray(RGB),
        Image.fromarray(RGB),
    ):
        np.testing.assert_array_equal(pipeline.run(array).scanpaths[0], expected)


@pytest.mark.parametrize(
    ("array", "cause"),
    [(RGB * 1.0, "0..1"), (np.full((4, 4), np.nan), "nan"), (RGB.T, "channels"), (np.zeros((0, 4)), "shape")],
)
def test_an_ambiguous_array_is_refused(array, cause):
    with pytest.raises(InputError, match=cause):
        Stimulus.of(array)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp"])
def test_a_cut_off_image_is_refused_by_name(tmp_path, suffix):
    Image.fromarray(np.tile(RGB, (4, 4, 1))).save(path := tmp_path / f"cut{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match=path.name):
        Stimulus.of(path).picture()


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
    with pytest.raises(InputError, match="limit"):
        Stimulus.of(tmp_path / "huge.pgm").picture()


def test_a_folder_as_users_keep_it(tmp_path):
    names = ["B.JPG", "a b.png", "sub/猫.webp"]
    for name in [*names, "notes.txt", "._a b.png", ".thumbs/a.png", "attnframe-results/x/scanpaths/a.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert [each.name for each in find_stimuli([tmp_path, tmp_path / "B.JPG"])] == names


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "1.jpg").touch()
    assert [each.name for each in find_stimuli([tmp_path / "a", tmp_path / "b"])] == ["a/1.jpg", "b/1.jpg"]
    with pytest.raises(UsageError, match="does not exist"):
        find_stimuli([tmp_path / "c"])
