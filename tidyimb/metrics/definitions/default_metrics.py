"""`metrics`: yardstick's default metrics for the type of outcome."""

import polars as pl

from tidyimb.core.checks import check_type, public
from tidyimb.data.frames import values_of
from tidyimb.data.outcome import EventLevel, Label
from tidyimb.data.predictions import PRED, PRED_CLASS
from tidyimb.metrics.definitions.class_metrics import accuracy, kap
from tidyimb.metrics.definitions.numeric_metrics import mae, rmse, rsq
from tidyimb.metrics.definitions.probability_metrics import mn_log_loss, roc_auc
from tidyimb.metrics.groups import MetricData, read_grouped
from tidyimb.metrics.metric import metric_set
from tidyimb.selectors import Columns, as_selector


@public
def metrics(
    data: MetricData,
    truth: str,
    *columns: Columns,
    estimate: str | None = None,
    na_rm: bool = True,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
) -> pl.DataFrame:
    """R's default metrics: `accuracy` and `kap` for classes, or `rmse`, `rsq` and `mae` for numbers.

    Columns of probabilities add `mn_log_loss` and `roc_auc`. Accuracy says little about a rare event, so for one
    choose your own metrics with :func:`metric_set`.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        columns: The column of predictions, unless `estimate` names it, and then any columns of probabilities.
        estimate: The column of predicted classes or numbers. By default the first of `columns`, or else
            `.pred_class` or `.pred`.
        na_rm: Drop rows that have a missing value, with a warning. With False, they make the result null.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get their own rows of the result.

    Returns:
        A row for each metric, with `.metric`, `.estimator` and `.estimate`.

    >>> rows = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman()).augment(ti.datasets.haberman())
    >>> ti.metrics(rows, "Survival", ".pred_class", ".pred_Died")[".metric"].to_list()
    ['accuracy', 'kap', 'mn_log_loss', 'roc_auc']
    """
    check_type("truth", truth, str, "the name of the outcome column")
    check_type("estimate", estimate, (str, type(None)), "a column name")
    frame, keys = read_grouped(data, by)
    scores = as_selector(columns).resolve(frame.schema, {})
    if estimate is None:
        estimate, *scores = scores or [PRED if PRED in frame and PRED_CLASS not in frame else PRED_CLASS]
    if all(values_of(frame, name).dtype.is_numeric() for name in (truth, estimate)):
        chosen = metric_set(rmse, rsq, mae)
    else:
        chosen = metric_set(accuracy, kap, *([mn_log_loss, roc_auc] if scores else []))
    return chosen(
        frame, truth, *scores, estimate=estimate, na_rm=na_rm, event=event, event_level=event_level, by=keys
    )
