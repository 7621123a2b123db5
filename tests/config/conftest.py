import json

import pytest

from kernel_host.config import load_config
from kernel_host.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    root = tmp_path.resolve() / "work space"
    root.mkdir()
    return Workspace(root)


@pytest.fixture
def load(workspace):
    """Save data, text or bytes as tools.json, and load it."""

    def run(content):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
        workspace.config_file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(workspace)

    return run


@pytest.fixture
def server(load):
    """The record of a file's only server, given its keys."""
    return lambda **keys: load({"mcpServers": {"s": keys}}).servers[0]
