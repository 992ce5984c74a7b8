import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from attnframe import load_dataset
from attnframe.datasets import Detection
from attnframe.datasets.settings import Columns, Screen, StudySettings, TableFormat
from tests.datasets import exports
from tests.datasets.studies import only_scanpath


def page(name):
    return (Path(__file__).parents[2] / f"docs/{name}.md").read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", ["datasets", "formats", "samples"])
def test_the_settings_are_valid(tmp_path, name):
    assert blocks(name, "yaml")
    for block in blocks(name, "yaml"):
        (tmp_path / "dataset.yaml").write_text(block, encoding="utf-8")
        assert StudySettings.read(tmp_path / "dataset.yaml") != StudySettings()


def test_every_setting_is_explained():
    keys = [key for model in (Screen, TableFormat, Columns) for key in model.model_fields]
    assert [key for key in keys if f"`{key}`" not in page("formats")] == []
    defaults = [f"`{key}` | {value:g} |" for key, value in Detection().stage().items() if key != "use"]
    assert [each for each in defaults if each not in page("samples")] == []


def test_a_strangers_reader_gets_the_common_rules(tmp_path):
    (tmp_path / "my_set.py").write_text(blocks("datasets", "python")[-1], encoding="utf-8")
    (tmp_path / "images").mkdir()
    Image.new("RGB", (64, 48)).save(tmp_path / "images/a.png")
    (tmp_path / "gaze/a.png").mkdir(parents=True)
    np.save(tmp_path / "gaze/a.png/ann.npy", [[10, 20, 0, 0.2], [70, 20, 0.3, 0.2], [10, 20, 4.5, 0.2]])
    dataset = load_dataset("my-set", tmp_path, "train", plugins=[tmp_path / "my_set.py"])
    assert only_scanpath(dataset).tolist() == [[10, 20, 0, 0.2]]


def test_a_strangers_format_is_recognised(tmp_path):
    def write(folder, person):
        rows = [
            [picture, zero + time, x and x / 800, y and y / 600]
            for _, picture, zero, scanpath in exports.trials(person)
            for time, x, y, _ in exports.samples(scanpath)
        ]
        exports.table(folder / f"{person}.csv", ["Slide", "Clock", "Gaze left X", "Gaze left Y"], rows)

    (tmp_path / "my_tracker.py").write_text(blocks("formats", "python")[-1], encoding="utf-8")
    dataset = load_dataset(exports.study(tmp_path / "study", write), plugins=[tmp_path / "my_tracker.py"])
    exports.assert_is_truth(dataset, within_px=1, within_ms=17)


@pytest.mark.slow
def test_the_tutorial_leads_to_a_report(cli, tmp_path):
    folder = exports.study(tmp_path / "my_study", exports.asc)
    for path, name in zip(sorted(folder.glob("raw/*")), ("p01", "p03"), strict=True):
        path.with_stem(name).write_text(path.read_text().replace("SYNCTIME", "photo_up").replace("group", "initial"))
        path.unlink()
    init, *others = (shlex.split(block)[1:] for block in blocks("tutorial-study", "sh"))
    assert cli(*init).exit_code == 0
    (folder / "dataset.yaml").write_text(blocks("tutorial-study", "yaml")[0] + "detection: {apply_to_models: true}")
    (folder / "trials.csv").write_text(blocks("tutorial-study", "csv")[0])
    for arguments in others:
        result = cli(*arguments, *["--workers", 1] * (arguments[0] == "compare"))
        assert result.exit_code == 0, result.output
    assert "novice" in Path("report/report.html").read_text(encoding="utf-8")
    assert "saccade_deg_per_s" in Path("report/comparison.json").read_text()
