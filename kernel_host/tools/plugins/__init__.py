"""Packs, drop-ins, configured classes and the plugins of a user's own kernel, as sources of tools."""
