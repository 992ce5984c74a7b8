import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

OUTER = """
from attnframe import compiled
from inner import factor

@compiled
def answer():
    return 6 * factor()

print(answer(), sum(answer.stats.cache_hits.values()))
"""


def answer(factor, **environment):
    Path("outer.py").exists() or Path("outer.py").write_text(OUTER)
    Path("inner.py").write_text(f"import numba\n@numba.njit(forceinline=True)\ndef factor(): return {factor}")
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "outer.py"]
    return subprocess.run(
        command, env=inherited | environment, capture_output=True, text=True, check=True
    ).stdout.split()


def test_a_kernel_is_kept_until_what_it_inlines_is_edited():
    assert [answer(7), answer(7), answer(8)] == [["42", "0"], ["42", "1"], ["48", "0"]]


def test_a_kernel_runs_where_nothing_can_be_written():
    # A file in the way stops root too, which permissions would not.
    Path("__pycache__").touch()
    nowhere = str(Path("__pycache__").absolute())
    assert answer(7, HOME=nowhere, XDG_CACHE_HOME=nowhere) == ["42", "0"]
