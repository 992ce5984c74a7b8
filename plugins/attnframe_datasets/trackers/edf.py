"""EyeLink's binary .edf, which holds what an .asc holds."""

import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

from attnframe import InputError
from attnframe.datasets import Sheet, TableFormat
from attnframe_datasets.trackers.eyelink import read_asc
from attnframe_datasets.trackers.showings import converted_layouts

OTHER_WAY = "convert it to .asc with SR Research's edf2asc, and put that in its place"


def read_edf(path: Path, table: TableFormat) -> Sheet:
    if importlib.util.find_spec("eyelinkio") is None:
        raise InputError(
            f"{path} can be decoded only by SR Research's closed library. Install that with "
            f"`pip install 'attnframe[edf]'`, or {OTHER_WAY}."
        )
    # In a process of its own, since the library prints, and ends its process on some damaged files.
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "recording.asc")
        script = Path(__file__).with_name("edf_to_text.py")
        command = [sys.executable, "-P", str(script), str(path.absolute()), str(text), table.rows or "fixations"]
        if (done := subprocess.run(command, capture_output=True, text=True, errors="replace")).returncode:
            cause = "".join((done.stderr or done.stdout).strip().splitlines()[-1:]) or "its decoder stopped"
            raise InputError(f"{path} cannot be decoded ({cause}). Copy it from the tracker again, or {OTHER_WAY}.")
        return read_asc(path, table, text)


LAYOUTS = converted_layouts(
    "ms",
    name="eyelink-edf",
    description="EyeLink .edf, with the extra `edf`",
    is_mine=lambda path, head: head.startswith(b"SR_RESEARCH"),
    convert=read_edf,
)
