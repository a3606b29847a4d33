"""A short text for a value, which is the same in every process and changes if the value does.

`fingerprint` knows a user's function by its identity, which ends with the process. Here it is known by its code and
by the values that it reads.
"""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from functools import cache, cached_property, partial
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.keys import NOT_IN_FINGERPRINT

_PLAIN = (type(None), bool, int, float, complex, str, range, slice, type(...), np.dtype, pl.DataType)


def digest(value: object) -> str:
    return _Digests().of(value).hex()


class _Digests:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[object, bytes]] = {}  # the value is kept, so that its id stays its own

    def of(self, value: Any) -> bytes:
        if type(value) is bytes:
            return _hash(b"bytes " + value)
        if isinstance(value, _PLAIN):
            return _hash(ascii(value).encode())
        if id(value) not in self._seen:
            self._seen[id(value)] = value, b"itself"  # for whatever refers back to it
            parts = [self.of(part) for part in (type(value).__qualname__, *_parts(value))]
            self._seen[id(value)] = value, _hash(b"".join(parts))
        return self._seen[id(value)][1]


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _parts(value: Any) -> Iterator[object]:
    if isinstance(value, list | tuple | KeysView | ValuesView | ItemsView):
        yield from value
    elif isinstance(value, set | frozenset):
        yield from sorted(map(digest, value))
    elif type(value) in (dict, MappingProxyType):
        yield from value.items()
    elif isinstance(value, pl.DataFrame):
        yield from value.get_columns()
    elif isinstance(value, pl.Series):
        yield from (value.name, value.dtype, _values_of(value))
    elif isinstance(value, np.ndarray | np.generic):
        yield from (value.dtype, value.shape, value.tolist() if value.dtype.hasobject else value.tobytes())
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif isinstance(value, FunctionType):
        yield from _of_function(value)
    elif isinstance(value, type):
        yield from _of_class(value)
    elif isinstance(value, property | cached_property):
        yield value.fget if isinstance(value, property) else value.func
    elif attrs.has(kind := type(value)):
        fields = (each for each in attrs.fields(kind) if each.init and each.metadata != NOT_IN_FINGERPRINT)
        yield from (kind, *(getattr(value, field.name) for field in fields))
    elif _only_wraps_function(value):
        yield value.__wrapped__
    else:
        yield from (kind, *_state_of(value))


def _only_wraps_function(value: object) -> bool:
    """As a cached or compiled function does."""
    has_own_state = isinstance(value, partial | MethodType) or not _is_library(type(value).__module__)
    return not has_own_state and hasattr(value, "__wrapped__")


def _values_of(series: pl.Series) -> object:
    if series.dtype.is_nested() or series.dtype == pl.Object:
        return series.to_list()
    # A category's code depends on what else the process has read.
    return (series.cast(pl.String) if series.dtype == pl.Categorical else series).hash(0).to_numpy()


def _of_function(function: FunctionType) -> Iterator[object]:
    yield from (function.__module__, function.__qualname__, function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # the variable has no value yet
            yield None
    yield function.__code__
    if _is_library(function.__globals__.get("__name__")):
        return
    variables = _names_in(function.__code__, "LOAD_GLOBAL", "LOAD_NAME")
    for value in _look_up(variables, function.__globals__):
        yield value
        if isinstance(value, ModuleType) and not _is_library(value.__name__):  # as in `settings.COST`
            yield from _look_up(_names_in(function.__code__, "LOAD_ATTR", "LOAD_METHOD"), vars(value))


def _names_in(code: CodeType, *operations: str) -> set[str]:
    inner = (_names_in(each, *operations) for each in code.co_consts if isinstance(each, CodeType))
    return {each.argval for each in dis.get_instructions(code) if each.opname in operations}.union(*inner)


def _look_up(names: set[str], variables: Mapping[str, object]) -> list[object]:
    return [variables[name] for name in sorted(names) if name in variables]


def _of_class(kind: type) -> Iterator[object]:
    yield from (kind.__module__, kind.__qualname__)
    if not _is_library(kind.__module__):
        yield kind.__bases__
        for name, member in vars(kind).items():
            if name in ("__init__", "__call__") if name.startswith("__") else name != "_abc_impl":
                # The `__init__` that attrs writes has hashes among its constants, which vary between processes.
                yield name, None if name == "__init__" and attrs.has(kind) else member


def _state_of(value: Any) -> Iterator[object]:
    """What `copy.copy` would take from it. A lock or an open file has nothing, and is known by its class."""
    try:
        state = value.__reduce_ex__(4)
    except Exception:  # any class may refuse in its own way
        return
    for part in [state] if isinstance(state, str) else state:
        yield list(part) if isinstance(part, Iterator) else part


@cache
def _is_library(module: str | None) -> bool:
    """Whether it is installed, rather than the user's own."""
    if module is None or module == "__main__" or module not in sys.modules:
        return False
    folders = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
    file = getattr(sys.modules[module], "__file__", None)
    return module.partition(".")[0] == "tidyimb" or file is None or file.startswith(folders)
