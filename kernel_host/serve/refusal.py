"""Errors in the form that OpenAI's clients understand."""

from starlette.responses import Response

from kernel_host.errors import KernelHostError
from kernel_host.secrets import Secrets
from kernel_host.serve.store import StoreError
from kernel_host.serve.web import Json, json_response

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HEADERS = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}, 503: {"retry-after": "1"}}


class Refusal(KernelHostError):
    """Raise this in a route to answer with an error."""

    def __init__(self, status: int, message: str, code: str | None = None, *, path: str = "local") -> None:
        super().__init__(message)
        self.status, self.code, self.path = status, code, path

    def to_json(self) -> Json:
        kind = _TYPES.get(self.status, "server_error" if self.status >= 500 else "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": None, "code": self.code}}

    def response(self) -> Response:
        response = json_response(self.to_json(), self.path, self.status)
        response.headers.update(_HEADERS.get(self.status, {}))
        return response


def refusal_for(error: Exception, secrets: Secrets) -> Refusal:
    """What a caller is told of an error. Only our own messages are fit to be shown, and a database's is not."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, StoreError):
        return Refusal(503, "kernel-host cannot reach its database. Try again in a moment.", "database_down")
    if isinstance(error, KernelHostError):
        return Refusal(503, secrets.redact(str(error)))
    return Refusal(500, "kernel-host failed; its log says why.")
