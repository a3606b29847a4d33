"""Dummy coding."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.checks import FLAG
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.data.frames import col
from tidyimb.data.training import PREDICTOR, TrainingData
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.selectors import Columns, all_nominal_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_RESERVED_IN_R = re.compile(
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_(integer|real|character|complex)_)?"
)


def step_dummy(
    self: "Recipe",
    *columns: Columns,
    one_hot: bool = False,
    keep_original_cols: bool = False,
    role: str = PREDICTOR,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace columns (default: nominal predictors) by a 0/1 column for each level but the first.

    `one_hot` keeps the first level too. The new columns come last, with R's names, such as
    `work_Self.employed`. A missing value, or a level that training did not have, gives null in all of them.
    `tidy` lists the levels that got a column.
    """
    step = Dummy(
        columns=columns or all_nominal_predictors(),
        one_hot=one_hot,
        keep_original_cols=keep_original_cols,
        role=role,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@attrs.frozen(kw_only=True)
class Dummy(Step):
    accepts = ("nominal",)

    one_hot: bool = attrs.field(validator=FLAG)
    keep_original_cols: bool = attrs.field(validator=FLAG)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        for name in columns:
            count = data.values(name).n_unique()
            check_size(
                data.frame.height, count, f"If {name!r} is an identifier, give it a role with update_role()."
            )
        levels = {name: data.levels(name) for name in columns}
        for name, its_levels in levels.items():
            if len(its_levels) < 2:
                raise DataError(f"Column {name!r} has fewer than two levels ({its_levels}). Leave it out.")
        first = 0 if self.one_hot else 1
        names = {name: [f"{name}_{suffix}" for suffix in r_names(levels[name][first:])] for name in columns}
        check_new_names(data, (new for its_names in names.values() for new in its_names))
        return FittedDummy(levels, names, first, self.keep_original_cols)


@attrs.frozen
class FittedDummy(FittedStep):
    levels: dict[str, list[str]]
    names: dict[str, list[str]]
    first: int  # the first level that gets a column
    keep_original_cols: bool

    def bake(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        # Each column's codes are worked out once, in the place of its first dummy.
        codes = [
            col(name).cast(pl.Enum(levels), strict=False).to_physical().alias(self.names[name][0])
            for name, levels in self.levels.items()
        ]
        ordered = [new for names in self.names.values() for new in names]
        dummies = [
            (col(names[0]) == code).cast(pl.Float64).alias(new)
            for names in self.names.values()
            for code, new in enumerate(names, self.first)
        ]
        dropped = ordered if self.keep_original_cols else [*ordered, *self.levels]
        return frame.with_columns(codes).select(~pl.selectors.by_name(dropped, require_all=False), *dummies)

    def tidy(self) -> dict[str, Any]:
        pairs = [(name, level) for name, levels in self.levels.items() for level in levels[self.first :]]
        return {"terms": [name for name, _ in pairs], "columns": [level for _, level in pairs]}

    def known_levels(self) -> Mapping[str, list[str]]:
        return self.levels


def r_names(labels: Iterable[str]) -> list[str]:
    """Labels as R's `make.names` writes them, numbered where two would otherwise be the same.

    >>> r_names(["Self-employed", "<5", ">5", "NA"])
    ['Self.employed', 'X.5', 'X.5.1', 'NA.']
    """
    seen: Counter[str] = Counter()
    names = []
    for label in labels:
        name = re.sub(r"[^\w.]", ".", label if re.match(r"[^\W\d_]|\.(?!\d)", label) else f"X{label}")
        name += "." if _RESERVED_IN_R.fullmatch(name) else ""
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names
