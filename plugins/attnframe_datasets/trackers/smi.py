"""SMI BeGaze: the text exports of events and of samples, and the newer tables."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import polars as pl

from attnframe import InputError
from attnframe.datasets import Cells, ExportFormat, NumberReader, Sheet, TableFormat, plain, text_blocks
from attnframe_datasets.trackers.showings import (
    PICTURE_FILE,
    Message,
    Showing,
    converted_layouts,
    cut_converted,
    marked_showings,
)

_FIXATION_HEADINGS = ["event_type", "trial", "number", "start", "end", "duration", "location_x", "location_y"]
_FIXATION_COLUMNS = {
    "start": "fixation start",
    "duration": "fixation duration",
    "location_x": "gaze x",
    "location_y": "gaze y",
}


def read_text(path: Path, table: TableFormat) -> Sheet:
    """Rows of several kinds are mixed below a preamble, which gives the headings."""
    facts: dict[str, str] = {}
    messages: list[Message] = []
    rows: dict[str, list[list[str]]] = defaultdict(list)
    headings = _FIXATION_HEADINGS
    for number, line in enumerate((line for block in text_blocks(path) for line in block[:-1].split("\n")), 1):
        cells = [cell.strip() for cell in line.split("\t" if "\t" in line else ";" if ";" in line else ",")]
        if said := re.search(r"# Message:\s*(.*?)[\s,;]*$", line):
            times = re.findall(r"\d+", line[: said.start()])
            messages += [Message(float(max(times, key=len)), said[1])] if times else []
        elif cells[0].startswith("Fixation ") or cells[1:2] == ["SMP"]:
            rows[cells[0][-1] if cells[0][0] == "F" else "samples"].append([str(number), *cells])
        elif "Location X" in cells or cells[:2] == ["Time", "Type"]:
            headings = list(map(plain, cells))
        elif fact := re.match(r"(?:## )?([A-Z][\w ]+):[\t,;]\s*(.*)", line):
            facts.setdefault(fact[1], fact[2].strip("\t,; "))
    if not rows:
        raise InputError(f"{path} holds neither fixations nor samples.")
    gaze = pl.concat(_gaze(path, kind, found, headings) for kind, found in rows.items()).sort(
        "line", maintain_order=True
    )
    if subject := facts.get("Subject"):
        gaze = gaze.with_columns(pl.lit(subject).alias("recorded observer"))

    def names_a_stimulus(message: Message) -> object:
        is_named = PICTURE_FILE.search(message.text) or message.text.casefold() == facts.get("Stimulus", "").casefold()
        return is_named and not message.text.startswith("UE-")

    marks = [each for each in messages if not each.text.startswith("UE-")]
    is_onset = names_a_stimulus if any(map(names_a_stimulus, marks)) else lambda message: message in marks
    first: float = gaze["sample time" if "samples" in rows else "fixation start"].min()  # type: ignore[assignment]
    showings = marked_showings(path, messages, table, is_onset) or [
        Showing("1", first, stimulus=facts.get("Stimulus", ""))
    ]
    area = re.findall(r"\d+", facts.get("Calibration Area", ""))
    return Sheet.of(
        path, cut_converted(gaze, showings), screen={"size_px": tuple(map(int, area))} if len(area) == 2 else {}
    )


def _gaze(path: Path, kind: str, rows: list[list[str]], headings: list[str]) -> pl.DataFrame:
    """The fixations of one eye, or the samples of each."""
    if kind == "samples":
        eyes = {
            eye.upper(): {"time": "sample time", f"{eye}_por_x_px": "gaze x", f"{eye}_por_y_px": "gaze y"}
            for eye in "lrb"
        }
    else:
        eyes = {kind: _FIXATION_COLUMNS}
    frames = []
    for eye, names in eyes.items():
        if set(names) <= set(headings):
            places = {name: headings.index(heading) + 1 for heading, name in names.items()}
            if short := [row[0] for row in rows if len(row) <= max(places.values())]:
                raise InputError(f"{path}, line {short[0]}: the row is not whole. The file may have been cut off.")
            texts = {"line": [int(row[0]) for row in rows]} | {
                name: [row[at] for row in rows] for name, at in places.items()
            }
            numbers = NumberReader().read(Cells(path, pl.DataFrame(texts)), list(places))
            frames.append(numbers.frame.with_columns(pl.lit(eye).alias("gaze eye")))
    if not frames:
        raise InputError(f"{path} has no positions on the stimulus. Export the gaze position too.")
    return pl.concat(frames)


_LABELS = {"stimulus": "Stimulus", "observer": "Participant", "trial": "Trial"}
_POINTS = {axis: f"Point of Regard {{eye}} {axis} [px]" for axis in "xy"}

EVENT_STATISTICS = ExportFormat(
    name="smi",
    description="SMI BeGaze's table of event statistics or of raw data",
    columns={
        **_LABELS,
        **{axis: (f"Fixation Position {axis} [px]", f"Visual Intake Position {axis} [px]") for axis in "xy"},
        "onset": "Event Start Trial Time [ms]",
        "duration": "Event Duration [ms]",
        "end": "Event End Trial Time [ms]",
        "event": "Category",
        "eye": "Eye L/R",
    },
    fixation_events=["Fixation", "Visual Intake"],
    frame="either",
    own_headings="(export|trial|event|fixation|saccade|pupil|point|gaze|eye|aoi|video|mouse|scroll|port|annotation)_|"
    "time_of|color$|tracking_ratio|category|index|content$",
)
SAMPLES = replace(
    EVENT_STATISTICS,
    columns={**_LABELS, **_POINTS, "time": "RecordingTime [ms]"},
    needs=["time"],
    rows="samples",
    clock="session",
)
LABELLED_SAMPLES = replace(
    SAMPLES,
    columns={**SAMPLES.columns, "event": "Category {eye}", "fixation_id": "Index {eye}"},
    needs=["time", "event", "fixation_id"],
    rows="labelled_samples",
)

LAYOUTS = [
    *converted_layouts(
        "us",
        name="smi-text",
        description="SMI BeGaze's text export of events or of samples",
        file_name="(?P<observer>.*?)[ _]?(events|samples)?",
        is_mine=lambda path, head: re.search(rb"^\W*\[(BeGaze|iView)\]", head[:100].replace(b"\0", b"")),
        convert=read_text,
    ),
    EVENT_STATISTICS,
    LABELLED_SAMPLES,
    SAMPLES,
]
