"""Plugins that are loose Python files."""

from __future__ import annotations

import importlib.util
import linecache
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from attnframe.support.errors import PluginError, UsageError, describe_exception
from attnframe.support.files import digest_of, file_digest
from attnframe.support.reads import watching

# The data files that each plugin read as it was imported, with their digests.
_data_read: dict[str, dict[Path, str]] = {}
# The modules beside plugins, each with the digest that its file had when it was first seen imported.
_helpers: dict[str, tuple[Path, str]] = {}
_imported_by_plugins: set[str] = set()


@dataclass(frozen=True)
class PluginFile:
    """A file's source as it stood when it was named, so that every worker runs the same code."""

    path: Path
    source: str

    @classmethod
    def read(cls, path: Path) -> PluginFile:
        try:
            return cls(path.absolute(), importlib.util.decode_source(path.read_bytes()))
        except OSError as error:
            raise UsageError(f"Cannot read the plugin {path}: {error.strerror}.") from error
        except (SyntaxError, UnicodeError) as error:
            raise UsageError(f"The plugin {path} is not a Python file in UTF-8.") from error

    def module(self) -> ModuleType:
        name = f"attnframe_file_{re.sub(r'[^A-Za-z0-9]', '_', self.path.stem)}_{digest_of(self.path, self.source)[:12]}"
        _forget_edited_helpers()
        read = _data_read.get(name)
        if read is None or any(file_digest(path) != was for path, was in read.items()):
            self._execute(name)
        return sys.modules[name]

    def _execute(self, name: str) -> None:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = filename = str(self.path)
        if self.path.name == "__init__.py":
            module.__path__, module.__package__ = [str(self.path.parent)], name
        linecache.cache[filename] = (len(self.source), None, self.source.splitlines(keepends=True), filename)
        # As for a script, modules beside the file can be imported. Last, so that none hides a library.
        if str(self.path.parent) not in sys.path:
            sys.path.append(str(self.path.parent))
        before = set(sys.modules)
        _data_read.pop(name, None)
        try:
            with watching() as reads:
                exec(compile(self.source, filename, "exec", dont_inherit=True), module.__dict__)
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise PluginError(f"The plugin {self.path} failed to import: {describe_exception(error)}") from error
        _data_read[name] = {path: file_digest(path) for path in sorted(reads.files) if path.suffix != ".py"}
        helpers = []
        for other, imported in list(sys.modules.items()):
            if (path := module_file(imported)) and path != self.path and self._is_beside(other, path):
                helpers.append(_helpers.setdefault(other, (path, file_digest(path)))[1])
                _imported_by_plugins.update({other} - before)
        module.__dict__["__source_digest__"] = digest_of(self.source, list(_data_read[name].values()), sorted(helpers))

    def _is_beside(self, module_name: str, path: Path) -> bool:
        top = module_name.partition(".")[0]
        if self.path.name == "__init__.py":
            return path.is_relative_to(self.path.parent)
        beside = path == self.path.with_name(f"{top}.py") or path.is_relative_to(self.path.parent / top)
        return beside and top != "attnframe"


def _forget_edited_helpers() -> None:
    """In a notebook, an edit beside a plugin takes effect on the next load, as an edit of the plugin does."""
    if any(file_digest(_helpers[name][0]) != _helpers[name][1] for name in _imported_by_plugins):
        for name in _imported_by_plugins:
            sys.modules.pop(name, None)
            del _helpers[name]
        _imported_by_plugins.clear()
        _data_read.clear()


def module_file(module: object) -> Path | None:
    # Lazy modules import on any missing attribute, so look in the dictionary.
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None
