"""What a sampler is given, and what it gives back."""

import math
from functools import cached_property

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, rows_by_code
from tidyimb.core.limits import check_size


@attrs.frozen(eq=False)
class Labels:
    """The class of each row. Every class has at least one row."""

    names: list[str]
    codes: Ints

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.names))

    @cached_property
    def rows(self) -> list[Ints]:
        return rows_by_code(self.codes, len(self.names))

    def over_target(self, ratio: float, columns: int) -> int:
        """The size to which smaller classes grow."""
        target = ratio * int(self.counts.max())
        check_size(np.maximum(self.counts, target).sum(), columns, f"Lower over_ratio={ratio!r}.")
        return exact_floor(target)


@attrs.frozen(eq=False)
class Sample:
    """Rows of the input, then synthetic rows, each grown from a seed row whose class it has."""

    kept: Ints | None = None  # None keeps every row in place
    seeds: Ints = attrs.field(factory=lambda: np.empty(0, np.int64))
    synthetic: Floats | None = None


def exact_floor(product: float) -> int:
    """Round down without falling for floating point, in which 0.29 * 100 is 28.999..."""
    return math.floor(product * (1 + 1e-13))
