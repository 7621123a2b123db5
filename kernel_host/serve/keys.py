"""Who may call: each key names a tenant, and the first tenant is the operator."""

import hashlib
import hmac
import json
import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from kernel_host.errors import ConfigError
from kernel_host.files import make_private_folder, write_atomic

VARIABLE = "KERNEL_HOST_KEYS"
FILE_VERSION = 1
PASS_SECONDS = 12 * 3600

_ENTRY = re.compile(r"([\w.@+-]{1,64})\s*=\s*([!-~]+)")
_PASS = re.compile(r"pass\.(\d{1,12})\.([0-9a-f]{32})")


@dataclass(frozen=True, slots=True)
class Tenant:
    name: str
    is_operator: bool


class Keys:
    def __init__(self, by_name: Mapping[str, str], *, file: Path | None = None, is_new: bool = False) -> None:
        self.by_name = dict(by_name)
        self.file = file
        """Where the key is kept, if the server made it."""
        self.is_new = is_new
        self.operator = Tenant(next(iter(by_name)), True)
        # Looking up a digest takes the same time however much of a guessed key is right.
        self._tenants = {_digest(key): Tenant(name, name == self.operator.name) for name, key in by_name.items()}

    @classmethod
    def load(cls, environ: Mapping[str, str], folder: Path) -> "Keys":
        """The keys that the environment gives, else the one kept in `folder`. Raises `ConfigError`."""
        if listed := environ.get(VARIABLE, "").strip():
            return cls(_parse(listed))
        file = folder / "serve-key.json"
        try:
            with FileLock(make_private_folder(folder) / "serve-key.lock"):
                if is_new := not file.exists():
                    made = {"version": FILE_VERSION, "name": "operator", "key": f"kh-{secrets.token_urlsafe(32)}"}
                    write_atomic(file, json.dumps(made), private=True)
                kept = json.loads(file.read_bytes())
            if kept["version"] != FILE_VERSION:
                raise ConfigError(f"{file} is from a newer kernel-host. Upgrade, or set {VARIABLE}.")
            return cls(_parse(f"{kept['name']}={kept['key']}"), file=file, is_new=is_new)
        except OSError as error:
            raise ConfigError(f"Cannot keep a key in {folder}: {error.strerror}. Set {VARIABLE}=NAME=KEY.") from error
        except (ValueError, LookupError, TypeError) as error:
            raise ConfigError(f"{file} is damaged. Delete it to get a new key, or set {VARIABLE}.") from error

    def tenant(self, token: str) -> Tenant | None:
        if tenant := self._tenants.get(_digest(token)):
            return tenant
        found = _PASS.fullmatch(token)
        is_valid = found and int(found[1]) > time.time() and hmac.compare_digest(found[2], self._signature(found[1]))
        return self.operator if is_valid else None

    def operators_pass(self) -> str:
        """Stands for the operator's key for a while, so that a printed link does not put the key itself in a log."""
        expires = str(int(time.time()) + PASS_SECONDS)
        return f"pass.{expires}.{self._signature(expires)}"

    def _signature(self, expires: str) -> str:
        return hmac.new(self.by_name[self.operator.name].encode(), expires.encode(), "sha256").hexdigest()[:32]


def _parse(listed: str) -> dict[str, str]:
    keys: dict[str, str] = {}
    entries = [entry.strip() for entry in re.split(r"[,\n]", listed) if entry.strip()]
    for number, entry in enumerate(entries or [""], 1):
        # The messages give an entry's number, since any part of it may be a key.
        if not (found := _ENTRY.fullmatch(entry)) or not found[2].strip("="):
            raise ConfigError(f"Entry {number} of {VARIABLE} is not NAME=KEY. Write it like alice=KEY,bob=KEY.")
        name, key = found.groups()
        if name in keys or key in keys.values():
            raise ConfigError(
                f"Entry {number} of {VARIABLE} repeats the {'name' if name in keys else 'key'} of another."
            )
        keys[name] = key
    return keys


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
