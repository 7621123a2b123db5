"""Consent is to the commands and addresses that a workspace had when it was given. A new one needs it again."""

import hashlib

from kernel_host.config.document import Document
from kernel_host.config.preview import commands_and_addresses
from kernel_host.schema import canonical
from kernel_host.workspace import ConsentNeeded, Workspace


def check_consent(workspace: Workspace, document: Document | None = None) -> None:
    """Raises `ConsentNeeded` if a workspace that was found has something new. One that was named is agreed to as it is.

    Raises `ConfigError` if its files cannot be read.
    """
    if not workspace.has_consent():
        if workspace.is_found:
            raise ConsentNeeded(workspace)
        return  # the user's own workspace needs none
    steps, approved = _steps(workspace, document or Document.read(workspace.config_file)), workspace.approved()
    if workspace.is_found and approved is not None:
        if changes := [line for digest, line in steps if digest not in approved]:
            raise ConsentNeeded(workspace, list(dict.fromkeys(changes)))
    else:
        workspace.grant_consent(digest for digest, _ in steps)


def digests(workspace: Workspace, document: Document | None = None) -> set[str]:
    """What to pass to `Workspace.grant_consent` to agree to the workspace as it is now. Raises `ConfigError`."""
    return {digest for digest, _ in _steps(workspace, document or Document.read(workspace.config_file))}


def _steps(workspace: Workspace, document: Document) -> list[tuple[str, str]]:
    return [
        (hashlib.sha256(canonical(step.identity).encode()).hexdigest()[:32], step.line)
        for step in commands_and_addresses(workspace, document)
    ]
