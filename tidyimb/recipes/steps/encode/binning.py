"""Cutting numbers into bins."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG, Number, check_type
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import number, with_columns
from tidyimb.data.levels import labelled
from tidyimb.data.matrices import floats_of
from tidyimb.data.numbers import count_below, has_distinct
from tidyimb.data.training import TrainingData
from tidyimb.recipes.arguments import Options, read_options
from tidyimb.recipes.derived import long_table, numbered
from tidyimb.recipes.statistics import check_complete, learn_from_each, quantiles
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_discretize(
    self: "Recipe",
    *columns: Columns,
    num_breaks: int = 4,
    min_unique: int = 10,
    options: Options = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Cut numeric columns at their training quantiles, into the levels `bin1`, `bin2` and so on.

    A value on a break goes to the lower bin. A column with too few distinct values stays numeric, and one with tied
    quantiles gets fewer bins; both get a warning. If the training column has missing values, they get the first
    level, `bin_missing`. :meth:`step_cut` takes your own breaks, and :meth:`step_ns` bends a line without losing
    detail.

    Args:
        columns: The columns to cut. By default, the numeric predictors.
        num_breaks: The number of bins, despite its name. It can be tuned.
        min_unique: A column needs `min_unique * (num_breaks + 1)` distinct values. It can be tuned.
        options: A dict. "prefix" starts the levels' names, and None names them by their intervals. "labels" follow
            the prefix. `"keep_na": False` with `"na_rm": True` leaves missing values null. `"infs": False` makes
            values beyond the training range null.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms` and their breaks
        in `value`.

    >>> trained = ti.recipe("~ x", pl.DataFrame({"x": range(101)})).step_discretize().prep()
    >>> trained.bake(pl.DataFrame({"x": [25, 26, 500]}))["x"].to_list()
    ['bin1', 'bin2', 'bin4']
    """
    step = Discretize(
        columns=columns or all_numeric_predictors(),
        num_breaks=num_breaks,
        min_unique=min_unique,
        **read_options(options, prefix="bin", labels=None, keep_na=True, na_rm=False, infs=True),
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@saved_as("recipe.bins")
@attrs.frozen
class Bins:
    breaks: list[float]  # with both ends
    labels: list[str]
    missing: str | None  # the label for missing values

    def of(self, values: pl.Series) -> pl.Series:
        """The bin of each value, or null beyond the ends."""
        x, (low, *inner, high) = floats_of(values), self.breaks
        levels = self.labels if self.missing is None else [self.missing, *self.labels]
        codes = np.add(count_below(inner, x), len(levels) - len(self.labels), dtype=np.int32)
        codes[(x < low) | (x > high)] = -1
        codes[np.isnan(x)] = -1 if self.missing is None else 0
        return labelled("", codes, levels)


@saved_as("step.discretize")
@attrs.frozen(kw_only=True)
class Discretize(Step):
    accepts = ("numeric",)

    num_breaks: int = attrs.field(
        validator=Number(at_least=2, whole=True), metadata=searched(2, 10, whole=True)
    )
    min_unique: int = attrs.field(validator=COUNT, metadata=searched(5, 15, whole=True))
    prefix: str | None
    labels: Sequence[str] | None
    keep_na: bool = attrs.field(validator=FLAG)
    na_rm: bool = attrs.field(validator=FLAG)
    infs: bool = attrs.field(validator=FLAG)

    def __attrs_post_init__(self) -> None:
        check_type("prefix", self.prefix, (str, type(None)), "text or None")
        check_type("labels", self.labels, (list, tuple, type(None)), "a list")
        if self.labels and len({*map(str, self.labels), "_missing", "[missing]"}) != len(self.labels) + 2:
            raise ArgumentError(
                f"`labels` must differ from each other and from the label for missing values, unlike {self.labels}."
            )

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        if not (self.keep_na or self.na_rm):
            check_complete(data, columns, 'Impute them first, or pass the option "na_rm".')
        count = int(self.num_breaks)

        def bins_if_varied(name: str, x: Floats) -> Bins | None:
            has_missing = data.values(name).has_nulls()  # which R counts as one more distinct value
            is_varied = has_distinct(x, int(self.min_unique) * (count + 1) - has_missing)
            return self.bins(name, x, has_missing) if is_varied else None

        bins = {name: its for name, its in learn_from_each(data, columns, bins_if_varied).items() if its}
        if unbinned := [name for name in columns if name not in bins]:
            warn(
                f"{self.title}() leaves {format_list(unbinned)} numeric, with too few distinct values. "
                "Lower `min_unique` or `num_breaks`."
            )
        if tied := [name for name, its_bins in bins.items() if len(its_bins.labels) < count]:
            warn(
                f"{self.title}() makes fewer than {count} bins of {format_list(tied)}, where quantiles are tied."
            )
        return FittedDiscretize(bins)

    def bins(self, name: str, x: Floats, has_missing: bool) -> Bins:
        breaks = np.unique(quantiles(x, np.linspace(0, 1, int(self.num_breaks) + 1))).tolist()
        if self.infs:
            breaks = [-math.inf, *breaks[1:-1], math.inf]
        count = len(breaks) - 1
        if self.labels is not None:
            if len(self.labels) != count:
                raise DataError(
                    f"Column {name!r} has {pluralize(count, 'bin')}, but the labels are {self.labels}."
                )
            labels = [f"{self.prefix or ''}{label}" for label in self.labels]
        else:
            labels = interval_labels(breaks) if self.prefix is None else numbered(self.prefix, count)
        missing = "[missing]" if self.prefix is None else f"{self.prefix}_missing"
        return Bins(breaks, labels, missing if has_missing and self.keep_na else None)


def interval_labels(breaks: list[float]) -> list[str]:
    """Labels as R's `cut` writes them, with enough digits to tell the breaks apart.

    >>> interval_labels([-math.inf, 1.0001, 1.0002, 1234.5])
    ['[-Inf,1.0001]', '(1.0001,1.0002]', '(1.0002,1234.5]']
    """
    for digits in range(3, 18):
        ends = [" Inf" if end == math.inf else f"{end:.{digits}g}".replace("inf", "Inf") for end in breaks]
        if len(set(ends)) == len(ends):
            break
    pairs = enumerate(itertools.pairwise(ends))
    return [f"{'(' if index else '['}{low},{high}]" for index, (low, high) in pairs]


@saved_as("fitted.discretize")
@attrs.frozen
class FittedDiscretize(FittedStep):
    bins: dict[str, Bins]

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        binned = [bins.of(frame.get_column(name)).alias(name) for name, bins in self.bins.items()]
        return with_columns(frame, binned)

    def undefined(self) -> Mapping[str, pl.Expr]:
        return {
            name: ~number(name).is_between(bins.breaks[0], bins.breaks[-1])
            for name, bins in self.bins.items()
            if math.isfinite(bins.breaks[0]) or math.isfinite(bins.breaks[-1])
        }

    def tidy(self) -> dict[str, Any]:
        return long_table({name: bins.breaks for name, bins in self.bins.items()})
