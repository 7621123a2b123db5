"""What `serve` was started with."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from kernel_host.errors import ConfigError

OWN_MODEL = "kernel-host"
MIN_MAX_WRONG, MAX_MAX_WRONG = 0.1, 50


@dataclass(frozen=True)
class Tls:
    certificate: Path
    key: Path | None
    """None if the certificate's file holds the key too."""


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8765
    answer: tuple[str, ...] = ()
    max_wrong: float = 1.0
    """In percent."""
    database: str | None = field(default=None, repr=False)
    tls: Tls | None = None
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not MIN_MAX_WRONG <= self.max_wrong <= MAX_MAX_WRONG:
            raise ConfigError(f"--max-wrong is a percentage from {MIN_MAX_WRONG} to {MAX_MAX_WRONG}, such as 1.")
        for origin in self.allowed_origins:
            if not origin.startswith(("http://", "https://")) or "/" in origin.rstrip("/").partition("://")[2]:
                raise ConfigError(f"--allow-origin takes a site without a path, like https://app.example: not {origin}")
        for host in self.allowed_hosts:
            if "/" in host:
                raise ConfigError(f"--allow-host takes a bare name, like gateway.example: not {host}")

    @property
    def url(self) -> str:
        """Where a program on this machine reaches the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"{'https' if self.tls else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def origins(self) -> list[str]:
        """`allowed_origins`, as browsers write them."""
        return [origin.lower().rstrip("/") for origin in self.allowed_origins]

    def names(self, tool: str) -> bool:
        """Whether `--answer` allows local answers for this tool."""
        return any(fnmatchcase(tool, pattern) for pattern in self.answer)
