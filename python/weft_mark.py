"""Lets a program name its own phases, for `weft dump phases`.

    with weft_mark.phase(f"epoch {number}"):
        train()

Phases nest, and belong to the thread that began them. When the program is not being recorded,
these functions do nothing.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["begin", "end", "is_recording", "phase"]

_mark = getattr(ctypes.CDLL(None), "weft_probe_mark", None)
if _mark is not None:
    _mark.argtypes = [ctypes.c_char_p]
    _mark.restype = None


def is_recording() -> bool:
    return _mark is not None


def begin(name: str) -> None:
    if _mark is not None:
        _mark(name.encode(errors="backslashreplace"))


def end() -> None:
    """Ends this thread's latest phase."""
    if _mark is not None:
        _mark(None)


@contextmanager
def phase(name: str) -> Iterator[None]:
    """A phase around a `with` block, or as a decorator around each call of a function."""
    begin(name)
    try:
        yield
    finally:
        end()
