"""Makes `plugins/` importable in each of Python's spellings: `import helper`, `plugins.helper` and `.helper`.

A drop-in never shadows an installed module: `plugins/json.py` loads, and `import json` still means Python's.
"""

import importlib
import importlib.util
import inspect
import os
import re
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType

from kernel_host.errors import ConfigError


class Package:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        sys.path.append(str(folder))  # last, so that drop-ins can import each other and shadow nothing
        importlib.invalidate_caches()
        self.name = self._register()

    def forget(self) -> None:
        """Make the next import read the files again."""
        with suppress(ValueError):
            sys.path.remove(str(self.folder))
        inside = f"{self.folder}{os.sep}"
        sys.modules.pop(self.name, None)
        for name, module in list(sys.modules.items()):
            file = inspect.getattr_static(module, "__file__", None)  # wakes no lazy module
            if type(file) is str and file.startswith(inside):
                del sys.modules[name]
                # Python trusts its bytecode if a file has kept its size and was saved in the same second.
                with suppress(OSError):
                    Path(importlib.util.cache_from_source(file)).unlink()

    def load(self, name: str, file: Path) -> ModuleType:
        if not file.is_file():
            raise ConfigError(f"{file} is missing, or is a broken link.")
        self._initialise(file)
        alias = f"{self.name}.{name.replace('.', '_')}"
        if alias in sys.modules:
            return sys.modules[alias]
        if self._has_bare_name(name, file) and not self._imports_from_folder(file):
            return importlib.import_module(name)
        if "." not in name:
            return importlib.import_module(alias)
        spec = importlib.util.spec_from_file_location(alias, file)
        assert spec and spec.loader
        module = sys.modules[alias] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def _has_bare_name(self, name: str, file: Path) -> bool:
        """Whether `import name` means this file."""
        if name in sys.modules:
            return getattr(sys.modules[name], "__file__", None) == str(file)
        return getattr(name.isidentifier() and importlib.util.find_spec(name), "origin", None) == str(file)

    def _imports_from_folder(self, file: Path) -> bool:
        """Whether a drop-in has a relative import that reaches the folder, and so must be loaded as its member."""
        for source in [file] if file.parent == self.folder else file.parent.rglob("*.py"):
            depth = len(source.relative_to(self.folder).parts)
            if re.search(rb"\bfrom\s+\.{%d}[\w. ]*import\b" % depth, source_of(source)):
                return True
        return False

    def _register(self) -> str:
        """Make the folder a package: under its own name, unless that is another package's."""
        name, own = self.folder.name, str(self.folder)
        other = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else importlib.util.find_spec(name)
        places = list(other.submodule_search_locations or ()) if other else []
        if own in places:
            return name
        if name in sys.modules or (other and other.origin) or not self.folder.is_dir():
            name, places = f"_drop_ins_{id(self):x}", []
        spec = ModuleSpec(name, None)
        spec.submodule_search_locations = [own, *places]
        sys.modules[name] = importlib.util.module_from_spec(spec)
        return name

    def _initialise(self, file: Path) -> None:
        """The folder's `__init__.py` may import plugins that are switched off, so it runs only once a file asks."""
        initial, package = self.folder / "__init__.py", sys.modules.get(self.name)
        if not package or getattr(package, "__file__", None) or not initial.is_file():
            return
        name = re.escape(self.folder.name)
        asks = re.compile(rf"\bfrom\s+(?:{name}|\.+)\s+import\b|\bimport\s+{name}\b(?!\.)".encode())
        if any(asks.search(source_of(source)) for source in (file, *self.folder.glob("_[!_]*.py"))):
            package.__file__ = str(initial)
            SourceFileLoader(self.name, str(initial)).exec_module(package)

    def share_modules(self) -> None:
        """Give each imported file its other name too, so that it runs once however the next plugin spells it."""
        for file in sources_in(self.folder):
            name = file.parent.name if file.name == "__init__.py" else file.stem
            if file.parent != self.folder and file.name != "__init__.py":
                continue
            member = f"{self.name}.{name}"
            if (name in sys.modules) != (member in sys.modules) and self._has_bare_name(name, file):
                sys.modules[name] = sys.modules[member] = sys.modules.get(name) or sys.modules[member]


def sources_in(folder: Path) -> list[Path]:
    return [*folder.glob("*.py"), *folder.glob("[!.]*/*.py")]


def source_of(file: Path) -> bytes:
    with suppress(OSError):
        return file.read_bytes() if file.is_file() else b""
    return b""
