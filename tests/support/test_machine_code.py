import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="others call through Numba")]

KERNELS = """
import numpy as np
from attnframe import compiled

@compiled
def fill(setting, out, offset):
    for index in range(len(out)):
        out[index] = {factor} * setting.gain * setting.table[index, 1] + offset

@compiled
def raising(setting, out, offset):
    if offset:
        raise ValueError("from the kernel")
"""
CALLER = """
import collections, sys
import numpy as np
import attnframe

Setting = collections.namedtuple("Setting", "table gain")
out = np.zeros(2)
attnframe.Precompiled("kernels", sys.argv[1])(Setting(np.arange(4, dtype=sys.argv[2]).reshape(2, 2), 0.5), out, 1)
print(*out, "numba" in sys.modules)
"""


def python(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", *map(str, arguments)]
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True)
    return (done.stdout if done.returncode == 0 else done.stderr).splitlines()[-1]


def answer(name="fill", factor=2, dtype="float32", **environment):
    Path("kernels.py").write_text(KERNELS.format(factor=factor))
    return python("-c", CALLER, name, dtype, **environment)


@pytest.mark.slow
def test_numba_is_imported_only_to_compile():
    assert [answer(), answer()] == ["2.0 4.0 True", "2.0 4.0 False"]
    assert answer(dtype="int16") == "2.0 4.0 True"
    assert answer(NUMBA_CPU_NAME="generic") == "2.0 4.0 True"
    assert answer(factor=4) == "3.0 7.0 True"


@pytest.mark.slow
def test_damaged_code_is_made_again():
    answer()
    (stored,) = Path("__pycache__").rglob("*.npz")
    content = bytearray(stored.read_bytes())
    content[400] ^= 1
    stored.write_bytes(content)
    assert [answer(), answer()] == ["2.0 4.0 True", "2.0 4.0 False"]


@pytest.mark.slow
def test_a_kernel_that_can_raise_still_does():
    assert [answer("raising"), answer("raising")] == ["ValueError: from the kernel"] * 2


@pytest.mark.slow
def test_it_runs_where_nothing_can_be_written():
    Path("__pycache__").touch()
    nowhere = str(Path("__pycache__").absolute())
    assert answer(HOME=nowhere, XDG_CACHE_HOME=nowhere, ATTNFRAME_CACHE=nowhere) == "2.0 4.0 True"


@pytest.mark.slow
def test_a_run_of_the_wave_does_without_numba(portrait):
    code = "import sys, attnframe; attnframe.run('wave', *sys.argv[1:]); print('numba' in sys.modules)"
    python("-c", code, portrait, "first")
    assert python("-c", code, portrait, "second") == "False"
