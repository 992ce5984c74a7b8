"""Hashes of the code that a class runs: its source as it was loaded, and the versions of the libraries it uses."""

import hashlib
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import NamedTuple

import cloudpickle

from attnframe.support.errors import LIBRARY_FOLDERS
from attnframe.support.files import digest_of, file_digest
from attnframe.support.libraries import imported_names, library_versions, other_versions

_FOUNDATIONS = {"pydantic", *sys.stdlib_module_names} - {"__main__"}


class _Snapshot(NamedTuple):
    digest: str
    files: dict[Path, str]
    imports: dict[str, tuple[Path, ModuleSpec | None]]
    """The modules of those files that were loaded. Reloading one gives it another spec."""


_snapshots: dict[str, _Snapshot] = {}
reloads = 0
"""How often a plugin was seen to be reloaded. Workers that started before then run its older code."""


def code_digest(model: type) -> str:
    """Of a stage's or a metric's class, and of the classes that it builds on."""
    own = (base for base in model.__mro__ if base.__module__.partition(".")[0] not in _FOUNDATIONS)
    return digest_of([_class_digest(base) for base in own], library_versions())


def modules_beside(source: bytes, folder: Path) -> dict[Path, str]:
    """The files in a folder that this source imports, however late or indirectly, each with its name as a module."""
    found: dict[Path, str] = {}
    names = imported_names(source)
    while names:
        name = names.pop()
        for path in [*folder.glob(f"{name}.py"), *folder.glob(f"{name}/**/*.py")]:
            if path not in found and name != "attnframe":
                found[path] = _module_name(path, folder)
                names |= imported_names(path.read_bytes())
    return dict(sorted(found.items()))


def _module_name(path: Path, root: Path) -> str:
    return ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def _class_digest(model: type) -> str:
    module, package = sys.modules.get(model.__module__), model.__module__.partition(".")[0]
    if loose := getattr(sys.modules.get(package), "__dict__", {}).get("__source_digest__"):
        return str(loose)
    if package == "__main__" or getattr(module, model.__name__, None) is not model or not hasattr(module, "__file__"):
        # Made in a notebook or a function, or since replaced. The pickle holds its code and the globals that it uses.
        return hashlib.sha256(cloudpickle.dumps(model)).hexdigest()
    return _package_digest(package)


def _package_digest(name: str) -> str:
    global reloads
    kept: dict[Path, str] = {}
    if earlier := _snapshots.get(name):
        still_loaded = [path for module, (path, spec) in earlier.imports.items() if _spec_of(module) is spec]
        if len(still_loaded) == len(earlier.imports):
            return earlier.digest
        kept = {path: earlier.files[path] for path in still_loaded}
        reloads += 1
    modules = _files_of(name)
    files = {path: kept.get(path) or file_digest(path) for path in sorted(modules) if path.is_file()}
    imports = {
        modules[path]: (path, spec) for path in files if path.suffix == ".py" and (spec := _spec_of(modules[path]))
    }
    sources = (path.read_bytes() for path in files if path.suffix == ".py" and name != "attnframe")
    digest = digest_of(list(files.values()), other_versions(sources, {name, *modules.values()}))
    _snapshots[name] = _Snapshot(digest, files, dict(imports))
    return _snapshots[name].digest


def _spec_of(module: str) -> ModuleSpec | None:
    return getattr(sys.modules.get(module), "__spec__", None)


def _files_of(name: str) -> dict[Path, str]:
    """A package's files, each with the name that it would have as a module."""
    package = sys.modules[name]
    if not hasattr(package, "__path__"):
        file = Path(str(package.__file__))
        installed = str(file).startswith(LIBRARY_FOLDERS) or not file.is_file()
        return {file: name} | ({} if installed else modules_beside(file.read_bytes(), file.parent))
    # Reports, metrics and the command line have no part in a simulation.
    patterns = [f"{layer}/*.py" for layer in ("core", "stimuli", "spec", "engine")] if name == "attnframe" else ["**/*"]
    return {
        path: _module_name(path, Path(folder).parent)
        for folder in package.__path__
        for pattern in patterns
        for path in Path(folder).glob(pattern)
        if "__pycache__" not in path.parts
    }
