"""Finds the workspace, and asks for consent to it where that is needed."""

from kernel_host.cli.output import Style
from kernel_host.cli.screen import Screen
from kernel_host.cli.text import one_line
from kernel_host.config import check_consent, describe_startup
from kernel_host.config.consent import digests
from kernel_host.errors import ConfigError
from kernel_host.workspace import ConsentNeeded, Workspace, open_workspace


async def agreed_workspace(screen: Screen, folder: str | Workspace | None) -> Workspace:
    """Raises `ConfigError` if the user declines, or if there is no terminal to ask in."""
    try:
        workspace = open_workspace(folder)
        check_consent(workspace)
    except ConsentNeeded as needed:
        if not screen.interactive:
            raise
        await _ask(screen, needed)
        return needed.workspace
    return workspace


async def _ask(screen: Screen, needed: ConsentNeeded) -> None:
    side, workspace = screen.side, needed.workspace
    shown = digests(workspace)  # taken first, as the files may change while the question is open
    if needed.changes:
        side.line(f"{one_line(str(workspace.root))} has changed since you agreed to run it.", Style.STRONG)
        side.line("A workspace can run any code as you. This is new:")
    else:
        side.line(f"{one_line(str(workspace.root))} is a workspace that you have not used before.", Style.STRONG)
        side.line("A workspace can run any code as you. This one would:")
    for line in needed.changes or describe_startup(workspace):
        side.line(f"  {one_line(line)}")
    if not await screen.keyboard.agree("Trust this folder?"):
        raise ConfigError("Nothing was started. To use another workspace, pass --dir.")
    workspace.grant_consent(shown)
