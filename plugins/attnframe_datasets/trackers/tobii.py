"""Tobii Pro Lab and Tobii Studio: a row for each sample, which repeats its fixation."""

from dataclasses import replace

from attnframe.datasets import ExportFormat


def _with_points(layout: ExportFormat, heading: str, **changes: object) -> ExportFormat:
    """The layout with its positions under another heading, in which `{}` stands for the axis."""
    columns = {**layout.columns, **{axis: heading.format(axis) for axis in "xy"}}
    if changes.get("rows") == "samples":
        columns = {role: each for role, each in columns.items() if role not in ("event", "fixation_id", "duration")}
    return replace(layout, columns=columns, **changes)  # type: ignore[arg-type]


PRO_LAB = ExportFormat(
    name="tobii-pro-lab",
    description="Tobii Pro Lab's data export",
    columns={
        "stimulus": ("Presented Stimulus name", "Presented Media name"),
        "observer": ("Participant name", "Recording name"),
        "recording": "Recording name",
        "time": ("Recording timestamp", "Computer timestamp"),
        "event": "Eye movement type",
        "fixation_id": "Eye movement type index",
        "duration": ("Gaze event duration", "Eye movement event duration"),
        "message": "Event",
        "left": ("Presented Media position X (DACSpx)", "Presented Media position X"),
        "top": ("Presented Media position Y (DACSpx)", "Presented Media position Y"),
        "width": "Presented Media width",
        "height": "Presented Media height",
        "screen_width": "Recording resolution width",
        "screen_height": "Recording resolution height",
    },
    needs=["time"],
    rows="repeated_fixations",
    fixation_events=["Fixation"],
    units={"time": ("ms", "us"), "duration": "ms"},
    clock="session",
    onset_messages=["StimulusStart"],
    own_headings="gaze|eye|pupil|validity|fixation|aoi_|recording_|computer_|export_|project_|sensor|event|mouse|"
    "original_media|(average_)?(calibration|validation)|ungrouped|client_area|viewport|full_page|mapped_|participant_name",
)

STUDIO = ExportFormat(
    name="tobii-studio",
    description="Tobii Studio's export, of version 3 or earlier",
    columns={
        "stimulus": "MediaName",
        "observer": ("ParticipantName", "RecordingName"),
        "recording": "RecordingName",
        "time": "RecordingTimestamp",
        "event": "GazeEventType",
        "fixation_id": "FixationIndex",
        "duration": "GazeEventDuration",
        "message": "StudioEvent",
        "left": "MediaPosX (ADCSpx)",
        "top": "MediaPosY (ADCSpx)",
        "width": "MediaWidth",
        "height": "MediaHeight",
    },
    needs=["time"],
    rows="repeated_fixations",
    fixation_events=["Fixation"],
    no_stimulus=["No media"],
    units={"time": "ms", "duration": "ms"},
    clock="session",
    onset_messages=["ImageStart", "MovieStart"],
    own_headings="gaze|strict|eye|pupil|validity|fixation|saccad|absolute|relative|aoi|recording|export|studio|local|"
    "mouse|key|external|event|cam|distance|irmarker|segment|scene|datetime|number$|data\\d|descriptor|stimuliid|"
    "webgroup|mapped|microsecond",
)
_LOST_EYES = {"ValidityLeft": ["4"], "ValidityRight": ["4"]}

OLDER_STUDIO = replace(
    STUDIO,
    columns={
        "stimulus": "StimuliName",
        "time": "Timestamp",
        "fixation_id": "FixationIndex",
        "duration": "FixationDuration",
        "message": "Event",
        "left": "MediaPosX",
        "top": "MediaPosY",
        "width": "MediaWidth",
        "height": "MediaHeight",
    },
    needs=["time", "stimulus"],
    file_name="(?P<observer>.*?)(-All-Data(?P<part>.*))?",
)

LAYOUTS = [
    _with_points(PRO_LAB, "Fixation point {}"),
    _with_points(PRO_LAB, "Fixation point {} (MCSnorm)", frame="picture", coordinates="fractions"),
    _with_points(PRO_LAB, "Fixation point {} [MCS norm]", frame="picture", coordinates="fractions"),
    _with_points(PRO_LAB, "Gaze point {}", rows="samples"),
    _with_points(PRO_LAB, "Gaze point {{eye}} {}", rows="samples"),
    _with_points(PRO_LAB, "Gaze point {} (MCSnorm)", rows="samples", frame="picture", coordinates="fractions"),
    _with_points(STUDIO, "FixationPoint{} (MCSpx)", frame="picture"),
    _with_points(STUDIO, "FixationPoint{} (ADCSpx)"),
    _with_points(STUDIO, "GazePoint{} (ADCSpx)", rows="samples", lost_when=_LOST_EYES),
    _with_points(STUDIO, "GazePoint{} (MCSpx)", rows="samples", lost_when=_LOST_EYES, frame="picture"),
    _with_points(OLDER_STUDIO, "MappedFixationPoint{}", frame="picture"),
    _with_points(OLDER_STUDIO, "FixationPoint{}"),
    _with_points(OLDER_STUDIO, "GazePoint{}", rows="samples", lost_when=_LOST_EYES),
]
