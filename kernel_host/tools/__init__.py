"""Plugins and MCP servers as functions of one kernel, behind one approval filter."""
