"""`rerun`: names what has changed, repeats what a folder records, and says whether the results are the same."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from attnframe.registry import Plugin
from attnframe.runs.manifest import Manifest
from attnframe.support import layout
from attnframe.support.errors import InputError, UsageError
from attnframe.support.phrases import examples
from attnframe.workflows.rerun import differences
from attnframe.workflows.rerun.changes import Changes
from attnframe.workflows.rerun.plans import Plan, plan_run, plan_sweep
from attnframe.workflows.sweep import read_sweep

_MOST_LINES = 15


@dataclass(repr=False)
class Rerun:
    folder: Path
    changes: list[str]
    """What has changed since the first time, among inputs, plugins and versions."""
    unknown: list[str]
    """What the record does not hold, and so may have changed unnoticed."""
    failures: dict[str, str]
    succeeded: int
    identical: list[str] = field(default_factory=list)
    """The files that have the same bytes."""
    restyled: list[str] = field(default_factory=list)
    """Pictures that differ, and tables that hold the same values in another form."""
    differences: dict[str, str] = field(default_factory=dict)
    """How each other file differs."""

    @property
    def same(self) -> bool:
        return not self.differences

    @property
    def verdict(self) -> str:
        if self.differences:
            lines = [f"{name}: {how}" for name, how in self.differences.items()]
            return _listed(f"The results differ, in {len(lines)} of {self._count()}:", lines)
        if self.restyled:
            return f"The results are the same. Only drawn or written otherwise: {examples(self.restyled)}."
        return f"The results are the same, byte for byte ({self._count()})."

    def _count(self) -> str:
        count = len(self.identical) + len(self.restyled) + len(self.differences)
        return "1 file" if count == 1 else f"{count} files"

    def __repr__(self) -> str:
        return f"<Rerun in {self.folder}: the results {'are the same' if self.same else 'differ'}>"


def rerun(
    results: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    plugins: Iterable[Plugin] = (),
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    announce: Callable[[str], object] = lambda text: None,
) -> Rerun:
    """The `rerun` command. It runs the plugin files that the record names.

    Args:
        results: The folder of a run, a sweep or a comparison. It is only read.
        out: Unset: a new folder under ./attnframe-results.
        plugins: Files that have moved, and stages that were no file.
        announce: Takes the account of what has changed, before the work begins.
    """
    source = Path(results).expanduser()
    source = source.parent if source.is_file() and source.suffix == ".json" else source
    label = f"{source.resolve().name}-rerun"
    folder = Path(out).expanduser() if out else layout.default_folder(label, lambda each: False)
    if folder.resolve() == source.resolve() or (out and folder.resolve().is_relative_to(source.resolve())):
        raise UsageError(f"A rerun is held against {source}, so it needs a folder outside it. Choose another --out.")
    changes = Changes([plugins] if isinstance(plugins, str | os.PathLike) else list(plugins))
    repeat = _plan(source, changes)
    announce(_account(found := changes.sentences(), list(changes.unknown)))

    repeated = repeat(folder, {"overwrite": overwrite, "workers": workers, "scheduler": scheduler})
    changes.of_revisions(*(filter(None, map(Manifest.read, each)) for each in (repeated.runs, repeated.runs.values())))
    if later := [each for each in changes.sentences() if each not in found]:
        announce(_listed("Networks that have changed too:", later))
    done = Rerun(folder, changes.sentences(), list(changes.unknown), repeated.failures, repeated.succeeded)
    pairs = {source / name: folder / name for name in repeated.files}
    pairs |= {then / name: now / name for then, now in repeated.runs.items() for name in differences.files_of_run(then)}
    for then, now in pairs.items():
        name = then.relative_to(source).as_posix()
        if differences.has_same_bytes(then, now):
            done.identical.append(name)
        elif not differences.is_illustration(then) and (how := differences.difference(then, now)):
            done.differences[name] = how
        else:
            done.restyled.append(name)
    return done


def _plan(folder: Path, changes: Changes) -> Plan:
    if Manifest.read(folder):
        return plan_run(folder, changes)
    if record := read_sweep(folder):
        return plan_sweep(folder, record, changes)
    # Only a comparison needs the libraries of the report.
    from attnframe.workflows.compare.folder import RECORD
    from attnframe.workflows.rerun.comparison import plan_comparison

    if (folder / RECORD).is_file():
        return plan_comparison(folder, changes)
    if (folder / layout.MANIFEST).exists():
        raise InputError(f"{folder / layout.MANIFEST} is damaged, or from another program or a later attnframe.")
    raise UsageError(f"{folder} is no folder of results: it has no {layout.MANIFEST}, {layout.SWEEP} or {RECORD}.")


def _account(changes: list[str], unknown: list[str]) -> str:
    changed = _listed("Changed since:", changes) if changes else "Nothing on record has changed."
    return changed + ("\n" + _listed("Not on record:", unknown) if unknown else "")


def _listed(heading: str, lines: list[str]) -> str:
    rest = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n  ".join([heading, *lines[:_MOST_LINES], *rest])
