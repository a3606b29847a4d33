"""Products of columns."""

import itertools
import math
from collections.abc import Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, check_type
from tidyimb.core.errors import DataError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.data.frames import values_of, with_columns
from tidyimb.data.matrices import floats_of
from tidyimb.data.training import CASE_WEIGHTS, PREDICTOR, TrainingData
from tidyimb.formula.terms import MAX_PRODUCTS
from tidyimb.recipes.derived import finite_floats, where_infinite
from tidyimb.recipes.statistics import check_finite
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.recipes.steps.expand.interaction_formula import InteractionFormula

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

# A column, with the level or truth value that it must have, or with None for a number.
_Factor = tuple[str, str | bool | None]


def step_interact(
    self: "Recipe",
    terms: str,
    *,
    role: str = PREDICTOR,
    sep: str = "_x_",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Add a product of columns, such as `a_x_b`, for each interaction in the formula `terms`.

    It lets a linear model give one predictor an effect that depends on another. A column is never multiplied by
    itself: for powers, use :meth:`step_poly`. A nominal column takes part as in a model formula, though
    :meth:`step_dummy` usually comes first.

    Args:
        terms: A formula without an outcome. Selectors may stand for columns, as in `"~ a:b + starts_with('x'):c"`
            or `"~ all_numeric_predictors():all_numeric_predictors()"`, and `.` stands for the predictors.
        role: The role of the new columns.
        sep: What joins the names of the columns in a product.
        keep_original_cols: Keep the columns that were multiplied.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the interactions in `terms`.

    >>> data = pl.DataFrame({"a": [2], "x1": [3], "x2": [4]})
    >>> ti.recipe("~ .", data).step_interact("~ a:starts_with('x')").prep().juice().row(0, named=True)
    {'a': 2, 'x1': 3, 'x2': 4, 'a_x_x1': 6.0, 'a_x_x2': 8.0}
    """
    check_type("sep", sep, str, "text")
    formula = InteractionFormula.parse(terms)
    return self.add_step(
        Interact(columns=formula, role=role, sep=sep, keep_original_cols=keep_original_cols, skip=skip, id=id)
    )


@saved_as("step.interact")
@attrs.frozen(kw_only=True)
class Interact(Step):
    accepts = ("numeric", "nominal", "logical")

    columns: InteractionFormula
    sep: str
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        schema = {name: dtype for name, dtype in data.schema.items() if data.roles[name] != CASE_WEIGHTS}
        terms = self.columns.interactions(schema, data.roles)
        if not terms:
            warn(
                f"{self.title}() adds nothing, since {self.columns!r} gives no interaction of these columns."
            )
        check_finite(data, columns)
        levels = {name: data.levels(name, as_columns=True) for name in data.of_kind("nominal", columns)}
        logical = set(data.of_kind("logical", columns))

        def factors(name: str, order: int) -> list[_Factor]:
            if name not in levels and name not in logical:
                return [(name, None)]
            values: list[Any] = levels.get(name, [False, True])
            if len(values) < 2:
                raise DataError(f"Column {name!r} has fewer than two levels ({values}). Leave it out.")
            # As in R: in a two-way interaction, the main effects already account for the first level.
            return [(name, value) for value in (values[1:] if order == 2 else values)]

        codings = [[factors(name, len(term)) for name in term] for term in terms]
        width = sum(math.prod(map(len, coding)) for coding in codings)
        if width > MAX_PRODUCTS:
            raise DataError(
                f"The interactions need {width:,} columns, over the limit of {MAX_PRODUCTS:,}. Use fewer."
            )
        check_size(data.frame.height, width, "Use fewer interactions.")
        # The first column of an interaction varies fastest.
        products = [list(product[::-1]) for coding in codings for product in itertools.product(*coding[::-1])]
        names = [self.sep.join(_factor_name(*factor) for factor in product) for product in products]
        check_new_names(data, names)
        dropped = [] if self.keep_original_cols else columns
        return FittedInteract(terms, dict(zip(names, products, strict=True)), levels, dropped)

    def tidy(self) -> pl.DataFrame:
        return pl.DataFrame({"terms": [str(self.columns)]})


def _factor_name(name: str, level: str | bool | None) -> str:
    return name + (str(level).upper() if isinstance(level, bool) else level or "")


@saved_as("fitted.interact")
@attrs.frozen
class FittedInteract(FittedStep):
    terms: list[list[str]]
    products: dict[str, list[_Factor]]
    levels: dict[str, list[str]]
    dropped: list[str]

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        factors = {*itertools.chain(*self.products.values())}
        values = {factor: self._values(frame, *factor) for factor in factors}
        with np.errstate(all="ignore"):
            added = [
                pl.Series(new, reduce(np.multiply, (values[factor] for factor in product)), nan_to_null=True)
                for new, product in self.products.items()
            ]
        return with_columns(frame, added, without=self.dropped)

    def _values(self, frame: pl.DataFrame, name: str, level: str | bool | None) -> Floats:
        values = values_of(frame, name)
        if level is None:
            return finite_floats(values)
        known = values.cast(pl.Enum(self.levels[name]), strict=False) if name in self.levels else values
        return floats_of(known == level)

    def known_levels(self) -> Mapping[str, list[str]]:
        return self.levels

    def undefined(self) -> Mapping[str, pl.Expr]:
        factors = itertools.chain.from_iterable(self.products.values())
        return where_infinite(dict.fromkeys(name for name, level in factors if level is None))

    def lineage(self) -> Mapping[str, list[str]]:
        return {new: [name for name, _ in product] for new, product in self.products.items()}

    def tidy(self) -> dict[str, Any]:
        return {"terms": [":".join(term) for term in self.terms]}
