"""The files of a study folder, by name or by pattern."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from attnframe.datasets.formats import LABELS

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
OTHER_TABLES = ("trials", "aois")
# BIDS keeps the same recordings in other forms in the last two.
NOT_GAZE = ("stimuli", "aois", "sourcedata", "derivatives")
_LABEL = re.compile(rf"\{{({'|'.join(LABELS)})\}}")


def table_named(folder: Path, name: str) -> Path | None:
    """`name.csv`, or the same table saved in another way."""
    present = {path.name.lower(): path for path in sorted(folder.iterdir(), reverse=True)}
    names = (f"{name}{suffix}{packed}" for suffix in TABLE_SUFFIXES for packed in ("", ".gz"))
    return next((present[each] for each in names if each in present), None)


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def candidates(folder: Path) -> Iterator[Path]:
    """The files of a study that could hold gaze."""
    for parent, folders, files in os.walk(folder):
        skipped = ("__MACOSX", *(NOT_GAZE if Path(parent) == folder else ()))
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in skipped)
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))
        yield from (path for path in paths if stem(path).lower() not in (*OTHER_TABLES, "dataset"))


def matching(folder: Path, pattern: str) -> Iterator[tuple[Path, dict[str, str]]]:
    """Each file with what stands in its path in place of `{observer}` and the like."""
    if (folder / pattern).is_file():
        yield folder / pattern, {}
        return
    pattern = pattern.replace("\\", "/").removeprefix("./")
    pieces = re.split(r"(\*\*/|\*|\?|\[[^]]+\]|\{\w+\})", pattern)
    for found in sorted(glob.glob(_LABEL.sub("*", pattern), root_dir=folder, recursive=True)):
        path = folder / found
        is_other = path.parent == folder and stem(path).lower() in OTHER_TABLES
        if path.is_file() and not is_other and not path.name.startswith("~$"):
            parts = re.fullmatch("".join(map(_as_regex, pieces)), Path(found).as_posix(), re.IGNORECASE)
            yield path, dict(zip(_LABEL.findall(pattern), parts.groups() if parts else (), strict=False))


def _as_regex(piece: str) -> str:
    if _LABEL.fullmatch(piece):
        return "([^/]+?)"
    return {"**/": "(?:.*/)?", "*": "[^/]*", "?": "."}.get(piece, "." if piece[:1] == "[" else re.escape(piece))
