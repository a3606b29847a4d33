"""Placing the knots of splines."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.text import format_list
from tidyimb.data.training import TrainingData
from tidyimb.recipes.statistics import learn_from_each, quantiles


class _SplineStep(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def knots(self) -> list[float] | None: ...
    @property
    def Boundary_knots(self) -> list[float] | None: ...


def find_knots(
    step: _SplineStep, data: TrainingData, columns: list[str], inner: int, *, distinct: bool = True
) -> dict[str, list[float]]:
    """Each column's knots, with its boundaries first and last. By default they are `inner` quantiles."""
    wanted = max(inner, 0) if step.knots is None else len(step.knots)
    for rows in (data.frame.height, wanted):  # of the new columns, and of their coefficients
        check_size(rows, (wanted + 4) * len(columns), "Use fewer knots, or select fewer columns.")

    def knots_of(name: str, x: Floats) -> list[float]:
        low, high = step.Boundary_knots or (float(x.min()), float(x.max()))
        if low == high:
            raise DataError(f"Column {name!r} holds only {low:g}, so it has no splines. Leave it out.")
        if not len(inside := x[(x >= low) & (x <= high)]):
            raise DataError(f"Column {name!r} has no values from {low:g} to {high:g}. Widen Boundary_knots.")
        knots = step.knots
        if knots is None:
            knots = quantiles(inside, np.arange(1, wanted + 1) / (wanted + 1)).tolist()
        interior = [knot for knot in knots if low < knot < high]
        return [low, *sorted(set(interior) if distinct else interior), high]

    found = learn_from_each(data, columns, knots_of)
    if short := [name for name, knots in found.items() if len(knots) - 2 < wanted]:
        warn(
            f"{step.title}() makes fewer columns for {format_list(short)}, "
            f"where some knots {'are tied or ' if distinct else ''}do not lie between the boundaries."
        )
    return found


def padded_knots(knots: Sequence[float], degree: int) -> list[float]:
    """With each boundary `degree` more times, as B-splines need."""
    return [knots[0]] * degree + list(knots) + [knots[-1]] * degree
