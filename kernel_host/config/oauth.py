"""An entry's OAuth client, in any client's spelling: `clientId`, `client_id` and `CLIENT_ID` are one key."""

from dataclasses import replace
from urllib.parse import urlsplit

from kernel_host.config.document import Node
from kernel_host.config.fields import Fields
from kernel_host.config.model import OAuthClient, suggestion
from kernel_host.config.variables import Variables

OAUTH_KEYS = ("oauth", "auth")
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_CLIENT_KEYS = ("clientId", "clientSecret", "scopes", "redirectUri", "callbackPort")


def oauth_client(fields: Fields, variables: Variables, warnings: list[str]) -> OAuthClient:
    """A value that is no object, such as OpenCode's `"oauth": false`, describes no client. Raises `Mistake`."""
    client = OAuthClient()
    sections = [node for node in fields.every(*OAUTH_KEYS) if isinstance(node.value, dict)]
    for node in Fields(member for section in sections for member in section.children).nodes():
        match node.key.lower().replace("_", ""):
            case "clientid":
                client = replace(client, id=variables.text(node).strip())
            case "clientsecret":
                client = replace(client, secret=variables.text(node).strip())
            case "scope" | "scopes":
                listed = node.children if isinstance(node.value, list) else [node]
                client = replace(client, scopes=[scope for item in listed for scope in variables.text(item).split()])
            case "redirecturi":
                client = replace(client, redirect_uri=_redirect_uri(node, variables.text(node)))
            case "callbackport" if not client.redirect_uri:
                uri = f"http://localhost:{variables.text(node)}/callback"
                client = replace(client, redirect_uri=_redirect_uri(node, uri))
            case key if key not in ("enabled", "callbackport"):
                warnings.append(node.note(f"not supported, ignored.{suggestion(node.key, _CLIENT_KEYS)}"))
    if client.secret and not client.id:
        raise sections[0].mistake('has a secret, and needs the "clientId" that goes with it.')
    return client


def _redirect_uri(node: Node, uri: str) -> str:
    try:
        parts = urlsplit(uri)
        if parts.scheme == "http" and parts.hostname in LOOPBACK_HOSTS and parts.port:
            return uri
    except ValueError:
        pass
    raise node.mistake("the browser has to come back to a port of this machine, as in http://127.0.0.1:8976/callback.")
