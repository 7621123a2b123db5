"""`word-manifest`: writes the file that makes the page of a running `serve` a task pane in Word."""

from pathlib import Path

import httpx

from kernel_host.cli.output import Style
from kernel_host.cli.session import OK, Session
from kernel_host.cli.text import one_line
from kernel_host.errors import ConfigError
from kernel_host.files import write_atomic
from kernel_host.serve.page.addin import app_package, server_address, xml_manifest

CHECK_SECONDS = 5
_FORMATS = {
    ".xml": (xml_manifest, "In Word on the web, load it with Home > Add-ins > More Add-ins > Upload My Add-in."),
    ".zip": (app_package, "In the Microsoft 365 admin center, load it with Integrated apps > Upload custom apps."),
}


async def word_manifest(session: Session, typed: str, output: str) -> int:
    url, path = server_address(typed), Path(output).expanduser()
    if path.suffix.lower() not in _FORMATS:
        raise ConfigError("End --output in .xml for a manifest, or in .zip for a package for Microsoft 365.")
    build, next_step = _FORMATS[path.suffix.lower()]
    content = build(url)
    if path.exists() and path.read_bytes() != content:
        raise ConfigError(f"{path} already exists. Delete it, or name another file with --output.")
    write_atomic(path, content)
    if not url.startswith("https://"):
        session.warn(["Word on the web and Word for Mac load a task pane only over HTTPS."])
    # Only a warning: Word may reach an address, or trust a certificate, that this machine does not.
    if trouble := await _trouble(f"{url}/word"):
        session.warn([f"The task pane at {url}/word could not be checked: {trouble}"])
    session.screen.out.line(one_line(f"Wrote {path} for {url}"), Style.GOOD)
    session.screen.out.line(next_step)
    return OK


async def _trouble(pane: str) -> str | None:
    try:
        async with httpx.AsyncClient(timeout=CHECK_SECONDS) as client:
            response = await client.get(pane)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return f"{str(error).rstrip('.') or 'it did not answer'}. Is kernel-host serve running there?"
    if not response.is_success:
        return f"it answered with status {response.status_code}."
    return None if "static/word.js" in response.text else "another page is there."
