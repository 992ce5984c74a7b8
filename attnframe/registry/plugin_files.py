"""Plugins that are loose Python files."""

import importlib.util
import linecache
import re
import secrets
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from attnframe.support.code_identity import modules_beside
from attnframe.support.errors import PluginError, UsageError, describe_exception
from attnframe.support.files import digest_of, file_digest
from attnframe.support.libraries import other_versions

# Each module beside a plugin, with its file and that file's digest when a plugin that imports it last ran.
_helpers: dict[str, tuple[Path, str]] = {}


@dataclass(frozen=True)
class PluginFile:
    """A file's source as it stood when it was named, so that every worker runs the same code."""

    path: Path
    source: str
    reading: str = field(default_factory=lambda: secrets.token_hex(6))
    """A file runs once in a process each time that it is named, and so reads anew whatever it reads on import."""

    @classmethod
    def read(cls, path: Path) -> PluginFile:
        try:
            return cls(path.absolute(), importlib.util.decode_source(path.read_bytes()))
        except OSError as error:
            raise UsageError(f"Cannot read the plugin {path}: {error.strerror}.") from error
        except (SyntaxError, UnicodeError) as error:
            raise UsageError(f"The plugin {path} is not a Python file in UTF-8.") from error

    def module(self) -> ModuleType:
        name = f"attnframe_file_{re.sub(r'[^A-Za-z0-9]', '_', self.path.stem)}_{self.reading}"
        if name not in sys.modules:
            self._execute(name)
        return sys.modules[name]

    def _execute(self, name: str) -> None:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = filename = str(self.path)
        folder = self.path.parent
        beside = modules_beside(self.source.encode(), folder)
        own = list(beside)
        if self.path.name == "__init__.py":
            module.__path__, module.__package__ = [str(folder)], name
            own = sorted(folder.rglob("*.py"))
        linecache.cache[filename] = (len(self.source), None, self.source.splitlines(keepends=True), filename)
        _offer_helpers(folder, beside)
        try:
            exec(compile(self.source, filename, "exec", dont_inherit=True), module.__dict__)
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise PluginError(f"The plugin {self.path} failed to import: {describe_exception(error)}") from error
        versions = other_versions([self.source.encode(), *map(Path.read_bytes, own)], beside.values())
        module.__dict__["__source_digest__"] = digest_of(self.source, list(map(file_digest, own)), versions)


def _offer_helpers(folder: Path, beside: dict[Path, str]) -> None:
    """As for a script, modules beside the file can be imported. An edit of one takes effect on the next load."""
    present = {name: (path, file_digest(path)) for path, name in beside.items()}
    rivals = {str(_helpers[name][0].parent) for name in present.keys() & _helpers.keys()} - {str(folder)}
    # Last, so that none hides a library, but before another plugin's modules of the same names.
    if rivals or str(folder) not in sys.path:
        sys.path[:] = [*(each for each in sys.path if each not in rivals), str(folder), *rivals]
    if any(_helpers.get(name, now) != now for name, now in present.items()):
        for name in present.keys() & _helpers.keys():
            if module_file(sys.modules.get(name)) == _helpers[name][0]:
                del sys.modules[name]
    _helpers.update(present)
    importlib.invalidate_caches()


def module_file(module: object) -> Path | None:
    # Lazy modules import on any missing attribute, so look in the dictionary.
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None
