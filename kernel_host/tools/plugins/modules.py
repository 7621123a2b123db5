"""Finds, imports and forgets the modules in `plugins/`, and says in a user's terms why one did not load."""

import importlib
import importlib.util
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from kernel_host.config.model import suggestion
from kernel_host.errors import ConfigError
from kernel_host.tools.plugins.members import parts_of
from kernel_host.tools.plugins.package import Package, source_of, sources_in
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
    return [file.stem for file in sorted(package.glob("[!_.]*.py")) if b"kernel_function" in source_of(file)]


class DropIns:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = modules_in(folder)
        self._imported: dict[str, ModuleType | BaseException] = {}
        self._package = Package(folder)

    def load(self, name: str) -> ModuleType:
        """Import a drop-in, once. Raises whatever its code does."""
        if name not in self._imported:
            try:
                module = self._imported[name] = self._package.load(name, self.files[name])
                if hasattr(module, "__path__") and not parts_of(module, ()):
                    for inner in _with_tools(self.folder / name):
                        importlib.import_module(f"{module.__name__}.{inner}")
            except BaseException as error:
                self._imported[name] = error
            self._package.share_modules()
        if isinstance(outcome := self._imported[name], BaseException):
            raise outcome
        return outcome

    def is_imported(self, name: str) -> bool:
        """Whether another file of the folder imports this one."""
        statement = re.compile(rf"^\s*(?:from|import)\s.*\b{re.escape(name)}\b".encode(), re.MULTILINE)
        return any(statement.search(source_of(file)) for file in sources_in(self.folder) if file != self.files[name])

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
            missing = error.name.replace(self._package.name, self.folder.name, 1)
            message = f"there is no module {missing}.{self._advice(missing.partition('.')[0])}"
        else:
            message = f"SyntaxError: {error.msg}" if isinstance(error, SyntaxError) else describe(error)
            if isinstance(error, SyntaxError) and re.search("null bytes|can't decode|Non-UTF-8", error.msg):
                message += ". Save the file as UTF-8."
        return f"{place}: {message}" if place else message

    def forget(self) -> None:
        self._package.forget()

    def _advice(self, top: str) -> str:
        """A name that is the user's own may be a stranger's in the package registry, so never advise installing it."""
        if top in (self.folder.name, *self.files) or top.startswith("_") or (self.folder / top).is_dir():
            return ""
        root = self.folder.parent
        folders = {root, root / "src", *(file.parent for file in sources_in(self.folder))}
        for path in sorted(folder / name for folder in folders for name in (top, f"{top}.py")):
            if path.is_file() or any(path.glob("*.py")):
                return f" To use {path}, move it into {self.folder}, or add {path.parent} to PYTHONPATH."
        return f" To install it: {_install_command(top)}"


def _install_command(module: str) -> str:
    python = subprocess.list2cmdline([sys.executable]) if os.name == "nt" else shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if importlib.util.find_spec("pip") else f"uv pip install --python {python}"
    return f"{installer} {_DISTRIBUTIONS.get(module, module)}"
