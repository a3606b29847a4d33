"""Polars' column types as names with parameters."""

from collections.abc import Callable
from typing import Any

import polars as pl

# The parameters of each type, named as both its constructor and its attributes name them.
_PARAMETERS: dict[str, tuple[str, ...]] = {
    **{f"{sign}Int{bits}": () for sign in ("", "U") for bits in (8, 16, 32, 64, 128)},
    **{f"Float{bits}": () for bits in (16, 32, 64)},
    **dict.fromkeys(("Boolean", "String", "Categorical", "Binary", "Date", "Time", "Null", "Object"), ()),
    "Enum": ("categories",),
    "Decimal": ("precision", "scale"),
    "Datetime": ("time_unit", "time_zone"),
    "Duration": ("time_unit",),
    "List": ("inner",),
    "Array": ("inner", "size"),
    "Struct": ("fields",),
}
_TYPES: dict[str, Callable[..., pl.DataType]] = {name: getattr(pl, name) for name in _PARAMETERS}


def to_record(dtype: Any) -> tuple[str, list[Any]] | None:
    """None for a type that the format lacks."""
    dtype = dtype() if isinstance(dtype, type) else dtype
    if (name := type(dtype).__name__) not in _PARAMETERS:
        return None
    if isinstance(dtype, pl.Enum):
        return name, [dtype.categories.to_list()]
    if isinstance(dtype, pl.Struct):
        return name, [dict(dtype.to_schema())]
    return name, [getattr(dtype, parameter) for parameter in _PARAMETERS[name]]


def from_record(name: str, parameters: list[Any]) -> pl.DataType:
    if name not in _PARAMETERS or len(parameters) != len(_PARAMETERS[name]):
        raise ValueError(f"{name!r} is not a type of column")
    return _TYPES[name](*parameters)
