"""Finds the files that a folder's record names, also after a move or on another machine."""

import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from attnframe.support.folders import seen_from


@dataclass(frozen=True)
class Places:
    folder: Path
    lay_at: str | None
    """Where the folder was when its record was written, if that is known."""

    def moved_along(self, recorded: str) -> Path:
        """Where the file lies if it has moved together with the folder, and otherwise where it was."""
        beside = Path(os.path.abspath(self.folder / str(seen_from(self.lay_at or self.folder, recorded))))
        return beside if beside.exists() else Path(recorded)

    def find(self, recorded: str) -> Path:
        """Failing that, the longest end of its path that exists around the folder or in the working folder."""
        if (path := self.moved_along(recorded)).exists():
            return path
        # This kind of path splits at either slash.
        parts = PureWindowsPath(recorded).parts[1:]
        roots = [*list(self.folder.absolute().parents)[:-1], Path.cwd()]
        candidates = (root.joinpath(*parts[start:]) for start in range(len(parts)) for root in roots)
        return next(filter(os.path.exists, candidates), path)
