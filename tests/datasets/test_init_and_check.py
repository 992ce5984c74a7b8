import re

import numpy as np
import pytest
from PIL import Image

from attnframe import load_dataset
from attnframe.pictures.scanpaths import COLOURS
from tests.datasets import exports
from tests.datasets.exports import assert_is_truth, study, table
from tests.datasets.studies import make_study


def initialised(cli, folder, write):
    (study(folder, write) / "dataset.yaml").unlink(missing_ok=True)
    result = cli("dataset", "init", folder)
    assert result.exit_code == 0, result.output
    return result.stdout, folder / "dataset.yaml"


def use(path, key):
    path.write_text(re.sub(f"# ({key}:)", r"\1", path.read_text()).replace("WIDTH, HEIGHT", "1280, 1024"))


@pytest.mark.parametrize("write", [exports.asc, exports.pro_lab, exports.pupil_cloud])
@pytest.mark.slow
def test_init_leaves_nothing_to_say_where_the_files_say_it_all(cli, tmp_path, write):
    said, path = initialised(cli, tmp_path, write)
    assert "Still to say" not in said
    assert "Trials: 4, on 2 stimuli, by 'ann', 'bob'." in path.read_text()
    assert_is_truth(load_dataset(tmp_path))


def test_init_asks_for_the_screen_and_finds_out_the_rest(cli, tmp_path):
    said, path = initialised(cli, tmp_path, exports.data_viewer)
    assert "Still to say: the size of the screen" in said
    assert "The stimulus is named by 'shown'." in said
    use(path, "size_px")
    assert_is_truth(load_dataset(tmp_path))


def test_init_guesses_at_an_unknown_table_in_comments(cli, tmp_path):
    def write(folder, person):
        rows = [(name, person, *row) for _, name, _, scanpath in exports.trials(person) for row in scanpath]
        table(folder / "data" / f"{person}.csv", ["Image", "Subject", "Fix X", "Fix Y", "Start", "Dur"], rows)

    said, path = initialised(cli, tmp_path, write)
    assert "Still to say" in said
    use(path, "columns")
    use(path, "time_unit")
    assert_is_truth(load_dataset(tmp_path))


def test_init_loses_no_earlier_settings(cli, tmp_path):
    _, path = initialised(cli, tmp_path, exports.studio)
    path.write_text("duration_s: 9")
    assert cli("dataset", "init", tmp_path).exit_code == 2
    assert cli("dataset", "init", tmp_path, "--overwrite").exit_code == 0
    assert (tmp_path / "dataset.yaml.bak").read_text() == "duration_s: 9"


def test_check_counts_for_each_observer(cli, tmp_path):
    rows = [
        ("a.png", "ann", 0, 10, 20, 0, 0.2),
        ("a.png", "ann", 1, 900, 20, 0.3, 0.2),
        ("a.png", "bob", 0, 0, 0, 0, 0.2),
    ]
    lines = cli("dataset", "check", make_study(tmp_path / "study", rows)).stdout.splitlines()
    start = lines.index("observer  trials  fixations  (a)  (b)  (c)")
    assert [line.split() for line in lines[start + 1 : start + 3]] == [
        ["ann", "1", "1", "0", "1", "0"],
        ["bob", "0", "0", "1", "0", "1"],
    ]
    assert lines[start + 4] == "(b) Fixations left out for lying off the image"


def test_check_draws_gaze_that_is_refused_as_misplaced(cli, tmp_path):
    rows = [("a.png", observer, 0, 680, 240, 0, 0.2) for observer in range(40)]
    result = cli("dataset", "check", make_study(tmp_path / "study", rows), "--out", "out")
    assert result.exit_code == 1
    assert "study-gaze.png shows the gaze" in result.stderr
    picture = np.asarray(Image.open(tmp_path / "out/study-gaze.png"))
    _, columns = np.nonzero((picture == COLOURS[1]).all(axis=2))
    assert columns.min() > np.nonzero((picture == 128).all(axis=2)[100:].any(axis=0))[0].max()
