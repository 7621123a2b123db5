"""Imports a few modules of a large package without the rest, which its `__init__.py` would load.

To all other code the package behaves as usual: its first use of the package runs that file.
"""

import importlib.util
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any


@contextmanager
def deferred(name: str, **stand_ins: object) -> Iterator[None]:
    """In the block, the package's modules import by themselves, and it has only the attributes `stand_ins`.

    A package that is loaded already is left as it is.
    """
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec is None or spec.loader is None:
        yield
        return
    loader, package = spec.loader, importlib.util.module_from_spec(spec)
    members, lock, has_run = vars(package), threading.RLock(), False

    def run() -> ModuleType:
        nonlocal has_run
        with lock:
            if not has_run:
                has_run, members["__path__"] = True, spec.submodule_search_locations
                loader.exec_module(package)
        return package

    def look_up(attribute: str) -> Any:
        run()
        if attribute in members:
            return members[attribute]
        if members.get("__getattr__", look_up) is not look_up:  # the package brought its own
            return getattr(package, attribute)
        raise AttributeError(f"module {name!r} has no attribute {attribute!r}")

    def listed() -> list[str]:
        return list(vars(run()))

    members.update(stand_ins, __getattr__=look_up, __dir__=listed)
    sys.modules[name] = package
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)
    try:
        yield
    finally:
        with lock:
            if not has_run:
                # Importing a further module asks for `__path__`, so it too comes after `__init__.py`, as it expects.
                for key in ("__path__", *stand_ins):
                    del members[key]
