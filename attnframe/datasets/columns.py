"""Which of a table's columns holds what, and in which unit."""

import difflib
import re
from collections.abc import Mapping, Sequence

import polars as pl

from attnframe.datasets.cells import Cells, NumberReader
from attnframe.datasets.formats import OWN_TABLE, ROLES, SECONDS, ExportFormat, places_of
from attnframe.datasets.settings import TableFormat
from attnframe.datasets.sheets import Sheet, plain
from attnframe.support.errors import InputError

FURTHER = "+"
"""What the name of a column without a role begins with. Its heading follows."""
SAMPLING_INTERVALS_S = (1 / 2500, 1 / 20)
HOW_TO_MAP = "Rename the headings or, in a study's dataset.yaml, give them under `table: {columns: {x: HEADING, ...}}`."
_OTHER_NAMES_FOR_OBSERVER = re.compile(r"(subj(ect)?|participant|person|user|pp)(_?(id|nr|no|number|name|code))?")


def find_columns(sheet: Sheet, form: ExportFormat, table: TableFormat, required: Sequence[str]) -> dict[str, int]:
    """The position of the column for each role that the table has."""
    positions = {}
    for role in ROLES:
        found = form.places(role, sheet.headings, table)
        if len(found) > 1 and ((form is OWN_TABLE and role != "time") or role in table.headings()):
            both = " and ".join(f"'{sheet.headings[place]}'" for place in found)
            raise InputError(f"{sheet.path} has more than one column for {role}: {both}. Remove or rename one.")
        if found:
            positions[role] = found[0]
    lacking = [role for role in (*required, "x", "y", *table.headings()) if role not in positions]
    if lacking and not positions and form is OWN_TABLE:
        raise InputError(
            f"{sheet.path} has no line of headings that names stimulus, observer, x and y, and is no known tracker's "
            f"export. Its likeliest headings are: {', '.join(sheet.headings)[:400]}. {HOW_TO_MAP}"
        )
    if lacking:
        raise no_column(sheet, (form.spellings(lacking[0], table) or lacking)[0], HOW_TO_MAP)
    if form is OWN_TABLE:
        _leave_out_namesakes(positions, sheet, table)
        _refuse_misspelt(positions, sheet, table)
    if "duration" in positions and "onset" in positions:
        positions.pop("end", None)
    return positions


def no_column(sheet: Sheet, heading: str, advice: str = "") -> InputError:
    return InputError(
        f"{sheet.path} has no column '{heading}'. Its headings are: {', '.join(sheet.headings)}. {advice}"
    )


def position_of(heading: str, sheet: Sheet) -> int:
    for place in places_of(heading, sheet.headings):
        return place
    raise no_column(sheet, heading)


def further_columns(sheet: Sheet, form: ExportFormat, taken: Mapping[str, int]) -> dict[str, int]:
    """Those that the experimenter may have added."""
    return {
        FURTHER + heading: place
        for place, heading in enumerate(sheet.headings)
        if heading and place not in taken.values()
        if not (form.own_headings and re.match(form.own_headings, plain(heading)))
    }


def _leave_out_namesakes(positions: dict[str, int], sheet: Sheet, table: TableFormat) -> None:
    """A table of fixations may have a `time` of day, or a `stimulus_onset` that its onsets already count from."""
    stated = table.headings()
    if "time" in positions and "time" not in stated and table.rows in (None, "fixations"):
        has_unit = table.time_unit or table.units.time or _unit_in(sheet.headings[positions["time"]])
        if "onset" in positions or not has_unit:
            del positions["time"]
    if "stimulus_onset" not in stated and table.clock != "session":
        positions.pop("stimulus_onset", None)
    if not {"width", "height"} <= positions.keys():
        positions.pop("width", None)
        positions.pop("height", None)


def _refuse_misspelt(positions: Mapping[str, int], sheet: Sheet, table: TableFormat) -> None:
    """Passing over a misspelt heading would lose its column without a word."""
    unused = {plain(name): name for place, name in enumerate(sheet.headings) if place not in positions.values()}
    for expected in ("trial", "index", "onset_s", "duration_s"):
        near = difflib.get_close_matches(expected, unused, n=1, cutoff=0.8)
        if near and expected.removesuffix("_s") not in positions and not table.headings():
            raise InputError(f"{sheet.path} has a column '{unused[near[0]]}'. Name it '{expected}', or remove it.")
    for heading in filter(_OTHER_NAMES_FOR_OBSERVER.fullmatch, unused):
        if "observer" not in positions:
            advice = f"In dataset.yaml, write `table: {{columns: {{observer: {unused[heading]}}}}}`."
            raise no_column(sheet, "observer", advice)


def seconds_in_unit(role: str, heading: str, cells: Cells, form: ExportFormat, table: TableFormat) -> float | None:
    """By dataset.yaml, the heading or the format, in that order. None if none of them tells."""
    unit = getattr(table.units, role) or table.time_unit or _unit_in(heading) or form.units.get(role)
    if not isinstance(unit, tuple):
        return SECONDS[unit] if unit else None
    steps = pl.col(role).diff()
    step = NumberReader(table.decimal).read(cells, [role]).frame.select(steps.filter(steps > 0).median()).item() or 0
    shortest_s, longest_s = SAMPLING_INTERVALS_S
    return next((SECONDS[each] for each in unit if shortest_s <= step * SECONDS[each] <= longest_s), None)


def _unit_in(heading: str) -> str | None:
    ending = plain(heading).rpartition("_")[2]
    return ending if ending in SECONDS else None
