"""How the results in two folders differ."""

import csv
import filecmp
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from attnframe.runs.manifest import Manifest
from attnframe.support.layout import FIXATIONS, output_paths
from attnframe.support.phrases import examples

# A saliency map's picture is among these, as its log density holds the same map in full.
_ILLUSTRATIONS = (".jpg", ".mp4", ".png")
# Columns that say what a row is about, of which a message quotes the first that a table has.
_SUBJECTS = ("metric", "measure", "stimulus", "model", "observer")


def files_of_run(folder: Path) -> Iterator[Path]:
    """By their paths within it."""
    yield Path(FIXATIONS)
    if manifest := Manifest.read(folder):
        for each in manifest.inputs:
            paths = output_paths(Path(), each.output_name, manifest.outputs).values()
            yield from (path for path in paths if (folder / path).exists())


def is_illustration(path: Path) -> bool:
    return path.suffix in _ILLUSTRATIONS


def has_same_bytes(then: Path, now: Path) -> bool:
    return then.is_file() and now.is_file() and filecmp.cmp(then, now, shallow=False)


def difference(then: Path, now: Path) -> str | None:
    """Of two files whose bytes differ. None for a table that has kept its values, beside new columns or notation."""
    if not (then.is_file() and now.is_file()):
        return "was not written again" if then.is_file() else "is missing from the first folder"
    if then.suffix != ".csv":
        return "differs"
    before, after = read_rows(then), read_rows(now)
    columns = [name for name in (before[0] if before else ()) if not after or name in after[0]]
    lost, gained = _unmatched(before, after, columns), _unmatched(after, before, columns)
    if not lost and not gained:
        return None
    rows = lost or gained
    whose = f"{len(lost)} of {len(before)} rows differ"
    if not lost:
        whose = "1 row is new" if len(gained) == 1 else f"{len(gained)} rows are new"
    subject = next((name for name in _SUBJECTS if name in columns), None)
    where = f", for {examples(dict.fromkeys(row[subject] for row in rows))}" if subject else ""
    changed = [name for name in columns if _unmatched(before, after, [name])]
    return whose + where + (f", only in {examples(changed, 5)}" if 0 < len(changed) < len(columns) / 2 else "")


def read_rows(path: Path) -> list[dict[str, str]]:
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file))


def _unmatched(rows: list[dict[str, str]], others: list[dict[str, str]], columns: list[str]) -> list[dict[str, str]]:
    def values(row: dict[str, str]) -> tuple[str, ...]:
        return tuple(_plain(row[name]) for name in columns)

    left, unmatched = Counter(map(values, others)), []
    for row in rows:
        left[key := values(row)] -= 1
        if left[key] < 0:
            unmatched.append(row)
    return unmatched


def _plain(cell: str) -> str:
    """A number in one notation."""
    try:
        return repr(float(cell))
    except TypeError, ValueError:
        return cell
