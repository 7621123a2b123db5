"""The port, TLS, and stopping without cutting an answer short."""

import errno
import logging
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

from kernel_host.errors import ConfigError
from kernel_host.serve import heap, limits
from kernel_host.serve.settings import Settings

IDLE_SECONDS = 75
"""Longer than clients and load balancers keep an idle connection, so that it is never we who close one under them."""

log = logging.getLogger(__name__)


def bind(settings: Settings) -> socket.socket:
    """Take the port, which refuses connections until `serve` runs. Raises `ConfigError`."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[
            0
        ]
        listener = socket.socket(family, kind, protocol)
        if sys.platform != "win32":  # there it would let two servers share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        hint = "another --port" if getattr(error, "errno", 0) in (errno.EADDRINUSE, errno.EACCES) else "another --host"
        cause = getattr(error, "strerror", error)
        raise ConfigError(f"Cannot listen on {settings.host}, port {settings.port}: {cause}. Give {hint}.") from error
    return listener


async def serve(app: ASGIApp, settings: Settings, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Run until a signal, and then until open requests have ended. Raises `ConfigError`."""
    tls = settings.tls
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        date_header=False,  # the provider's own is passed on
        proxy_headers=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=limits.SHUTDOWN_SECONDS,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
    )
    try:
        config.load()
    except OSError as error:
        cause = (
            "they are not a certificate and its key in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        )
        raise ConfigError(f"Cannot use --tls-cert and --tls-key: {cause}.") from error
    _allow_more_files()
    heap.tune()
    await _Server(config, on_ready).serve([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if count := len(self.server_state.tasks):
            log.warning("Stopping once the open requests have ended (%d now).", count)
        await super().shutdown(sockets)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again afterwards, which would cut the last write of lessons short."""
        before = {number: signal.signal(number, self.handle_exit) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _allow_more_files() -> None:
    """Each open stream takes two, and the usual allowance is 1,024 or less."""
    if sys.platform != "win32":
        import resource

        wanted = 4 * limits.MAX_REQUESTS_AT_ONCE
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
