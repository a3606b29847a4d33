"""Class metrics and net benefit at each of several thresholds."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number, public
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.text import format_list
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.data.predictions import EQUIVOCAL
from tidyimb.metrics.curves.curve_table import confusion_at, curve_table, read_thresholds
from tidyimb.metrics.definitions.rates import j_index, rate, sensitivity, specificity
from tidyimb.metrics.groups import MetricData
from tidyimb.metrics.metric import Metric, Metrics, MetricSet, as_metric_set
from tidyimb.metrics.request import MetricArguments
from tidyimb.metrics.scored import ConfusionTables, ScoredClasses, one_vs_rest_levels
from tidyimb.metrics.tables import Counts
from tidyimb.selectors import Columns

_UPPER_HALF = np.arange(20, 41) / 40
# The grids from which a decision curve takes its default, by where they end.
_GRIDS = {
    step / 10**power: np.arange(100) * step / 10 ** (power + 2)
    for power in range(1, 7)
    for step in (10, 5, 2)
}
_LEAST_BENEFIT, _LEAST_REACH = 0.05, 3  # as multiples of the share of events


@rate("the rows are all of one class", "minimize", range=(0, 2))
def distance(counts: Counts) -> Floats:
    """The squared distance to the ROC curve's ideal corner."""
    return (counts.fn / (counts.tp + counts.fn)) ** 2 + (counts.fp / (counts.fp + counts.tn)) ** 2


@public
def threshold_perf(
    data: MetricData,
    truth: str = "",
    estimate: str | None = None,
    thresholds: float | Iterable[float] | Literal["all"] | None = None,
    metrics: Metrics | None = None,
    *,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
) -> pl.DataFrame:
    """Class metrics at each of several thresholds on the event's probability.

    A row is called an event if its probability is at least the threshold. `autoplot` draws the result. Choosing a
    threshold from the test rows flatters the model, so let :meth:`Tailor.adjust_probability_threshold` choose one
    for a fit.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        estimate: The column of the event's probabilities. By default `.pred_<event>`.
        thresholds: One number or several, or "all" for every distinct probability. The default is R's, 0.5 to 1 in
            steps of 0.025, which is too high for most rare events.
        metrics: A class metric, or a set or a list of them. By default `sensitivity`, `specificity` and `j_index`.
            When the first two are there, so is `distance`, which is (1 - sensitivity)² + (1 - specificity)².
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a curve. They come first in the result.

    Returns:
        The columns `.threshold`, `.metric`, `.estimator` and `.estimate`, which is null where a metric is undefined.

    >>> scores = pl.DataFrame({"y": [0, 0, 1, 1], ".pred_1": [0.1, 0.4, 0.35, 0.8]})
    >>> ti.threshold_perf(scores, "y", thresholds=[0.35, 0.5], metrics=ti.recall)[".estimate"].to_list()
    [1.0, 0.5]
    """
    members = _class_metrics(
        as_metric_set([sensitivity, specificity, j_index] if metrics is None else metrics)
    )
    is_all = isinstance(thresholds, str) and thresholds == "all"
    grid = _UPPER_HALF if thresholds is None or is_all else read_thresholds(thresholds)

    def tabulate(scored: ScoredClasses, level: int) -> pl.DataFrame:
        if not scored.event_only:
            raise DataError(
                f"A threshold needs two classes, but {truth!r} has {format_list(scored.order)}. "
                "Pass `event` to score one against the rest."
            )
        table = scored.every_threshold()
        if thresholds is None and (highest := table.thresholds[0]) < grid[0]:
            warn(
                f"The default thresholds start at 0.5, but the highest probability is {highest:.3g}. "
                'Pass lower `thresholds`, or "all".'
            )
        tried = table.thresholds[::-1] if is_all else grid
        tables = ConfusionTables(
            confusion_at(table, tried),
            *one_vs_rest_levels(scored.levels, scored.order),
            sums=scored.sums_at(tried),
        )
        return pl.concat(_estimates(member, tables, tried) for member in members)

    request = MetricArguments(truth, (), estimate, case_weights, EventChoice(event, event_level), na_rm)
    others = list(dict.fromkeys(name for member in members for name in member._columns))
    return curve_table(data, request, by, tabulate, probabilities=True, others=others)


def _class_metrics(metrics: MetricSet) -> Sequence[Metric]:
    if others := [
        member.name
        for member in metrics._members
        if not member.needs.classes or member.needs.sets or EQUIVOCAL in member._columns
    ]:
        raise ArgumentError(
            f"A threshold does not change {format_list(others)}. Use class metrics, such as f_meas."
        )
    names = {member.name for member in metrics._members}
    has_both = names & {"sens", "sensitivity"} and names & {"spec", "specificity"}
    return [*metrics._members, distance] if has_both and distance.name not in names else metrics._members


def _estimates(metric: Metric, tables: ConfusionTables, thresholds: Floats) -> pl.DataFrame:
    estimator = metric.fixed_estimator or "binary"
    return pl.DataFrame({".threshold": thresholds, ".estimate": metric._compute(tables, estimator)}).select(
        ".threshold", pl.lit(metric.name).alias(".metric"), pl.lit(estimator).alias(".estimator"), ".estimate"
    )


@public
def decision_curve(
    data: MetricData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    thresholds: float | Iterable[float] | None = None,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
) -> pl.DataFrame:
    """The net benefit of acting on the rows whose probability reaches each threshold.

    Whoever acts at the threshold t finds a false alarm t / (1 - t) times as bad as a found event is good. So the net
    benefit is `(tp - fp * t / (1 - t)) / n`. A model is of use where that beats both acting on every row and acting
    on none. It needs calibrated probabilities. `autoplot` draws the result.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        thresholds: One number or several, from 0 to below 1. By default there are 100, in even steps from 0 to below
            1, 0.5, 0.2, 0.1 and so on. The range is the shortest that reaches three times the share of events, and
            beyond which no group's net benefit is above 5% of that share.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a curve. They come first in the result.

    Returns:
        At each `.threshold`, the model's `.net_benefit`, that of acting on every row, `.treat_all`, and that of
        acting on none, `.treat_none`, which is 0. With more than two classes and no event, each `.level` is scored
        against the rest.

    References:
        Vickers and Elkin (2006), "Decision curve analysis: a novel method for evaluating prediction models".

    >>> scores = pl.DataFrame({"y": [0, 0, 1, 1], ".pred_1": [0.1, 0.4, 0.35, 0.8]})
    >>> ti.decision_curve(scores, "y", thresholds=0.2).row(0, named=True)
    {'.threshold': 0.2, '.net_benefit': 0.4375, '.treat_all': 0.375, '.treat_none': 0.0}
    """
    if thresholds is None:
        grid = np.unique(list(_GRIDS.values()))
    else:
        grid = read_thresholds(thresholds, Number(at_least=0, below=1))
    odds = grid / (1 - grid)

    def tabulate(scored: ScoredClasses, level: int) -> pl.DataFrame:
        table = scored.every_threshold(level)
        counts, events, others = Counts.of_event(confusion_at(table, grid)), table.tp[-1], table.fp[-1]
        return pl.DataFrame(
            {
                ".threshold": grid,
                ".net_benefit": (counts.tp - counts.fp * odds) / (events + others),
                ".treat_all": (events - others * odds) / (events + others),
                ".treat_none": np.zeros(len(grid)),
            }
        )

    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
    curve = curve_table(data, request, by, tabulate, probabilities=True)
    return _useful_range(curve, len(grid)) if thresholds is None else curve


def _useful_range(curve: pl.DataFrame, points: int) -> pl.DataFrame:
    """The rows of one of the default grids, from stacked curves that each have the `points` of them all."""
    shares = curve[".treat_all"].to_numpy()[::points].repeat(points)  # at the threshold 0
    is_useful = curve[".net_benefit"].to_numpy() > _LEAST_BENEFIT * shares
    reach = max(curve[".threshold"].to_numpy()[is_useful].max(initial=0), _LEAST_REACH * shares.max())
    end = min((end for end in _GRIDS if end > reach > 0), default=1)
    return curve.filter(pl.col(".threshold").is_in(_GRIDS[end].tolist()))
