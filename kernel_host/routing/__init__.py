"""Text in, `Decision` out. Imports no Semantic Kernel, MCP or terminal code."""
