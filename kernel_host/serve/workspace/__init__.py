"""The workspace's own tools over HTTP: as the model `kernel-host`, at `/mcp`, and for the page's chat."""
