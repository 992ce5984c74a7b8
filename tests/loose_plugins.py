"""Loose plugins for tests, written to the working folder."""

import textwrap
from pathlib import Path


def write_feature(body, name="mine", file="mine.py", header="", fields="", files="[]"):
    """A plugin file whose feature runs `body`, and a spec that adds it to the wave. Returns the CLI's arguments.

    With `files=None` the feature declares nothing.
    """
    Path(file).write_text(f"""\
import os, time
from pathlib import Path
import cv2
import numpy as np
from PIL import Image
from attnframe import FeatureProducer, hookimpl
{header}
class Mine(FeatureProducer):
    name = "{name}"
    {fields}
    {f"def files(self, view): return {files}" if files else ""}
    def compute(self, frame):
{textwrap.indent(textwrap.dedent(body), " " * 8)}

@hookimpl
def attnframe_stages():
    return [Mine]
""")
    spec = f"extends: wave\nobservers: 2\nfeatures: {{mine: {{use: {name}}}}}\nmass: {{weights: {{mine: 2}}}}"
    Path("mine.yaml").write_text(spec)
    return ["mine.yaml", "--plugin", file]


LOGGED = """
with open("log.txt", "a") as log:
    print(frame.view.name, file=log)
return frame.grey
"""


def logged():
    return Path("log.txt").read_text().split() if Path("log.txt").exists() else []
