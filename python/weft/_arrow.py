"""Reads libweft's Arrow streams with no other package. The structures are in weft/arrow.h."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, Structure, byref, c_char_p, c_int, c_int64, c_void_p
from itertools import islice
from typing import Any

from ._errors import Error

_Release = CFUNCTYPE(None, c_void_p)


class _Schema(Structure):
    pass


class _Array(Structure):
    pass


_Schema._fields_ = [
    *((name, c_char_p) for name in ("format", "name", "metadata")),
    *((name, c_int64) for name in ("flags", "n_children")),
    ("children", POINTER(POINTER(_Schema))),
    ("dictionary", POINTER(_Schema)),
    ("release", _Release),
    ("private_data", c_void_p),
]
_Array._fields_ = [
    *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(_Array))),
    ("dictionary", POINTER(_Array)),
    ("release", _Release),
    ("private_data", c_void_p),
]


class _Stream(Structure):
    _fields_ = [
        ("get_schema", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
    ]


_NUMBERS: dict[bytes, Any] = {b"i": ctypes.c_int32, b"l": c_int64, b"g": ctypes.c_double}


def _values_of(array: _Array, form: bytes) -> list[Any]:
    length = array.length
    if array.null_count == length:
        return [None] * length
    if form == b"u":
        ends = (ctypes.c_int32 * (length + 1)).from_address(array.buffers[1])[:]
        data = ctypes.string_at(array.buffers[2], ends[-1])
        values: list[Any] = [data[ends[i] : ends[i + 1]].decode() for i in range(length)]
    else:
        values = (_NUMBERS[form] * length).from_address(array.buffers[1])[:]
    if array.dictionary:
        labels = _values_of(array.dictionary.contents, b"u")
        values = [labels[index] for index in values]
    if array.null_count:
        bits = ctypes.string_at(array.buffers[0], (length + 7) // 8)
        values = [value if bits[i >> 3] >> (i & 7) & 1 else None for i, value in enumerate(values)]
    return values


def _call(address: int, name: str, out: Structure) -> None:
    stream = _Stream.from_address(address)
    if getattr(stream, name)(address, byref(out)) != 0:
        raise Error(stream.get_last_error(address).decode(errors="backslashreplace"))


def columns_of(address: int) -> dict[str, bytes]:
    """Their names and formats."""
    schema = _Schema()
    _call(address, "get_schema", schema)
    fields = [child.contents for child in schema.children[: schema.n_children]]
    columns = {field.name.decode(): field.format for field in fields}
    schema.release(byref(schema))
    return columns


def rows_of(address: int) -> Iterator[dict[str, Any]]:
    columns = columns_of(address)
    while True:
        batch = _Array()
        _call(address, "get_next", batch)
        if not batch.release:
            return
        try:
            arrays = (child.contents for child in islice(batch.children, len(columns)))
            values = list(map(_values_of, arrays, columns.values()))
        finally:
            batch.release(byref(batch))
        for row in zip(*values):
            yield dict(zip(columns, row))
