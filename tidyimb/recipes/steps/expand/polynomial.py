"""Polynomial expansion."""

from typing import TYPE_CHECKING, Any

import attrs

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG
from tidyimb.core.limits import check_size
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.formula.polynomials import DEGREE, Polynomials
from tidyimb.recipes.arguments import Options, read_options
from tidyimb.recipes.derived import FittedExpansion
from tidyimb.recipes.statistics import learn_from_each
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_poly(
    self: "Recipe",
    *columns: Columns,
    role: str = PREDICTOR,
    degree: int = 2,
    options: Options = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace numeric columns by polynomials up to `degree`, named `x_poly_1`, `x_poly_2` and so on.

    They let a linear model follow a curve, and are orthogonal over the training rows, as R's are. Beyond the
    training range they grow fast, where the splines of :meth:`step_ns` are straight. A missing value gives null in
    all of them.

    Args:
        columns: The columns to expand. By default, the numeric predictors.
        role: The role of the new columns.
        degree: The highest power. It can be tuned.
        options: `{"raw": True}` gives plain powers.
        keep_original_cols: Keep the selected columns too.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and the `degree`.

    >>> rec = ti.recipe("~ x", pl.DataFrame({"x": [1, 2, 3]})).step_poly(options={"raw": True})
    >>> rec.prep().juice().to_dict(as_series=False)
    {'x_poly_1': [1.0, 2.0, 3.0], 'x_poly_2': [1.0, 4.0, 9.0]}
    """
    step = Poly(
        columns=columns or all_numeric_predictors(),
        role=role,
        degree=degree,
        **read_options(options, raw=False),
        keep_original_cols=keep_original_cols,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.poly")
@attrs.frozen(kw_only=True)
class Poly(Step):
    accepts = ("numeric",)

    degree: int = attrs.field(validator=DEGREE, metadata=searched(1, 3, whole=True))
    raw: bool = attrs.field(validator=FLAG)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        degree = int(self.degree)
        check_size(data.frame.height, degree * len(columns), "Lower `degree`, or select fewer columns.")
        names = {name: [f"{name}_poly_{power}" for power in range(1, degree + 1)] for name in columns}
        check_new_names(data, (new for its_names in names.values() for new in its_names))
        polynomials = learn_from_each(
            data,
            columns,
            lambda name, x: Polynomials.raw(degree) if self.raw else Polynomials.orthogonal(name, x, degree),
        )
        return FittedPoly(polynomials, names, self.keep_original_cols)


@saved_as("fitted.poly")
@attrs.frozen
class FittedPoly(FittedExpansion):
    polynomials: dict[str, Polynomials]
    names: dict[str, list[str]]
    keep_original_cols: bool

    def basis(self, name: str, x: Floats) -> Floats:
        return self.polynomials[name].at(x)

    def tidy(self) -> dict[str, Any]:
        return {"terms": list(self.names), "degree": [len(names) for names in self.names.values()]}
