"""Whether a recipe's checks are looking at new data."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_checking = ContextVar("is_checking", default=True)


def is_checking() -> bool:
    return _is_checking.get()


@contextmanager
def without_checks() -> Iterator[None]:
    """Turn checks off, as for the folds inside a fit: whichever holds out a range's extreme would fail."""
    token = _is_checking.set(False)
    try:
        yield
    finally:
        _is_checking.reset(token)
