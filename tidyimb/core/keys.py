"""Telling whether two stages of a fit have the same inputs, so that one result can serve both."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import attrs
import polars as pl

Result = TypeVar("Result")

NOT_IN_FINGERPRINT = {"label": True}  # the metadata of a field that changes no result


class IdentityKey:
    """Equal only to a wrapper of the very same object, which it keeps alive."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdentityKey) and other.value is self.value


def fingerprint(value: Any) -> Any:
    """Equal only for specifications that are sure to do the same. Anything else is known by its identity."""
    kind = type(value)
    if value is None or kind in (str, bytes, int, float, bool, IdentityKey):
        return kind, value
    if kind is list or (isinstance(value, tuple) and not getattr(value, "__dict__", None)):
        return kind, *map(fingerprint, value)
    if isinstance(value, pl.DataType):
        return pl.DataType, value
    if kind is dict:
        return kind, *map(fingerprint, value.items())
    if "__attrs_attrs__" in vars(kind) and kind.__eq__ is not object.__eq__:  # type: ignore[comparison-overlap]
        fields = (field for field in attrs.fields(kind) if field.metadata != NOT_IN_FINGERPRINT)
        return kind, *(fingerprint(getattr(value, field.name)) for field in fields)
    return IdentityKey(value)


class Run(Protocol):
    """Calls one stage of a fit. A cache may answer instead, so the stage must read nothing but its arguments."""

    def __call__(self, stage: Callable[..., Result], /, *arguments: Any, stream: int = 0) -> Result:
        """Stages with different `stream` numbers draw different random numbers."""


def run_directly(stage: Callable[..., Result], /, *arguments: Any, stream: int = 0) -> Result:
    return stage(*arguments)
