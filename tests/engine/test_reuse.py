"""What is stored is reused only while all that made it stands."""

import importlib
import os
import py_compile
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import attnframe
from attnframe.spec.keys import declares_files
from tests.loose_plugins import LOGGED, logged, write_feature

MASK = "masks/deep/down/0.png"
BESIDE = 'frame.view.path.parents[1] / "masks/deep/down" / frame.view.path.name'
READERS = {
    "undeclared": {"body": f"return np.asarray(Image.open({BESIDE}))", "files": None},
    "undeclared, cached": {"body": f"return cv2.imread({MASK!r}, 0)", "fields": "cached = True", "files": None},
    "undeclared, on import": {"body": "return MASK", "header": f"MASK = cv2.imread({MASK!r}, 0)", "files": None},
    "declared": {"body": f"return cv2.imreadmulti({MASK!r}, flags=0)[1][0]", "files": [MASK]},
    "cached": {"body": f"return cv2.imread({MASK!r}, 0)", "fields": "cached = True", "files": [MASK]},
    "on import": {"body": "return MASK", "header": f"MASK = cv2.imread({MASK!r}, 0)", "files": [MASK]},
    "a declared folder": {"body": f"return cv2.imread({MASK!r}, 0)", "files": ["masks"]},
    "a parameter's folder": {"body": f"return cv2.imread({MASK!r}, 0)", "fields": "folder: Path = Path('masks')"},
}


def write_mask(column):
    mask = np.zeros((30, 30), np.uint8)
    mask[10:20, column : column + 5] = 255
    Path(MASK).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mask).save(MASK)


@pytest.mark.slow
@pytest.mark.parametrize("reader", READERS)
def test_editing_a_mask_never_returns_old_results(photos, reader):
    write_feature(**READERS[reader])
    sides = []
    for column in (9, 16):
        write_mask(column)
        pipeline = attnframe.load("mine.yaml", plugins=["mine.py"])
        done = attnframe.run(pipeline, photos / "0.png", "out")
        sides.append(np.median(done.results["0.png"].scanpaths[0][:, 0]) > 64)
    assert sides == [False, True]
    assert attnframe.run(pipeline, photos / "0.png", "out").reused == ("undeclared" not in reader)


@pytest.mark.slow
def test_editing_a_plugin_or_a_module_beside_it_never_returns_old_results(photos):
    tables = set()
    for channel, power in ((0, 1), (0, 4), (2, 4)):
        Path("beside.py").write_text(f"POWER = {power}" + "\n" * power)
        plugin = write_feature(f"return frame.rgb[..., {channel}] ** POWER", header="from beside import POWER")
        subprocess.run(
            [sys.executable, "-m", "attnframe", "run", *plugin, photos / "0.png", "--out", "out"], check=True
        )
        tables.add(Path("out/fixations.csv").read_bytes())
    assert len(tables) == 3


def test_a_cached_map_serves_other_pipelines_until_the_cache_is_cleared(cli, photos, monkeypatch):
    monkeypatch.setenv("ATTNFRAME_CACHE", str(Path("cache").absolute()))
    write_feature(LOGGED, fields="cached = True; depends_on_view = False; level: int = 0")
    pipeline = attnframe.load("mine.yaml", plugins=["mine.py"])
    for changes in ({}, {"retina.long_side": 50}, {"features.mine.blur_deg": 1}):
        pipeline.with_overrides(changes).feature_maps(photos / "0.png")
    assert logged() == ["0.png"]
    pipeline.with_overrides({"features.mine.level": 1}).feature_maps(photos / "0.png")
    pipeline.feature_maps(photos / "1.png")
    assert "3 maps" in cli("cache", "info").stdout
    cli("cache", "clear")
    pipeline.feature_maps(photos / "0.png")
    assert len(logged()) == 4


def spot_at(column):
    return f"spot = np.zeros((30, 30))\nspot[10:20, {column} : {column} + 5] = 1\nreturn spot"


def looks_right(done):
    return [np.median(result.scanpaths[0][:, 0]) > 64 for result in done.results.values()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "text", "header"),
    [
        ("column.txt", "{}", "COLUMN = int(Path('column.txt').read_text())"),
        ("eager_helper.py", "COLUMN = {}", "from eager_helper import COLUMN"),
    ],
)
def test_an_edit_within_a_session_reaches_warm_workers(photos, file, text, header):
    write_feature(spot_at("COLUMN"), header=header, files=["column.txt"])
    for column in (9, 16):
        Path(file).write_text(text.format(column))
        done = attnframe.run(attnframe.load("mine.yaml", plugins=["mine.py"]), photos, "out", workers=2)
        assert looks_right(done) == [column == 16] * 4


def test_a_pipeline_that_was_loaded_before_an_edit_is_not_taken_for_the_edited_one(photos):
    write_feature(spot_at("COLUMN"), header="COLUMN = int(Path('column.txt').read_text())", files=None)
    pipelines = []
    for column in (9, 16):
        Path("column.txt").write_text(str(column))
        pipelines.append(attnframe.load("mine.yaml", plugins=["mine.py"]))
    assert [looks_right(attnframe.run(each, photos / "0.png", "out")) for each in pipelines] == [[False], [True]]


@pytest.mark.slow
def test_a_compiled_module_that_is_imported_late_counts(photos, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    command = ["run", *write_feature("from late import COLUMN\n" + spot_at("COLUMN")), photos / "0.png"]
    tables = []
    for column in (9, 16):
        Path("late.py").write_text(f"COLUMN = {column}")
        py_compile.compile("late.py")
        subprocess.run([sys.executable, "-m", "attnframe", *command, "--out", "out"], check=True)
        tables.append(Path("out/fixations.csv").read_bytes())
    assert tables[0] != tables[1]


def test_a_mask_that_is_added_later_counts(photos):
    write_feature(f"return np.asarray(Image.open({MASK!r})) if os.path.exists({MASK!r}) else frame.grey", files=[MASK])
    pipeline = attnframe.load("mine.yaml", plugins=["mine.py"])
    attnframe.run(pipeline, photos / "0.png", "out")
    write_mask(16)
    assert [attnframe.run(pipeline, photos / "0.png", "out").reused for _ in range(2)] == [0, 1]


def test_a_file_that_is_read_as_the_stage_is_made_counts(photos):
    fields = "def model_post_init(self, _): self._column = int(Path('column.txt').read_text())"
    write_feature(spot_at("self._column"), fields=fields, files=["column.txt"])
    for column in (9, 16):
        Path("column.txt").write_text(str(column))
        done = attnframe.run(attnframe.load("mine.yaml", plugins=["mine.py"]), photos / "0.png", "out")
        assert looks_right(done) == [column == 16]


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_results_follow_a_module_as_it_is_edited_and_reloaded(photos, monkeypatch, workers):
    name = f"reloaded_{workers}"
    monkeypatch.syspath_prepend(Path.cwd())
    write_feature(spot_at(9), file=f"{name}.py")
    module = importlib.import_module(name)

    def run():
        return looks_right(
            attnframe.run(attnframe.load("mine.yaml", plugins=[module.Mine]), photos, "out", workers=workers)
        )

    assert not any(run())
    write_feature(spot_at(16), file=f"{name}.py")
    assert not any(run())
    importlib.reload(module)
    assert all(run())


def test_a_subclass_does_not_inherit_the_promise_of_another_package(photos):
    from attnframe_wave import BrightnessGradient

    class Masked(BrightnessGradient):
        name = "masked"

    pipeline = attnframe.load("wave", overrides={"features.details": Masked(), "observers": 1})
    assert [attnframe.run(pipeline, photos / "0.png", "out").reused for _ in range(2)] == [0, 0]


def test_every_built_in_stage_declares_its_files():
    assert [each.name for each in attnframe.Registry().stages() if not declares_files(each.model_construct())] == []


def test_validate_names_a_stage_that_is_never_reused(cli):
    assert "define files(view): mine" in cli("validate", *write_feature("return frame.grey", files=None)).stdout


def test_nothing_watches_the_interpreter_or_opencv(photos, monkeypatch):
    import cv2

    monkeypatch.setattr(sys, "addaudithook", None)
    attnframe.run("wave", photos / "0.png", observers=1)
    assert type(cv2.imread) is type(len)


def test_what_a_plugin_kept_from_a_replaced_file_serves_no_other_process(photos):
    header = "import functools\ncolumn = functools.cache(lambda path: int(path.read_text()))"
    plugin = write_feature(spot_at("column(self.weights)"), header=header, fields="cached = True; weights: Path")
    Path("weights.txt").write_text("9")
    pipeline = attnframe.load("mine.yaml", ["mine.py"], {"features.mine.weights": "weights.txt"})
    attnframe.run(pipeline, photos / "0.png", "out")
    Path("weights.txt").write_text("16")
    attnframe.run(pipeline, photos / "0.png", "out")
    afresh = attnframe.load(plugin[0], ["mine.py"], {"features.mine.weights": "weights.txt"})
    assert looks_right(attnframe.run(afresh, photos / "0.png", "out")) == [True]


def test_a_loader_loads_again_when_its_file_is_replaced_under_the_same_date():
    load, path = attnframe.keep_loaded(lambda path: [path.read_text()]), Path("weights.txt")
    for text in "ab":
        path.write_text(text)
        os.utime(path, (0, 0))
        assert load(path) == [text]
        assert load(path) is load(path)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["numpy", "lens"])
def test_an_upgraded_library_renews_results(photos, library):
    """`lens` is one that the plugin alone imports."""
    (site := Path("site").absolute()).mkdir()
    (site / "lens.py").touch()
    command = [sys.executable, "-m", "attnframe", "run", *write_feature(LOGGED, header="import lens"), photos / "0.png"]
    for version, simulations in (("90", 1), ("90", 1), ("91", 2)):
        shutil.rmtree(about := site / f"{library}-0.dist-info", ignore_errors=True)
        about.mkdir()
        (about / "METADATA").write_text(f"Name: {library}\nVersion: {version}\n")
        (about / "top_level.txt").write_text(library)
        subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(site)})
        assert len(logged()) == simulations
