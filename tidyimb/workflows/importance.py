"""Variable importance, as in R's vip package."""

from typing import Literal

import numpy as np
import polars as pl

from tidyimb.core.checks import COUNT, FLAG, Number, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.random import Stream, stream_for
from tidyimb.data.frames import AnyFrame, as_frame, values_of
from tidyimb.formula.design import INTERCEPT
from tidyimb.metrics.definitions.numeric_metrics import rmse
from tidyimb.metrics.definitions.probability_metrics import roc_auc
from tidyimb.metrics.metric import Metric
from tidyimb.models.fitted import ModelFit
from tidyimb.models.predictor import Predictor
from tidyimb.workflows.fitted import WorkflowFit

_TRUTH = ".truth"


@public
def vi(
    fit: Predictor,
    method: Literal["model", "permute"] | None = None,
    data: "AnyFrame | None" = None,
    *,
    metric: Metric | None = None,
    nsim: int = 5,
    scale: bool = False,
    lambda_: float | pl.Series | None = None,
    seed: int | None = None,
) -> pl.DataFrame:
    """The `Importance` of each `Variable`, the largest first. A linear model adds each coefficient's `Sign`.

    Args:
        fit: A fitted model or workflow.
        method: "model" asks the engine about the columns that it saw: test statistics for a linear model, and
            gains for trees. "permute" works for any model: it shuffles each raw predictor of `data` in turn, and
            gives the mean worsening of `metric`, with its `StDev`. The default is "permute" if `data` are given.
        data: Rows with the outcome, best ones that the fit has not seen.
        metric: By default `roc_auc`, or `rmse` for regression.
        nsim: The number of shuffles of each predictor.
        scale: Make the largest importance 100.
        lambda_: R's way to name glmnet's penalty. It must be the one that was fitted.
        seed: For the shuffles.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", data=ti.datasets.haberman())
    >>> ti.vi(fit)["Variable"][0]
    'AxNodes'
    """
    check_type("fit", fit, Predictor, "a fitted model or workflow")
    FLAG.check("scale", scale)
    OneOf("model", "permute", None).check("method", method)
    model = fit.model if isinstance(fit, WorkflowFit) else fit
    if lambda_ is not None and isinstance(model, ModelFit):
        _check_penalty(model, lambda_)
    if data is None and method != "permute" and metric is None and isinstance(model, ModelFit):
        table = _from_engine(model)
    elif data is None or method == "model":
        raise ArgumentError(
            'method="permute" needs `data`, and method="model" takes neither `data` nor `metric`.'
        )
    else:
        COUNT.check("nsim", nsim)
        check_type("metric", metric, (Metric, type(None)), "one metric, such as roc_auc")
        metric = metric or (roc_auc if fit.classes else rmse)
        table = _by_permuting(fit, as_frame(data), metric, int(nsim), stream_for(seed))
    table = table.sort("Importance", descending=True, nulls_last=True, maintain_order=True)
    largest = np.abs(table["Importance"].to_numpy()).max(initial=0)
    return table.with_columns(pl.selectors.float() * (100 / largest)) if scale and largest > 0 else table


def _from_engine(fit: ModelFit) -> pl.DataFrame:
    if (values := fit.engine_fit.importance()) is None:
        raise ArgumentError(
            f"{fit.spec.name}() has no importance of its own. Pass `data` to measure it by permuting."
        )
    table = pl.DataFrame(
        {"Variable": fit.input.design.names, "Importance": np.asarray(values, np.float64)}, nan_to_null=True
    )
    return _with_signs(table.filter(pl.col("Variable") != INTERCEPT), fit)


def _with_signs(table: pl.DataFrame, fit: ModelFit) -> pl.DataFrame:
    try:
        terms = fit.engine_fit.tidy()
    except ArgumentError:
        return table
    if not {"term", "estimate"} <= set(terms.columns) or terms["term"].is_duplicated().any():
        return table
    positive = pl.col("Variable").is_in(terms.filter(pl.col("estimate") > 0)["term"].to_list())
    return table.with_columns(Sign=pl.when(positive).then(pl.lit("POS")).otherwise(pl.lit("NEG")))


def _check_penalty(fit: ModelFit, asked: float | pl.Series) -> None:
    """The column of `select_best` serves as its one value."""
    value = asked.item() if isinstance(asked, pl.Series) and len(asked) == 1 else asked
    Number(at_least=0).check("lambda_", value)
    if value != (fitted := fit.spec._arguments.get("penalty")):
        raise ArgumentError(f"The model was fitted with penalty={fitted!r}. Fit it again with {value!r}.")


def _by_permuting(
    fit: Predictor, frame: pl.DataFrame, metric: Metric, times: int, stream: Stream
) -> pl.DataFrame:
    if (truth := fit._truth(frame)) is None:
        raise DataError(f"Permuting needs the outcome {fit.outcome.name!r} in `data`.")
    usable = fit.predict(frame).to_series().is_not_null() & truth.is_not_null()
    frame, truth = frame.filter(usable), truth.filter(usable).alias(_TRUTH)

    def loss(rows: pl.DataFrame) -> float:
        predictions = pl.DataFrame(
            [truth, *(column for columns in fit._predictions(rows).values() for column in columns)]
        )
        value = metric(predictions, _TRUTH)[".estimate"].to_numpy()[0]
        return float(metric._loss(value))

    baseline, names = loss(frame), fit.predictors
    orders = [stream.distinct(frame.height, frame.height) for _ in range(times)]
    rises = np.array(
        [
            [
                loss(frame.with_columns(values_of(frame, name).gather(order).alias(name))) - baseline
                for order in orders
            ]
            for name in names
        ]
    ).reshape(len(names), times)
    spread = rises.std(axis=1, ddof=1) if times > 1 else np.full(len(names), np.nan)
    return pl.DataFrame(
        {"Variable": names, "Importance": rises.mean(axis=1), "StDev": spread}, nan_to_null=True
    )
