"""B-splines, and the natural splines that are never negative within their range."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, Number
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.arguments import Options, interval_field, numbers_field, read_options
from tidyimb.recipes.derived import numbered
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.recipes.steps.expand.knots import find_knots, padded_knots
from tidyimb.recipes.steps.expand.spline_pieces import Pieces
from tidyimb.recipes.steps.expand.splines import FittedNs, NaturalSplines
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_bs(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    deg_free: int | None = None,
    degree: int = 3,
    options: Options = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace numeric columns by B-splines, named `x_bs_1`, `x_bs_2` and so on.

    They let a linear model follow a curve made of polynomials, which meet at quantiles of the training values.
    Beyond the training range the outer polynomials go on and grow fast, so :meth:`step_ns` is safer for new data.

    Args:
        columns: The columns to expand. By default, the numeric predictors.
        role: The role of the new columns.
        deg_free: The number of new columns for each, which is at least `degree`, the default. It can be tuned.
        degree: The degree of the polynomials. 1 gives straight lines between the knots. It can be tuned.
        options: A dict of "knots" (which overrides `deg_free`), "Boundary_knots" and "intercept", as for
            :meth:`step_ns`.
        keep_original_cols: Keep the selected columns too.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their `knots`,
        as for :meth:`step_ns`.

    >>> ti.recipe("Survival ~ Age").step_bs(deg_free=4).prep(ti.datasets.haberman()).juice().columns
    ['Survival', 'Age_bs_1', 'Age_bs_2', 'Age_bs_3', 'Age_bs_4']
    """
    step = Bs(
        columns=columns or all_numeric_predictors(),
        role=role,
        deg_free=deg_free,
        degree=degree,
        **read_options(options, knots=None, Boundary_knots=None, intercept=False),
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


def step_spline_natural(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    deg_free: int = 10,
    complete_set: bool = False,
    options: Options = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace numeric columns by natural cubic splines in the basis of R's splines2 package.

    They span the same curves as those of :meth:`step_ns`, so a model without a penalty predicts the same from
    either. These are never negative within the training range (Wang and Yan, 2021). Their names are `x_1`, `x_2`
    and so on, or `x_01` from ten columns up.

    Args:
        columns: The columns to expand. By default, the numeric predictors.
        role: The role of the new columns.
        deg_free: The number of new columns for each, at least 2. It can be tuned.
        complete_set: Let the columns span the constant too, for a model without an intercept.
        options: A dict of "knots" (which overrides `deg_free`) and "Boundary_knots".
        keep_original_cols: Keep the selected columns too.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their `knots`,
        as for :meth:`step_ns`.

    >>> ti.recipe("Survival ~ Age").step_spline_natural(deg_free=3).prep(ti.datasets.haberman()).juice().columns
    ['Survival', 'Age_1', 'Age_2', 'Age_3']
    """
    step = SplineNatural(
        columns=columns or all_numeric_predictors(),
        role=role,
        deg_free=deg_free,
        complete_set=complete_set,
        **read_options(options, knots=None, Boundary_knots=None),
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("recipe.b_splines")
@attrs.frozen
class BSplines:
    knots: list[float]  # with each boundary degree + 1 times
    degree: int
    intercept: bool

    @property
    def count(self) -> int:
        return len(self.knots) - self.degree - 2 + self.intercept

    def at(self, x: Floats) -> Floats:
        """A row for each spline."""
        from scipy.interpolate import BSpline

        return np.asarray(BSpline(self.knots, self._used, self.degree)(x)).T

    def pieces(self) -> Pieces:
        return Pieces.of(self.knots, self._used, self.degree).with_open_ends()

    @property
    def _used(self) -> Floats:
        return np.eye(len(self.knots) - self.degree - 1)[:, 0 if self.intercept else 1 :]


@saved_as("step.bs")
@attrs.frozen(kw_only=True)
class Bs(Step):
    accepts = ("numeric",)

    deg_free: int | None = attrs.field(
        validator=Number(at_least=1, at_most=1000, whole=True, optional=True),
        metadata=searched(1, 15, whole=True),
    )
    degree: int = attrs.field(
        validator=Number(at_least=1, at_most=25, whole=True), metadata=searched(1, 2, whole=True)
    )
    knots: list[float] | None = numbers_field()
    Boundary_knots: list[float] | None = interval_field(optional=True)
    intercept: bool = attrs.field(validator=FLAG)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        degree = int(self.degree)
        knots = find_knots(self, data, columns, int(self.deg_free or 0) - degree - self.intercept)
        splines = {
            name: BSplines(padded_knots(its, degree), degree, self.intercept) for name, its in knots.items()
        }
        names = {name: numbered(f"{name}_bs_", its.count) for name, its in splines.items()}
        check_new_names(data, (new for its_names in names.values() for new in its_names))
        return FittedBs(splines, names, self.keep_original_cols)


@saved_as("fitted.bs")
@attrs.frozen
class FittedBs(FittedNs):
    splines: dict[str, BSplines]  # type: ignore[assignment]
    names: dict[str, list[str]]
    keep_original_cols: bool


@saved_as("step.spline_natural")
@attrs.frozen(kw_only=True)
class SplineNatural(Step):
    accepts = ("numeric",)

    deg_free: int = attrs.field(
        validator=Number(at_least=2, at_most=1000, whole=True), metadata=searched(2, 15, whole=True)
    )
    complete_set: bool = attrs.field(validator=FLAG)
    knots: list[float] | None = numbers_field()
    Boundary_knots: list[float] | None = interval_field(optional=True)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        knots = find_knots(self, data, columns, int(self.deg_free) - 1 - self.complete_set)
        first = 0 if self.complete_set else 1
        splines = {
            name: NaturalSplines(padded_knots(its, 3), _nonnegative_basis(its)[:, first:].tolist())
            for name, its in knots.items()
        }
        names = {name: numbered(f"{name}_", len(its.coefficients[0])) for name, its in splines.items()}
        check_new_names(data, (new for its_names in names.values() for new in its_names))
        return FittedNs(splines, names, self.keep_original_cols)


def _nonnegative_basis(knots: Sequence[float]) -> Floats:
    """Weights of the cubic B-splines that leave no curvature at either boundary (Wang and Yan, 2021)."""
    from scipy.interpolate import BSpline

    count = len(knots) + 2
    left, right = BSpline(padded_knots(knots, 3), np.eye(count), 3)([knots[0], knots[-1]], nu=2)
    weights = np.zeros((count, count - 2))
    if count == 4:
        weights[:] = [[3, 0], [2, 1], [1, 2], [0, 3]]
    elif count == 5:
        weights[:2, 0] = -left[1] / left[0], 1
        weights[1:4, 1] = -left[2] / left[1], 1, -right[2] / right[3]
        weights[3:, 2] = 1, -right[3] / right[4]
    else:
        weights[:3, 0] = weights[-3:, -1] = 1
        weights[1:3, 1] = 1, -left[1] / left[2]
        weights[3:-3, 2:-2] = np.eye(count - 6)
        weights[-3:-1, -2] = -right[-2] / right[-3], 1
    normalised: Floats = weights / weights.sum(axis=0)
    return normalised
