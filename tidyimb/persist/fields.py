"""Which fields of a class are saved, and whether a value suits a field's annotation."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from numbers import Real
from types import UnionType
from typing import Any, Literal, TypeAlias, Union, get_args, get_origin

import attrs
import numpy as np
import polars as pl

Test: TypeAlias = Callable[[Any], bool]

# Fields that hold training rows, or that mean nothing in another process. They are None after loading.
NEVER_SAVED = {
    "fitted_recipe": "processed",
    "recipe": "chain",
    "training_source": "reference",
    "engine.trees": "oob",
    "engine.portfolio": "oob",
}

_NUMBERS = (float, int, Real, np.bool_)  # arguments accept 30.0 for 30, and 1 for True
_SEQUENCES = (list, tuple, range, np.ndarray)
_ACCEPTED_TYPES: dict[Any, tuple[type, ...]] = {
    **dict.fromkeys((float, int, bool), _NUMBERS),
    pl.DataType: (pl.DataType, type(pl.DataType)),
}


@cache
def saved_fields(kind: str, cls: type) -> dict[str, Test]:
    """Each field's name, with a test of its value."""
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    return {field.name: _type_test(field.type) for field in fields if field.name != NEVER_SAVED.get(kind)}


def _type_test(annotation: Any) -> Test:
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if hasattr(origin, "__value__"):  # an alias from a `type` statement, as NDArray is in newer NumPy
        return _type_test(origin.__value__)
    if origin is Literal:
        return lambda value: not isinstance(value, np.ndarray) and value in parts
    if origin in (Union, UnionType):
        tests = [_type_test(part) for part in parts]
        return lambda value: any(test(value) for test in tests)
    if origin is tuple and parts and parts[-1] is not ...:
        tests = [_type_test(part) for part in parts]
        return lambda value: (
            isinstance(value, _SEQUENCES)
            and len(value) == len(tests)
            and all(test(item) for test, item in zip(tests, value, strict=True))
        )
    if origin in (list, tuple, Sequence) and parts:
        item = _type_test(parts[0])
        return lambda value: isinstance(value, _SEQUENCES) and all(map(item, value))
    if origin in (dict, Mapping) and parts:
        key, item = map(_type_test, parts)
        return lambda value: (
            isinstance(value, Mapping) and all(map(key, value)) and all(map(item, value.values()))
        )
    if origin is Any or not isinstance(origin, type) or getattr(origin, "_is_protocol", False):
        return lambda value: True  # an annotation that cannot be tested must not lock files out
    accepted = _ACCEPTED_TYPES.get(origin, origin)
    return lambda value: isinstance(value, accepted)
