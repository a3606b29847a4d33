"""Curves that show how well scores rank the rows, with a point for each distinct score."""

import numpy as np
import polars as pl

from tidyimb.core.checks import public
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.metrics.curves.curve_table import curve_table
from tidyimb.metrics.groups import MetricData
from tidyimb.metrics.request import MetricArguments
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.selectors import Columns


@public
def roc_curve(
    data: MetricData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
) -> pl.DataFrame:
    """The `specificity` and `sensitivity` at each `.threshold`, from -inf through every score to inf.

    The arguments are those of a metric (:meth:`Metric.__call__`), except that a missing value is an error
    if `na_rm` is off. With more than two classes and no `event`, each `.level` is scored against the rest.

    >>> scores = pl.DataFrame({"y": [0, 0, 1, 1], ".pred_1": [0.1, 0.4, 0.35, 0.8]})
    >>> ti.roc_curve(scores, "y")["sensitivity"].to_list()
    [1.0, 1.0, 1.0, 0.5, 0.5, 0.0]
    """
    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
    return curve_table(data, request, by, _roc)


@public
def pr_curve(
    data: MetricData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
) -> pl.DataFrame:
    """The `recall` and `precision` at each `.threshold`, from inf down. Arguments as for :func:`roc_curve`.

    As in R, precision is 1 where no row is flagged. The last point flags every row, so its precision is the
    share of events.
    """
    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
    return curve_table(data, request, by, _pr)


@public
def gain_curve(
    data: MetricData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
) -> pl.DataFrame:
    """The share of events found among the highest scores. Arguments as for :func:`roc_curve`.

    The columns are `.n` and `.n_events`, which count the rows so far, `.percent_tested` and `.percent_found`.
    """
    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
    return curve_table(data, request, by, _gain)


@public
def lift_curve(
    data: MetricData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
) -> pl.DataFrame:
    """How many times more events the highest scores hold than chance. Arguments as for :func:`roc_curve`.

    The columns are those of :func:`gain_curve`, with `.lift` for `.percent_found`. It is null at 0 rows.
    """
    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)
    return curve_table(data, request, by, _lift)


def _roc(scored: ScoredClasses, level: int) -> pl.DataFrame:
    table = scored.every_threshold(level)
    specificity, sensitivity = 1 - table.false_positive_rate[::-1], table.recall[::-1]
    # -inf flags every row, as the lowest score does. Its 0 or 1, which is NaN without the class, flips at inf.
    return pl.DataFrame(
        {
            ".threshold": np.concatenate([[-np.inf], table.thresholds[::-1], [np.inf]]),
            "specificity": np.concatenate([specificity[:1], specificity, 1 - specificity[:1]]),
            "sensitivity": np.concatenate([sensitivity[:1], sensitivity, 1 - sensitivity[:1]]),
        }
    )


def _pr(scored: ScoredClasses, level: int) -> pl.DataFrame:
    table = scored.every_threshold(level)
    counts = table.with_origin()
    thresholds = np.append(np.inf, table.thresholds)
    return pl.DataFrame({".threshold": thresholds, "recall": counts.recall, "precision": counts.precision})


def _gain(scored: ScoredClasses, level: int) -> pl.DataFrame:
    counts = scored.every_threshold(level).with_origin()
    tested = counts.tp + counts.fp
    return pl.DataFrame(
        {
            ".n": tested,
            ".n_events": counts.tp,
            ".percent_tested": tested / tested[-1] * 100,
            ".percent_found": counts.recall * 100,
        }
    )


def _lift(scored: ScoredClasses, level: int) -> pl.DataFrame:
    lift = pl.col(".percent_found") / pl.col(".percent_tested")
    return _gain(scored, level).with_columns(lift).rename({".percent_found": ".lift"})
