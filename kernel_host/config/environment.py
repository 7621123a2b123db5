"""What a server's process inherits: enough to start and to reach a package mirror, and no key of the user's."""

import re
from collections.abc import Mapping

from kernel_host.secrets import MIN_SECRET_CHARS, PROVIDER_KEYS

_KINDS = {
    "system": r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|TMP|TEMP|LANG|LANGUAGE|LC_\w+|XDG_\w+"
    r"|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|LD_LIBRARY_PATH",
    "windows": r"APPDATA|LOCALAPPDATA|HOMEDRIVE|HOMEPATH|USERNAME|USERPROFILE|PATHEXT|COMSPEC|WINDIR"
    r"|SYSTEMDRIVE|SYSTEMROOT|PROGRAMDATA|PROGRAMFILES|PROGRAMFILES\(X86\)|PROCESSOR_ARCHITECTURE",
    "proxies": r"(?:HTTPS?|ALL|NO|FTP)_PROXY|NODE_USE_ENV_PROXY",
    "certificates": r"(?:NIX_)?SSL_CERT_(?:FILE|DIR)|\w+_CA_(?:BUNDLE|CERTS|CERTS_FILE)|GIT_SSL_CA(?:INFO|PATH)"
    r"|GRPC_DEFAULT_SSL_ROOTS_FILE_PATH|NODE_USE_SYSTEM_CA|DENO_CERT|DENO_TLS_CA_STORE",
    "mirrors": r"(?:PIP|PIPX|UV|NPM_CONFIG|COREPACK|BUN_CONFIG)_.+|YARN_(?:REGISTRY|NPM_REGISTRY_SERVER)"
    r"|GO(?:PROXY|PRIVATE|SUMDB|NOSUMDB|NOPROXY)|HF_ENDPOINT",
    "runtimes": r"(?:JAVA|CARGO|RUSTUP|VOLTA|PNPM|HF)_HOME|(?:PYENV|DOTNET)_ROOT|PYENV_VERSION|NVM_DIR|ASDF_\w*DIR"
    r"|GOPATH|GOROOT|DOCKER_(?:HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY)|CONTAINER_HOST",
}
_INHERITED = re.compile("|".join(_KINDS.values()), re.IGNORECASE)
# A key that publishes packages is not needed to fetch one; and with UV_ENV_FILE, uv would load the keys kept out here.
_WITHHELD = re.compile(r"UV_PUBLISH_\w+|UV_ENV_FILE", re.IGNORECASE)


def inherited(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that every stdio server gets without asking. Any other must be named in its entry."""
    keys = {key for name in PROVIDER_KEYS if len(key := environ.get(name, "")) >= MIN_SECRET_CHARS}
    return {
        name: value
        for name, value in environ.items()
        if _INHERITED.fullmatch(name) and not _WITHHELD.fullmatch(name) and value not in keys
    }
