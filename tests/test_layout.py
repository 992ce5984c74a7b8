import re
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
