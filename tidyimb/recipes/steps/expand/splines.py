"""Natural cubic splines."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, Number
from tidyimb.core.errors import DataError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.frames import with_columns
from tidyimb.data.numbers import count_below
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.arguments import Options, interval_field, numbers_field, read_options
from tidyimb.recipes.derived import expanded, numbered, where_infinite
from tidyimb.recipes.statistics import learn_from_each, quantiles
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_ns(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    deg_free: int = 2,
    options: Options = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace columns (default: numeric predictors) by `deg_free` natural splines: `x_ns_1`, `x_ns_2`, ...

    The knots are quantiles of the training values, and beyond their range the splines are straight. Knots
    that fall on an end of that range are left out, with a warning, which gives fewer columns. `options` takes
    "knots" (which overrides `deg_free`), "Boundary_knots" and "intercept". A missing value gives nulls.
    """
    step = Ns(
        columns=columns or all_numeric_predictors(),
        role=role,
        deg_free=deg_free,
        **read_options(options, knots=None, Boundary_knots=None, intercept=False),
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("recipe.natural_splines")
@attrs.frozen
class NaturalSplines:
    knots: list[float]  # with each boundary four times, as cubic B-splines need
    coefficients: list[list[float]]  # a row for each B-spline, and a column for each natural spline

    @classmethod
    def between(cls, low: float, high: float, interior: Sequence[float], *, intercept: bool) -> Self:
        """The combinations of B-splines that have no curvature at either boundary."""
        from scipy.interpolate import BSpline

        knots = [low] * 4 + list(interior) + [high] * 4
        used = np.eye(len(knots) - 4)[:, 0 if intercept else 1 :]
        curvature = BSpline(knots, used, 3)([low, high], nu=2) + 0.0  # -0.0 would turn a reflection around
        rotation, _ = np.linalg.qr(curvature.T, mode="complete")
        return cls(knots, (used @ rotation[:, 2:]).tolist())

    def at(self, x: Floats, out: Floats) -> None:
        """Write a row for each spline."""
        breaks, starts, terms = self._pieces
        piece = count_below(breaks, x).astype(np.intp)
        offsets = (x - starts.take(piece)) / self._unit
        out[:] = terms[0].take(piece, axis=1)
        for term in terms[1:]:
            out *= offsets
            out += term.take(piece, axis=1)

    @property
    def _unit(self) -> float:
        """A power of two near the knots' range, in which cubes stay finite."""
        return math.ldexp(1, math.frexp(self.knots[-1] - self.knots[0])[1])

    @cached_property
    def _pieces(self) -> tuple[list[float], Floats, Floats]:
        """Where the cubic changes, where each is centred, and its coefficients by falling power, spline and piece.

        The outer two are straight. In this form NumPy evaluates them faster than SciPy does, and in threads.
        """
        from scipy.interpolate import BSpline

        splines = BSpline(np.divide(self.knots, self._unit), np.array(self.coefficients), 3)
        breaks = np.unique(self.knots)
        starts = np.append(breaks[0], breaks)
        terms = np.array(
            [splines(starts / self._unit, nu=power).T / math.factorial(power) for power in (3, 2, 1, 0)]
        )
        terms[:2, :, [0, -1]] = 0
        return np.nextafter(breaks, -np.inf).tolist(), starts, terms  # a value on a break starts its piece


@saved_as("step.ns")
@attrs.frozen(kw_only=True)
class Ns(Step):
    accepts = ("numeric",)

    deg_free: int = attrs.field(
        validator=Number(at_least=1, at_most=1000, whole=True), metadata=searched(1, 15, whole=True)
    )
    knots: list[float] | None = numbers_field()
    Boundary_knots: list[float] | None = interval_field(optional=True)
    intercept: bool = attrs.field(validator=FLAG)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        wanted = max(int(self.deg_free) - 1 - self.intercept, 0) if self.knots is None else len(self.knots)
        for rows in (data.frame.height, wanted):  # of the new columns, and of their coefficients
            check_size(rows, (wanted + 1) * len(columns), "Use fewer knots, or select fewer columns.")
        splines = learn_from_each(data, columns, lambda name, x: self.splines(name, x, wanted))
        if short := [name for name, its in splines.items() if len(its.knots) - 8 < wanted]:
            warn(
                f"{self.title}() makes fewer columns for {format_list(short)}, "
                "where some knots do not lie between the boundaries."
            )
        names = {name: numbered(f"{name}_ns_", len(its.coefficients[0])) for name, its in splines.items()}
        check_new_names(data, (new for its_names in names.values() for new in its_names))
        return FittedNs(splines, names, self.keep_original_cols)

    def splines(self, name: str, x: Floats, knot_count: int) -> NaturalSplines:
        low, high = self.Boundary_knots or (float(x.min()), float(x.max()))
        if low == high:
            raise DataError(f"Column {name!r} holds only {low:g}, so it has no splines. Leave it out.")
        if self.Boundary_knots and not len(x := x[(x >= low) & (x <= high)]):
            raise DataError(f"Column {name!r} has no values from {low:g} to {high:g}. Widen Boundary_knots.")
        knots = self.knots
        if knots is None:
            knots = sorted(quantiles(x, np.arange(1, knot_count + 1) / (knot_count + 1)).tolist())
        interior = [knot for knot in knots if low < knot < high]
        return NaturalSplines.between(low, high, interior, intercept=self.intercept)


@saved_as("fitted.ns")
@attrs.frozen
class FittedNs(FittedStep):
    splines: dict[str, NaturalSplines]
    names: dict[str, list[str]]
    keep_original_cols: bool

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        added = expanded(frame, self.names, lambda name, x, out: self.splines[name].at(x, out))
        return with_columns(frame, added, without=() if self.keep_original_cols else self.names)

    def undefined(self) -> Mapping[str, pl.Expr]:
        return where_infinite(self.names)

    def lineage(self) -> Mapping[str, list[str]]:
        return {new: [name] for name, names in self.names.items() for new in names}
