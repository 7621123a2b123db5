"""Finds, imports and forgets the modules in `plugins/`, and says in a user's terms why one did not load.

A drop-in never shadows an installed module: `plugins/json.py` loads, and `import json` still means Python's.
"""

import importlib
import importlib.util
import inspect
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from kernel_host.config.model import suggestion
from kernel_host.errors import ConfigError
from kernel_host.tools.plugins.members import parts_of
from kernel_host.tools.results import describe, last_line_in

# Well-known modules that are installed under another name.
_DISTRIBUTIONS = {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "fitz": "pymupdf",
    "git": "gitpython",
    "jwt": "pyjwt",
    "PIL": "pillow",
    "serial": "pyserial",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


def modules_in(folder: Path) -> dict[str, Path]:
    """Each module or package by name, with the file to run. Names that start with `_` or `.` are helpers."""
    found = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        file = path / "__init__.py" if path.is_dir() else path
        if (
            not path.name.startswith(("_", "."))
            and file.suffix == ".py"
            and (os.path.lexists(file) or _with_tools(path))
        ):
            found[path.name if path.is_dir() else path.stem] = file
    return found


def _with_tools(package: Path) -> list[str]:
    """The public modules of a folder that mention the decorator. Others may be scripts, and must not be run."""
    with suppress(OSError):
        files = sorted(package.glob("[!_.]*.py"))
        return [file.stem for file in files if file.is_file() and b"kernel_function" in file.read_bytes()]
    return []


class DropIns:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = modules_in(folder)
        self._imported: dict[str, ModuleType | BaseException] = {}
        sys.path.append(str(folder))  # last, so that drop-ins can import each other and shadow nothing
        importlib.invalidate_caches()

    def load(self, name: str) -> ModuleType:
        """Import a drop-in, once. Raises whatever its code does."""
        if name not in self._imported:
            try:
                module = self._imported[name] = self._import(name, self.files[name])
                if hasattr(module, "__path__") and not parts_of(module, ()):
                    for inner in _with_tools(self.folder / name):
                        importlib.import_module(f"{module.__name__}.{inner}")
            except BaseException as error:
                self._imported[name] = error
        if isinstance(outcome := self._imported[name], BaseException):
            raise outcome
        return outcome

    def locate(self, path: str) -> Any:
        """The object at a dotted path, which may start at a drop-in. `package.module:Class` serves too."""
        first, *rest = self.steps(path)
        found: Any = self.load(first) if first in self.files else importlib.import_module(first)
        for step in rest:
            if not hasattr(found, step) and hasattr(found, "__path__"):
                submodule = f"{found.__name__}.{step}"
                if importlib.util.find_spec(submodule):
                    importlib.import_module(submodule)
            if not hasattr(found, step):
                raise ConfigError(f'"class" is "{path}", but there is no "{step}" there.{suggestion(step, dir(found))}')
            found = getattr(found, step)
        return found

    def steps(self, path: str) -> list[str]:
        steps = re.split(r"[.:]", path)
        return steps[1:] if steps[0] == self.folder.name and steps[1:] and steps[1] in self.files else steps

    def explain(self, error: BaseException) -> str:
        place = last_line_in(error, self.folder)
        if isinstance(error, ModuleNotFoundError) and error.name:
            top = error.name.partition(".")[0]
            message = f"there is no module {error.name}. To install it: {_install_command(top)}"
            if top in self.files or top.startswith("_"):
                message = f"there is no module {error.name}."
        else:
            message = f"SyntaxError: {error.msg}" if isinstance(error, SyntaxError) else describe(error)
            if isinstance(error, SyntaxError) and re.search("null bytes|can't decode|Non-UTF-8", error.msg):
                message += ". Save the file as UTF-8."
        return f"{place}: {message}" if place else message

    def forget(self) -> None:
        """Make the next import read the files again."""
        with suppress(ValueError):
            sys.path.remove(str(self.folder))
        inside = f"{self.folder}{os.sep}"
        for name, module in list(sys.modules.items()):
            file = inspect.getattr_static(module, "__file__", None)  # wakes no lazy module
            if type(file) is str and file.startswith(inside):
                del sys.modules[name]
                # Python trusts its bytecode if a file has kept its size and was saved in the same second.
                with suppress(OSError):
                    Path(importlib.util.cache_from_source(file)).unlink()

    def _import(self, name: str, file: Path) -> ModuleType:
        if not file.is_file():
            raise ConfigError(f"{file} is missing, or is a broken link.")
        if name in sys.modules:
            resolves_to = getattr(sys.modules[name], "__file__", None)
        else:
            resolves_to = getattr(name.isidentifier() and importlib.util.find_spec(name), "origin", None)
        if resolves_to == str(file):
            return importlib.import_module(name)
        alias = f"_drop_in_{id(self):x}_{name.replace('.', '_')}"
        spec = importlib.util.spec_from_file_location(alias, file)
        assert spec and spec.loader
        module = sys.modules[alias] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def _install_command(module: str) -> str:
    python = subprocess.list2cmdline([sys.executable]) if os.name == "nt" else shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if importlib.util.find_spec("pip") else f"uv pip install --python {python}"
    return f"{installer} {_DISTRIBUTIONS.get(module, module)}"
