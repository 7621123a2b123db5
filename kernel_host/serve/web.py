"""What all of the server's own answers have in common."""

import json
from typing import Any

from starlette.responses import Response

Json = dict[str, Any]

PATH_HEADER = "x-kernel-host-path"


def own_headers(path: str = "local") -> dict[str, str]:
    """`path` says who answered, `local` or `model`. No proxy may keep the answer, or hold a stream's pieces back."""
    return {PATH_HEADER: path, "cache-control": "no-store", "x-accel-buffering": "no"}


def json_response(data: Json, path: str = "local", status: int = 200) -> Response:
    """In ASCII, unlike Starlette's, since a caller's text may hold half of a character, which UTF-8 cannot carry."""
    return Response(json.dumps(data), status, own_headers(path), "application/json")
