"""The page's files, with the policy that keeps them to themselves."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route

_STATIC = Path(__file__).with_name("static")
# Named here, since on Windows the registry may give a script a type that browsers refuse.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".png": "image/png"}
_BASE_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'"
)
_POLICY = f"{_BASE_POLICY}; script-src 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
# Office.js loads more of itself from these two hosts, and Word on the web shows the pane in a frame.
_WORD_POLICY = (
    f"{_BASE_POLICY}; script-src 'self' https://appsforoffice.microsoft.com/lib/ https://ajax.aspnetcdn.com/ajax/3.5/; "
    "frame-ancestors https://*.officeapps.live.com https://*.office.com https://*.cloud.microsoft "
    "https://*.sharepoint.com https://onedrive.live.com https://teams.microsoft.com"
)


def file_routes() -> list[BaseRoute]:
    assets = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}

    async def asset(request: Request) -> Response:
        if not (path := assets.get(request.path_params["name"])):
            raise HTTPException(404)
        return _file(path, _TYPES[path.suffix], _POLICY)

    return [
        Route("/", _page("index.html", _POLICY)),
        Route("/word", _page("word.html", _WORD_POLICY)),
        Route("/static/{name}", asset),
    ]


def _page(name: str, policy: str) -> Callable[[Request], Awaitable[Response]]:
    async def page(request: Request) -> Response:
        return _file(_STATIC / name, "text/html", policy)

    return page


def _file(path: Path, media_type: str, policy: str) -> Response:
    headers = {"content-security-policy": policy, "x-content-type-options": "nosniff", "referrer-policy": "no-referrer"}
    if path.suffix != ".png":  # Word for Windows drops a ribbon's icon that it may not cache.
        headers["cache-control"] = "no-cache"
    return FileResponse(path, headers=headers, media_type=media_type)
