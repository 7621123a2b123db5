"""A stand-in for Entscheidsuche on 127.0.0.1: stateless Streamable HTTP with plain JSON answers, and no annotations."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from mcp.server.fastmcp import FastMCP

DECISION = {"title": "Invented decision on liability", "url": "https://courts.example/1"}


def application():
    server = FastMCP("entscheidsuche", stateless_http=True, json_response=True, log_level="ERROR")

    @server.tool()
    def search(query: str, size: int = 10) -> dict[str, object]:
        """Search Swiss court decisions."""
        return {"total": 1, "hits": [DECISION | {"matched": query}][:size]}

    @server.tool()
    def fetch_document(id: str) -> str:
        """Fetch the text of a court decision."""
        return f"Text of {id}"

    @server.tool()
    def list_facets() -> list[str]:
        """List the facets that decisions can be filtered by."""
        return ["canton"]

    @server.tool()
    def server_info() -> str:
        """Describe this server."""
        return "stand-in"

    return server.streamable_http_app()


@contextmanager
def court_server():
    """Yields the server's URL."""
    server = uvicorn.Server(uvicorn.Config(application(), log_level="error", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(10)
