"""MCP's conformance suite against `/mcp`. Its other scenarios need sessions, or features that are not offered."""

import http.client
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest

from tests.local_server import LocalServer
from tests.serve.support import KEYS, Served

SUITE = "@modelcontextprotocol/conformance@0.1.16"
SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]


def node_version():
    return (
        int(subprocess.check_output(["node", "--version"], text=True)[1:].split(".")[0]) if shutil.which("npx") else 0
    )


class AddsTheKey(BaseHTTPRequestHandler):
    """The suite cannot send a key. All else passes as it came, `Host` and `Origin` too."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        connection = http.client.HTTPConnection(self.server.target)
        connection.request(self.command, self.path, body, {**self.headers, "Authorization": f"Bearer {KEYS['alice']}"})
        with connection.getresponse() as response:
            self.send_response(response.status)
            self.send_header("content-type", response.getheader("content-type", "text/plain"))
            self.end_headers()
            self.wfile.write(response.read())
        connection.close()

    do_GET = do_DELETE = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def url():
    if node_version() < 22:
        pytest.skip("the conformance suite needs Node 22")
    with Served() as served, LocalServer(AddsTheKey) as proxy:
        proxy.target = served.url.removeprefix("http://")
        yield f"{proxy.url}/mcp"


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(url, scenario, tmp_path):
    command = ["npx", "--yes", SUITE, "server", "--url", url, "--scenario", scenario]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (done.returncode, " 0 failed" in done.stdout) == (0, True), done.stdout + done.stderr
