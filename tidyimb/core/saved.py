"""The names under which classes are saved in a file."""

from collections.abc import Callable
from typing import TypeVar

from tidyimb.core.errors import ArgumentError

Class = TypeVar("Class", bound=type)

CLASS_BY_NAME: dict[str, type] = {}
NAME_BY_CLASS: dict[type, str] = {}


def saved_as(name: str) -> Callable[[Class], Class]:
    """Let files hold an attrs class under this name, which must never change, wherever the class moves."""

    def register(cls: Class) -> Class:
        if name in CLASS_BY_NAME:
            raise ArgumentError(f"The name {name!r} is taken by {CLASS_BY_NAME[name].__name__}.")
        CLASS_BY_NAME[name], NAME_BY_CLASS[cls] = cls, name
        return cls

    return register
