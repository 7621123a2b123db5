"""Which folder is the workspace, whether the user agreed to run it, and where their private files for it live.

`open_workspace` reads nothing in a folder that was merely found, until there is consent. Whatever is remembered
about a workspace is kept outside it, so a repository cannot bring its own consent, tokens or lessons.
"""

import hashlib
import io
import json
import os
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs

from kernel_host.errors import ConfigError
from kernel_host.files import make_private_folder, write_atomic

APP = "kernel-host"
CONFIG_NAME = "tools.json"
SCHEMA_NAME = "tools.schema.json"
MAX_FILE_BYTES = 4 * 2**20
MAX_ENV_BYTES = 128 * 2**10
CONSENT_VERSION = 2

_exported: dict[str, str] = {}
"""What `export_env` put into `os.environ`, so that a reload can tell it from the real environment."""
_unsaved_consent: dict[Path, str] = {}


@dataclass(frozen=True)
class Workspace:
    """`data_dir`, `state_dir` and `log_dir` may not exist yet: see `files.make_private_folder`."""

    root: Path
    is_found: bool = field(default=False, compare=False)
    """It was found in the current folder. Nobody named it, so what it runs needs consent: see `config.consent`."""

    @property
    def config_file(self) -> Path:
        return self.root / CONFIG_NAME

    @property
    def env_file(self) -> Path:
        return self.root / ".env"

    @property
    def plugins_dir(self) -> Path:
        return self.root / "plugins"

    @property
    def index_dir(self) -> Path:
        return self.root / "index"

    @property
    def data_dir(self) -> Path:
        """What the user would miss: lessons, sign-in tokens, plugins' data."""
        return platformdirs.user_data_path(APP, appauthor=False) / "workspaces" / self._key

    @property
    def state_dir(self) -> Path:
        """What can be lost: consent, line history, saved tool lists."""
        return platformdirs.user_state_path(APP, appauthor=False) / "workspaces" / self._key

    @property
    def log_dir(self) -> Path:
        return self.state_dir / "logs"

    @cached_property
    def _key(self) -> str:
        digest = hashlib.sha256(os.fsencode(os.path.normcase(self.root))).hexdigest()[:20]
        return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', self.root.name)[:40]}-{digest}"

    def has_env_file(self) -> bool:
        """A folder called `.env` is someone's virtual environment."""
        return os.path.isfile(self.env_file)  # noqa: PTH113 - unlike Path's, it never raises

    def environ(self) -> dict[str, str]:
        """The real environment over the workspace's `.env`, read afresh. Raises `ConfigError`."""
        real = {name: value for name, value in os.environ.items() if _exported.get(name) != value}
        return (read_env_file(self.env_file, real) if self.has_env_file() else {}) | real

    def export_env(self) -> None:
        """Put `.env` into `os.environ`, for plugins and libraries. For a program that owns its process."""
        wanted = self.environ()
        for name in [name for name, value in _exported.items() if os.environ.get(name) == value]:
            del os.environ[name]
        _exported.clear()
        _exported.update({name: value for name, value in wanted.items() if name not in os.environ})
        os.environ.update(_exported)

    def has_consent(self) -> bool:
        """Whether the user ever agreed to this folder."""
        return self._consent() is not None

    def approved(self) -> set[str] | None:
        """A digest of each thing that the user agreed to run. None for a record of version 1, which has no list."""
        record = self._consent() or {"approved": []}
        return set(record["approved"]) if "approved" in record else None

    def grant_consent(self, digests: Iterable[str] = ()) -> None:
        """Agree to the folder, and to these things as well as the earlier ones, so that an old branch still runs."""
        before, wanted = self.approved(), set(digests)
        if before is None or not wanted <= before or not self.has_consent():
            approved = sorted(wanted.union(before or ()))
            record = {"version": CONSENT_VERSION, "folder": str(self.root), "approved": approved}
            try:
                write_atomic(self._consent_file, json.dumps(record), private=True)
            except OSError:  # with a read-only home, this run goes ahead and the next one asks again
                _unsaved_consent[self._consent_file] = json.dumps(record)

    def _consent(self) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, RecursionError):
            match json.loads(_unsaved_consent.get(self._consent_file) or self._consent_file.read_bytes()):
                case {"version": 1, "folder": folder} if folder == str(self.root):
                    return {"folder": folder}
                case {"version": 2, "folder": folder, "approved": list(digests)} if folder == str(self.root):
                    return {"folder": folder, "approved": list(map(str, digests))}
        return None

    @property
    def _consent_file(self) -> Path:
        return self.state_dir / "consent.json"


class ConsentNeeded(ConfigError):
    """The user has not agreed to run the workspace in the current folder, or not to its `changes`."""

    def __init__(self, workspace: Workspace, changes: Sequence[str] = ()) -> None:
        listed = "".join(f"  {change}\n" for change in changes)
        why = f"has changed since you agreed to run it. This is new:\n{listed}"
        if not changes:
            why = f"has a {CONFIG_NAME} that you have not used before, and a workspace can run any code. "
        super().__init__(f'{workspace.root} {why}If you trust it, pass --dir . once (in Python, Host.open(".")).')
        self.workspace = workspace
        self.changes = changes


def open_workspace(folder: str | os.PathLike[str] | Workspace | None = None) -> Workspace:
    """Return `folder`, else `KERNEL_HOST_DIR`, else the current folder if it has a `tools.json`, else the user's own.

    Naming a folder is consent to it. Raises `ConsentNeeded`, or `ConfigError` if the named folder does not exist.
    """
    if isinstance(folder, Workspace):
        return folder
    if named := folder or os.environ.get("KERNEL_HOST_DIR"):
        workspace = Workspace(_absolute(named))
        if os.path.isfile(workspace.root):  # noqa: PTH113
            raise ConfigError(f"The workspace {workspace.root} is a file. Name the folder that holds {CONFIG_NAME}.")
        if not os.path.isdir(workspace.root):  # noqa: PTH112
            raise ConfigError(f"There is no folder {workspace.root}. To start a workspace there, use kernel-host init.")
        return _agreed(workspace)
    own = Workspace(_absolute(platformdirs.user_config_path(APP, appauthor=False)))
    if os.path.isfile(CONFIG_NAME):  # noqa: PTH113
        here = Workspace(_absolute("."), is_found=True)
        if here != own:
            if not here.has_consent():
                raise ConsentNeeded(here)
            return here
    with suppress(OSError):  # whoever first needs to write there reports it
        make_private_folder(own.root)
    return own


def init_workspace(folder: str | os.PathLike[str]) -> tuple[Workspace, list[Path]]:
    """Start a workspace, which is consent to it, and return it with the files written. No file is overwritten.

    A folder that already has a `tools.json` gets no sample plugin, which would add tools that nobody asked for.
    """
    workspace = Workspace(_absolute(folder))
    shipped = Path(__file__).parent / "config"
    files = {
        workspace.root / ".gitignore": shipped / "starter" / "gitignore",
        workspace.root / SCHEMA_NAME: shipped / SCHEMA_NAME,
    }
    try:
        if not workspace.config_file.exists():
            files[workspace.plugins_dir / "dice.py"] = shipped / "starter" / "dice.py"
            files[workspace.config_file] = shipped / "starter" / CONFIG_NAME
        for inner in (workspace.plugins_dir, workspace.index_dir):
            inner.mkdir(parents=True, exist_ok=True)
        written = [target for target in files if not os.path.lexists(target)]
        for target in written:
            write_atomic(target, files[target].read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot start a workspace in {workspace.root}: {error}") from error
    return _agreed(workspace), written


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A settings file exactly as saved, byte order mark and line endings included. Raises `ConfigError`."""
    try:
        if path.exists() and not path.is_file():  # reading a pipe would never end
            raise ConfigError(f"{path} is not a file.")
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise ConfigError(f"{path} is larger than the limit of {limit // 1024:,} KB.")
        text = data.decode()
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise ConfigError(f"{path} holds NUL characters, as UTF-16 does. Save the file as UTF-8.")
    return text


def read_env_file(path: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """The variables of a `.env` file; `${NAME}` in it reads `environ`, then earlier lines. Raises `ConfigError`."""
    from dotenv.parser import parse_stream
    from dotenv.variables import parse_variables

    values: dict[str, str] = {}
    known = ChainMap(dict(environ), values)
    size = 0
    text = read_text(path, MAX_ENV_BYTES).removeprefix("\ufeff")
    for name, value, (statement, line), failed in parse_stream(io.StringIO(text, newline=None)):
        line += statement.count("\n", 0, len(statement) - len(statement.lstrip()))
        if failed or "=" in (name or ""):
            # Skipping it could drop OPENAI_BASE_URL, and send the key and the chat to another provider.
            raise ConfigError(f"{path}:{line}: expected NAME=value. Check the line's quotes, or start it with #.")
        if name and value is not None:
            parts = [part.resolve(known) for part in parse_variables(value)]
            size += sum(map(len, parts))
            if size > MAX_ENV_BYTES:
                raise ConfigError(f"{path}:{line}: the variables expand past the limit of {MAX_ENV_BYTES // 1024} KB.")
            values[name] = "".join(parts)
    return values


def _agreed(workspace: Workspace) -> Workspace:
    """What it runs is added to the consent when its files are read."""
    if not workspace.has_consent():
        workspace.grant_consent()
    return workspace


def _absolute(folder: str | os.PathLike[str]) -> Path:
    try:
        return Path(folder).expanduser().resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise ConfigError(f"Cannot use {os.fspath(folder)} as a workspace: {error}") from error
