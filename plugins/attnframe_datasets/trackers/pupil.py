"""Pupil Labs' worn trackers: exports of Pupil Cloud (Neon, Invisible) and of Pupil Player (Core)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from attnframe import InputError
from attnframe.datasets import Cells, ExportFormat, NumberReader, Sheet, TableFormat, open_sheet, plain
from attnframe_datasets.trackers.showings import PICTURE_FILE, SHOWING_COLUMNS, Message, Showing, cut, marked_showings

_TIMES = ("start_timestamp_ns", "timestamp_ns", "start_timestamp", "gaze_timestamp", "timestamp")
_MARKS = {"events.csv": ("timestamp_ns", "name"), "annotations.csv": ("timestamp", "label")}


def _read(path: Path) -> pl.DataFrame:
    sheet = open_sheet(path, lambda heading: "time" in heading.casefold() or plain(heading).endswith("id"))
    return sheet.rows().rename(plain)


def _numbers(path: Path, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    if lacking := set(columns) - set(rows.columns):
        raise InputError(f"{path} has no column '{lacking.pop()}'.")
    return NumberReader().read(Cells(path, rows), columns).frame


def with_events(path: Path, table: TableFormat) -> Sheet:
    """Cut at the events in the file beside it, or at an enrichment's sections."""
    rows = _read(path)
    time = next(name for name in (*_TIMES, "line") if name in rows.columns)
    durations = [name for name in ("duration_ms", "duration") if name in rows.columns][:1]
    rows = _numbers(path, rows, time, *durations)
    if not rows[time].count():
        raise InputError(f"{path} has no row with a time below its headings.")
    end = pl.col(time) + pl.sum_horizontal(0, *durations) * (1e6 if time.endswith("ns") else 1e-3)
    parts = []
    for own in rows.partition_by("recording_id") if "recording_id" in rows.columns else [rows]:
        recording = own["recording_id"][0] if "recording_id" in own.columns else None
        showings = _showings(path, recording, table)
        first = own.select(pl.col(time).min()).item() or 0
        parts.append(cut(own, pl.col(time), end, showings or [Showing("1", first)]).cast({pl.Enum: pl.String}))
    notes = (
        [] if showings else ["Nothing marks when a stimulus appeared, so time 0 is the first row of each recording."]
    )
    return Sheet.of(path, pl.concat(parts, how="diagonal"), notes=notes)


def _showings(path: Path, recording: str | None, table: TableFormat) -> Sequence[Showing]:
    def beside(name: str) -> tuple[Path, pl.DataFrame] | None:
        # Pupil Player puts what it has mapped in a folder `surfaces`.
        file = (path.parent.parent if path.parent.name == "surfaces" else path.parent) / name
        if not file.is_file():
            return None
        rows = _read(file)
        return file, rows.filter(recording_id=recording) if recording and "recording_id" in rows.columns else rows

    messages = [
        Message(*row)
        for name, (time, text) in _MARKS.items()
        if (found := beside(name)) and text in found[1].columns
        for row in _numbers(*found, time).select(time, text).drop_nulls().iter_rows()
    ]
    if showings := marked_showings(path, messages, table, lambda each: PICTURE_FILE.search(each.text)):
        return showings
    if found := beside("sections.csv"):
        edges = "section_start_time_ns", "section_end_time_ns"
        spans = _numbers(*found, *edges).select(edges).sort(edges).iter_rows()
        return [Showing(str(number), *span) for number, span in enumerate(spans, 1)]
    return [Showing("1", each.time) for each in messages if each.text == "recording.begin"][:1]


def _layout(name: str, points: str, columns: dict[str, str], **facts: object) -> ExportFormat:
    layout = ExportFormat(
        name=name,
        description=f"Pupil Labs, from {'Pupil Cloud' if name == 'pupil-cloud' else 'Pupil Player'}",
        columns={
            **SHOWING_COLUMNS,
            "observer": "recording id",
            **columns,
            **{axis: points.format(axis) for axis in "xy"},
        },
        needs=[role for role in ("onset", "time") if role in columns],
        rows="samples" if "time" in columns else "fixations",
        units={"onset": "s", "time": "s", "duration": "ms"},
        frame="picture",
        own_headings="(section|fixation|blink|gaze|start|end|world|norm|base|eye)_|azimuth|elevation|worn|id$|dispersion|"
        "confidence|method|[xy]_(scaled|norm)|on_surf",
        file_name="(fixations|gaze|gaze_positions)(_on_surface_(?P<stimulus>.*))?",
        convert=with_events,
        companions=[
            *_MARKS,
            "sections.csv",
            "blinks.csv",
            "saccades.csv",
            "world_timestamps.csv",
            "surf*.csv",
            "*_info.*",
        ],
    )
    return replace(layout, **facts)  # type: ignore[arg-type]


_CLOUD_FIXATION = {"onset": "start timestamp [ns]", "duration": "duration [ms]"}
_CLOUD_SAMPLE = {"time": "timestamp [ns]"}
_CORE_FIXATION = {"onset": "start_timestamp", "duration": "duration"}
_CORE_SAMPLE = {"time": "gaze_timestamp", "valid": "confidence"}
_FRACTIONS = {"coordinates": "fractions"}
_FROM_BELOW = {"coordinates": "fractions", "y_up": True}

LAYOUTS = [
    _layout(
        "pupil-cloud", "fixation {} [normalized]", _CLOUD_FIXATION | {"valid": "fixation detected *"}, **_FRACTIONS
    ),
    _layout(
        "pupil-cloud", "fixation {} [px]", _CLOUD_FIXATION | {"valid": "fixation detected *"}, needs=["onset", "valid"]
    ),
    _layout(
        "pupil-cloud",
        "gaze position on surface {} [normalized]",
        _CLOUD_SAMPLE | {"valid": "gaze detected *"},
        **_FRACTIONS,
    ),
    _layout("pupil-cloud", "gaze position in reference image {} [px]", _CLOUD_SAMPLE | {"valid": "gaze detected *"}),
    _layout("pupil-cloud", "fixation {} [px]", _CLOUD_FIXATION, frame="scene_camera"),
    _layout(
        "pupil-cloud",
        "gaze {} [px]",
        _CLOUD_SAMPLE | {"valid": "worn"},
        needs=["time", "observer"],
        frame="scene_camera",
    ),
    _layout(
        "pupil-core",
        "norm_pos_{}",
        _CORE_FIXATION | {"fixation_id": "fixation_id", "valid": "on_surf"},
        needs=["onset", "valid"],
        rows="labelled_samples",
        **_FROM_BELOW,
    ),
    _layout("pupil-core", "{}_norm", _CORE_SAMPLE, **_FROM_BELOW),
    _layout("pupil-core", "norm_pos_{}", _CORE_FIXATION, frame="scene_camera", **_FROM_BELOW),
    _layout("pupil-core", "norm_pos_{}", _CORE_SAMPLE, frame="scene_camera", **_FROM_BELOW),
]
