from pathlib import Path

import pytest

from tests.evaluation.support import spotted_study


@pytest.fixture(autouse=True)
def without_figures(tmp_path, monkeypatch):
    """In a scratch folder. Figures take most of a small comparison's time, and the report's own tests draw them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("attnframe.report.page._figures", lambda *_: {})


@pytest.fixture
def study(without_figures):
    return spotted_study(Path("study"))
