"""Drawing the rows for each tree."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tidyimb.core.arrays import Floats, Ints

Draw: TypeAlias = Callable[[np.random.Generator], Ints]


def row_sampler(rows: int, size: int, weights: Floats | None, *, replace: bool = True) -> Draw:
    """A function that draws rows with probabilities in proportion to their weights, in no useful order."""
    probabilities = None if weights is None else weights / weights.sum()
    if not replace:
        return lambda random: random.choice(rows, size, replace, probabilities)
    if probabilities is None:
        return lambda random: random.integers(rows, size=size)
    limits = probabilities.cumsum()
    limits /= limits[-1]
    return lambda random: limits.searchsorted(np.sort(random.random(size)), "right")  # sorted is far quicker
