"""`serve`: runs the HTTP server, and tells its operator how to connect."""

import gc
import ipaddress
import logging
import os
from dataclasses import replace
from pathlib import Path

from kernel_host.cli.output import Style
from kernel_host.cli.session import OK, Session
from kernel_host.config import load_config
from kernel_host.errors import ConfigError
from kernel_host.escalation.settings import chat_settings
from kernel_host.serve.keys import PASS_SECONDS, VARIABLE, Keys
from kernel_host.serve.settings import Settings, Tls


def tls_of(certificate: str | None, key: str | None) -> Tls | None:
    if key and not certificate:
        raise ConfigError("--tls-key needs --tls-cert.")
    return Tls(Path(certificate).expanduser(), Path(key).expanduser() if key else None) if certificate else None


async def serve(session: Session, settings: Settings) -> int:
    from kernel_host.serve import server
    from kernel_host.serve.app import open_app

    workspace = await session.workspace()
    settings = replace(settings, database=settings.database or os.environ.get("KERNEL_HOST_DATABASE") or None)
    logging.getLogger("kernel_host.serve").addHandler(_Log(session))
    with server.bind(settings) as listener:
        settings = replace(settings, port=listener.getsockname()[1])
        keys = Keys.load(os.environ, workspace.data_dir)
        config = load_config(workspace)
        session.secrets = config.secrets
        async with open_app(workspace, config, settings, keys, session.show_problems) as app:
            session.warn([*config.warnings, *_warnings(settings, keys, listener.getsockname()[0])])
            gc.freeze()  # sweeping the libraries' objects would hold up a request for a tenth of a second
            await server.serve(app, settings, listener, lambda: _greet(session, settings, keys))
            session.process.is_closing = True
    return OK


def _warnings(settings: Settings, keys: Keys, address: str) -> list[str]:
    warnings = []
    if not chat_settings(os.environ).base_url:
        warnings.append(
            "No provider is set, so only the model kernel-host works. Set OPENAI_API_KEY or OPENAI_BASE_URL."
        )
    if not settings.tls and not ipaddress.ip_address(address).is_loopback:
        warnings.append(
            "Keys and requests cross the network unencrypted. Give --tls-cert, or put a TLS proxy in front."
        )
    if settings.database and keys.file:
        warnings.append(f"Replicas on other machines will not know this server's key. Give all the same {VARIABLE}.")
    return warnings


def _greet(session: Session, settings: Settings, keys: Keys) -> None:
    out = session.screen.out
    if keys.is_new:
        key = f"{keys.by_name[keys.operator.name]}  (shown only now; it is kept in {keys.file})"
    else:
        key = f"the one in {keys.file}" if keys.file else f"one of {VARIABLE}"
    if settings.answer:
        mode = (
            f"Answers {', '.join(settings.answer)} locally once at most {settings.max_wrong:g}% differ from the model."
        )
    else:
        mode = "Only watching: every request for a provider's model is passed on. --answer lets it answer."
    out.line(f"kernel-host is serving at {settings.url}", Style.STRONG)
    out.line(f"  Base URL  {settings.url}/v1")
    out.line(f"  Key       {key}")
    out.line(f"  Page      {settings.url}/#key={keys.operators_pass()}  (signs in for {PASS_SECONDS // 3600} hours)")
    out.line(mode)
    out.line("Ctrl-C stops it once open requests have ended; a second Ctrl-C stops it at once.", Style.QUIET)


class _Log(logging.Handler):
    """Of an unexpected error only the kind is shown, since its message may quote a request."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[1]
        cause = f": unexpected {type(error).__name__}. Run with --debug for the traceback." if error else ""
        self._session.screen.errors.line(self._session.secrets.redact(record.getMessage() + cause), Style.WARNING)
