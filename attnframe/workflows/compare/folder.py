"""Keeps a comparison's folder to one data set and protocol, and keeps what an earlier comparison wrote there."""

import filecmp
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from attnframe.evaluation.tables import TABLES
from attnframe.support.files import atomic_write
from attnframe.support.folders import held, is_same, keep_earlier
from attnframe.support.layout import EARLIER, STORE, copies_of
from attnframe.workflows.compare.crossfit import FITTED
from attnframe.workflows.compare.simulations import RUNS

REPORT = "report.html"
RECORD = "comparison.json"
FILES = (REPORT, *(f"{name}.csv" for name in TABLES), RECORD)

Scope = dict[str, Any]
"""What all comparisons in one folder share: the data set, where it lies, the split and the protocol."""


def conflict(folder: Path, scope: Scope) -> str | None:
    """Why this comparison cannot carry on in the folder."""
    if (record := _read_scope(folder)) is None:
        foreign = [name for name in (*FILES, RUNS) if (folder / name).exists()]
        return f"already holds {' and '.join(foreign)}, from elsewhere" if foreign else None
    earlier, lay_at = record
    location = earlier.get("location")
    if location != scope["location"] and is_same(scope["location"], folder.resolve(), location, lay_at):
        # A study goes by the name of its folder, which may be the one that has moved.
        earlier |= {key: scope[key] for key in ("location", "dataset")}
    changes = [f"its {key} is {earlier.get(key)}" for key, value in scope.items() if earlier.get(key) != value]
    return f"holds a different comparison: {'; '.join(changes)}" if changes else None


@contextmanager
def claimed(folder: Path, scope: Scope, overwrite: bool) -> Iterator[None]:
    """Holds the folder for a comparison. The earlier report and tables stay until `publish`."""
    with held(folder, lambda: conflict(folder, scope), overwrite):
        place = {"scope": scope, "folder": str(folder.resolve())}
        if not conflict(folder, scope):
            write_record(folder / STORE, place)
            if not (folder / RECORD).exists():
                write_record(folder, {"scope": scope})
        yield
        write_record(folder / STORE, place)


def write_record(folder: Path, record: dict[str, Any]) -> None:
    with atomic_write(folder / RECORD) as partial:
        partial.write_text(json.dumps(record, indent=1, default=str) + "\n", encoding="utf-8")


def _read_scope(folder: Path) -> tuple[Scope, str | None] | None:
    """The folder's scope and where it lay, from the copy that users do not see, or else from the record."""
    for path in reversed(copies_of(folder, RECORD)):
        with suppress(OSError, ValueError, LookupError, TypeError):
            record = json.loads(path.read_bytes())
            return dict(record["scope"]), record.get("folder")
    return None


def staging_area(folder: Path) -> Path:
    """An empty folder, in which a comparison's files are written before any of them takes its place."""
    shutil.rmtree(staged := folder / STORE / "staged", ignore_errors=True)
    staged.mkdir()
    return staged


def publish(staged: Path, folder: Path, overwrite: bool) -> Path | None:
    """Moves the staged files into the folder. Returns where the earlier ones are kept, if they differed."""
    names = list(dict.fromkeys([*_fitted_specs(folder), *_fitted_specs(staged), *FILES]))
    present = [name for name in names if (folder / name).is_file()]
    unchanged, *_ = filecmp.cmpfiles(staged, folder, present, shallow=False)
    kept = None
    if not overwrite and present != [RECORD] and unchanged != present:
        (copies := staged / EARLIER).mkdir()
        for name in present:
            (copies / name).parent.mkdir(exist_ok=True)
            shutil.copy2(folder / name, copies / name)
        kept = keep_earlier(copies, folder)
    for name in names:
        if (staged / name).exists():
            (folder / name).parent.mkdir(exist_ok=True)
            (staged / name).replace(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    shutil.rmtree(staged)
    with suppress(OSError):
        (folder / FITTED).rmdir()
    return kept


def _fitted_specs(folder: Path) -> list[str]:
    """Those that the folder's record names. Any other file beside them is the user's."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        models = json.loads((folder / RECORD).read_bytes())["models"].values()
        return [f"{FITTED}/{Path(fold['spec_file']).name}" for each in models for fold in each.get("folds", ())]
    return []
