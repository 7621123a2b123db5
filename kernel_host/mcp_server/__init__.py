"""The workspace as one MCP server: three tools in front of every source that is not private."""
