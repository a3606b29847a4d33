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
    """The ROC curve: sensitivity and specificity at every threshold.

    A row is flagged if its score is at least the threshold. The curve does not depend on the class balance, so with
    rare events also look at :func:`pr_curve`. :func:`roc_auc` is the area under it, and `autoplot` draws it.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a curve. They come first in the result.

    Returns:
        The `specificity` and `sensitivity` at each `.threshold`, from -inf through every score to inf. With more
        than two classes and no event, each `.level` is scored against the rest.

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
    """The precision-recall curve, which shows what each further event costs in false alarms.

    As in R, precision is 1 where no row is flagged. The last point flags every row, so its precision is the share of
    events, which is also what guessing gives. :func:`average_precision` sums the curve up, and `autoplot` draws it.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a curve. They come first in the result.

    Returns:
        The `recall` and `precision` at each `.threshold`, from inf down through every score. With more than two
        classes and no event, each `.level` is scored against the rest.

    >>> scores = pl.DataFrame({"y": [0, 0, 1, 1], ".pred_1": [0.1, 0.4, 0.35, 0.8]})
    >>> ti.pr_curve(scores, "y").row(2, named=True)
    {'.threshold': 0.4, 'recall': 0.5, 'precision': 0.5}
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
    """The gain curve: the share of all events that are found by checking the highest scores first.

    Use it to see what a given capacity buys. :func:`recall_at_k` is one point of it, :func:`gain_capture` sums it
    up, and `autoplot` draws it.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a curve. They come first in the result.

    Returns:
        A row for each distinct score, after one for no rows. `.n` and `.n_events` count the rows and the events so
        far, and `.percent_tested` and `.percent_found` are those as percentages of all. With more than two classes
        and no event, each `.level` is scored against the rest.

    >>> scores = pl.DataFrame({"y": [0, 0, 1, 1], ".pred_1": [0.1, 0.4, 0.35, 0.8]})
    >>> ti.gain_curve(scores, "y").select(".percent_tested", ".percent_found").row(1)
    (25.0, 50.0)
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
    """The lift curve: how many times more events the highest scores hold than as many random rows.

    :func:`lift_at_k` is one point of it, and `autoplot` draws it.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a curve. They come first in the result.

    Returns:
        The columns `.n`, `.n_events` and `.percent_tested` of :func:`gain_curve`, and `.lift`, which is null at 0
        rows. With more than two classes and no event, each `.level` is scored against the rest.

    >>> scores = pl.DataFrame({"y": [0, 0, 1, 1], ".pred_1": [0.1, 0.4, 0.35, 0.8]})
    >>> ti.lift_curve(scores, "y").select(".percent_tested", ".lift").row(1)
    (25.0, 2.0)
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
