"""The `kernel-host` command. Importing this loads typer and nothing heavier, so `--help` is instant."""

from kernel_host.cli.app import PROGRAM, app
from kernel_host.tools import deferred

__all__ = ["main"]


def main() -> None:
    deferred.allow()
    app(prog_name=PROGRAM, windows_expand_args=False)  # expansion would turn the * of "15 * 23" into file names
