import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import attnframe

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def require(present, reason):
    """Skips a test on a machine that lacks something, but never in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data():
    """The folder of real images, videos and human gaze."""
    require(SHARED_DATA.is_dir(), f"{SHARED_DATA} is missing")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of maps."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ATTNFRAME_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def portrait():
    """A photo that ships with matplotlib."""
    return attnframe.sample_photo()


@pytest.fixture
def cli():
    """Calls the real command line in this process, and returns its result."""
    from typer.testing import CliRunner

    from attnframe.cli import app

    return lambda *arguments: CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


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
