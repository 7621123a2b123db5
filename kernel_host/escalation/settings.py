"""Which chat models the environment names. A key is only ever paired with the base URL that it was given for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from kernel_host.errors import ConfigError

OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_MODEL = "gpt-4o-mini"
DEFAULT_TIMEOUT = 90.0
DEFAULT_INTENT_TIMEOUT = 5.0
# A larger number is in milliseconds. A slow local model may need an hour, which picking groups never does.
MOST_SECONDS = 3600
MOST_INTENT_SECONDS = 999


@dataclass(frozen=True)
class ModelSettings:
    model: str | None
    """None: ask the server which it has."""
    base_url: str | None
    """None: there is no server, unless the caller's kernel has one."""
    timeout: float
    """The seconds for which the model may stay silent."""
    key: str | None = field(default=None, repr=False)
    key_variable: str = "OPENAI_API_KEY"
    query: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What followed a `?` in the base URL, such as Azure's `api-version`. It goes with every request."""


def chat_settings(environ: Mapping[str, str]) -> ModelSettings:
    """Raises `ConfigError` for a base URL or a time-out that cannot be right."""
    key = _text(environ, "OPENAI_API_KEY")
    base_url = _url(environ, "OPENAI_BASE_URL") or (OPENAI_URL if key else None)
    model = _text(environ, "OPENAI_CHAT_MODEL_ID") or (DEFAULT_MODEL if base_url == OPENAI_URL else None)
    timeout = _seconds(environ, "OPENAI_TIMEOUT", DEFAULT_TIMEOUT, MOST_SECONDS)
    return ModelSettings(model, base_url, timeout, key, query=_query(environ, "OPENAI_BASE_URL"))


def intent_settings(environ: Mapping[str, str]) -> ModelSettings | None:
    """The model that picks groups, by default on the chat model's server."""
    if not (model := _text(environ, "INTENT_ROUTER_MODEL")):
        return None
    chat = chat_settings(environ)
    base_url = _url(environ, "INTENT_ROUTER_BASE_URL") or chat.base_url
    key = _text(environ, "INTENT_ROUTER_API_KEY") or (chat.key if base_url == chat.base_url else None)
    timeout = _seconds(environ, "INTENT_ROUTER_TIMEOUT", DEFAULT_INTENT_TIMEOUT, MOST_INTENT_SECONDS)
    query = _query(environ, "INTENT_ROUTER_BASE_URL") or (chat.query if base_url == chat.base_url else {})
    return ModelSettings(model, base_url, timeout, key, "INTENT_ROUTER_API_KEY", query)


def _text(environ: Mapping[str, str], name: str) -> str | None:
    return environ.get(name, "").strip() or None


def _url(environ: Mapping[str, str], name: str) -> str | None:
    if not (url := _text(environ, name)):
        return None
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise ConfigError(f"{name} is not a URL. Write it like http://localhost:11434/v1.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/chat/completions')}"


def _query(environ: Mapping[str, str], name: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(_text(environ, name) or "").query))


def _seconds(environ: Mapping[str, str], name: str, default: float, most: float) -> float:
    text = _text(environ, name)
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise ConfigError(f"{name} must be a number of seconds above 0, not {text!r}.")
    return number / 1000 if number > most else number
