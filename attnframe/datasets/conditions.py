"""What else is known of each trial: `trials.csv`, and the columns of the gaze table that have no other use."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from attnframe.datasets.cells import Cells, NumberReader
from attnframe.datasets.dataset import Trial
from attnframe.datasets.formats import LABELS
from attnframe.datasets.names import match_names
from attnframe.datasets.sheets import open_sheet, plain
from attnframe.support.errors import InputError
from attnframe.support.limits import MAX_DURATION_S
from attnframe.support.phrases import examples
from attnframe.support.tables import unguard

NUMERIC = ("start_x", "start_y", "duration_s")
MEANINGFUL = ("target", *NUMERIC)


def read_named_columns(path: Path, names: Sequence[str]) -> Cells:
    """A small table as text, in which these headings may be spelt loosely."""
    sheet = open_sheet(path, lambda heading: plain(heading).removesuffix("_px") in names)
    headings = [known if (known := plain(each).removesuffix("_px")) in names else each for each in sheet.headings]
    if twice := [each for each in headings if each and headings.count(each) > 1]:
        raise InputError(f"{path} has more than one column '{twice[0]}'. Remove or rename one.")
    # macOS writes é as two characters and other systems as one.
    rows = sheet.rows().with_columns(pl.col(pl.String).str.normalize("NFC"))
    return Cells(
        path, rows.rename({old: new for old, new in zip(sheet.headings, headings, strict=True) if old in rows})
    )


@dataclass(frozen=True)
class TrialList:
    """`trials.csv`. A row holds for every trial that has its stimulus, observer and trial, as far as it gives them."""

    path: Path
    keys: Sequence[str]
    rows: Sequence[Mapping[str, str]]

    @classmethod
    def read(cls, path: Path, known: Sequence[str]) -> TrialList:
        cells = read_named_columns(path, (*LABELS, *MEANINGFUL, "duration_ms"))
        numeric = [name for name in (*NUMERIC, "duration_ms") if cells.has(name)]
        frame = NumberReader().read(cells, numeric).frame
        rows = [
            {
                name: unguard(cell) if isinstance(cell, str) else f"{cell:.15g}"
                for name, cell in row.items()
                if cell not in ("", None)
            }
            for row in frame.iter_rows(named=True)
        ]
        files = match_names(list({row["stimulus"]: None for row in rows if "stimulus" in row}), known, str(path))
        for row in rows:
            if "stimulus" in row:
                row["stimulus"] = files.get(row["stimulus"], row["stimulus"])
            if "duration_ms" in row:
                row.setdefault("duration_s", f"{float(row.pop('duration_ms')) / 1000:.15g}")
            if not 0 < float(row.get("duration_s", 1)) <= MAX_DURATION_S:
                raise InputError(
                    f"{path}, line {row['line']}: duration_s must be above 0 and at most {MAX_DURATION_S}."
                )
        return cls(path, [key for key in LABELS if cells.has(key)], rows)

    @property
    def gives_stimuli(self) -> bool:
        return "stimulus" in self.keys and len(self.keys) > 1

    def by(self, keys: Sequence[str]) -> dict[tuple[str, ...], dict[str, str]]:
        """The other cells of the rows that have the same keys, which must agree. An empty key stands for any."""
        merged: dict[tuple[str, ...], dict[str, str]] = {}
        for row in self.rows:
            cells = merged.setdefault(tuple(row.get(key, "") for key in keys), {})
            for name in row.keys() - {"line", "trial", *keys}:
                if cells.setdefault(name, row[name]) != row[name]:
                    raise InputError(
                        f"{self.path}, line {row['line']}: {name} is '{row[name]}', but an earlier row for the same "
                        f"{' and '.join(keys)} has '{cells[name]}'. Tell the trials apart by a `trial` column, both "
                        "here and in the table of gaze."
                    )
        return merged

    def added_to(self, trials: Mapping[str, list[Trial]], notes: list[str]) -> dict[str, list[Trial]]:
        """The trials with their conditions."""
        are_numbered = any(trial.trial for found in trials.values() for trial in found)
        keys = [key for key in self.keys if key != "trial" or are_numbered]
        if not keys:
            notes.append(
                f"{self.path.name} is not read, as it shares no column stimulus, observer or trial with the gaze."
            )
            return dict(trials)
        rows, unlisted = self.by(keys), []
        shapes = sorted({tuple(map(bool, key)) for key in rows})

        def completed(stimulus: str, trial: Trial) -> Trial:
            labels = {
                "stimulus": stimulus,
                "observer": unicodedata.normalize("NFC", trial.observer),
                "trial": trial.trial,
            }
            wanted = (
                tuple(labels[key] * is_given for key, is_given in zip(keys, shape, strict=True)) for shape in shapes
            )
            listed = [rows[key] for key in wanted if key in rows]
            if not listed:
                unlisted.append(f"{trial.observer} on {stimulus}")
            added = {name: value for cells in listed for name, value in sorted(cells.items())}
            for name in added.keys() & trial.conditions.keys():
                if added[name] != trial.conditions[name] and name not in NUMERIC:
                    raise InputError(
                        f"{self.path}: {name} is '{added[name]}' for {trial.observer} on {stimulus}, but the table of "
                        f"gaze has '{trial.conditions[name]}'. Correct or rename one of the columns."
                    )
            return replace(trial, conditions={**trial.conditions, **added})

        complete = {name: [completed(name, trial) for trial in found] for name, found in trials.items()}
        if unlisted and len(unlisted) == sum(map(len, trials.values())):
            raise InputError(
                f"{self.path} has no row for any trial, such as {examples(unlisted, 2)}. Write its "
                f"{' and '.join(keys)} as the table of gaze has them: `attnframe dataset check` lists the observers."
            )
        if unlisted:
            notes.append(
                f"Trials without a row in {self.path.name}, and so without its conditions: {examples(unlisted)}."
            )
        return complete
