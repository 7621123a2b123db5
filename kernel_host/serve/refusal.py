"""Errors in the form that OpenAI's clients understand."""

import json
from typing import Any

from starlette.responses import Response

from kernel_host.errors import KernelHostError
from kernel_host.serve.settings import PATH_HEADER

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HEADERS = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}, 503: {"retry-after": "1"}}


class Refusal(KernelHostError):
    """Raise this in a route to answer with an error."""

    def __init__(self, status: int, message: str, code: str | None = None, *, path: str = "local") -> None:
        super().__init__(message)
        self.status, self.code, self.path = status, code, path

    def to_json(self) -> dict[str, Any]:
        kind = _TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": None, "code": self.code}}

    def response(self) -> Response:
        headers = {PATH_HEADER: self.path, **_HEADERS.get(self.status, {})}
        return Response(json.dumps(self.to_json()), self.status, headers, "application/json")
