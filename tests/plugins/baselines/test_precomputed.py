from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe.stimuli import find_stimuli
from tests.stimuli.test_video import encode

DENSITY = np.zeros((10, 20))
DENSITY[2, 15], DENSITY[8, 1] = 0.8, 0.2


@pytest.fixture
def study(tmp_path):
    """A stimulus in a subfolder, and a way to read its map through a spec file."""
    for folder in "stimuli/street", "maps/street":
        (tmp_path / folder).mkdir(parents=True)
    Image.new("RGB", (200, 100)).save(tmp_path / "stimuli/street/v1.2.jpg")
    (tmp_path / "theirs.yaml").write_text("extends: itti\nfeatures: {saliency: {use: precomputed, folder: maps}}")

    def read(**settings):
        overrides = {"features.saliency": {"normalize": "max", **settings}, "retina": {"long_side": 20}}
        (stimulus,) = find_stimuli([tmp_path / "stimuli"])
        return attnframe.load(tmp_path / "theirs.yaml").with_overrides(overrides).feature_maps(stimulus)["saliency"]

    return tmp_path / "maps/street", read


def save(path, values):
    np.save(path, values) if path.suffix == ".npy" else Image.fromarray(values).save(path)


@pytest.mark.parametrize(
    ("name", "values", "settings"),
    [
        ("v1.2.npy", DENSITY, {}),
        ("v1.2.jpg.npy", DENSITY[None, None], {}),
        (
            "v1.2.npy",
            np.log(DENSITY, out=np.full_like(DENSITY, -np.inf), where=DENSITY > 0) - 900,
            {"log_density": True},
        ),
        ("v1.2.png", (250 * DENSITY).astype(np.uint8), {}),
        ("v1.2.png", (60_000 * DENSITY).astype(np.uint16), {}),
        ("v1.2.png", np.dstack([250 * DENSITY] * 3).astype(np.uint8), {}),
        ("v1.2_map.tif", DENSITY.astype(np.float32), {"suffix": "_map"}),
    ],
)
def test_every_form_gives_the_same_map(study, name, values, settings):
    folder, read = study
    save(folder / name, values)
    assert read(**settings) == pytest.approx(DENSITY / 0.8)


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({}, {}, r"no map for street/v1\.2\.jpg\. Add street/v1\.2\.png"),
        ({"v1.2.npy": DENSITY, "v1.2.png": np.zeros((2, 2), np.uint8)}, {}, "several maps"),
        ({"v1.2.npy": DENSITY - 5}, {}, "set log_density to true"),
        ({"v1.2.png": np.zeros((2, 2), np.uint8)}, {"log_density": True}, "Set log_density to false"),
        ({"v1.2.npy": DENSITY + np.nan}, {}, "not finite"),
        ({"v1.2.npy": DENSITY - np.inf}, {"log_density": True}, "not finite"),
        ({"v1.2.png": np.full((2, 2, 3), (255, 0, 0), np.uint8)}, {}, "not a grey map"),
        ({"v1.2.npy": np.array([[None]])}, {}, "cannot be read"),
    ],
)
def test_a_wrong_map_is_refused(study, files, settings, message):
    folder, read = study
    for name, values in files.items():
        save(folder / name, values)
    with pytest.raises(attnframe.InputError, match=message):
        read(**settings)


def test_a_missing_folder_is_refused_before_anything_runs(study):
    with pytest.raises(attnframe.SpecError, match=r"features\.saliency\.folder"):
        study[1](folder="nowhere")


@pytest.fixture
def clip(tmp_path):
    """Fifty frames, maps whose peak is in the column of the frame's number, and the column of each mass's peak."""
    (tmp_path / "maps").mkdir()
    path = encode(tmp_path / "walk.mp4")

    def peaks():
        changes = {
            "features.saliency": {"use": "precomputed", "folder": "maps"},
            "retina": {"size": [50, 8], "long_side": None},
        }
        masses = attnframe.load("itti", overrides=changes).masses(path)
        return [int(mass.array()[0].argmax()) for mass, *_ in masses]

    return np.eye(50, dtype=np.uint8)[:, None].repeat(8, axis=1) * 255, peaks


def save_numbered(maps, first=1):
    Path("maps/walk").mkdir()
    for number, values in enumerate(maps, first):
        save(Path(f"maps/walk/model2_frame{number}.png"), values)


@pytest.mark.slow
@pytest.mark.parametrize("write", [save_numbered, lambda maps: np.save("maps/walk.npy", maps[:, None])])
def test_a_video_can_have_a_map_for_each_frame(clip, write):
    maps, peaks = clip
    write(maps)
    assert peaks() == list(range(50))


def test_maps_that_do_not_line_up_with_the_frames_are_refused(clip):
    maps, peaks = clip
    save_numbered(maps[1:], first=0)
    with pytest.raises(attnframe.InputError, match=r"49 maps, and walk\.mp4 has 50 frames"):
        peaks()
    save(Path("maps/walk/model2_frame50.png"), maps[0])
    with pytest.raises(attnframe.InputError, match=r"frame50\.png is out of turn"):
        peaks()
