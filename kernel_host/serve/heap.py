"""Keeps the process's memory close to what it uses, and collections of garbage out of requests' way."""

import ctypes
import gc
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_BYTES = 300 * 2**10
"""Just above the buffer that asyncio takes for each read, which must not cost a system call."""
_YOUNG_OBJECTS = 10_000
"""Python's 700 is less than one request and its decision hold, so most requests would be swept while in use."""


def tune() -> None:
    """Each lesson replaces some arrays by slightly larger ones, which never fit the holes that those leave.

    So large ones get pages of their own, and all threads share one heap, where other things can fill the holes.
    """
    gc.set_threshold(_YOUNG_OBJECTS)
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 16 * _LARGE_BYTES)


def release_free_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
