"""Bundled plugins. Each is loaded exactly as a file in `plugins/` is, and uses only what such a file can.

A module whose name starts with `_` is a helper, not a pack.
"""

DEFAULT = ("clock", "calculator", "weather")
"""The packs that are on unless `tools.json` switches them off."""
