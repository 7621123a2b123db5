"""Ctrl-C before any command has taken the signal over."""

import os
import subprocess
import sys

import pytest

# The signal arrives just as the first library is being imported.
INTERRUPTED_START = """
import os, signal, sys
sys.addaudithook(lambda event, about: event == "import" and about[0] == "typer" and os.kill(os.getpid(), signal.SIGINT))
signal.signal(signal.SIGINT, signal.default_int_handler)
from kernel_host.cli import main
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_f82_ctrl_c_at_the_start_ends_the_command_quietly(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_START, "--help"], capture_output=True, cwd=tmp_path, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"")
