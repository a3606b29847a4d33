"""Replacing each level by what the outcome is like at that level."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import Number
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.random import SEED, Stream, twister_for
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list
from tidyimb.data.frames import with_columns
from tidyimb.data.levels import codes_of, has_at_most
from tidyimb.data.outcome import classes_in, count_classes, default_event
from tidyimb.data.training import TrainingData
from tidyimb.recipes.derived import long_table
from tidyimb.recipes.statistics import check_finite
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.recipes.steps.encode.nominal import as_enum
from tidyimb.selectors import Columns, Selector, all_nominal_predictors, all_outcomes, as_selector
from tidyimb.splits.inner import inner_splits

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe

_TRIM = 0.1  # of the levels' values at each end, when they are averaged for a new level


def step_lencode_glm(
    self: "Recipe",
    *columns: Columns,
    outcome: "Columns | None" = None,
    folds: int | None = 5,
    seed: int | None = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace each level of nominal columns by the outcome's log-odds or mean at that level.

    This is target encoding, which gives one column where :meth:`step_dummy` would give many.
    :meth:`step_lencode_mixed` also shrinks the levels that have few rows.

    For two classes the value is the log-odds of the event: an Enum's first level, otherwise true or 1, otherwise
    the rarer class. A level with one class only, whose log-odds are infinite, counts one more case, split between
    the classes as all cases are. A missing value or a new level gets the 10% trimmed mean of the values. Case
    weights of both kinds count.

    A row's own outcome would make a column of many levels look predictive, even if it is noise. So each fold of the
    training rows is encoded from the others, and new data from all of them. Groups stay in one fold, and rows with
    times are encoded from earlier ones. Put this step before any sampler that adds rows.

    Args:
        columns: The columns to encode. By default, the nominal predictors.
        outcome: The column to learn from, which is numeric or has two classes. By default, the outcome.
        folds: The number of folds. None encodes the training rows like new data, as R does.
        seed: Fixes the folds. By default it comes from the stream of `set_seed`.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the columns in `terms`, and the `value`
        of each `level`, with "..new" for the rest.

    >>> rec = ti.recipe("Status ~ Records").step_lencode_glm(seed=1)
    >>> rec.prep(ti.datasets.credit_data()).tidy(1).select("level", pl.col("value").round(2)).rows()
    [('no', -1.24), ('yes', 0.22), ('..new', -0.51)]
    """
    shared = shared_fields(columns, outcome, skip, id)
    return self.add_step(
        LencodeGlm(**shared) if folds is None else CrossFitted(**shared, folds=folds, seed=seed)
    )


def shared_fields(
    columns: tuple[Columns, ...], outcome: "Columns | None", skip: bool, id: str | None
) -> dict[str, Any]:
    """What every encoding step has, with or without folds."""
    return {
        "columns": columns or all_nominal_predictors(),
        "outcome": all_outcomes() if outcome is None else outcome,
        "skip": skip,
        "id": id,
    }


@attrs.frozen(eq=False)
class Target:
    """The outcome as numbers. A row without one has no weight."""

    y: Floats
    weights: Floats
    is_binary: bool
    mean: float
    one_case: float  # the weight of an average case

    def tally(self, codes: Ints, count: int) -> Floats:
        """For each code, the weighted sum of the outcome, and the weight: with two classes, of the other one."""
        others = self.weights * (1 - self.y) if self.is_binary else self.weights
        return np.array([np.bincount(codes, values, count) for values in (self.weights * self.y, others)])

    def coefficients(self, tallies: Floats) -> Floats:
        """The value of each level, then that of any other. With one predictor, a GLM needs no iterations."""
        seen = tallies.any(axis=0)
        if not seen.any():
            overall = np.log(self.mean / (1 - self.mean)) if self.is_binary else self.mean
            return np.full(seen.size + 1, overall)
        sums, others = tallies.compress(seen, axis=1)
        if self.is_binary:
            extra = self.one_case * ((sums == 0) | (others == 0))
            found = np.log((sums + extra * self.mean) / (others + extra * (1 - self.mean)))
        else:
            found = sums / others
        cut = int(len(found) * _TRIM)
        values = np.full(seen.size + 1, np.sort(found)[cut : len(found) - cut].sum() / (len(found) - 2 * cut))
        values[:-1][seen] = found
        return values


def _read_target(data: TrainingData, name: str) -> Target:
    values = data.values(name)
    cases = values.is_not_null().to_numpy() * (1.0 if data.frequencies is None else data.frequencies)
    weights = cases if data.importance is None else cases * data.importance
    check_finite(data, [name])
    is_binary = not values.dtype.is_numeric() or has_at_most(values, 2)
    if is_binary:
        classes = classes_in(name, values)
        codes = codes_of(values, classes)
        if len(classes) != 2 or not count_classes(codes, 2, weights).all():
            raise DataError(
                f"The outcome {name!r} must be numeric or have two classes that both have weight, "
                f"but has {format_list(classes)}. Use step_dummy() instead."
            )
        event = default_event(classes, count_classes(codes, 2, cases), isinstance(values.dtype, pl.Enum))
        y = (codes == classes.index(event)).astype(np.float64)
    else:
        y = values.cast(pl.Float64).fill_null(0).to_numpy()
    return Target(y, weights, is_binary, float(np.average(y, weights=weights)), weights.sum() / cases.sum())


@saved_as("step.lencode_glm")
@attrs.frozen(kw_only=True)
class LencodeGlm(Step):
    accepts = ("nominal",)
    _may_read_outcome = True

    outcome: Selector = attrs.field(converter=as_selector)

    @property
    def type(self) -> str:
        return "lencode_glm"

    def prep(self, data: TrainingData, columns: list[str]) -> "FittedEncoding":
        if not columns:
            return FittedEncoding({}, {})
        target, values = self.target(data, columns), {}
        levels = {name: data.levels(name, unused=False) for name in columns}
        for name, its in levels.items():
            # Missing values come first.
            tallies = target.tally(codes_of(data.values(name), its) + 1, len(its) + 1)
            values[name] = target.coefficients(tallies[:, 1:]).tolist()
        return FittedEncoding(levels, values)

    def target(self, data: TrainingData, columns: list[str]) -> Target:
        names = self.outcome.resolve(data.schema, data.roles)
        if len(names) != 1:
            raise ArgumentError(
                f"`outcome` must choose one column, but chooses {format_list(names) or 'none'}."
            )
        if names[0] in columns:
            raise ArgumentError(f"The outcome {names[0]!r} cannot encode itself. Select predictors only.")
        check_finite(data, columns)
        return _read_target(data, names[0])


@saved_as("step.lencode_cross_fitted")
@attrs.frozen(kw_only=True)
class CrossFitted(LencodeGlm):
    folds: int = attrs.field(validator=Number(at_least=2, at_most=100, whole=True))
    seed: int | None = attrs.field(validator=SEED)

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        if not columns:
            return self.prep(data, columns), data
        if data.has_added_rows:
            raise ArgumentError(
                "Copies of a row in other folds would give its outcome away. Put this step before the sampler."
            )
        data = data.repeated()
        target = self.target(data, columns)
        classes, stream = ((target.y == 1) & target.is_binary).astype(np.int64), twister_for(self.seed)
        splits = inner_splits(
            classes,
            data.relations,
            stream,
            folds=int(self.folds),
            assign=assign_round_robin,
            first_period=1 / (self.folds + 1),
        )
        folds, count = splits.blocks, splits.held.shape[1]
        # The other folds are added up afresh, since subtraction would not leave an exact 0. The first period of a
        # time series is encoded from no rows, and new data from all.
        trained_on = np.vstack([splits.held.T @ splits.training, np.ones(count)])

        levels, values, encoded = {name: data.levels(name, unused=False) for name in columns}, {}, []
        for name in columns:
            codes, width = codes_of(data.values(name), levels[name]), len(levels[name]) + 1
            by_fold = target.tally(folds * width + codes + 1, count * width).reshape(-1, count, width)
            tallies = np.einsum("gf,tfl->gtl", trained_on, by_fold[:, :, 1:])
            tables = np.array([target.coefficients(each) for each in tallies])
            values[name] = tables[-1].tolist()
            encoded.append(pl.Series(name, tables[folds, codes]))
        return FittedEncoding(levels, values), data.with_frame(with_columns(data.frame, encoded))


def assign_round_robin(strata: list[Ints], folds: int, stream: Stream) -> Ints:
    """Each class goes on from the fold where the last one ended, so that the folds are of one size too.

    Otherwise a fold's event rate would show, reversed, in its values.
    """
    classes = np.empty(sum(map(len, strata)), np.min_scalar_type(len(strata)))
    for code, rows in enumerate(strata):
        classes[rows] = code
    order, assigned = stream.distinct(len(classes), len(classes)), np.empty(len(classes), np.int64)
    assigned[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(classes)) % folds
    return assigned


@saved_as("fitted.encoding")
@attrs.frozen
class FittedEncoding(FittedStep):
    levels: dict[str, list[str]]
    values: dict[str, list[float]]  # one for each level, then one for the rest

    def expressions(self) -> Iterator[pl.Expr]:
        for name, levels in self.levels.items():
            *known, other = self.values[name]
            codes = as_enum(name, levels).to_physical()
            yield codes.replace_strict(range(len(known)), known, return_dtype=pl.Float64).fill_null(other)

    def seen_levels(self) -> dict[str, list[str]]:
        return self.levels

    def tidy(self) -> dict[str, Any]:
        levels = {name: [*levels, "..new"] for name, levels in self.levels.items()}
        return long_table(levels, "level") | long_table(self.values)
