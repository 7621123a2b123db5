"""The `kernel-host` command. It loads typer and nothing heavier until a command runs, so `--help` is instant."""

import os
import signal

__all__ = ["main"]


def main() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        # Until a command takes Ctrl-C over there is nothing to clean up, and an interrupted import prints a traceback.
        signal.signal(signal.SIGINT, lambda number, frame: os._exit(128 + number))
    # The router's matrices are small. Threads that share them out only spin, and take the cores that requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from kernel_host.cli.app import PROGRAM, app

    app(prog_name=PROGRAM, windows_expand_args=False)  # expansion would turn the * of "15 * 23" into file names
