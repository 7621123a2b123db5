"""Run a pack's function without a host, against a service on 127.0.0.1."""

import json
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from kernel_host.plugin import CURRENT_CALL, CallContext
from tests.local_server import LocalServer

SAMPLES = Path(__file__).parents[3] / "shared" / "outside" / "samples"


def sample(name):
    """A recorded reply's bytes. Skips the test where the recordings are absent."""
    if not (SAMPLES / name).exists():
        pytest.skip(f"the recorded reply {name} is not in ../shared")
    return (SAMPLES / name).read_bytes()


@contextmanager
def lend(*, request="", settings=None, data_dir=None, progress=lambda line: None, complete=None, user=None):
    """Make `call_context()` answer as it does inside a host."""
    token = CURRENT_CALL.set(CallContext(request, settings or {}, data_dir, progress, complete, user))
    try:
        yield
    finally:
        CURRENT_CALL.reset(token)


@dataclass
class Request:
    path: str
    query: dict
    form: dict
    headers: dict


@dataclass
class Response:
    body: object = b""
    """Bytes and text are sent as they are, anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Service(LocalServer):
    """Answers with `handler(request)`: a `Response` or its body. A handler can stall by waiting for `closing`."""

    def __init__(self, handler):
        super().__init__(_Handler)
        self.handler = handler


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(url.path, dict(parse_qsl(url.query)), dict(parse_qsl(form)), dict(self.headers))
        self.server.requests.append(request)
        answer = self.server.handler(request)
        response = answer if isinstance(answer, Response) else Response(answer)
        body = response.body if isinstance(response.body, bytes | str) else json.dumps(response.body)
        with suppress(ConnectionError):  # the client may have given up
            self.send_response(response.status)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
