"""The files that hold a study's gaze, and the format of each."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from attnframe.datasets.file_text import opened
from attnframe.datasets.formats import LABELS, OWN_TABLE, ExportFormat, known_headings
from attnframe.datasets.remarks import Remarks
from attnframe.datasets.settings import TableFormat
from attnframe.datasets.sheets import Sheet, open_sheet
from attnframe.datasets.study_files import candidates, matching, stem, table_named
from attnframe.registry import Registry
from attnframe.stimuli.discovery import SUFFIXES as STIMULUS_SUFFIXES
from attnframe.support.errors import InputError, PluginError, suggest
from attnframe.support.phrases import examples

FIRST_BYTES = 4096


@dataclass(frozen=True)
class Export:
    """A file of gaze, with the layouts that it may have and the labels that its path gives."""

    path: Path
    layouts: Sequence[ExportFormat] = (OWN_TABLE,)
    labels: Mapping[str, str] = field(default_factory=dict)

    def open(self, table: TableFormat) -> tuple[Sheet, ExportFormat]:
        convert = self.layouts[0].convert
        sheet = convert(self.path, table) if convert else open_sheet(self.path, known_headings(self.layouts, table))
        fitting = [each for each in self.layouts if each.fits(sheet.headings, table)] or self.layouts
        if table.rows != "samples" or fitting[0] is OWN_TABLE:
            return sheet, fitting[0]
        for layout in fitting:
            if layout.rows == "samples":
                return sheet, layout
        raise InputError(
            f"{self.path} holds no raw samples in which to detect fixations. Export those too or, to use the "
            "tracker's fixations, take `detection` and `table.rows` out of dataset.yaml."
        )


def export_formats(plugins: Iterable[Any] = ()) -> list[ExportFormat]:
    """The layouts that plugins declare."""
    declared = Registry(plugins).collect("attnframe_formats")
    for each in declared:
        if not isinstance(each, ExportFormat):
            raise PluginError(f"attnframe_formats() must return instances of ExportFormat, not {each!r}.")
    return [OWN_TABLE, *declared]


def find_exports(folder: Path, table: TableFormat, formats: Sequence[ExportFormat], remarks: Remarks) -> list[Export]:
    """Those that dataset.yaml names, or else the study's own table, or else every tracker's file in the folder."""
    if table.format and table.format not in (names := {each.name for each in formats}):
        raise InputError(f"table.format: there is no format '{table.format}'. {suggest(table.format, names)}")
    if table.file:
        exports = [replace(recognise(path, table, formats), labels=said) for path, said in matching(folder, table.file)]
        companions = {pattern for each in exports for pattern in each.layouts[0].companions}
        exports = [each for each in exports if not any(map(each.path.match, companions))]
    else:
        names_in_order = ("gaze", "fixations") if table.rows == "samples" else ("fixations", "gaze")
        exports = [recognise(path, table, formats) for name in names_in_order if (path := table_named(folder, name))][
            :1
        ]
        # Beside the unmapped gaze of a worn tracker may lie the mapped.
        if not exports or exports[0].layouts[0].frame == "scene_camera":
            exports = trackers_files(folder, table, formats, remarks)
    if not exports:
        raise InputError(
            f"{folder} has no {table.file or 'fixations.csv, gaze.csv or export of a known tracker'}. A study folder "
            "holds stimuli/, the gaze, and optionally dataset.yaml, whose `table.file` says where the gaze is. "
            "`attnframe dataset init` helps to write it."
        )
    exports = _without_twins(exports, table, formats, remarks)
    kinds = {(each.layouts[0].name, each.layouts[0].rows == "samples"): each.path.name for each in exports}
    if len(kinds) > 1 and not table.file:
        raise InputError(
            f"{folder} holds gaze of several kinds, as in {examples(kinds.values())}, which may be the same "
            "recordings. In dataset.yaml, say which files to read, as in `table: {file: 'raw/*.asc'}`."
        )
    return _with_names(exports, folder)


def recognise(path: Path, table: TableFormat, formats: Sequence[ExportFormat]) -> Export:
    """By its first bytes or its headings. A table that no tracker claims is one of our own."""
    if table.format:
        formats = [each for each in formats if each.name == table.format]
    with opened(path) as file:
        head = file.read(FIRST_BYTES)
    fitting = [each for each in formats if each.is_mine and each.is_mine(path, head)]
    # Headings that the user maps make the table theirs, whichever tracker wrote it.
    if not fitting and (table.format or not table.columns.x):
        tables = [each for each in formats if not each.is_mine]
        headings = open_sheet(path, known_headings(tables, table)).headings if tables else []
        fitting = [each for each in tables if each.fits(headings, table)]
        if OWN_TABLE in fitting and OWN_TABLE.places("stimulus", headings, table):
            return Export(path)
        fitting = [each for each in fitting if each is not OWN_TABLE]
    fitting = fitting or list(formats if table.format else [OWN_TABLE])
    return Export(path, [each for each in fitting if each.name == fitting[0].name])


def trackers_files(folder: Path, table: TableFormat, formats: Sequence[ExportFormat], remarks: Remarks) -> list[Export]:
    """A table of our own is not among them: it could be a model's."""
    exports, others = [], []
    for path in candidates(folder):
        export = Export(path)
        with suppress(InputError):
            if path.suffix.lower() not in STIMULUS_SUFFIXES:
                export = recognise(path, table.model_copy(update={"format": None}), formats)
        is_wanted = export.layouts[0] is not OWN_TABLE and table.format in (None, export.layouts[0].name)
        exports += [export] * is_wanted
        others += [path] * (not is_wanted)
    companions = {pattern for each in exports for pattern in each.layouts[0].companions}
    suffixes = {each.path.suffix.lower() for each in exports} - {".json"}
    if odd := [
        each.name for each in others if each.suffix.lower() in suffixes and not any(map(each.match, companions))
    ]:
        remarks.say(f"Files that are not read, because they are no known tracker's gaze: {examples(odd)}.")
    return exports


def _said_by_name(export: Export) -> dict[str, str]:
    parts = re.fullmatch(export.layouts[0].file_name, stem(export.path), re.IGNORECASE)
    return {"observer": stem(export.path)} if parts is None else {k: v for k, v in parts.groupdict().items() if v}


def _without_twins(
    exports: Sequence[Export], table: TableFormat, formats: Sequence[ExportFormat], remarks: Remarks
) -> list[Export]:
    """Trackers save one recording in several forms. Reading them all would double it."""
    by_recording = defaultdict(list)
    for export in exports:
        is_own = export.layouts[0] is OWN_TABLE
        by_recording[export.path if is_own else _said_by_name(export).get("observer")].append(export)

    def merit(export: Export) -> tuple[bool, int]:
        has_samples = table.rows == "samples" and any(each.rows == "samples" for each in export.layouts)
        return has_samples, -formats.index(export.layouts[0])

    best = []
    for twins in by_recording.values():
        alike = defaultdict(list)
        for export in (each for each in twins if merit(each) == max(map(merit, twins))):
            alike[export.path.parent, *_said_by_name(export).values()].append(export)
        # Where two have one layout, as Gazepoint's do, the samples are in the larger.
        best += [(max if table.rows == "samples" else min)(each, key=_size) for each in alike.values()]
    if passed := [each.path.name for each in exports if each not in best]:
        remarks.say(f"Files that hold the same recording as another, and are not counted again: {examples(passed)}.")
    return best


def _size(export: Export) -> int:
    return export.path.stat().st_size


def _with_names(exports: Sequence[Export], folder: Path) -> list[Export]:
    """A file's name stands for its observer, or its folder's if all the files are called alike."""
    shared = Path(os.path.commonpath([each.path.parent for each in exports]))
    names = {each.path.name for each in exports}
    named = []
    for export in exports:
        said = {role: label for role, label in _said_by_name(export).items() if role in LABELS}
        if len(names) == 1 < len(exports) or "observer" not in said:
            below = export.path.parent.relative_to(shared).parts
            said["observer"] = below[0] if below else (folder.resolve() if shared == folder else shared).name
        elif len(names) < len(exports):
            # p01/block1.csv and block1/p01.csv cannot be told apart.
            del said["observer"]
        named.append(replace(export, labels=said | dict(export.labels)))
    return named
