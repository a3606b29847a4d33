"""Sorting a column's rows, with equal values in the order in which rpart sums them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tidyimb.core.arrays import Floats
from tidyimb.numerics.trees.compiled import Kernel

Array = Any

_SHORTEST_PARTITIONED = 12
_MOST_PASSES = 100  # on average; it stops a pattern that defeats the pivot from taking quadratic time


def sorted_rows(values: Floats) -> NDArray[np.int32]:
    """Missing values stand where zeros would."""
    keys = np.where(np.isnan(values), 0.0, values)
    if np.diff(np.sort(keys / 2)).all():
        return keys.argsort().astype(np.int32)
    rows = np.arange(len(keys), dtype=np.int32)
    _partition_roughly(keys, rows, np.empty((len(keys) // _SHORTEST_PARTITIONED + 1, 2), np.int64))
    return rows[keys.argsort(kind="stable")]


@Kernel
def _partition_roughly(keys: Array, rows: Array, stack: Array) -> None:
    """Hoare's quicksort around a median of three, leaving short stretches unsorted."""
    stack[0, 0], stack[0, 1] = 0, len(keys) - 1
    waiting, budget = int(len(keys) >= _SHORTEST_PARTITIONED), _MOST_PASSES * len(keys)
    while waiting and budget > 0:
        waiting -= 1
        first, last = stack[waiting, 0], stack[waiting, 1]
        budget -= last - first
        a, b, c = keys[first], keys[(first + last) // 2], keys[last]
        pivot, up, down = max(min(a, b), min(max(a, b), c)), first, last
        while up < down:
            while keys[up] < pivot:
                up += 1
            while keys[down] > pivot:
                down -= 1
            if up < down:
                if keys[up] != keys[down]:
                    keys[up], keys[down], rows[up], rows[down] = keys[down], keys[up], rows[down], rows[up]
                up, down = up + 1, down - 1
        while up > first and keys[up] >= pivot:
            up -= 1
        while down < last and keys[down] <= pivot:
            down += 1
        for start, end in ((first, up), (down, last)):
            if end - start + 1 >= _SHORTEST_PARTITIONED:
                stack[waiting, 0], stack[waiting, 1] = start, end
                waiting += 1
