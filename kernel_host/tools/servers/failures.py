"""The ways in which talking to a server fails. Each message is a sentence about "it", the server."""

import json
import shlex

from kernel_host.errors import ToolError

MAX_MESSAGE_BYTES = 32 * 2**20
TOO_LARGE = f"It sent a message larger than the limit of {MAX_MESSAGE_BYTES // 2**20} MB."

UNKNOWN_SESSION = 32600
"""The code that the SDK reports for HTTP 404."""
UNKNOWN_METHOD = -32601
NO_ANSWER = -31_999
"""Marks the error that we put in the place of an answer that was not valid."""


class Lost(ToolError):
    """The request got no answer. The server may have acted on it."""


class Refused(ToolError):
    """The server answered with a protocol error."""

    def __init__(self, code: int, message: str, data: object) -> None:
        details = f" {json.dumps(data, ensure_ascii=False)}" if data else ""
        super().__init__(f"It answered with error {code}: {message}{details}")
        self.code = code


class NotThisTransport(ToolError):
    """The address answers, but not in the transport that was tried."""


class NeedsSignIn(ToolError):
    def __init__(self, server: str) -> None:
        super().__init__(f"It needs sign-in. Run: kernel-host login {shlex.quote(server)}")
