"""Prints the tables of docs/speed.md. Run it on a quiet machine."""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path

SECTIONS = (
    "wave",
    "kernels",
    "release",
    "learned",
    "presets",
    "search",
    "jobs",
    "comparisons",
    "explore",
    "metrics",
    "readers",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all if none is given")
parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds osie, mit1003 and videos")
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"no such section: {', '.join(unknown)}")
if not arguments.data.is_dir():
    parser.error(f"{arguments.data} is missing; give --data")
# A process starts with its parent's peak memory on its account, so each section has a fresh parent.
if len(arguments.sections) == 1:
    for table in importlib.import_module(f"benchmarks.{arguments.sections[0]}").tables(arguments.data.resolve()):
        print(table, flush=True)
else:
    for section in arguments.sections or SECTIONS:
        subprocess.run([sys.executable, "-m", "benchmarks", section, "--data", arguments.data], check=True)
