import re
from pathlib import Path

import numpy as np
from PIL import Image

from attnframe import load_dataset
from attnframe.datasets.settings import StudySettings
from tests.datasets.studies import only_scanpath

PAGE = (Path(__file__).parents[2] / "docs/datasets.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_the_settings_are_valid(tmp_path):
    files = []
    for block in blocks("yaml"):
        (tmp_path / "dataset.yaml").write_text(block, encoding="utf-8")
        files.append(StudySettings.read(tmp_path / "dataset.yaml").table.file)
    assert files == ["fixations.csv", "export.tsv", "report.txt"]


def test_a_strangers_reader_gets_the_common_rules(tmp_path):
    (tmp_path / "my_set.py").write_text(blocks("python")[-1], encoding="utf-8")
    (tmp_path / "images").mkdir()
    Image.new("RGB", (64, 48)).save(tmp_path / "images/a.png")
    (tmp_path / "gaze/a.png").mkdir(parents=True)
    np.save(tmp_path / "gaze/a.png/ann.npy", [[10, 20, 0, 0.2], [70, 20, 0.3, 0.2], [10, 20, 4.5, 0.2]])
    dataset = load_dataset("my-set", tmp_path, "train", plugins=[tmp_path / "my_set.py"])
    assert only_scanpath(dataset).tolist() == [[10, 20, 0, 0.2]]
