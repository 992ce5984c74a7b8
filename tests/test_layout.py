import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imports(folder, pattern):
    sources = (ROOT / folder).rglob("*.py")
    line = re.compile(rf"^\s*(?:from|import) ({pattern})\b", re.MULTILINE)
    return {(path.name, name) for path in sources for name in line.findall(path.read_text(encoding="utf-8"))}


def test_the_core_imports_no_plugin():
    assert imports("attnframe", r"attnframe_\w+") == set()


def test_plugins_import_only_public_names():
    assert imports("plugins", r"attnframe\.(?!datasets |metrics )[\w.]+") == set()


def test_every_package_is_shipped():
    shipped = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    files = [*ROOT.glob("attnframe/**/*.py"), *ROOT.glob("plugins/**/*.py")]
    found = {".".join(path.parent.relative_to(ROOT).parts).removeprefix("plugins.") for path in files}
    assert set(shipped) == found | {"attnframe.pipelines", "attnframe.cli.templates"}


def test_make_refuses_an_environment_of_an_old_python():
    (python := Path(".venv/bin/python")).parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {sys.executable} -c "import sys; sys.version_info = (3, 9); $2"\n')
    python.chmod(0o755)
    shutil.copy(ROOT / "pyproject.toml", ".")
    Path(".venv/installed").touch()
    made = subprocess.run(["make", "-f", ROOT / "Makefile", "demo"], capture_output=True, text=True)
    assert (made.returncode, "rm -r .venv" in made.stdout) == (2, True)
