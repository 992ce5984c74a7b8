"""What made a result: the code of its stages, and the files that they read."""

from __future__ import annotations

import functools
import hashlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from attnframe.errors import AttnframeError, PluginError, describe_exception
from attnframe.files import digest_of, file_digest
from attnframe.reads import LIBRARY_FOLDERS, Reads, watching
from attnframe.registry import origin
from attnframe.stages import FeatureProducer, Stage
from attnframe.view import View

Value = TypeVar("Value")

_FOUNDATIONS = {"pydantic", *sys.stdlib_module_names} - {"__main__"}

# A stage may read a file once and keep it, so what its first call read counts for its later calls too.
_first_reads: dict[tuple[type, str], dict[str, str]] = {}
# Likewise the modules that its calls have imported.
_imports: dict[type, dict[str, str]] = {}


@dataclass
class Sources:
    """The files that went into a result, with their digests."""

    files: dict[str, str] = field(default_factory=dict)
    complete: bool = True
    """False if a stage asked which stimulus this is and was seen to open nothing. Such a result is never reused."""

    def unchanged(self) -> bool:
        return self.complete and all(file_digest(Path(path)) == digest for path, digest in self.files.items())

    def include(self, other: Sources) -> None:
        self.files |= other.files
        self.complete &= other.complete


class Caller:
    """Makes the calls into one stage on one stimulus: notes the files that it reads, and names it if it raises."""

    def __init__(self, stage: Stage, view: View, sources: Sources) -> None:
        self.stage, self.view, self.sources = stage, view, sources
        self._seen: set[Path] = set()
        self._watched = self._called = self._opened_data = self._wrote = False
        self.declared = self(lambda: None if (files := stage.files(view)) is None else [Path(each) for each in files])
        self._watched = self.declared is None

    def __call__(self, method: Callable[..., Value], *arguments: Any) -> Value:
        try:
            with watching() as reads:
                value = method(*arguments)
        except AttnframeError:
            raise
        except Exception as error:
            raise fault(self.stage, self.view, f"raised {describe_exception(error)}") from error
        if self._watched and (not self._called or reads.files or reads.asked):
            self._note(reads)
        return value

    def _note(self, reads: Reads) -> None:
        paths = (reads.files | set(_paths_in(self.stage))) - reads.written - self._seen
        self._seen |= paths | reads.written
        read = {str(path): file_digest(path) for path in paths}
        first = _first_reads.setdefault((type(self.stage), repr(self.stage)), dict(read))
        first |= {path: read[path] for path in first.keys() & read.keys()}
        imports = _imports.setdefault(type(self.stage), {})
        imports |= {path: digest for path, digest in read.items() if path.endswith(".py")}
        self._called = True
        self._opened_data |= any(path.suffix != ".py" for path in reads.files)
        self._wrote |= bool(reads.written)
        # A name is also asked for to write a log, and by whatever hashes the view.
        by_name = "name" in reads.asked and isinstance(self.stage, FeatureProducer) and not self._wrote
        searched = by_name or "path" in reads.asked
        self.sources.include(Sources(first | imports | read, complete=self._opened_data or not searched))


def fault(stage: Stage, view: View, what: str) -> PluginError:
    return PluginError(f"The stage '{stage.name}' ({origin(type(stage))}), on {view.name}, {what}")


def stage_key(stage: Stage, view: View) -> str:
    """A hash of a stage's code and of the files that it declares for this stimulus."""
    declared = Caller(stage, view, Sources()).declared
    return digest_of(code_digest(type(stage)), [file_digest(path) for path in declared or ()])


def code_digest(model: type) -> str:
    """Of a stage's or a metric's class, and of the classes that it builds on."""
    own = (base for base in model.__mro__ if base.__module__.partition(".")[0] not in _FOUNDATIONS)
    return digest_of([_class_digest(base) for base in own])


def _class_digest(stage: type) -> str:
    module, package = sys.modules.get(stage.__module__), stage.__module__.partition(".")[0]
    of_file = getattr(sys.modules.get(package), "__dict__", {}).get("__source_digest__")
    if loose := vars(stage).get("__source_digest__", of_file):
        # Kept on the class, which stays as it is when its file is run again.
        stage.__source_digest__ = loose  # type: ignore[attr-defined]
        return str(loose)
    if stage.__module__ == "__main__" or "<locals>" in stage.__qualname__ or not hasattr(module, "__file__"):
        # A notebook has no source file, but the pickle holds the code and the globals that it uses.
        return hashlib.sha256(cloudpickle.dumps(stage)).hexdigest()
    return _package_digest(package)


@functools.cache
def _package_digest(name: str) -> str:
    """Cached for the life of the process, as the imported code is."""
    package = sys.modules[name]
    if name == "attnframe":
        # Reports, metrics and the command line have no part in a simulation.
        core = Path(__file__).parent
        files = [*core.glob("*.py"), *core.glob("stimuli/*.py"), *core.glob("engine/*.py")]
    elif folders := getattr(package, "__path__", None):
        files = [path for folder in folders for path in Path(folder).rglob("*") if "__pycache__" not in path.parts]
    else:
        file = Path(str(package.__file__))
        # A lone module may import others beside it.
        files = [file] if str(file).startswith(LIBRARY_FOLDERS) else list(file.parent.glob("*.py"))
    return digest_of([file_digest(path) for path in sorted(files) if path.is_file()])


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _paths_in(item)
    elif isinstance(value, Stage | dict):
        yield from _paths_in(list(dict(value).values()))
