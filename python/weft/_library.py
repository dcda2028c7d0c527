"""libweft's functions, as include/weft/weft.h declares them."""

from __future__ import annotations

import ctypes
import functools
import itertools
import os
import weakref
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

from ._errors import FLAW_KINDS, Error, Flaw

PACKAGE = Path(__file__).absolute().parent
ERROR_SIZE = 1024

Listener = Callable[[Flaw], None]

_listeners: dict[int, Listener] = {}
_numbers = itertools.count(1)


def _decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


@ctypes.CFUNCTYPE(c_int, c_int, c_char_p, c_void_p)  # type: ignore[misc, unused-ignore, untyped-decorator]
def _take_flaw(kind: int, text: bytes, number: int) -> int:
    """An exception cannot pass through the stream's consumer, so it makes the stream fail."""
    try:
        _listeners[number](Flaw(FLAW_KINDS[kind], _decode(text)))
    except Warning:
        return 1
    return 0


def add_listener(listener: Listener) -> int:
    number = next(_numbers)
    _listeners[number] = listener
    return number


def remove_listener(number: int) -> None:
    del _listeners[number]


@functools.cache
def library() -> ctypes.CDLL:
    """Its functions let other threads run, but for the one that makes a Python object."""
    path = str(PACKAGE / "libweft-python.so")
    loaded = ctypes.CDLL(path)
    loaded.weft_new_capsule = ctypes.PyDLL(path).weft_new_capsule  # type: ignore[attr-defined]
    for name, result, arguments in [
        ("weft_table_name", c_char_p, [c_size_t]),
        ("weft_open", c_void_p, [c_void_p] * 3),
        ("weft_close", None, [c_void_p]),
        ("weft_flaw", c_char_p, [c_void_p, c_int, c_size_t]),
        ("weft_stream", c_int, [c_void_p] * 7),
        ("weft_new_capsule", ctypes.py_object, [c_void_p]),
    ]:
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def _texts_of(text_at: Callable[[int], bytes | None]) -> list[str]:
    texts = itertools.takewhile(bool, map(text_at, itertools.count()))
    return [_decode(text or b"") for text in texts]


def _encode(text: str) -> bytes:
    if "\0" in text:
        raise Error(f"{text!r} has a NUL in it")
    return os.fsencode(text)


def _list_of(texts: Sequence[str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * (len(texts) + 1))(*map(_encode, texts))


def table_names() -> list[str]:
    return _texts_of(library().weft_table_name)


class Input:
    """A struct weft_input."""

    def __init__(self, paths: Sequence[str], options: Sequence[str]) -> None:
        error = ctypes.create_string_buffer(ERROR_SIZE)
        self._address = library().weft_open(_list_of(paths), _list_of(options), error)
        if not self._address:
            raise Error(_decode(error.value))
        weakref.finalize(self, library().weft_close, self._address)

    def flaws(self) -> list[Flaw]:
        """Those that have shown on opening."""
        return [
            Flaw(kind, text)
            for number, kind in enumerate(FLAW_KINDS)
            for text in _texts_of(functools.partial(library().weft_flaw, self._address, number))
        ]

    def stream(self, table: str, options: Sequence[str], listener: int) -> tuple[object, int]:
        """A capsule that owns an ArrowArrayStream, and the address of that."""
        error, address = ctypes.create_string_buffer(ERROR_SIZE), c_void_p()
        capsule = library().weft_new_capsule(ctypes.byref(address))
        arguments = _encode(table), _list_of(options), _take_flaw, listener, address, error
        if library().weft_stream(self._address, *arguments) != 0:
            raise Error(_decode(error.value))
        return capsule, address.value or 0
