import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def photos(tmp_path, portrait):
    """A folder of four different pictures."""
    (folder := tmp_path / "photos").mkdir()
    pixels = np.asarray(Image.open(portrait).resize((128, 150)))
    for turns in range(4):
        Image.fromarray(np.rot90(pixels, turns)).save(folder / f"{turns}.png")
    return folder


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
