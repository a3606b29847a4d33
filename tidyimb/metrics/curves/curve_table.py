"""From a frame of predictions to a table over thresholds, for each group and each class."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import PROPORTION, Number
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.text import format_list
from tidyimb.data.frames import values_of
from tidyimb.metrics.columns import ClassColumns, find_class_columns
from tidyimb.metrics.groups import MetricData, map_groups, read_grouped, with_keys
from tidyimb.metrics.request import MetricArguments, MetricInputs
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.metrics.tables import ScoreTable
from tidyimb.selectors import Columns

LEVEL = ".level"

# One class's rows of the result, from the predictions and that class's position among their levels. NaN becomes null.
Tabulate = Callable[[ScoredClasses, int], pl.DataFrame]


def curve_table(
    data: MetricData,
    request: MetricArguments,
    by: "Columns | None",
    tabulate: Tabulate,
    probabilities: bool = False,
    others: Sequence[str] = (),
) -> pl.DataFrame:
    """Stack a table for each group and, with more than two classes and no event, for each `.level`."""
    frame, keys = read_grouped(data, by)
    truth = values_of(frame, request.truth).dtype
    has_many_levels = isinstance(truth, pl.Enum) and len(truth.categories) > 2  # each is scored one-vs-rest
    needs = MetricInputs(scores=True, probabilities=probabilities, event=not has_many_levels)
    found = find_class_columns(frame, request, needs, others)
    table = map_groups(frame, keys, [frame], lambda parts, _: _group_table(parts[0], found, tabulate))
    if table.columns == keys:  # no group has a curve
        raise DataError(f"No row has both {request.truth!r} and a prediction.")
    return table


def _group_table(group: pl.DataFrame, found: ClassColumns, tabulate: Tabulate) -> pl.DataFrame:
    if (scored := found.read(group)) is None:
        if found.request.na_rm:
            return pl.DataFrame()
        used = [found.request.truth, *found.probabilities.values()]
        incomplete = [name for name in used if values_of(group, name).has_nulls()]
        raise DataError(
            f"There are missing values in {format_list(incomplete)}. Pass na_rm=True to drop those rows."
        )
    shown = scored.levels[:2] if len(scored.levels) == 2 else scored.levels[:1] if scored.event_only else None
    totals = dict(zip(scored.levels, scored.class_totals, strict=True))
    if absent := [level for level in shown or scored.order if not totals[level]]:
        warn(f"No row is of class {format_list(absent)}, so whatever is a share of that class is null.")
    with np.errstate(divide="ignore", invalid="ignore"):
        if scored.event_only:
            return tabulate(scored, 0).fill_nan(None)
        tables = [tabulate(scored, scored.levels.index(level)) for level in scored.order]
    return with_keys(pl.DataFrame({LEVEL: scored.order}), tables).fill_nan(None)


def read_thresholds(thresholds: Any, allowed: Number = PROPORTION) -> Floats:
    """One number or several, in ascending order and each once."""
    is_several = isinstance(thresholds, Iterable) and not isinstance(thresholds, str)
    values = []
    for value in thresholds if is_several else [thresholds]:
        allowed.check("thresholds", value)
        values.append(value)
    if not values:
        raise ArgumentError("`thresholds` is empty. Pass at least one number.")
    return np.unique(np.array(values, np.float64))


def confusion_at(table: ScoreTable, thresholds: Floats) -> Floats:
    """The 2 by 2 table at each of `thresholds`, from a table of every score."""
    reached = len(table.thresholds) - table.thresholds[::-1].searchsorted(thresholds)
    rows, counts = np.append(reached, -1), table.with_origin()  # the last row holds the totals
    return ScoreTable(counts.thresholds[rows], counts.tp[rows], counts.fp[rows]).confusion_tables()[:-1]
