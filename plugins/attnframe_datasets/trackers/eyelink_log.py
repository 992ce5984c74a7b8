"""What the messages of an EyeLink recording say: its trials, their pictures, and when and where those appeared."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import NamedTuple

from attnframe.datasets import TableFormat
from attnframe_datasets.trackers.showings import NAMED_PICTURE, Message, Showing, has_words

# In order of trust. After them comes the message that names the picture.
USUAL_ONSETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(stim(ulus)?|image|img|picture|pic|scene|video)[ _]?(on|onset|shown|start|displayed)(?![a-z])",
        "SYNCTIME",
        r"DISPLAY[ _]?ON",
        "!V DRAW_LIST",
    )
]
# The messages of one change of the display lie closer together than this.
SAME_MOMENT_MS = 100
START_OF_RECORDING = "the start of recording"
NAMING_MESSAGE = "the message that names the picture"

_NUMBER = r"-?\d+(?:\.\d*)?"
_IMAGE = re.compile(rf"!V IMGLOAD\s+(FILL|CENTER|TOP_LEFT)\s+(.+?)((?:\s+{_NUMBER}){{0,4}})$", re.IGNORECASE)
# PyGaze and OpenSesame write `var`.
_VARIABLE = r"(?:!V TRIAL_VAR|var)\s+([^\s=]+)[\s=]*(.*)"
_FIRST_FRAME = re.compile(rf"!V VFRAME\s+\d+\s+({_NUMBER})\s+({_NUMBER})\s+(.+)")


class Picture(NamedTuple):
    time: float
    name: str
    place: dict[str, float]


@dataclass
class LoggedTrial:
    """Times are milliseconds of the tracker's clock."""

    name: str
    start: float
    end: float = math.inf
    recording: list[float] = field(default_factory=list)
    """When recording started and stopped, in turn."""
    messages: list[Message] = field(default_factory=list)

    def variables(self, labels: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for _, text in self.messages:
            if named := re.match(_VARIABLE, text):
                found[named[1]] = named[2]
            elif text.startswith("!V TRIAL_VAR_DATA"):
                found |= zip(labels, text.split()[2:], strict=False)
        return found

    def pictures(self, screen: tuple[int, int] | None) -> list[Picture]:
        found: dict[str, Picture] = {}
        for time, text in self.messages:
            if image := _IMAGE.match(text):
                name = image[2].strip('"')
                found.setdefault(name, Picture(time, name, _place(image[1].upper(), image[3].split(), screen)))
            elif frame := _FIRST_FRAME.match(text):
                found.setdefault(frame[3], Picture(time, frame[3], _place("TOP_LEFT", [frame[1], frame[2]], screen)))
        for time, text in () if found else self.messages:
            if not text.startswith(("!", "var ", "TRIALID")) and (named := NAMED_PICTURE.search(text)):
                found.setdefault(named[0], Picture(time, named[0], {}))
        return list(found.values())

    def showings(
        self, table: TableFormat, screen: tuple[int, int] | None, labels: Sequence[str]
    ) -> Iterator[tuple[Showing, str]]:
        """Each with the message that was taken for its onset. A trial may show several pictures in turn."""
        start = max(self.start, self.recording[0]) if self.recording else self.start
        end = min(self.end, self.recording[-1]) if self.recording and len(self.recording) % 2 == 0 else self.end
        pictures = self.pictures(screen)
        times = [max(each.time, start) for each in pictures]
        in_turn = all(earlier + SAME_MOMENT_MS < later < end for earlier, later in itertools.pairwise(times))
        cells: dict[str, str | float] = {**self.variables(labels)}
        if named := cells.get(table.columns.stimulus or ""):
            # The others may be a background or a fixation cross.
            pictures = [each for each in pictures if PureWindowsPath(str(named)).stem in each.name][:1]
        elif not in_turn:
            pictures = []
        edges = [start, *times[1 : len(pictures)], end]
        for picture, begins, ends in zip(
            pictures or [Picture(start, self.name * bool(NAMED_PICTURE.search(self.name)), {})],
            edges,
            edges[1:],
            strict=False,
        ):
            first = self.start if begins == start else begins - SAME_MOMENT_MS
            last = ends if ends == end else ends - SAME_MOMENT_MS
            # Some programs name the picture before they record, and some when it has gone.
            is_marked = begins <= picture.time < (begins + ends) / 2 and picture.name
            otherwise = Message(picture.time, NAMING_MESSAGE) if is_marked else Message(begins, START_OF_RECORDING)
            if (onset := self._onset(table, first, last, begins, otherwise)) is None:
                continue
            marks = (each for each in self.messages if table.end_message and has_words(each, table.end_message))
            gone = min((each.time for each in marks if onset.time < each.time < ends), default=ends)
            place = {f"shown {role}": value for role, value in picture.place.items()}
            yield Showing(self.name, onset.time, gone, picture.name, cells | place, start=begins), onset.text

    def _onset(
        self, table: TableFormat, first: float, last: float, begins: float, otherwise: Message
    ) -> Message | None:
        inside = [each for each in self.messages if first <= each.time < last]
        if words := table.onset_message:
            return next((Message(each.time, f"'{words}'") for each in inside if has_words(each, words)), None)
        for pattern in USUAL_ONSETS:
            for time, text in inside:
                if time >= begins - SAME_MOMENT_MS and (found := pattern.match(text)):
                    return Message(time, f"'{found[0]}'")
        return otherwise


def _place(mode: str, numbers: Sequence[str], screen: tuple[int, int] | None) -> dict[str, float]:
    if mode == "FILL":
        return {"left": 0.0, "top": 0.0, "width": float(screen[0]), "height": float(screen[1])} if screen else {}
    anchor = ("center_x", "center_y") if mode == "CENTER" else ("left", "top")
    return dict(zip((*anchor, "width", "height"), map(float, numbers), strict=False))


class Log:
    """Takes a recording's lines in their order."""

    def __init__(self) -> None:
        self.trials: list[LoggedTrial] = []
        self.messages: list[Message] = []
        self.variable_labels: list[str] = []
        self._recordings: list[LoggedTrial] = []
        self._screens: dict[str, tuple[int, int]] = {}

    @property
    def screen(self) -> tuple[int, int] | None:
        """The frame of the gaze, which is GAZE_COORDS where the two differ."""
        return self._screens.get("GAZE") or self._screens.get("DISPLAY")

    def message(self, time: float, text: str) -> None:
        if delayed := re.fullmatch(r"(-?\d+)\s+(\D.*)", text):
            time, text = time - int(delayed[1]), delayed[2]
        self.messages.append(Message(time, text))
        if coordinates := re.match(rf"(GAZE|DISPLAY)_COORDS[\s=]+((?:{_NUMBER}[\s,]*){{4}})", text):
            left, top, right, bottom = (round(float(each)) for each in re.findall(_NUMBER, coordinates[2]))
            # Most programs write the last pixel and some the size. A screen's sides are even.
            self._screens[coordinates[1]] = (right - left + 1) // 2 * 2, (bottom - top + 1) // 2 * 2
        elif text.startswith("TRIAL_VAR_LABELS"):
            self.variable_labels = text.split()[1:]
        elif text.startswith("TRIALID"):
            if self.trials:
                self.trials[-1].end = min(self.trials[-1].end, time)
            self.trials.append(LoggedTrial(text.removeprefix("TRIALID").strip() or str(len(self.trials) + 1), time))
        elif text.startswith("TRIAL_RESULT") and self.trials:
            self.trials[-1].end = min(self.trials[-1].end, time)
        for current in (*self.trials[-1:], *self._recordings[-1:]):
            current.messages.append(self.messages[-1])

    def recording(self, time: float, starts: bool) -> None:
        if starts:
            self._recordings.append(LoggedTrial(str(len(self._recordings) + 1), time))
        for current in self._recordings[-1:]:
            current.recording.append(time)

    def finished_trials(self) -> list[LoggedTrial]:
        """Without TRIALID messages, each recording is a trial. A repeated id gets a number."""
        edges = [time for each in self._recordings for time in (*each.recording, math.inf)[:2]]
        counts: dict[str, int] = {}
        for trial in self.trials:
            spans = zip(edges[::2], edges[1::2], strict=True)
            trial.recording = [time for span in spans if span[0] < trial.end and span[1] > trial.start for time in span]
            counts[trial.name] = counts.get(trial.name, 0) + 1
            trial.name += f" ({counts[trial.name]})" * (counts[trial.name] > 1)
        return self.trials or self._recordings
