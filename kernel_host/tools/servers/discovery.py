"""Finds the sign-in service that guards a server, by the documents that MCP's authorization rules name."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlsplit

import httpx
from mcp.client.auth.utils import (
    build_oauth_authorization_server_metadata_discovery_urls,
    build_protected_resource_metadata_discovery_urls,
    issuers_match,
)
from mcp.shared.auth_utils import check_resource_allowed, resource_url_from_server_url
from pydantic import BaseModel, Field

from kernel_host.config.oauth import LOOPBACK_HOSTS
from kernel_host.errors import ToolError
from kernel_host.tools.servers.web import send_on_origin

Document = TypeVar("Document", bound=BaseModel)


# The SDK's models of these documents rewrite their URLs, and both `resource` and `issuer` have to stay as written.
class _Resource(BaseModel):
    resource: str
    authorization_servers: list[str] = Field(min_length=1)
    scopes_supported: list[str] | None = None


class Service(BaseModel):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    registration_endpoint: str | None = None
    scopes_supported: list[str] | None = None
    token_endpoint_auth_methods_supported: list[str] | None = None
    code_challenge_methods_supported: list[str] | None = None
    authorization_response_iss_parameter_supported: bool | None = None


@dataclass(frozen=True)
class Guard:
    service: Service
    resource: str
    """The name of the server, for which alone a token is asked."""
    default_scopes: list[str]
    is_published: bool
    """The server itself says that it takes sign-ins."""


async def discover(web: httpx.AsyncClient, url: str, metadata_url: str | None) -> Guard:
    """Raises `ToolError` if the documents contradict the addresses that they came from."""
    resource = resource_url_from_server_url(url).partition("?")[0]  # a query may hold a key
    origin = "{0.scheme}://{0.netloc}".format(urlsplit(resource))
    about = await _first(web, _Resource, build_protected_resource_metadata_discovery_urls(metadata_url, url), url)
    if about and not check_resource_allowed(resource, about.resource):
        raise ToolError(f'Its sign-in details are for {about.resource}. If you trust that address, make it the "url".')
    issuer = about.authorization_servers[0] if about else None
    service = await _first(web, Service, build_oauth_authorization_server_metadata_discovery_urls(issuer, url), url)
    if service is None:
        if issuer and not issuers_match(issuer, origin):
            raise ToolError(f"Its sign-in service, {issuer}, does not say where to sign in.")
        # MCP 2025-03-26 has these addresses for a server without the documents.
        service = Service(
            issuer=origin,
            authorization_endpoint=f"{origin}/authorize",
            token_endpoint=f"{origin}/token",
            registration_endpoint=f"{origin}/register",
        )
    # A server of that version is its own service, and may give itself any name on its origin.
    elif not (issuers_match(service.issuer, issuer) if issuer else check_resource_allowed(service.issuer, origin)):
        raise ToolError(f"Its sign-in service is {issuer or origin}, but calls itself {service.issuer}.")
    for endpoint in (service.authorization_endpoint, service.token_endpoint, service.registration_endpoint):
        if endpoint:
            _check_address(endpoint, url)
    # The rules would refuse a service that does not mention PKCE. Microsoft's does not, and supports it all the same.
    if "S256" not in (service.code_challenge_methods_supported or ["S256"]):
        raise ToolError("Its sign-in service does not support PKCE with S256, which MCP requires.")
    scopes = about.scopes_supported if about and about.scopes_supported is not None else service.scopes_supported
    return Guard(service, about.resource if about else resource, scopes or [], is_published=about is not None)


async def _first(web: httpx.AsyncClient, kind: type[Document], urls: list[str], server_url: str) -> Document | None:
    for url in urls:
        _check_address(url, server_url)
        response = await send_on_origin(web, web.build_request("GET", url))
        if response.is_server_error or response.status_code == 429:
            raise ToolError(f"{url} answered HTTP {response.status_code}. Try again later.")
        if response.is_success:
            with suppress(ValueError):
                return kind.model_validate_json(response.content)
    return None


def _check_address(address: str, server_url: str) -> None:
    """Plain HTTP is for this machine, and for a server that the user chose to reach that way."""
    with suppress(httpx.InvalidURL):
        url = httpx.URL(address)
        may_be_plain = url.host in LOOPBACK_HOSTS or httpx.URL(server_url).scheme == "http"
        if url.host and (url.scheme == "https" or (url.scheme == "http" and may_be_plain)):
            return
    raise ToolError(f"Its sign-in would use {address}, which is not an https:// address.")
