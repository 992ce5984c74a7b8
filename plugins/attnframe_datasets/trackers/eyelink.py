"""EyeLink's .asc: the text that SR Research's edf2asc writes."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from attnframe import InputError
from attnframe.datasets import Cells, NumberReader, Sheet, TableFormat, no_such_message, text_blocks
from attnframe_datasets.trackers.eyelink_log import Log
from attnframe_datasets.trackers.showings import converted_layouts, cut_converted, has_words

_KEYWORD = r"^(MSG|START|END|EVENTS|SAMPLES|EFIX)\s"
MESSAGES_OFFERED = 20

_ROUTINE = r"!|[A-Z_]+\s.*\d|ELCL|PUPIL_DATA|TRIAL[_ ]|TRIALID"
_FIXATION = r"^EFIX\s+(?<eye>[LR])\s+(?<start>\S+)\s+\S+\s+(?<duration>\S+)\s+(?<x>\S+)\s+(?<y>\S+)"
_SAMPLE = r"^(?<time>\S+)\s+(?<x>\S+)\s+(?<y>\S+)(?:\s+\S+\s+(?<second_x>\S+)\s+(?<second_y>\S+))?"


def read_asc(path: Path, table: TableFormat, text: Path | None = None) -> Sheet:
    """`text` holds the lines, where they are not in `path` itself."""
    lines = pl.concat(block.filter(pl.col("text").str.contains(_KEYWORD)) for block in _lines(text or path))
    is_fixation = pl.col("text").str.starts_with("EFIX")
    log, eyes = _read_log(path, lines.filter(~is_fixation))
    if table.rows == "samples" or lines.filter(is_fixation).is_empty():
        gaze = pl.concat(_samples(path, block, eyes) for block in _lines(text or path))
    else:
        gaze = _fixations(path, lines.filter(is_fixation))
    trials = log.finished_trials()
    own = list({each.text: None for trial in trials for each in trial.messages if not re.match(_ROUTINE, each.text)})
    for words in filter(None, (table.onset_message, table.end_message)):
        if not any(has_words(message, words) for trial in trials for message in trial.messages):
            raise no_such_message(str(path), words, own)
    shown = [list(trial.showings(table, log.screen, log.variable_labels)) for trial in trials]
    showings = [showing for found in shown for showing, _ in found]
    rows = cut_converted(gaze, showings) if showings else gaze.clear()
    if rows.is_empty():
        raise InputError(f"{path} holds no gaze within a trial. It may have been cut off, or converted without gaze.")
    notes = [f"Time 0 is {mark}." for mark in dict.fromkeys(mark for found in shown for _, mark in found)]
    if unmarked := sum(not found for found in shown):
        notes.append(f"Trials of {path.name} left out for lacking the message '{table.onset_message}': {unmarked}.")
    return Sheet.of(
        path, rows, screen={"size_px": log.screen} if log.screen else {}, notes=notes, messages=own[:MESSAGES_OFFERED]
    )


def _lines(path: Path) -> Iterator[pl.DataFrame]:
    above = 0
    for block in text_blocks(path):
        lines = pl.Series("text", [block[:-1]]).str.split("\n").explode().to_frame().with_row_index("line", above + 1)
        above += lines.height
        yield lines


def _read_log(path: Path, lines: pl.DataFrame) -> tuple[Log, list[tuple[int, str]]]:
    """With the line at which each recording starts, and its eyes."""
    log, eyes = Log(), []
    for line, text in lines.iter_rows():
        keyword, second, rest = (*text.split(None, 2), "", "")[:3]
        if keyword in ("EVENTS", "SAMPLES"):
            if second in ("HREF", "PUPIL"):
                raise InputError(f"{path}, line {line}: the positions are {second}. Convert the file with GAZE data.")
        elif not re.fullmatch(r"\d+([.,]\d*)?", second):
            continue
        elif keyword == "MSG":
            log.message(float(second.replace(",", ".")), rest.strip())
        else:
            log.recording(float(second.replace(",", ".")), starts=keyword == "START")
            if keyword == "START":
                eyes.append((line, "L" * ("LEFT" in rest) + "R" * ("RIGHT" in rest)))
    return log, eyes


def _fixations(path: Path, lines: pl.DataFrame) -> pl.DataFrame:
    cells = Cells(path, lines.select("line", pl.col("text").str.extract_groups(_FIXATION)).unnest("text"))
    cells.refuse(pl.col("y").is_null(), "the fixation is not whole. If it is the last, the file has been cut off.")
    names = {
        "eye": "gaze eye",
        "x": "gaze x",
        "y": "gaze y",
        "start": "fixation start",
        "duration": "fixation duration",
    }
    return NumberReader().read(cells, ["start", "duration", "x", "y"]).frame.rename(names)


def _samples(path: Path, lines: pl.DataFrame, eyes: Sequence[tuple[int, str]]) -> pl.DataFrame:
    """A row for each eye. Indented numbers belong to the calibration."""
    samples = lines.filter(pl.col("text").str.contains(r"^\d[\d.,]*\s+[-\d.,]+\s+[-\d.,]"))
    samples = samples.select("line", pl.col("text").str.extract_groups(_SAMPLE)).unnest("text").drop_nulls("time")
    recordings = pl.DataFrame(eyes, {"line": pl.UInt32, "eyes": pl.String}, orient="row")
    samples = samples.join_asof(recordings, on="line").drop_nulls("eyes")
    first = samples.select("line", "time", "x", "y", eye=pl.col("eyes").str.head(1))
    second = samples.filter(eyes="LR").select("line", "time", x="second_x", y="second_y", eye=pl.lit("R"))
    names = {"eye": "gaze eye", "x": "gaze x", "y": "gaze y", "time": "sample time"}
    cells = Cells(path, pl.concat([first, second]).fill_null("."))
    return NumberReader().read(cells, ["time", "x", "y"]).frame.rename(names)


def _is_asc(path: Path, head: bytes) -> bool:
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \r\n")
    return text.startswith((b"** CONVERTED FROM", b"** DATE:")) or ".asc" in (each.lower() for each in path.suffixes)


LAYOUTS = converted_layouts("ms", name="eyelink-asc", description="EyeLink .asc", is_mine=_is_asc, convert=read_asc)
