"""The `kernel-host` command. Importing this loads typer and nothing heavier, so `--help` is instant."""

from kernel_host.cli.app import PROGRAM, app

__all__ = ["main"]


def main() -> None:
    app(prog_name=PROGRAM, windows_expand_args=False)  # expansion would turn the * of "15 * 23" into file names
