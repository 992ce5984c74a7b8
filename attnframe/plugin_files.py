"""Plugins that are loose Python files."""

from __future__ import annotations

import importlib.util
import linecache
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from attnframe.errors import PluginError, UsageError, describe_exception
from attnframe.files import digest_of, file_digest
from attnframe.reads import watching

# For each module that was loaded here: the files that it read or imported as it did, with their digests.
_read_on_load: dict[str, dict[Path, str]] = {}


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
        read = _read_on_load.get(name)
        # Python keeps the modules that it has imported, so only changed data is worth running the file again for.
        if read is None or any(path.suffix != ".py" and file_digest(path) != was for path, was in read.items()):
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
        try:
            with watching() as reads:
                exec(compile(self.source, filename, "exec", dont_inherit=True), module.__dict__)
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            _read_on_load.pop(name, None)
            raise PluginError(f"The plugin {self.path} failed to import: {describe_exception(error)}") from error
        _read_on_load[name] = {path: file_digest(path) for path in sorted(reads.files)}
        imported = [
            (path.name, file_digest(path))
            for other in list(sys.modules.values())
            if (path := _file_of(other)) and other is not module and self._is_beside(other.__name__, path)
        ]
        data = [digest for path, digest in _read_on_load[name].items() if path.suffix != ".py"]
        module.__dict__["__source_digest__"] = digest_of(self.source, data, sorted(imported))

    def _is_beside(self, module_name: str, path: Path) -> bool:
        top = module_name.partition(".")[0]
        if self.path.name == "__init__.py":
            return path.is_relative_to(self.path.parent)
        return path == self.path.with_name(f"{top}.py") or path.is_relative_to(self.path.parent / top)


def _file_of(module: object) -> Path | None:
    # Lazy modules import on any missing attribute, so look in the dictionary.
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None
