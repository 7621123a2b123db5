"""What tells Word where the task pane is, in both of Microsoft's formats. Neither holds a key."""

import io
import json
import re
import uuid
from pathlib import Path
from string import Template
from typing import Any
from zipfile import ZipFile

from kernel_host.errors import ConfigError
from kernel_host.visible import exact

_HERE = Path(__file__).parent
_DESCRIPTION = "Ask your tools, and insert a reply as a tracked change."
# No character here needs escaping in XML.
_ADDRESS = re.compile(
    r"(https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)((?:/[\w.~%-]+)*)/?", re.ASCII | re.IGNORECASE
)


def server_address(typed: str) -> str:
    """The server's address, also from a link to its page or its API. Raises `ConfigError`."""
    address = typed.strip().partition("#")[0]  # The link that `serve` prints has a key there.
    if not (match := _ADDRESS.fullmatch(address)):
        raise ConfigError(f"{exact(address)} is not a server's address. Write it as in https://tools.example.com:8765.")
    return match[1].lower() + re.sub(r"/(word|v1)$", "", match[2])


def xml_manifest(url: str) -> bytes:
    """The add-in only manifest, which every Word can load by hand."""
    template = Template((_HERE / "manifest.xml").read_text("utf-8"))
    return template.substitute(id=_id(url), url=url, description=_DESCRIPTION).encode()


def app_package(url: str) -> bytes:
    """The unified manifest with its icons, as the Microsoft 365 admin center takes it. Raises `ConfigError`."""
    if not url.startswith("https://"):
        raise ConfigError("Microsoft 365 takes a package only for an address that starts with https://.")
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as package:
        package.writestr("manifest.json", json.dumps(_unified(url), indent=2))
        for name in ("color.png", "outline.png"):
            package.writestr(name, (_HERE / name).read_bytes())
    return buffer.getvalue()


def _id(url: str) -> str:
    """The same for one server, so that loading its manifest again replaces the add-in."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{url}/word"))


def _unified(url: str) -> dict[str, Any]:
    icons = [{"size": size, "url": f"{url}/static/icon-{size}.png"} for size in (16, 32, 80)]
    button = {
        "id": "KernelHost.Open",
        "type": "button",
        "label": "Ask",
        "icons": icons,
        "supertip": {"title": "kernel-host", "description": _DESCRIPTION},
        "actionId": "open",
    }
    group = {"id": "KernelHost.Group", "label": "kernel-host", "icons": icons, "controls": [button]}
    runtime = {"id": "pane", "code": {"page": f"{url}/word"}, "actions": [{"id": "open", "type": "openPage"}]}
    # From these the admin center makes a manifest for the versions of Word that cannot read this one.
    older = {"icon": icons[1], "highResolutionIcon": {"size": 64, "url": f"{url}/static/icon-64.png"}}
    about = f"{url}/#about"
    return {
        "$schema": "https://developer.microsoft.com/json-schemas/teams/v1.24/MicrosoftTeams.schema.json",
        "manifestVersion": "1.24",
        "version": "1.0.0",
        "id": _id(url),
        "name": {"short": "kernel-host", "full": "kernel-host for Word"},
        "description": {"short": "Ask your tools from Word.", "full": _DESCRIPTION},
        "developer": {"name": "kernel-host", "websiteUrl": url, "privacyUrl": about, "termsOfUseUrl": about},
        "icons": {"color": "color.png", "outline": "outline.png"},
        "accentColor": "#0b7a5c",
        "authorization": {
            "permissions": {"resourceSpecific": [{"name": "Document.ReadWrite.User", "type": "Delegated"}]}
        },
        "extensions": [
            {
                "requirements": {"scopes": ["document"], "capabilities": [{"name": "WordApi", "minVersion": "1.4"}]},
                "runtimes": [runtime],
                "ribbons": [{"contexts": ["default"], "tabs": [{"builtInTabId": "TabHome", "groups": [group]}]}],
                "alternates": [{"alternateIcons": older}],
            }
        ],
    }
