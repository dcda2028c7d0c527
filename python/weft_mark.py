"""Lets a program name its own phases, for `weft dump phases`.

    with weft_mark.phase(f"epoch {number}"):
        train()

    for batch in weft_mark.iterate(loader):  # "load" while it waits, and "step" in the body
        learn(batch)

Phases nest, and belong to the thread that began them. When the program is not being recorded,
these functions do nothing.
"""

import ctypes
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

__all__ = ["begin", "end", "is_recording", "iterate", "phase"]

_Item = TypeVar("_Item")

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


def iterate(items: Iterable[_Item], load: str = "load", step: str = "step") -> Iterator[_Item]:
    """The same items. Getting each is a phase named `load`, and using it one named `step`."""
    with phase(load):
        iterator = iter(items)
    while True:
        with phase(load):
            try:
                item = next(iterator)
            except StopIteration:
                return
        with phase(step):
            yield item
