import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import attnframe
from attnframe.workflows.rerun.command import rerun
from attnframe.workflows.sweep import sweep
from tests.evaluation.support import IMAGES, compare, gaze_rows, spotted_study, write_table
from tests.loose_plugins import write_feature

QUICK = ("--duration", 0.6, "--workers", 1)


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr("attnframe.report.page._figures", lambda *_: {})


@pytest.fixture
def first(cli, photos):
    """A run with a plugin that reads a file, whose spec file is gone."""
    Image.new("L", (8, 8), 9).save("mask.png")
    arguments = write_feature("return np.asarray(Image.open(self.mask)) * frame.grey.mean()", fields="mask: Path")
    options = ["--set", "features.mine.mask=mask.png", "--seed", 5, "--pixels-per-degree", 9, "--save", "gaze,saliency"]
    assert cli("run", arguments[0], photos, *arguments[1:], *options, *QUICK, "--out", "first").exit_code == 0
    Path("mine.yaml").unlink()
    return Path("first")


def files(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file() and ".attnframe" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in found if path.name != "run.json"}


@pytest.mark.slow
def test_a_run_gives_the_same_bytes(cli, first):
    again = cli("rerun", first, "--out", "again", "--workers", 1)
    assert again.exit_code == 0
    assert again.output.startswith(
        "Nothing on record has changed.\nThe results are the same, byte for byte (17 files)."
    )
    assert files("again") == files(first)


@pytest.mark.slow
def test_what_has_changed_is_named_before_the_verdict(cli, first, photos):
    shutil.copy(photos / "0.png", photos / "1.png")
    (photos / "3.png").unlink()
    Image.new("L", (16, 16), 9).save("mask.png")
    Path("mine.py").write_text(Path("mine.py").read_text() + "# edited\n")
    record = json.loads((first / "run.json").read_text())
    (first / "run.json").write_text(json.dumps(record | {"versions": record["versions"] | {"numpy": "1.0"}}))
    again = cli("rerun", first, "--out", "again", "--workers", 1)
    before, _, verdict = again.output.partition("The results differ")
    for words in ("have changed: '1.png'\n", "3.png'\n", "mask.png'\n", "mine.py'\n", "numpy was 1.0, and is"):
        assert words in before
    assert (again.exit_code, "rows differ, for '1.png', '3.png'\n" in verdict) == (1, True)


@pytest.mark.slow
def test_an_edited_result_is_not_taken_for_the_same(first):
    table = first / "fixations.csv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:-1]))
    assert rerun(first, "again", workers=1).differences == {"fixations.csv": "1 row is new, for '3.png'"}


def test_a_folder_of_maps_is_named_as_not_on_record(photos):
    Path("maps").mkdir()
    maps = attnframe.load("itti", overrides={"features.saliency": {"use": "precomputed", "folder": "maps"}})
    Image.open(photos / "0.png").convert("L").save("maps/0.png")
    attnframe.run(maps, photos / "0.png", "first", observers=1)
    assert rerun("first", "again").unknown == [f"the contents of '{Path('maps').absolute()}'"]


@pytest.mark.slow
def test_a_project_that_has_moved(first, photos):
    Path("moved").mkdir()
    for name in (first, photos, "mine.py", "mask.png"):
        shutil.move(name, "moved")
    done = rerun("moved/first", workers=1)
    assert (done.same, done.changes, done.folder) == (True, [], Path("attnframe-results/first-rerun"))


@pytest.mark.slow
def test_a_missing_plugin_can_be_named(first):
    Path("tools").mkdir()
    shutil.move("mine.py", "tools")
    with pytest.raises(attnframe.UsageError, match="--plugin"):
        rerun(first, "again")
    assert rerun(first, "again", plugins=["tools/mine.py"], workers=1).same


@pytest.mark.parametrize("arguments", [("first", "--out", "first", "--overwrite"), ("photos",)])
def test_the_first_folder_is_never_written_to(cli, first, arguments):
    before = files(first)
    assert (cli("rerun", *arguments).exit_code, files(first)) == (2, before)


@pytest.mark.slow
def test_a_sweep_under_conditions(photos):
    Path("starts.csv").write_text("start_x,start_y\n20,30\n100,90\n")
    sweep("center-gaussian", photos / "0.png", {"observers": [1, 2]}, "first", conditions="starts.csv", workers=1)
    assert rerun("first", "again", workers=1).same
    assert files("again") == files("first")


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"sweep": {"potential.drag": [10, 50]}, "by": "group", "windows": "0,0.5,2", "seed": 3, "duration_s": 1.5},
        {"fit": True, "folds": 2, "trials": 2, "overrides": {"potential.drag": 30}, "observers": 2},
    ],
)
def test_a_comparison_gives_the_same_bytes(options):
    study = spotted_study(Path("study"), [*IMAGES, "d.png"])
    (study / "trials.csv").write_text("observer,group\n0,a\n1,a\n2,b\n3,b\n")
    table = write_table(Path("theirs.csv"), gaze_rows([*IMAGES, "d.png"], observers=3, seed=1))
    compare(["wave", table], study, out="first", **options)
    done = rerun("first", "again", workers=1)
    assert (done.changes, done.unknown, done.differences, done.restyled) == ([], [], {}, [])
    tables = [{path.name: path.read_bytes() for path in Path(each).glob("*.csv")} for each in ("first", "again")]
    assert tables[0] == tables[1]
    assert len(done.identical) > len(tables[0]) > 5


@pytest.mark.slow
def test_a_comparison_names_changed_gaze_and_tables():
    study, table = spotted_study(Path("study")), write_table(Path("theirs.csv"), gaze_rows(seed=1))
    compare(table, study, out="first")
    write_table(study / "fixations.csv", gaze_rows()[:-1])
    write_table(table, gaze_rows(seed=2))
    done = rerun("first", "again", workers=1)
    assert [sentence.rpartition(": ")[2] for sentence in done.changes] == ["'c.png'", "'theirs'"]
    assert "scores.csv" in done.differences


@pytest.mark.slow
def test_a_comparison_on_a_public_data_set_with_and_without_its_provenance(data):
    compare("random", "siena12", root=data / "siena12", split="train", observers=2, metrics="scanmatch", out="first")
    assert rerun("first", "again", workers=1).same
    record = json.loads(Path("first/comparison.json").read_text())
    del record["provenance"]
    Path("first/comparison.json").write_text(json.dumps(record))
    assert rerun("first", "once-more", workers=1).same


@pytest.mark.slow
def test_folders_of_the_first_format_from_another_machine():
    shutil.copytree(Path(__file__).parents[2] / "formats/format-1", "copy")
    run, comparison = (rerun(f"copy/{name}", workers=1) for name in ("results", "comparison"))
    for done in (run, comparison):
        assert (done.failures, "first format" in done.changes[0]) == ({}, True)
        assert not any("Stimuli" in sentence for sentence in done.changes)
    assert files(run.folder).keys() == files("copy/results").keys()
    assert "the human gaze that was scored" in comparison.unknown
    assert json.loads((comparison.folder / "comparison.json").read_text())["metrics"] == ["scanmatch", "nss"]
