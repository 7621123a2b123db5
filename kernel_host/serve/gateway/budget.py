"""Keeps a burst of requests from holding up the whole server while they are routed one after another."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    """The time that routing may take before the event loop has turned to everything else again."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._spent = seconds, 0.0

    @property
    def is_spent(self) -> bool:
        return self._spent > self._seconds

    @contextmanager
    def spending(self) -> Iterator[None]:
        if not self._spent:
            asyncio.get_running_loop().call_soon(self._renew)
        started = time.perf_counter()
        try:
            yield
        finally:
            self._spent += time.perf_counter() - started

    def _renew(self) -> None:
        self._spent = 0.0
