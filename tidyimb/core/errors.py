"""The package's errors and warnings."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any

from tidyimb.core.shared_setting import shared_setting


class TidyimbError(Exception):
    """The base of every error that tidyimb raises, so that one `except` catches them all.

    >>> issubclass(ti.ArgumentError, ti.TidyimbError), issubclass(ti.DataError, ti.TidyimbError)
    (True, True)
    """

    has_context = False

    def add_context(self, context: str) -> None:
        """Put the name of the step, model or fold that failed in front of the message.

        Args:
            context: What was running.

        >>> error = ti.DataError("The column 'age' is missing.")
        >>> error.add_context("Fold2")
        >>> print(error)
        Fold2: The column 'age' is missing.
        """
        self.args, self.has_context = (f"{context}: {self}",), True


class ArgumentError(TidyimbError, ValueError, TypeError):
    """An argument has a name, type or value that the function does not accept.

    It is also a `ValueError` and a `TypeError`.

    >>> ti.rand_forest(trees=0)
    Traceback (most recent call last):
    tidyimb.core.errors.ArgumentError: ...`trees` must be a whole number that is at ...
    """


class DataError(TidyimbError, ValueError):
    """The data do not suit the request: a column is missing, a class is too small, and so on.

    It is also a `ValueError`.

    >>> ti.logistic_reg().fit("Survival ~ Height", ti.datasets.haberman())
    Traceback (most recent call last):
    tidyimb.core.errors.DataError: The data have no column 'Height'. Choose from 'Age', 'OpYear', ...
    """


class NotFittedError(ArgumentError, AttributeError):
    """A specification was asked for something that only its fitted form has."""


class TidyimbWarning(UserWarning):
    """The base of every warning that tidyimb gives.

    To stop at the first one, turn them into errors with a filter:

    >>> import warnings
    >>> rows = pl.DataFrame({"y": [1, 0], ".pred_class": [0, 0]})
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", ti.TidyimbWarning)
    ...     ti.precision(rows, "y")
    Traceback (most recent call last):
    tidyimb.core.errors.TidyimbWarning: precision is null, because no row is predicted to be an ...
    """


def user_frame() -> tuple[FrameType, int]:
    """The nearest caller outside this package, and how many frames up it is."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("tidyimb", "contextlib"):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


# `warnings.catch_warnings` acts on the whole process, and fits run side by side in threads.
_collector: ContextVar[list[Warning] | None] = ContextVar("collector", default=None)


def warn(message: str) -> None:
    """Give a `TidyimbWarning` that points to the user's line."""
    if (caught := _collector.get()) is None:
        warnings.warn(message, TidyimbWarning, stacklevel=user_frame()[1])
    else:
        caught.append(TidyimbWarning(message))


@contextmanager
def collected_warnings() -> Iterator[list[Warning]]:
    """Gather our warnings from this thread, instead of showing them."""
    caught: list[Warning] = []
    token = _collector.set(caught)
    try:
        yield caught
    finally:
        _collector.reset(token)


@contextmanager
def every_warning() -> Iterator[list[Warning]]:
    """Like `collected_warnings`, but with those of other libraries too."""
    with _route_to_collector(), collected_warnings() as caught:
        yield caught


@shared_setting
@contextmanager
def _route_to_collector() -> Iterator[None]:
    show = warnings.showwarning

    def route(message: Any, *details: Any) -> None:
        # A DeprecationWarning is for the authors of the library that caused it.
        if (caught := _collector.get()) is None or isinstance(message, DeprecationWarning):
            show(message, *details)
        else:
            caught.append(message)

    with warnings.catch_warnings():
        for category in (UserWarning, RuntimeWarning, FutureWarning):
            warnings.simplefilter("always", category)
        warnings.showwarning = route  # type: ignore[assignment]
        yield


def without_warnings() -> AbstractContextManager[object]:
    """Silence our own warnings."""
    return collected_warnings()


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Give our warnings from the block afterwards, without repeats."""
    with collected_warnings() as caught:
        yield
    for message in dict.fromkeys(map(str, caught)):
        warn(message)


@contextmanager
def summarised_warnings(sources: str) -> Iterator[None]:
    """Turn the many warnings from a loop into one, which counts them and quotes the first."""
    with collected_warnings() as caught:
        yield
    if caught:
        warn(f"{sources} gave {len(caught):,} warning{'s' * (len(caught) > 1)}. The first: {caught[0]}")


@contextmanager
def error_context(context: str) -> Iterator[None]:
    """Put the name of a step, model or fold in front of any of our errors raised inside."""
    try:
        yield
    except TidyimbError as error:
        error.add_context(context)
        raise
