"""Running NumPy work on all cores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import polars as pl

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """As many as Polars uses, so that POLARS_MAX_THREADS limits both."""
    return pl.thread_pool_size()


def in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], *, worthwhile: bool = True
) -> list[Result]:
    if not worthwhile or len(items) < 4 or thread_count() == 1:
        return [function(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    # Each thread takes a core, so BLAS must not start more of its own.
    size = -(-len(items) // (4 * thread_count()))
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        return [
            result for batch in pool.map(lambda batch: [*map(function, batch)], batches) for result in batch
        ]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On a busy machine, BLAS's threads make a run of small products up to a hundred times slower."""
    with _blas().limit(limits=1, user_api="blas"):
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
