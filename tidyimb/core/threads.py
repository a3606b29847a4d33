"""Running NumPy work on all cores, or on a fit's share of them."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import polars as pl

from tidyimb.core.shared_setting import shared_setting

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Share(NamedTuple):
    threads: int
    stop: threading.Event | None


_share: ContextVar[_Share | None] = ContextVar("share", default=None)
# By file: NumPy and SciPy each have one.
_blas_limits: dict[str, Callable[[], AbstractContextManager[None]]] = {}
_BRING_THREAD_POOLS = ("scipy.linalg", "scipy.special", "sklearn")


def thread_count() -> int:
    """As many as Polars uses, so that POLARS_MAX_THREADS limits both; fewer while other fits run too."""
    return pl.thread_pool_size() if (share := _share.get()) is None else share.threads


@contextmanager
def sharing_cores(threads: int, stop: threading.Event | None) -> Iterator[None]:
    """For one of several fits that run side by side. Setting `stop` asks it to end."""
    token = _share.set(_Share(threads, stop))
    try:
        yield
    finally:
        _share.reset(token)


def with_threads(threads: int) -> AbstractContextManager[None]:
    """For a fit that the user has given a number of threads."""
    return sharing_cores(threads, None if (share := _share.get()) is None else share.stop)


def stop_if_asked() -> None:
    """Ctrl-C reaches only the main thread, so long loops in the others look for it here."""
    if (share := _share.get()) is not None and share.stop is not None and share.stop.is_set():
        raise KeyboardInterrupt


def _map(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """The caller works too, and waits only for threads that have begun, so these calls may be nested."""

    def call(item: Item) -> Result:
        stop_if_asked()
        return function(item)

    if threads == 1 or len(items) < 2:
        return list(map(call, items))
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    failures: dict[int, BaseException] = {}

    def work() -> None:
        with suppress(IndexError):  # nothing is waiting
            while not failures:
                position, item = waiting.popleft()
                try:
                    results[position] = call(item)
                except BaseException as failure:
                    failures[position] = failure

    others = [_pool().submit(copy_context().run, work) for _ in range(min(threads, len(items)) - 1)]
    try:
        work()
    finally:
        waiting.clear()
        for other in others:
            if not other.cancel():
                other.result()
    if failures:
        raise failures[min(failures)]  # the one that a single thread would have met
    return [results[position] for position in range(len(items))]


@cache
def _pool() -> "ThreadPoolExecutor":
    """Starting threads takes longer than many jobs do, so they stay."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(pl.thread_pool_size(), "tidyimb-pool")


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`function` of each item, in order, on this fit's share of the cores."""
    if len(items) < 2 or thread_count() == 1:
        return _map(function, items, 1)
    with one_blas_thread():  # each thread takes a core, so BLAS must not start more of its own
        return _map(function, items, thread_count())


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On a busy machine, BLAS's threads make a run of small products up to a hundred times slower."""
    with ExitStack() as limits:
        for path, change in _blas_changes(_loaded()).items():
            limits.enter_context(_blas_limits.setdefault(path, shared_setting(change))())
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """For scikit-learn's OpenMP loops too, whose sums depend on the number of threads. Import it first."""
    with one_blas_thread(), _pools(_loaded()).select(user_api="openmp").limit(limits=1):
        yield


def _loaded() -> tuple[str, ...]:
    return tuple(name for name in _BRING_THREAD_POOLS if name in sys.modules)


@cache
def _blas_changes(loaded: tuple[str, ...]) -> dict[str, Callable[[], AbstractContextManager[object]]]:
    blas = _pools(loaded).select(user_api="blas")
    paths = [library["filepath"] for library in blas.info()]
    return {path: partial(blas.select(filepath=path).limit, limits=1) for path in paths}


@cache
def _pools(_loaded: tuple[str, ...]) -> Any:
    """A controller knows only the libraries that were loaded when it was made."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
