"""A strict reader of the UBJSON that xgboost writes, so that a model can be checked before xgboost sees it."""

import struct
from typing import Any

import numpy as np

from tidyimb.persist.errors import require

_NUMBERS = {
    ord(marker): np.dtype(code)
    for marker, code in zip("iUIlLdD", ("i1", "u1", ">i2", ">i4", ">i8", ">f4", ">f8"), strict=True)
}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_OBJECT, _OBJECT_END, _ARRAY, _STRING, _LENGTH, _TYPE, _COUNT = b"{}[SL$#"
_SIZE = struct.Struct(">BQ")  # a marker, then a length
_MAX_NESTING = 16


def parse(content: bytes) -> Any:
    value, end = _value(content, 0, 0)
    require(end == len(content), "the xgboost model has bytes left over")
    return value


def _value(content: bytes, at: int, depth: int) -> tuple[Any, int]:
    """The value that starts here, and where it ends."""
    marker, at = content[at], at + 1
    if depth >= _MAX_NESTING:
        raise ValueError("the xgboost model is nested too deeply")
    if marker == _ARRAY:
        return _array(content, at, depth)
    if marker == _STRING:
        return _text(content, at)
    if marker == _OBJECT:
        fields: dict[str, Any] = {}
        while content[at] != _OBJECT_END:
            name, at = _text(content, at)
            if name in fields:
                raise ValueError("the xgboost model repeats a field")
            fields[name], at = _value(content, at, depth + 1)
        return fields, at + 1
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at
    return np.frombuffer(content, _NUMBERS[marker], 1, at).item(), at + _NUMBERS[marker].itemsize


def _array(content: bytes, at: int, depth: int) -> tuple[Any, int]:
    dtype = None
    if content[at] == _TYPE:
        dtype, at = _NUMBERS[content[at + 1]], at + 2
    require(content[at] == _COUNT, "an array of the xgboost model has no length")
    count, at = _length(content, at + 1)
    if dtype is not None:
        return np.frombuffer(content, dtype, count, at), at + count * dtype.itemsize
    items = []
    for _ in range(count):
        item, at = _value(content, at, depth + 1)
        items.append(item)
    return items, at


def _text(content: bytes, at: int) -> tuple[str, int]:
    length, at = _length(content, at)
    return content[at : at + length].decode(), at + length


def _length(content: bytes, at: int) -> tuple[int, int]:
    marker, length = _SIZE.unpack_from(content, at)
    if marker != _LENGTH or length > len(content) - at - 9:
        raise ValueError("the xgboost model is cut short")
    return length, at + 9
