import pytest

from tests.workflows.toy import Toy


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTNFRAME_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ATTNFRAME_TEST_CALLS", str(tmp_path / "calls"))
    return Toy(tmp_path)
