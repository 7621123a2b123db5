"""Reads and edits `tools.json`, in the dialect of any common MCP client."""

from kernel_host.config.consent import check_consent
from kernel_host.config.editing import NewServer, new_server, remember_default, remember_read_only, remove_server
from kernel_host.config.loader import load_config
from kernel_host.config.model import Config, Entry, Group, PluginEntry, ServerEntry, Transport
from kernel_host.config.preview import describe_startup

__all__ = [
    "Config",
    "Entry",
    "Group",
    "NewServer",
    "PluginEntry",
    "ServerEntry",
    "Transport",
    "check_consent",
    "describe_startup",
    "load_config",
    "new_server",
    "remember_default",
    "remember_read_only",
    "remove_server",
]
