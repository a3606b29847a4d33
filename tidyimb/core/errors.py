"""The package's errors and warnings."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType


class TidyimbError(Exception):
    """The base of every error that tidyimb raises."""

    has_culprit = False

    def blame(self, culprit: str) -> None:
        self.args, self.has_culprit = (f"{culprit}: {self}",), True


class ArgumentError(TidyimbError, ValueError, TypeError):
    """An argument has a name, type or value that the function does not accept."""


class DataError(TidyimbError, ValueError):
    """The data do not suit the request: a column is missing, a class is too small, and so on."""


class NotFittedError(ArgumentError, AttributeError):
    """A specification was asked for something that only its fitted form has."""


class TidyimbWarning(UserWarning):
    """The base of every warning that tidyimb gives."""


def user_frame() -> tuple[FrameType, int]:
    """The nearest caller outside this package, and how many frames up it is."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("tidyimb", "contextlib"):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def warn(message: str) -> None:
    """Warn at the user's line rather than ours."""
    warnings.warn(message, TidyimbWarning, stacklevel=user_frame()[1])


def without_warnings() -> AbstractContextManager[None]:
    """Silence our own warnings, and no others."""
    return warnings.catch_warnings(action="ignore", category=TidyimbWarning)


@contextmanager
def summarised_warnings(sources: str) -> Iterator[None]:
    """Turn the many warnings from a loop into one, which counts them and quotes the first."""
    with warnings.catch_warnings(record=True, action="always", category=TidyimbWarning) as caught:
        yield
    if caught:
        warn(
            f"{sources} gave {len(caught):,} warning{'s' * (len(caught) > 1)}. The first: {caught[0].message}"
        )


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Put the name of a step, model or fold in front of any of our errors raised inside."""
    try:
        yield
    except TidyimbError as error:
        error.blame(culprit)
        raise
