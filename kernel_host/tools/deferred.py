"""Imports a few modules of a large package without the rest, which its `__init__.py` would load.

Afterwards the package is absent from `sys.modules`, so the next import of it, or of anything new in it, runs that file
in Python's usual order and under its usual locks. No module runs twice. It is off until `allow` is called, which only
the command line does: a program that imports kernel-host keeps Python's imports as they are.
"""

import copy
import importlib.util
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_PATIENCE_SECONDS = 10.0


class _SetAside(MetaPathFinder, Loader):
    """Gives a later import the very object on which the modules loaded so far are attributes."""

    def __init__(self) -> None:
        self.packages: dict[str, tuple[ModuleType, ModuleSpec]] = {}
        self.unrun: set[str] = set()
        self.is_allowed = False

    def take(self, name: str) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        for key, module in list(sys.modules.items()):
            if f"{key}.".startswith(f"{name}.") and module.__spec__ and "__path__" in vars(module):
                self.packages[key] = module, module.__spec__
                del sys.modules[key]

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.packages:
            return None
        spec = copy.copy(self.packages[name][1])
        spec.loader = self
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.packages[spec.name][0]

    def exec_module(self, module: ModuleType) -> None:
        spec = self.packages.pop(module.__name__)[1]
        if spec.name in self.unrun and spec.loader:
            del module.__getattr__
            spec.loader.exec_module(module)
        module.__spec__ = spec


_SET_ASIDE = _SetAside()


def allow() -> None:
    _SET_ASIDE.is_allowed = True


@contextmanager
def deferred(name: str, **stand_ins: object) -> Iterator[None]:
    """In the block, the package's modules import by themselves, and it has only the attributes `stand_ins`.

    A package that has been imported or deferred before is left as it is.
    """
    is_new = name not in sys.modules and name not in _SET_ASIDE.unrun
    spec = importlib.util.find_spec(name) if is_new and _SET_ASIDE.is_allowed else None
    if spec is None:
        yield
        return
    package, owner, ended = importlib.util.module_from_spec(spec), threading.get_ident(), threading.Event()

    def look_up(attribute: str) -> Any:
        """For code that got hold of the package during the block, as another thread may."""
        if (threading.get_ident() == owner and not ended.is_set()) or not ended.wait(_PATIENCE_SECONDS):
            raise AttributeError(f"module {name!r} has no attribute {attribute!r} yet")
        return getattr(importlib.import_module(name), attribute)

    vars(package).update(stand_ins, __getattr__=look_up)
    _SET_ASIDE.unrun.add(name)
    sys.modules[name] = package
    try:
        yield
    finally:
        for key in stand_ins:
            delattr(package, key)
        _SET_ASIDE.take(name)
        ended.set()
