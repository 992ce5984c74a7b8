"""The manual's examples run, its links lead somewhere, and what is made from the code is fresh."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page, cli):
    """A block that opens with a file's name is saved, other Python is run, and so is each line of a shell block."""
    namespace = {"__name__": "__main__"}
    blocks = re.findall(r"^```(python|yaml|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    assert blocks
    for language, code in blocks:
        if named := re.match(r"# (\w+\.(?:py|yaml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, namespace)
        elif language == "sh":
            for line in code.splitlines():
                program, *arguments = shlex.split(line)
                result = cli(*arguments)
                assert (program, result.exit_code) == ("attnframe", 0), result.output


@pytest.mark.slow
@pytest.mark.parametrize("page", ["tutorial-compose", "tutorial-mass-source", "python", "plugins", "drawing"])
def test_examples(page, cli, tmp_path, monkeypatch):
    # As in a notebook. Otherwise the source of a class in an example would be looked for in pytest's own script.
    monkeypatch.delattr("__main__.__file__")
    monkeypatch.chdir(tmp_path)
    run_examples(ROOT / "docs" / f"{page}.md", cli)


@pytest.mark.slow
def test_the_comparison_tutorial_on_three_images(cli, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, copy = data / "osie", Path("data/osie")
    (copy / "data/stimuli").mkdir(parents=True)
    (copy / "data/eye").symlink_to(source / "data/eye")
    for name in json.loads((source / "splits.json").read_text())["validation"][:3]:
        (copy / "data/stimuli" / name).symlink_to(source / "data/stimuli" / name)
    run_examples(ROOT / "docs/tutorial-compare.md", cli)
    assert "staged-static" in Path("osie/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_tutorial_on_gaze_and_task_on_two_images(cli, data):
    shutil.copytree(data / "search", "my_study")
    names = yaml.safe_load(Path("my_study/dataset.yaml").read_text())["splits"]["validation"][:2]
    Path("my_study/dataset.yaml").write_text(f"starts_at_center: true\nsplits: {{validation: {names}}}")
    for page in ("tutorial-gaze-and-task", "search"):
        run_examples(ROOT / "docs" / f"{page}.md", cli)
    assert all(Path(folder, "found.csv").exists() for folder in ("nearby", "bright", "searches"))
    assert "Finding the target" in Path("searches/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_generated_files_are_fresh():
    generated = runpy.run_path(str(ROOT / "docs/generate.py"))["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run `make generated`"
