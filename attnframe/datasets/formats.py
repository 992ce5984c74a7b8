"""What a plugin declares to have a tracker's files read, and how a table's headings are held against it."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from attnframe.datasets.settings import Clock, Coordinates, Origin, Rows, TableFormat, TimeUnit
from attnframe.datasets.sheets import Sheet, plain

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

LABELS = ("stimulus", "observer", "trial")
TIMES = ("onset", "duration", "end", "time", "stimulus_onset")
PLACES = ("left", "top", "center_x", "center_y", "width", "height", "screen_width", "screen_height")
NUMBERS = ("index", "x", "y", *TIMES, *PLACES)
ROLES = (*LABELS, "recording", "eye", "event", "fixation_id", "message", "valid", *NUMBERS)

_UNIT = rf"(?:_(?:{'|'.join(SECONDS)}|px|dacs_px))?"


@dataclass(frozen=True, kw_only=True, eq=False)
class ExportFormat:
    """One layout of a tracker's export. Announce instances through the `attnframe_formats` hook.

    Layouts may share a name. A file gets the first whose headings it has, so those with fixations come first.
    """

    name: str
    description: str = ""
    columns: Mapping[str, str | Sequence[str]]
    """For each of `ROLES` that it may have, a heading, or several in order of preference. Letter case, punctuation
    and a unit at the end do not matter. `*` stands for any text, and `{eye}` for binocular, left or right."""
    needs: Sequence[str] = ()
    """The roles beside x and y by which it is recognised. The others may be absent."""
    rows: Rows = "fixations"
    fixation_events: Sequence[str] = ()
    """What the `event` column holds in the rows of a fixation."""
    lost_when: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Gaze is lost in a row that has one of the given values under each of these headings."""
    no_stimulus: Sequence[str] = ()
    """What the `stimulus` column holds between stimuli, other than nothing."""
    units: Mapping[str, TimeUnit | tuple[TimeUnit, ...]] = field(default_factory=dict)
    """For times whose heading names no unit. Of several, the one is taken that gives a tracker's sampling rate."""
    clock: Clock | None = "stimulus"
    onset_messages: Sequence[str] = ()
    frame: Literal["screen", "picture", "scene_camera", "either"] = "screen"
    """What positions refer to. `either`: the screen if dataset.yaml has one, and otherwise the picture."""
    coordinates: Coordinates = "pixels"
    origin: Origin | None = None
    y_up: bool = False
    own_headings: str = ""
    """A regular expression for the beginnings of the tracker's other headings, as `plain` writes them. The rest are
    the experimenter's, and may be conditions."""
    file_name: str = "(?P<observer>.*)"
    """A regular expression for a file's name without extensions, whose groups give the observer or stimulus."""
    is_mine: Callable[[Path, bytes], object] | None = None
    """Recognises a file that is not a table by its path and its first bytes."""
    convert: Callable[[Path, TableFormat], Sheet] | None = None
    """Makes a table with these columns from such a file."""
    companions: Sequence[str] = ()
    """Patterns for the names of the other files that `convert` reads."""

    def spellings(self, role: str, table: TableFormat) -> list[str]:
        if stated := table.headings().get(role):
            return [stated]
        declared = self.columns.get(role, ())
        eyes = [table.eye] if table.eye else ["binocular", "left", "right"]
        spellings = [declared] if isinstance(declared, str) else declared
        return list(dict.fromkeys(each.replace("{eye}", eye) for each in spellings for eye in eyes))

    def places(self, role: str, headings: Sequence[str], table: TableFormat) -> list[int]:
        """Where the most preferred heading for a role stands. More than one place leaves it in doubt."""
        found = (places_of(spelling, headings) for spelling in self.spellings(role, table))
        return next((places for places in found if places), [])

    def fits(self, headings: Sequence[str], table: TableFormat) -> bool:
        return all(self.places(role, headings, table) for role in ("x", "y", *self.needs))


def places_of(spelling: str, headings: Sequence[str]) -> list[int]:
    """The headings that are spelt exactly so or, if there is none, nearly so."""
    pattern = _compiled(_pattern(spelling))
    near = [place for place, heading in enumerate(headings) if pattern.fullmatch(_plain(heading))]
    return [place for place in near if headings[place] == spelling and len(spelling) > 1] or near


def known_headings(formats: Iterable[ExportFormat], table: TableFormat) -> Callable[[str], object]:
    """A test of whether any of the formats has a use for a heading."""
    spellings = {spelling for each in formats for role in ROLES for spelling in each.spellings(role, table)}
    pattern = _compiled("|".join(sorted(map(_pattern, spellings))))
    return lambda heading: pattern.fullmatch(_plain(heading))


def _pattern(spelling: str) -> str:
    return "_.+".join(_plain(part) for part in spelling.split("*")) + _UNIT


_plain = functools.lru_cache(4096)(plain)
_compiled = functools.lru_cache(1024)(re.compile)

OWN_TABLE = ExportFormat(
    name="attnframe",
    description="fixations.csv or gaze.csv, or any table whose headings dataset.yaml gives",
    columns={
        **{role: role for role in (*LABELS, "eye", "index", "onset", "duration", "end", "width", "height")},
        **{axis: (axis, f"{{eye}}_{axis}", f"{axis}_{{eye}}") for axis in "xy"},
        "time": ("time", "timestamp"),
        "stimulus_onset": "stimulus_onset",
    },
    clock=None,
    frame="either",
)
