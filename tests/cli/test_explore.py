import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.workflows.explore.support import Client


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_it_prints_one_address_and_ends_quietly(photos):
    command = [sys.executable, "-m", "attnframe", "explore", "random", photos, "--observers", "3", "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A test run in the background has inherited that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert len(Client(SimpleNamespace(url=process.stdout.readline().split()[1])).scanpaths) == 3
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == ("Ctrl-C stops it.\n", 0)
