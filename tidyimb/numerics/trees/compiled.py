"""Compiling with Numba. Importing this loads it, so do that only once a tree is needed."""

import sys
import threading
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_compiling = threading.Lock()


def helper(function: Function) -> Function:
    """For a function that only compiled code calls. Keep it in its caller's file, which the cache watches."""
    return cast(Function, numba.njit(function, **_OPTIONS))


class Kernel(Generic[P, R]):
    """A function that is compiled at its first call, and then read from the cache by later processes.

    Numba keeps the cache beside the source or, if that is read-only, in the user's cache folder.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        try:
            self._dispatcher = numba.njit(function, cache=True, **_OPTIONS)
        except RuntimeError:  # no folder can be written to
            self._dispatcher = numba.njit(function, **_OPTIONS)

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        with _compiling:
            if not self._dispatcher.signatures:
                with event.install_listener("numba:compile", _ANNOUNCER):
                    self._dispatcher.compile(tuple(map(numba.typeof, arguments)))
        result: R = self._dispatcher(*arguments)
        return result


class _Announcer(event.Listener):
    has_spoken = False

    def on_start(self, _event: object) -> None:
        if not self.has_spoken and sys.stderr is not None and sys.stderr.isatty():
            print("tidyimb is compiling its code for trees. This takes some seconds, once.", file=sys.stderr)
        self.has_spoken = True

    def on_end(self, _event: object) -> None:
        pass


_ANNOUNCER = _Announcer()
