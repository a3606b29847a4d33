"""Natural cubic splines."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, Number
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.arguments import Options, interval_field, numbers_field, read_options
from tidyimb.recipes.derived import FittedExpansion, numbered
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.recipes.steps.expand.knots import find_knots, padded_knots
from tidyimb.recipes.steps.expand.spline_pieces import Pieces, pieces_table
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
    """Replace numeric columns by natural cubic splines, named `x_ns_1`, `x_ns_2` and so on.

    They let a linear model follow a smooth curve, which goes on as a straight line beyond the training range. The
    knots are quantiles of the training values. Knots that fall on an end of the range are left out, with a warning,
    which gives fewer columns. A missing value gives nulls. :meth:`step_bs` and :meth:`step_poly` are other ways to
    fit a curve.

    Args:
        columns: The columns to expand. By default, the numeric predictors.
        role: The role of the new columns.
        deg_free: The number of new columns for each. More allow more bends. It can be tuned.
        options: A dict. "knots" gives the inner knots and overrides `deg_free`, "Boundary_knots" gives the two
            outer ones, and `"intercept": True` lets the columns span the constant.
        keep_original_cols: Keep the selected columns too.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their `knots`,
        with the boundaries first and last. With `type="polynomials"` it gives each new `column` as an equation.
        From `lower` to below `upper`, that is `c0 + c1 * d + c2 * d**2 + c3 * d**3`, where `d` is the value less
        `origin`.

    >>> trained = ti.recipe("Survival ~ Age").step_ns(deg_free=2).prep(ti.datasets.haberman())
    >>> trained.juice().columns, trained.tidy(1)["knots"].to_list()
    (['Survival', 'Age_ns_1', 'Age_ns_2'], [[30.0, 52.0, 83.0]])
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

    @property
    def degree(self) -> int:
        return 3

    @classmethod
    def of(cls, knots: Sequence[float], *, intercept: bool) -> Self:
        """The combinations of B-splines that have no curvature at either boundary."""
        from scipy.interpolate import BSpline

        low, high, knots = knots[0], knots[-1], padded_knots(knots, 3)
        used = np.eye(len(knots) - 4)[:, 0 if intercept else 1 :]
        curvature = BSpline(knots, used, 3)([low, high], nu=2) + 0.0  # -0.0 would flip a sign in the QR
        rotation, _ = np.linalg.qr(curvature.T, mode="complete")
        return cls(knots, (used @ rotation[:, 2:]).tolist())

    def at(self, x: Floats) -> Floats:
        """A row for each spline. Beyond the boundaries, they go on as straight lines."""
        from scipy.interpolate import BSpline

        splines, ends = BSpline(self.knots, np.array(self.coefficients), 3), (self.knots[0], self.knots[-1])
        values: Floats = splines(x.clip(*ends))
        for end, beyond in zip(ends, (x < ends[0], x > ends[1]), strict=True):
            values[beyond] += np.outer(x[beyond] - end, splines(end, nu=1))
        return values.T

    def pieces(self) -> Pieces:
        return Pieces.of(self.knots, np.array(self.coefficients), 3).with_straight_ends()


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
        knots = find_knots(self, data, columns, int(self.deg_free) - 1 - self.intercept, distinct=False)
        splines = {name: NaturalSplines.of(its, intercept=self.intercept) for name, its in knots.items()}
        names = {name: numbered(f"{name}_ns_", len(its.coefficients[0])) for name, its in splines.items()}
        check_new_names(data, (new for its_names in names.values() for new in its_names))
        return FittedNs(splines, names, self.keep_original_cols)


@saved_as("fitted.ns")
@attrs.frozen
class FittedNs(FittedExpansion):
    splines: dict[str, NaturalSplines]
    names: dict[str, list[str]]
    keep_original_cols: bool

    def basis(self, name: str, x: Floats) -> Floats:
        return self.splines[name].at(x)

    def tidy(self) -> Mapping[str, Any] | None:
        knots = [its.knots[its.degree : -its.degree] for its in self.splines.values()]
        return {"terms": list(self.splines), "knots": knots} if knots else None

    def tidy_types(self) -> Mapping[str, Mapping[str, Any]]:
        pieces = {name: its.pieces() for name, its in self.splines.items()}
        return {"polynomials": pieces_table(pieces, self.names)}
