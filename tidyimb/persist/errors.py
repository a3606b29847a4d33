"""Internal errors, which `save` and `load` turn into public ones."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

_MAX_CAUSE_LENGTH = 200


class Unreadable(Exception):
    """Its text follows the name of the file."""


class Damaged(Unreadable):
    def __init__(self, cause: str) -> None:
        super().__init__(f"is damaged ({cause}). Copy or save it again.")
        self.cause = cause


class Unsavable(Exception):
    """A value that the format has no place for."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


@contextmanager
def reported_as_damage() -> Iterator[None]:
    """A damaged file can make a parser or a half-built fit raise anything."""
    try:
        yield
    except (Unreadable, Unsavable):
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0][:_MAX_CAUSE_LENGTH].rstrip(".")
        if type(error) is not ValueError:
            cause = f"{type(error).__name__}: {cause}"
        raise Damaged(cause) from error
