"""What a sampler is given, and what it gives back."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints, rows_by_code
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.text import pluralize
from tidyimb.data.outcome import count_classes, find_class

Ratio: TypeAlias = float | Mapping[Any, float]  # for every class, or for some by name


@attrs.frozen(eq=False)
class ClassLabels:
    """The class of each row."""

    names: list[str]
    codes: Ints
    rarest: int  # before any sampler, so that it still stands out once the classes are balanced

    @cached_property
    def counts(self) -> Ints:
        return count_classes(self.codes, len(self.names)).astype(np.int64)

    @cached_property
    def rows(self) -> list[Ints]:
        return rows_by_code(self.codes, len(self.names))

    @property
    def common(self) -> list[int]:
        """Every class but the rarest."""
        return [code for code in range(len(self.names)) if code != self.rarest]

    def take(self, rows: Ints) -> "ClassLabels":
        return ClassLabels(self.names, self.codes.take(rows), self.rarest)

    def ratios(self, argument: str, ratio: Ratio) -> dict[int, float]:
        """By code, for the classes to which it applies."""
        if not isinstance(ratio, Mapping):
            return dict.fromkeys(range(len(self.names)), ratio)
        return {self.names.index(find_class(name, self.names, argument)): own for name, own in ratio.items()}

    def targets(self, ratios: Mapping[int, float], target_for: Callable[[float], int]) -> Ints:
        """The size of each class. One without a ratio keeps its own."""
        sizes = {ratio: target_for(ratio) for ratio in set(ratios.values())}
        return np.array(
            [sizes[ratios[code]] if code in ratios else own for code, own in enumerate(self.counts)]
        )

    def over_target(self, ratio: float, columns: int) -> int:
        """The size to which smaller classes grow."""
        target = ratio * int(self.counts.max())
        check_size(np.maximum(self.counts, target).sum(), columns, f"Lower over_ratio={ratio!r}.")
        return exact_floor(target)

    def under_target(self, ratio: float) -> int:
        """The size to which larger classes shrink."""
        smallest = int(self.counts.min())
        if (target := exact_floor(min(ratio * smallest, len(self.codes)))) == 0:
            raise DataError(
                f"under_ratio={ratio!r} times the {smallest} rows of the smallest class keeps no rows."
            )
        return target

    def check_size(self, code: int, neighbors: int, *, own: bool = True) -> None:
        """A row needs `neighbors` rows of the class, and with `own` it is one of the class itself."""
        size = int(self.counts[code])
        if (most := size - own) < neighbors:
            remedy = f"Set neighbors={most} or less, or sample" if most else "Sample"
            raise DataError(
                f"Class {self.names[code]!r} has {pluralize(size, 'row')}, but neighbors={neighbors} needs "
                f"{neighbors + own}. {remedy} at random with step_upsample() or step_downsample()."
            )


@attrs.frozen(eq=False)
class Sample:
    """A sampler's result: rows of the input, then synthetic rows, each with the class of its seed row."""

    kept: Ints | None = None  # None keeps every row in place
    seeds: Ints = attrs.field(factory=lambda: np.empty(0, np.int64))
    synthetic: Floats | None = None  # the new rows' numeric predictors
    # For each of their nominal predictors, the row that gives it; by default the seed.
    donors: Ints | None = None

    @classmethod
    def keeping(cls, mask: Bools) -> "Sample":
        return cls(np.flatnonzero(mask))

    def source_row_ids(self, rows: int) -> Ints:
        """The input row behind each row of the result."""
        return np.concatenate([np.arange(rows) if self.kept is None else self.kept, self.seeds])


def exact_floor(product: float) -> int:
    """Round down without falling for floating point, in which 0.29 * 100 is 28.999..."""
    return math.floor(product * (1 + 1e-13))


def apportion(total: int, weights: Floats, offset: float = 0.5) -> Ints:
    """Whole shares that add up to `total`, each within 1 of its exact share. `offset` decides which round up."""
    running = weights.cumsum()
    shares: Ints = np.diff(np.floor(running / running[-1] * total + offset).astype(np.int64), prepend=0)
    return shares


def most_common(labels: Ints) -> Ints:
    """For each row, the position of its most common label; the earliest of those that tie."""
    pairs = labels + np.arange(len(labels))[:, None] * (labels.max(initial=0) + 1)  # of a row and a label
    _, pair, support = np.unique(pairs.ravel(), return_inverse=True, return_counts=True)
    winners: Ints = support[pair].reshape(labels.shape).argmax(axis=1)
    return winners
