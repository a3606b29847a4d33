"""Rows as points, for the engines that measure distances. kernlab and kknn each have their own scaling."""

from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.models.engine import Problem

_NUMBER = -1
_LARGEST_COORDINATE = 1e14


@saved_as("engine.coordinates")
@attrs.frozen(eq=False)
class Coordinates:
    """Each coordinate is a column of `x` or the indicator of one of its codes, less `centre`, over `spread`."""

    columns: Ints
    codes: Ints
    centre: Floats
    spread: Floats

    @classmethod
    def like_kernlab(cls, problem: Problem, *, scaled: bool) -> Self:
        """Numbers are standardised. Dummies are not, and only the first nominal column keeps its first level."""
        first = next((column for column, count in enumerate(problem.level_counts) if count), None)
        columns, codes = _layout(
            problem, [int(column != first) for column in range(len(problem.level_counts))]
        )
        centre, spread = mean_and_sd(problem.x, problem.names)
        rescaled = (codes == _NUMBER) & scaled
        spread = np.where(spread > 0, spread, 1)
        return cls(
            columns, codes, np.where(rescaled, centre[columns], 0), np.where(rescaled, spread[columns], 1)
        )

    @classmethod
    def like_kknn(cls, problem: Problem, power: float, *, scaled: bool) -> Self:
        """A nominal column has a dummy per level. They are scaled by their mean variance, to weigh as one column."""
        columns, codes = _layout(problem, [0] * len(problem.level_counts))
        centre, spread = mean_and_sd(problem.x, problem.names)
        sizes, rows = np.maximum(problem.level_counts, 1), len(problem.x)
        for column in np.flatnonzero(problem.level_counts):
            counts = np.bincount(problem.x[:, column].astype(np.int64))
            spread[column] = np.sqrt(counts @ (1 - counts / rows) / (rows - 1) / sizes[column])
        # An infinite spread keeps a constant column out of every distance.
        spread = np.where(spread > 0, spread if scaled else 1, np.inf) * sizes ** (1 / power)
        return cls(columns, codes, np.where(codes == _NUMBER, centre[columns], 0), spread[columns])

    def of(self, x: Floats) -> Floats:
        points = np.ascontiguousarray(x[:, self.columns])
        points = np.where(self.codes == _NUMBER, points, points == self.codes)
        with np.errstate(over="ignore"):
            return (points - self.centre) / self.spread

    def names(self, problem: Problem) -> list[str]:
        """A dummy is named after its column and the number of its level."""
        return [
            problem.names[column] + ("" if code == _NUMBER else f"[{code + 1}]")
            for column, code in zip(self.columns, self.codes, strict=True)
        ]


def mean_and_sd(x: Floats, names: list[str]) -> tuple[Floats, Floats]:
    """By column. The standard deviation of a constant column is exactly 0."""
    with np.errstate(over="ignore", invalid="ignore"):
        centre, spread = x.mean(axis=0), x.std(axis=0, ddof=min(len(x) - 1, 1))
    if too_large := [name for name, sd in zip(names, spread, strict=True) if not np.isfinite(sd)]:
        raise DataError(f"{format_list(too_large)} has values too large to compute with. Rescale it first.")
    return centre, np.where(x.min(axis=0) < x.max(axis=0), spread, 0)


def in_safe_range(points: Floats) -> Bools:
    """The points whose distances, and the powers of those, do not overflow."""
    return np.asarray(np.abs(points).max(axis=1) < _LARGEST_COORDINATE)


def _layout(problem: Problem, first_codes: list[int]) -> tuple[Ints, Ints]:
    codes = [
        np.arange(first, count) if count else np.array([_NUMBER])
        for first, count in zip(first_codes, problem.level_counts, strict=True)
    ]
    widths = [len(part) for part in codes]
    widest = problem.names[int(np.argmax(widths))]
    check_size(len(problem.x), sum(widths), f"Does {widest} have more levels than you expect?")
    return np.repeat(np.arange(len(codes)), widths), np.concatenate(codes)
