"""Reads and edits `tools.json`, in the dialect of any common MCP client."""

from kernel_host.config.model import Config, Entry, Group, PluginEntry, ServerEntry, Transport

__all__ = ["Config", "Entry", "Group", "PluginEntry", "ServerEntry", "Transport"]
