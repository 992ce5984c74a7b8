from pathlib import PureWindowsPath

import numpy as np
import pytest
from PIL import Image, ImageCms

import attnframe
from attnframe import InputError, Stimulus, UsageError
from attnframe.stimuli import find_stimuli
from attnframe.stimuli.discovery import names_below_shared_folder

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


@pytest.mark.parametrize("name", ["turned.jpg", "turned.tif", "16.png", "floats.tif", "palette.gif", "clear.png"])
def test_a_pillow_image_is_seen_as_its_file_is(name):
    exif = Image.Exif()
    exif[0x0112] = 6
    arrays = {"16": GREY.astype(np.uint16) * 200, "floats": GREY / np.float32(255), "clear": np.dstack([RGB, GREY])}
    Image.fromarray(arrays.get(name.partition(".")[0], RGB)).save(name, **({"exif": exif} if "turned" in name else {}))
    with Image.open(name) as image:
        for _ in range(2):
            np.testing.assert_array_equal(Stimulus.of(image).picture(), Stimulus.of(name).picture())


@pytest.mark.slow
def test_a_tensor_that_needs_gradients_or_is_bfloat16_is_read():
    import torch

    tensor = torch.tensor(RGB / 255, requires_grad=True)
    assert (Stimulus.of(tensor * 1).picture() == RGB).all()
    np.testing.assert_allclose(Stimulus.of(tensor.bfloat16()).picture(), RGB.astype(int), atol=1)
    live = attnframe.load("wave").start(size=(40, 30))
    assert live.step(tensor, time_s=0, maps={"details": tensor[..., 0].bfloat16()}).time_s == 0


def test_a_white_logo_on_transparency_is_seen_on_grey():
    logo = np.full((40, 40, 4), (255, 255, 255, 0), np.uint8)
    logo[10:30, 10:30, 3] = 255
    logo[15:20, 15:20, :3] = 0
    Image.fromarray(logo).save("logo.png")
    for picture in (Stimulus.of("logo.png").picture(), Stimulus.of(logo).picture()):
        assert picture[[0, 11, 16], [0, 11, 16], 0].tolist() == [128, 255, 0]


def test_pictures_that_cannot_be_read_are_each_named_with_the_true_reason(cli, photos):
    for name in ("a.pdf", "b.SVG", "c.heic"):
        (photos / name).write_text("whatever")
    result = cli("run", "random", photos, "--workers", 1)
    assert (result.exit_code, "4 stimuli" in result.stdout, "damaged" in result.stderr) == (1, True, False)
    assert all(each in result.stderr for each in ("a.pdf is a PDF", "b.SVG is a vector drawing", "c.heic is a HEIC"))


def test_files_of_one_name_on_two_drives_are_told_apart():
    def names(*paths):
        return names_below_shared_folder(list(map(PureWindowsPath, paths)))

    assert names("C:/lab/1.jpg", "D:/lab/1.jpg", "//nas/eye/1.jpg") == ["C/lab/1.jpg", "D/lab/1.jpg", "nas_eye/1.jpg"]
    assert names("C:/lab/a/1.jpg", "C:/lab/b/1.jpg") == ["a/1.jpg", "b/1.jpg"]
