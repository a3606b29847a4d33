"""Dummy coding."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, OneOf
from tidyimb.core.errors import DataError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, nearest
from tidyimb.data.frames import values_of, with_columns
from tidyimb.data.levels import codes_of, distinct_values
from tidyimb.data.matrices import columns_from
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.formula.contrasts import MAX_ORDERED_LEVELS
from tidyimb.formula.terms import MAX_PRODUCTS
from tidyimb.recipes.derived import long_table
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.selectors import Columns, all_nominal_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_CONTRASTS = OneOf("contr.treatment", "contr.poly")
_VALID_START_IN_R = re.compile(r"[^\W\d_]|\.(?!\d)")
_INVALID_IN_R = re.compile(r"[^\w.]")
_RESERVED_IN_R = re.compile(
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_(integer|real|character|complex)_)?"
)


def step_dummy(
    self: "Recipe",
    *columns: Columns,
    one_hot: bool = False,
    contrasts: str | Mapping[str, str] = "contr.treatment",
    keep_original_cols: bool = False,
    role: str = PREDICTOR,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace nominal columns by a 0/1 column for each level but the first.

    Samplers that measure distances need it, and so does any later step for numbers. The new columns come last, with
    R's names, such as `work_Self.employed`. A missing value, or a level that training did not have, gives null in
    all of them, so put :meth:`step_unknown` and :meth:`step_novel` first where those can occur. For a column with
    many levels, see :meth:`step_other` and :meth:`step_lencode_glm`.

    Args:
        columns: The columns to encode. By default, the nominal predictors.
        one_hot: Give the first level a column too.
        contrasts: "contr.treatment" gives 0/1 columns. "contr.poly" is R's coding of an ordered factor: `grade_1`
            is a linear trend over the levels, `grade_2` a quadratic one, and so on. With `one_hot`, it only numbers
            the 0/1 columns in that way. A mapping such as `{"grade": "contr.poly"}` sets it for some of the
            selected columns.
        keep_original_cols: Keep the selected columns too.
        role: The role of the new columns.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the selected columns in `terms`, and in
        `columns` the levels that got a column.

    >>> rec = ti.recipe("~ home", pl.DataFrame({"home": ["own", "parents", "rent"]}))
    >>> rec.step_dummy().prep().juice().to_dict(as_series=False)
    {'home_parents': [0.0, 1.0, 0.0], 'home_rent': [0.0, 0.0, 1.0]}
    >>> rec.step_dummy(one_hot=True).prep().juice().columns
    ['home_own', 'home_parents', 'home_rent']
    """
    step = Dummy(
        columns=columns or all_nominal_predictors(),
        one_hot=one_hot,
        contrasts=dict(contrasts) if isinstance(contrasts, Mapping) else contrasts,
        keep_original_cols=keep_original_cols,
        role=role,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("step.dummy")
@attrs.frozen(kw_only=True)
class Dummy(Step):
    accepts = ("nominal",)

    one_hot: bool = attrs.field(validator=FLAG)
    contrasts: str | dict[str, str] = attrs.field()
    keep_original_cols: bool = attrs.field(validator=FLAG)

    @contrasts.validator
    def _check_contrasts(self, _: object, contrasts: object) -> None:
        for each in contrasts.values() if isinstance(contrasts, dict) else [contrasts]:
            _CONTRASTS.check("contrasts", each)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        levels = _levels_to_code(data, columns)
        for name, its_levels in levels.items():
            if len(its_levels) < 2:
                raise DataError(f"Column {name!r} has fewer than two levels ({its_levels}). Leave it out.")
        if incomplete := [name for name in columns if data.values(name).has_nulls()]:
            warn(
                f"{self.title}() gives null dummy columns in the rows where {format_list(incomplete)} is missing. "
                "Put step_unknown() or step_impute_mode() before it."
            )
        first = 0 if self.one_hot else 1
        contrasts = (
            dict.fromkeys(columns, self.contrasts) if isinstance(self.contrasts, str) else self.contrasts
        )
        # Other absent names pass, since an earlier step may have dropped their columns.
        for absent in (name for name in contrasts if name not in data.frame.columns):
            if (meant := nearest(absent, [name for name in columns if name not in contrasts])) is not None:
                warn(f"`contrasts` has {absent!r}, which is no column. Did you mean {meant!r}?")
        ordered = {name for name in columns if contrasts.get(name) == "contr.poly"}
        names = {}
        for name in columns:
            suffixes = _position_labels if name in ordered else r_names
            names[name] = [f"{name}_{suffix}" for suffix in suffixes(levels[name][first:])]
        check_new_names(data, (new for its_names in names.values() for new in its_names))
        trends = {
            name: _polynomial_contrasts(data, name, levels[name])
            for name in columns
            if name in ordered and not self.one_hot
        }
        return FittedDummy(levels, names, first, self.keep_original_cols, trends)

    def describe(self) -> str:
        return super().describe().replace(", contrasts='contr.treatment'", "")


def _levels_to_code(data: TrainingData, names: list[str]) -> dict[str, list[str]]:
    levels, width = {}, 0
    for name in names:
        labels = distinct_values(data.values(name))
        dtype = data.schema[name]
        width += len(dtype.categories if isinstance(dtype, pl.Enum) else labels)
        remedy = f"If {name!r} is an identifier, give it a role with update_role()."
        check_size(data.frame.height, width, remedy)
        if width > MAX_PRODUCTS:
            raise DataError(
                f"The dummies need {width:,} columns, over the limit of {MAX_PRODUCTS:,}. {remedy}"
            )
        levels[name] = data.levels(name, present=labels)
    return levels


def _position_labels(labels: list[str]) -> list[str]:
    return [str(number).zfill(len(str(len(labels)))) for number in range(1, len(labels) + 1)]


def _polynomial_contrasts(data: TrainingData, name: str, levels: list[str]) -> list[list[float]]:
    """Orthonormal polynomials of degree 1, 2, ... over equally spaced levels."""
    if len(levels) > MAX_ORDERED_LEVELS:
        raise DataError(
            f"Column {name!r} has {len(levels):,} levels, and polynomial contrasts take at most "
            f"{MAX_ORDERED_LEVELS}. Use step_integer() instead."
        )
    if len(levels) > 2 and not isinstance(data.schema[name], pl.Enum):
        warn(
            f"The levels of {name!r} are taken in sorted order: {format_list(levels)}. "
            "Declare their order with factor() or step_string2factor()."
        )
    scores = np.linspace(-1, 1, len(levels))
    basis = np.full((1, len(levels)), len(levels) ** -0.5)
    for _ in levels[1:]:
        # Raising the last polynomial by one degree stays accurate, where plain powers would not.
        raised = scores * basis[-1]
        for _ in range(2):
            raised -= basis @ raised @ basis
        basis = np.vstack([basis, raised / np.linalg.norm(raised)])
    trends: list[list[float]] = basis[1:].tolist()
    return trends


@saved_as("fitted.dummy")
@attrs.frozen
class FittedDummy(FittedStep):
    levels: dict[str, list[str]]
    names: dict[str, list[str]]
    first: int  # the first level that gets a column
    keep_original_cols: bool
    trends: dict[str, list[list[float]]]  # for polynomial contrasts, each new column's value at each level

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        by_column = [self._dummies(name, values_of(frame, name)) for name in self.levels]
        return with_columns(frame, chain(*by_column), without=() if self.keep_original_cols else self.levels)

    def _dummies(self, name: str, values: pl.Series) -> list[pl.Series]:
        codes, count = codes_of(values, self.levels[name]), len(self.levels[name])
        if name in self.trends:
            cells = np.take(self.trends[name], codes, axis=1)
        else:
            cells = np.empty((count - self.first, len(codes)))
            np.equal(np.arange(self.first, count)[:, None], codes, out=cells, casting="unsafe")
        if has_missing := bool((unknown := codes < 0).any()):
            cells[:, unknown] = np.nan
        return columns_from(cells.T, self.names[name], may_have_nan=has_missing)

    def tidy(self) -> dict[str, Any]:
        return long_table({name: levels[self.first :] for name, levels in self.levels.items()}, "columns")

    def known_levels(self) -> Mapping[str, list[str]]:
        return self.levels


def r_names(labels: Iterable[str]) -> list[str]:
    """Labels as R's `make.names` writes them, numbered where two would otherwise be the same.

    >>> r_names(["Self-employed", "<5", ">5", "NA"])
    ['Self.employed', 'X.5', 'X.5.1', 'NA.']
    """
    seen: dict[str, int] = {}
    names = []
    for label in labels:
        name = _INVALID_IN_R.sub(".", label if _VALID_START_IN_R.match(label) else f"X{label}")
        name += "." if _RESERVED_IN_R.fullmatch(name) else ""
        count = seen[name] = seen.get(name, -1) + 1
        names.append(f"{name}.{count}" if count else name)
    return names
