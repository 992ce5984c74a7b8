"""The text of the dataset.yaml that `dataset init` writes."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from attnframe.datasets import TableFormat
from attnframe.datasets.cleaning import longest_trial_s
from attnframe.datasets.sheets import plain
from attnframe.datasets.study import Study
from attnframe.support.errors import InputError
from attnframe.support.phrases import examples

# A first fixation within this share of the picture from its middle may have been forced.
CENTRAL_SHARE = 0.06


def settings_text(
    found: Sequence[str],
    questions: Sequence[str],
    study: Study | None,
    needs_screen: bool,
    table: TableFormat,
    guesses: dict[str, str],
) -> str:
    """`study` is None if it could not be read. `guesses` are headings by what their columns may hold."""
    lines = [
        *_comment("The settings of this study. Take the # off a line to use it. docs/formats.md explains every key."),
        "#",
        *(line for sentence in found for line in _comment(sentence)),
        *(line for question in questions for line in ["#", *_comment(f"STILL TO SAY: {question}")]),
        "",
        *_viewing_lines(study),
        "",
        *_screen_lines(needs_screen),
        "",
        *_table_lines(table, guesses, study),
    ]
    return "\n".join(lines) + "\n"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 110, initial_indent="# ", subsequent_indent="#   ", break_on_hyphens=False)


def _offer(setting: str, advice: str, indent: str = "") -> str:
    return f"{indent}# {setting}".ljust(37) + f" # {advice}"


def _viewing_lines(study: Study | None) -> Iterator[str]:
    stills = (
        [each for each in study.stimuli(Path()) if not each.is_video and each.name in study.recorded] if study else []
    )
    lengths_s, central = [], []
    for stimulus in stills if study else ():
        with suppress(InputError):
            trials = [trial for trial in study.fixations_on(stimulus) if len(trial.scanpath)]  # type: ignore[union-attr]
            lengths_s += [longest_trial_s([trial]) for trial in trials]
            central += [np.abs(trial.scanpath[0, :2] / stimulus.size - 0.5).max() < CENTRAL_SHARE for trial in trials]
    typical_s = float(np.median(lengths_s or [3]))
    lasts = f" A typical trial here lasts {typical_s:g} s." * bool(lengths_s)
    yield _offer(f"duration_s: {typical_s:g}", f"How long each stimulus was shown.{lasts}")
    share = f" {np.mean(central or [0]):.0%} of the trials start there." * bool(central)
    yield _offer("starts_at_center: true", f"A fixation cross forced the first fixation.{share}")
    if study and study.gaze.pixels_per_degree:
        yield f"# The files give {np.median(list(study.gaze.pixels_per_degree.values())):.1f} pixels per degree."
    else:
        yield _offer("pixels_per_degree: 35", "Of the image file. Or give the screen's width_cm and distance_cm.")
    if study and study.detection:
        yield _offer("detection: {apply_to_models: true}", "Find the models' fixations as the people's are found.")


def _screen_lines(is_needed: bool) -> Iterator[str]:
    yield "screen:"
    yield _offer(
        "size_px: [WIDTH, HEIGHT]",
        "REQUIRED." if is_needed else "For positions on a screen that the files do not describe.",
        "  ",
    )
    yield _offer("image_scale: fit", "Or stretch, or a factor, if the picture was not shown pixel for pixel.", "  ")
    yield _offer("image_top_left_px: [0, 0]", "If the picture did not stand in the middle.", "  ")
    yield _offer("width_cm: 53", "With distance_cm, this gives the pixels per degree.", "  ")
    yield _offer("distance_cm: 65", "From the eyes to the screen.", "  ")


def _table_lines(table: TableFormat, guesses: dict[str, str], study: Study | None) -> Iterator[str]:
    def quoted(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    yield "table:"
    if table.file:
        yield f"  file: {quoted(table.file)}"
    else:
        yield _offer('file: "raw/*"', "To read only some of the files in this folder.", "  ")
    if study is None and (
        guesses := {role: name for role, name in guesses.items() if not plain(name).startswith(role)}
    ):
        pairs = ", ".join(
            f"{role}: {quoted(name)}" for role, name in guesses.items() if role != "time" or "onset" not in guesses
        )
        yield _offer(f"columns: {{{pairs}}}", "A guess from the headings.", "  ")
        yield _offer("time_unit: ms", "Or s, us or ns, unless each heading ends in its unit.", "  ")
    else:
        yield _offer(
            "columns: {stimulus: HEADING}", "The column, or EyeLink's trial variable, that names the stimulus.", "  "
        )
    yield _offer("stimulus: {NAME: FILE}", "If the names in the table are not those of the files.", "  ")
    yield _offer("keep: {HEADING: VALUE}", "To read only these rows, as to leave out practice.", "  ")
    yield _offer("eye: right", "Where both eyes were recorded, the left is otherwise used.", "  ")
    yield _offer(
        "onset_delay_s: 0.5", "If the picture appeared this long after time 0, as after a fixation cross.", "  "
    )
    if study and (messages := study.gaze.remarks.messages):
        yield from (f"  {line}" for line in _comment(f"The trials have the messages {examples(messages, 12)}."))
        yield _offer("onset_message: WORDS", "The one that marks the picture's appearance, if time 0 is wrong.", "  ")
        yield _offer("end_message: WORDS", "The one that marks its disappearance.", "  ")
