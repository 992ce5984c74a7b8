"""The files that stages read for a result, and which stage is at fault when one fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from attnframe.core.stages import FeatureProducer, Stage
from attnframe.core.view import View
from attnframe.registry import origin
from attnframe.support.code_identity import code_digest
from attnframe.support.errors import AttnframeError, PluginError, describe_exception
from attnframe.support.files import digest_of, file_digest
from attnframe.support.reads import Reads, watching

Value = TypeVar("Value")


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
        except Exception as error:
            blame(self.stage, self.view, error)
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


def blame(stage: Stage, view: View, error: Exception) -> NoReturn:
    """Raises a stage's exception under its name. One that is already a message for the user passes as it is."""
    if isinstance(error, AttnframeError):
        raise error
    raise fault(stage, view, f"raised {describe_exception(error)}") from error


def fault(stage: Stage, view: View, what: str) -> PluginError:
    return PluginError(f"The stage '{stage.name}' ({origin(type(stage))}), on {view.name}, {what}")


def stage_key(stage: Stage, view: View) -> str:
    """A hash of a stage's code and of the files that it declares for this stimulus."""
    declared = Caller(stage, view, Sources()).declared
    return digest_of(code_digest(type(stage)), stage._read_when_made, [file_digest(path) for path in declared or ()])


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _paths_in(item)
    elif isinstance(value, Stage | dict):
        yield from _paths_in(list(dict(value).values()))
