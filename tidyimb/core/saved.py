"""The names under which classes are saved in a file."""

import re
from collections.abc import Callable
from typing import TypeVar

from tidyimb.core.errors import ArgumentError

Class = TypeVar("Class", bound=type)

CLASS_BY_NAME: dict[str, type] = {}
_ATTRIBUTE = "_saved_as"  # on the class, so that it reaches a worker to which a notebook's class is copied


def saved_as(name: str) -> Callable[[Class], Class]:
    """Let :func:`save` and :func:`load` handle a class of your own, such as a step, an engine or their fits.

    A file holds the name and the values of the class's attrs fields, never its code. So a program must import
    the class before it loads such a file. The fields may hold numbers, text, lists, tuples, dicts, numeric
    arrays and other saved classes. A class that is not an attrs class can be saved only if it keeps no values.

    Args:
        name: "owner:name", where the owner is your package or project. Built-in names never have a colon.
            Keep it when the class moves or is renamed. A class that is defined again takes the name over.

    Returns:
        A class decorator, which goes above `@attrs.frozen`.

    >>> import attrs
    >>> @ti.saved_as("mylab:fitted_cap")
    ... @attrs.frozen
    ... class FittedCap(ti.FittedStep):
    ...     caps: dict[str, float]
    """
    if not isinstance(name, str):
        raise ArgumentError('saved_as needs a name, as in @saved_as("mylab:cap").')

    def register(cls: Class) -> Class:
        if not is_built_in(cls) and not is_outside_name(name):
            raise ArgumentError(f'A saved name must be "owner:name", such as "mylab:cap", not {name!r}.')
        setattr(cls, _ATTRIBUTE, name)
        CLASS_BY_NAME[name] = cls
        return cls

    return register


def saved_name(value: object) -> str | None:
    """None for an instance of a subclass too, since it may behave differently."""
    return vars(type(value)).get(_ATTRIBUTE)


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("tidyimb.")


def is_outside_name(name: str) -> bool:
    return re.fullmatch(r"[\w.-]+:[\w.-]+", name) is not None
