"""Partial dependence: what a fit predicts as one variable moves and the others stay."""

from collections.abc import Mapping, Sequence, Set, Sized
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG, Number, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.random import SEED, stream_for
from tidyimb.core.text import format_list
from tidyimb.data.frames import AnyFrame, kind_of, values_of, with_columns
from tidyimb.data.outcome import Label
from tidyimb.data.vectors import as_series
from tidyimb.explain.background import reference_rows
from tidyimb.explain.rows import batches, null_causes, remove_checks, repeated, value_columns
from tidyimb.explain.scales import Scale, Target
from tidyimb.models.predictor import Predictor

_TAIL = 0.01  # the share of a variable's values that its grid leaves out at each end


@public
def partial_dependence(
    fit: Predictor,
    data: "AnyFrame | None" = None,
    variables: str | Sequence[str] | Mapping[str, Any] | None = None,
    *,
    individual: bool = False,
    grid: int = 20,
    scale: Scale | None = None,
    level: Label | None = None,
    max_rows: int = 500,
    seed: int | None = 1,
) -> pl.DataFrame:
    """The mean prediction when every row is given the same value of a variable, for each of several values.

    It shows the shape that the model gives a variable, after any tailor. Where variables go together, some of these
    rows are unlike any real one. `autoplot` draws a panel for each variable.

    Args:
        fit: A fitted model, workflow or stack.
        data: Raw rows, such as the training rows before any sampler. The fit's frequency weights count, if their column
            is there. By default rows are drawn from the fit's summary of its training rows, each variable on its own.
        variables: A name or a list of names; by default all the predictors. A dict gives each its values, as in
            `{"age": [40, 60, 80]}`.
        individual: Add each row's own curve. Curves that are not parallel show an interaction.
        grid: The most values for a variable: a nominal one's commonest levels, and otherwise quantiles from 1% to 99%.
        scale: "probability", the default, "log_odds" or "log_ratio", as in :func:`explain`. An amount has "response".
        level: The class to predict. By default the event, or every class if several have no event.
        max_rows: The most rows to use. Of more, rows are chosen across the range of predictions.
        seed: For that choice. None draws from the stream of `set_seed`.

    Returns:
        For each `variable` and `value` (as text, and as a `number` if it is one) and each `.level`, the `prediction`
        and its `scale`. With `individual`, `.row` is the position in `data`, and null for the mean.

    >>> data = ti.datasets.haberman()
    >>> fit = ti.logistic_reg().fit("Survival ~ .", data)
    >>> ti.partial_dependence(fit, data, {"AxNodes": [0, 20]})["prediction"].round(1).to_list()
    [0.2, 0.6]
    """
    check_type("fit", fit, Predictor, "a fitted model or workflow")
    FLAG.check("individual", individual)
    Number(at_least=2, at_most=10_000, whole=True).check("grid", grid)
    COUNT.check("max_rows", max_rows)
    SEED.check("seed", seed)
    target, chosen = Target.of(fit.outcome, scale, level), _chosen(fit, variables)
    fit = remove_checks(fit)
    frame, positions = reference_rows(fit, data, "data", int(max_rows), stream_for(seed))
    grids = {
        name: _grid(name, values_of(frame, name), int(grid))
        if given is None
        else as_series("values", given).alias("values")
        for name, given in chosen.items()
    }
    check_size(sum(map(len, grids.values())) * frame.height, 7 * target.width, "Lower `grid` or `max_rows`.")
    # A row that counts several times has one curve.
    numbers, firsts = np.unique(
        np.arange(frame.height) if positions is None else positions, return_index=True
    )
    rows = pl.Series(".row", [None, *numbers.tolist()] if individual else [None], pl.Int64)
    tables = []
    for name, values in grids.items():
        curves = _curves(fit, target, frame, name, values)
        found = np.concatenate(
            [curves.mean(axis=0, keepdims=True), curves[firsts if individual else slice(0)]]
        )
        tables.append(_table(name, values, target, rows, found))
    table = pl.concat(tables)
    return table if individual else table.drop(".row")


def _chosen(fit: Predictor, variables: str | Sequence[str] | Mapping[str, Any] | None) -> Mapping[str, Any]:
    """Each variable, with its values or None."""
    check_type("variables", variables, (str, list, tuple, Mapping, type(None)), "a name, a list or a dict")
    names = fit.predictors if variables is None else [variables] if isinstance(variables, str) else variables
    if not names:
        raise ArgumentError("There are no variables to vary.")
    for name in names:
        OneOf(*fit.predictors).check("variables", name)
    chosen = names if isinstance(names, Mapping) else dict.fromkeys(names)
    for name, values in chosen.items():
        if values is not None and (isinstance(values, str | Set | Mapping) or not isinstance(values, Sized)):
            raise ArgumentError(f"`variables` must give {name!r} a list of values, not {values!r}.")
    return chosen


def _grid(name: str, values: pl.Series, size: int) -> pl.Series:
    """Values that occur, so that whole numbers and dates stay such."""
    values = values.drop_nulls()
    if values.dtype.is_float():
        values = values.filter(values.is_finite())
    if kind_of(values.dtype) == "nominal":
        counts = values.value_counts(name="count").sort("count", "values", descending=[True, False])
        return counts["values"].head(size).sort()
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise DataError(f"{name!r} is {values.dtype}, which has no grid. Leave it out of `variables`.")
    if len(distinct := values.unique().sort()) <= size:
        return distinct
    places = np.linspace(_TAIL, 1 - _TAIL, size) * (len(values) - 1)
    return values.sort().gather(places.round().astype(np.int64)).unique(maintain_order=True)


def _curves(fit: Predictor, target: Target, frame: pl.DataFrame, name: str, values: pl.Series) -> Floats:
    """By row, level and value."""
    found = np.empty((len(values), frame.height, target.width))
    for part in batches(fit, len(values), frame.height):
        places = np.arange(part.start, part.stop)
        copies = frame[np.tile(np.arange(frame.height), len(places))]
        changed = with_columns(copies, [values.gather(places.repeat(frame.height)).alias(name)])
        found[part] = target.values(fit._scores(changed).values).reshape(len(places), frame.height, -1)
        if (unscored := np.isnan(found[part, :, 0])).any():
            failed = format_list(values.gather(places[unscored.any(axis=1)]))
            causes = null_causes(fit, changed.filter(unscored.ravel()))
            warn(f"With {name!r} at {failed}, some rows cannot be scored, so the mean is null: {causes}.")
    return found.transpose(1, 2, 0)


def _table(name: str, values: pl.Series, target: Target, rows: pl.Series, found: Floats) -> pl.DataFrame:
    curves = len(rows) * target.width
    return pl.DataFrame(
        [
            repeated("variable", [name], found.size),
            rows.gather(np.arange(len(rows)).repeat(target.width * len(values))),
            *target.level_column(len(rows), len(values)),
            *(
                each.gather(np.tile(np.arange(len(values)), curves))
                for each in value_columns(values.to_frame())
            ),
            pl.Series("prediction", found.ravel(), nan_to_null=True),
            repeated("scale", [target.scale], found.size),
        ]
    )
