"""Gives freed memory back to the system, where the C library would keep it."""

import ctypes
import platform

_IS_GLIBC = platform.libc_ver()[0] == "glibc"


def release_free_memory() -> None:
    """Each lesson replaces some large arrays by slightly larger ones, which never fit the holes that those leave."""
    if _IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
