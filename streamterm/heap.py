"""Keeps glibc from holding on to freed memory. On other systems these calls do nothing."""

import ctypes
from contextlib import suppress
from typing import Final

_M_ARENA_MAX: Final = -8


def share_one_heap() -> None:
    """Have all threads use one heap. Otherwise each would keep the room of its own peak."""
    _call("mallopt", _M_ARENA_MAX, 1)


def return_free_memory() -> None:
    """Give the room of freed arrays back to the system."""
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError, TypeError):
        getattr(ctypes.CDLL(None), name)(*arguments)
