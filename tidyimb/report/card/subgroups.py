"""A card's scores within subgroups. Those with few rows are not named."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools
from tidyimb.core.errors import ArgumentError
from tidyimb.data.frames import require_columns, values_of
from tidyimb.data.levels import codes_of
from tidyimb.data.relations import group_ids_of
from tidyimb.data.summaries.columns import MIN_ROWS, NumberSummary
from tidyimb.metrics.definitions.calibration_metrics import oe_ratio
from tidyimb.metrics.definitions.class_metrics import accuracy
from tidyimb.metrics.definitions.numeric_metrics import mae, rmse
from tidyimb.metrics.definitions.probability_metrics import brier_class, roc_auc
from tidyimb.metrics.definitions.rates import detection_prevalence, precision, recall
from tidyimb.metrics.fairness.bands import Breaks, cut_into_bands, group_names
from tidyimb.metrics.groups import group_ids
from tidyimb.metrics.metric import Metric
from tidyimb.models.predictor import Predictor
from tidyimb.report.card.rows import CardRows
from tidyimb.report.parts.scores import Score, score_rows

_MOST_GROUPS = 12  # of one column
_DEFAULT_COLUMNS, _DEFAULT_LEVELS = 3, 6


class Subgroup(NamedTuple):
    name: str
    rows: int
    events: int | None
    scores: list[Score]

    @property
    def is_small(self) -> bool:
        return self.events is not None and min(self.events, self.rows - self.events) < MIN_ROWS


class Subgroups(NamedTuple):
    column: str
    groups: list[Subgroup]
    left_out: int  # rows


def subgroup_metrics(rows: CardRows) -> list[Metric]:
    if rows.held_out is None:
        return [rmse, mae]
    return (
        [recall, precision, detection_prevalence, roc_auc, oe_ratio]
        if rows.has_event
        else [accuracy, brier_class]
    )


def subgroup_labels(
    fit: Predictor, test: pl.DataFrame, by: Sequence[str] | None, breaks: Breaks | None
) -> pl.DataFrame:
    """Each row's group in each column. Numbers that have no `breaks` are cut near their thirds."""
    if by is None:
        if breaks is not None:
            raise ArgumentError("`breaks` needs `by`, the columns to cut.")
        by = _default_columns(fit, test)
    require_columns(test.columns, by)
    if fit.outcome.name in by:
        raise ArgumentError(
            f"`by` has the outcome {fit.outcome.name!r}, within whose groups nothing can be scored."
        )
    for name in by:
        if (dtype := values_of(test, name).dtype).is_nested() or dtype == pl.Object:
            raise ArgumentError(f"`by` has {name!r}, which is {dtype} and so has no groups.")
    if breaks is None or isinstance(breaks, Mapping):
        found = {name: cuts for name in by if (cuts := _thirds(values_of(test, name)))}
        breaks = found | dict(breaks or {})
    return cut_into_bands(test, list(dict.fromkeys(by)), breaks)


def score_subgroups(rows: CardRows, labels: pl.DataFrame, column: str, times: int, seed: int) -> Subgroups:
    """A group needs so many rows, and with related rows so many patients or other units, to have a line."""
    keys, ids = group_ids(labels, [column])
    scored, metrics = rows.scored, subgroup_metrics(rows)
    units = np.arange(len(ids)) if scored.group is None else group_ids_of(scored.frame, scored.group)
    sizes = np.bincount(np.unique(np.column_stack([ids, units]), axis=0)[:, 0])
    largest = np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]
    shown = np.sort(largest[sizes[largest] >= MIN_ROWS])
    members = [(name, ids == each) for name, each in zip(group_names(keys[shown]), shown, strict=True)]
    if len(np.unique(units[rest := ~np.isin(ids, shown)])) >= MIN_ROWS and members:
        members.append(("all others", rest))

    def score(name: str, is_member: Bools) -> Subgroup:
        frame, events = scored.frame.filter(is_member), None
        if rows.has_event and rows.held_out is not None:
            events = int((codes_of(values_of(frame, scored.truth), [rows.held_out.classes.event]) == 0).sum())
        return Subgroup(
            name, frame.height, events, score_rows(attrs.evolve(scored, frame=frame), metrics, seed, times)
        )

    groups = [score(name, is_member) for name, is_member in members]
    return Subgroups(column, groups, len(ids) - sum(group.rows for group in groups))


def _default_columns(fit: Predictor, test: pl.DataFrame) -> list[str]:
    """The first predictors that have few values, and then numbers."""
    columns = {name: values_of(test, name) for name in fit.predictors}
    plain = {
        name: each
        for name, each in columns.items()
        if not (each.dtype.is_nested() or each.dtype == pl.Object)
    }
    few = [name for name, values in plain.items() if 2 <= values.n_unique() <= _DEFAULT_LEVELS]
    numbers = [name for name, values in plain.items() if values.dtype.is_numeric() and values.n_unique() > 1]
    return list(dict.fromkeys([*few, *numbers]))[:_DEFAULT_COLUMNS]


def _thirds(values: pl.Series) -> list[float]:
    """The summary's cuts are round numbers, or values that many rows share."""
    if not values.dtype.is_numeric() or values.n_unique() <= _DEFAULT_LEVELS:
        return []
    summary = NumberSummary.of(values)
    known = summary.rows - summary.missing
    cuts = {cut: below for cut, below in zip(summary.cuts, summary.below, strict=True) if below}
    if not cuts:  # nearly all rows have the lowest value, or there are too few
        return [summary.cuts[0] + 1 if summary.cuts else 0]
    nearest = {min(cuts, key=lambda cut: abs(cuts[cut] - third * known)) for third in (1 / 3, 2 / 3)}
    return sorted(float(str(np.float32(cut))) if values.dtype == pl.Float32 else cut for cut in nearest)
