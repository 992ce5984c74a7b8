"""The reports of SR Research's Data Viewer. The researcher picks their columns."""

from dataclasses import replace

from attnframe.datasets import ExportFormat

_LABELS = {"observer": ("RECORDING_SESSION_LABEL", "DATA_FILE"), "trial": ("TRIAL_INDEX", "TRIAL_LABEL")}

FIXATION_REPORT = ExportFormat(
    name="eyelink",
    description="EyeLink Data Viewer's fixation report or sample report",
    columns=_LABELS
    | {role: f"CURRENT_FIX_{role.upper()}" for role in ("x", "y", "duration", "end", "index")}
    | {"onset": "CURRENT_FIX_START", "eye": "EYE_USED"},
    units=dict.fromkeys(("onset", "duration", "end", "time"), "ms"),
    own_headings="(current|next|previous|last|left|right|average|sample|ip)_|trial_(index|label|fixation|start)|data_file",
)
SAMPLE_REPORT = replace(
    FIXATION_REPORT,
    columns=_LABELS | {"time": "TIMESTAMP", "x": "{eye}_GAZE_X", "y": "{eye}_GAZE_Y", "message": "SAMPLE_MESSAGE"},
    needs=["observer", "time"],
    rows="samples",
    clock="session",
)

LAYOUTS = [FIXATION_REPORT, SAMPLE_REPORT]
