"""Variable importance: as in R's vip package, and by permuting, with intervals."""

from collections.abc import Iterator
from typing import Literal, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import FLAG, OPEN_PROPORTION, Number, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, DataError, each_warning_once, without_warnings
from tidyimb.core.limits import check_size
from tidyimb.core.random import Stream, stream_for
from tidyimb.data.frames import AnyFrame, as_frame, frame_of, pick, values_of, with_columns
from tidyimb.data.predictions import event_columns
from tidyimb.data.relations import group_ids_of, times_of
from tidyimb.formula.design import INTERCEPT
from tidyimb.metrics.bootstrap.related import RelatedRows
from tidyimb.metrics.bootstrap.units import dense_ranks
from tidyimb.metrics.definitions.numeric_metrics import rmse
from tidyimb.metrics.definitions.probability_metrics import roc_auc
from tidyimb.metrics.metric import Metric
from tidyimb.models.fitted import ModelFit
from tidyimb.models.predictor import Predictor
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.frequencies import as_cases

_TRUTH = ".truth"
_PARTS, _PERIODS = 20, 10
_SHUFFLES = Number(at_least=1, at_most=10_000, whole=True)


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

    :func:`permutation_importance` adds intervals, and :func:`explain` says what moves each row's prediction.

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
    elif method != "permute" and data is None and metric is None:
        raise ArgumentError("This fit, such as a stack, has no importances of its own. Pass data=.")
    elif data is None or method == "model":
        raise ArgumentError(
            'method="permute" needs `data`, and method="model" takes neither `data` nor `metric`.'
        )
    else:
        _SHUFFLES.check("nsim", nsim)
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
    shuffles = _Shuffles.of(fit, frame, metric, times, stream)
    baseline, names = shuffles.loss(shuffles.predictions(shuffles.frame)), fit.predictors
    rises = np.array(
        [[shuffles.loss(each) - baseline for each in shuffles.of_variable(name)] for name in names]
    )
    rises = rises.reshape(len(names), times)
    spread = rises.std(axis=1, ddof=1) if times > 1 else np.full(len(names), np.nan)
    return pl.DataFrame(
        {"Variable": names, "Importance": rises.mean(axis=1), "StDev": spread}, nan_to_null=True
    )


@public
def permutation_importance(
    fit: Predictor,
    data: AnyFrame,
    metric: Metric | None = None,
    *,
    nsim: int = 5,
    level: float = 0.95,
    group: str | None = None,
    time: str | None = None,
    seed: int | None = None,
) -> pl.DataFrame:
    """How much worse a metric gets when each raw predictor is shuffled, with an interval.

    The interval shows how that would vary with other test rows, for this fitted model. With few events that is far more
    than it varies between shuffles. It comes from a jackknife that leaves out each of 20 parts of the rows in turn, and
    needs some dozens of events. Variables that go together can stand in for each other, so each may seem to matter
    little. `autoplot` draws the result.

    Args:
        fit: A fitted model, workflow or stack.
        data: Rows with the outcome that the fit has not seen. Those that it cannot score are left out. The fit's
            frequency weights count, if their column is there.
        metric: By default `roc_auc`, or `rmse` for regression.
        nsim: The number of shuffles of each predictor.
        level: The confidence level.
        group: The column of units, such as patients, whose rows are left out together.
        time: The column of times, of which ten stretches are left out in turn.
        seed: For the shuffles and the parts.

    Returns:
        Each `variable`, the most important first, with the `.metric`, the `importance`, its limits `.lower` and
        `.upper`, and `.alpha`. A positive importance is a loss, whichever way the metric runs.

    >>> split = ti.initial_split(ti.datasets.two_class_dat(), seed=1)
    >>> fit = ti.logistic_reg().fit("Class ~ .", split.training())
    >>> ti.permutation_importance(fit, split.testing(), seed=1).select("variable", pl.col(".lower") > 0).row(0)
    ('B', True)
    """
    check_type("fit", fit, Predictor, "a fitted model or workflow")
    check_type("metric", metric, (Metric, type(None)), "one metric, such as roc_auc")
    _SHUFFLES.check("nsim", nsim)
    OPEN_PROPORTION.check("level", level)
    metric, stream = metric or (roc_auc if fit.classes else rmse), stream_for(seed)
    if metric._ideal is not None:
        raise ArgumentError(
            f"{metric} can be too high or too low, so its change is no loss. Use vi(), or roc_auc."
        )
    if not fit.predictors:
        raise ArgumentError("This fit has no predictors to shuffle.")
    from scipy.special import stdtrit

    shuffles = _Shuffles.of(fit, as_frame(data), metric, int(nsim), stream)
    partitions = _jackknife_parts(shuffles.frame, group, time, stream)

    def losses(predictions: pl.DataFrame, order: Ints) -> Floats:
        """Of all rows, and then without each part: its rows go, and so do those that were given their values."""
        kept = (
            (parts != part) & (parts[order] != part)
            for parts in partitions
            for part in range(parts.max() + 1)
        )
        whole = shuffles.loss(predictions)
        with without_warnings():
            return np.array([whole, *(shuffles.loss(predictions.filter(rows)) for rows in kept)])

    def row(name: str) -> tuple[object, ...]:
        shuffled = np.mean([*map(losses, shuffles.of_variable(name), shuffles.orders)], axis=0)
        importance, *replicates = shuffled - baseline
        margins = [
            stdtrit(len(each) - 1, (1 + level) / 2) * np.sqrt((len(each) - 1) * each.var())
            for each in np.split(np.array(replicates), ends[:-1])
        ]
        return name, metric.name, importance, importance - np.max(margins), importance + np.max(margins)

    with each_warning_once():
        intact = shuffles.predictions(shuffles.frame)
        ends = np.cumsum([each.max() + 1 for each in partitions])
        baseline = np.mean([losses(intact, order) for order in shuffles.orders], axis=0)
        rows = [row(name) for name in fit.predictors]
    table = pl.DataFrame(rows, ["variable", ".metric", "importance", ".lower", ".upper"], orient="row")
    table = table.fill_nan(None).with_columns(pl.lit(round(1 - level, 15)).alias(".alpha"))
    return table.sort("importance", descending=True, nulls_last=True, maintain_order=True)


def _jackknife_parts(frame: pl.DataFrame, group: str | None, time: str | None, stream: Stream) -> list[Ints]:
    """Each row's part: by whole groups, by stretches of time, or both ways. Unrelated rows are each a group."""
    RelatedRows.of(frame, group, time, None).marked(frame)  # refuses too few groups or times
    found = []
    if group is not None or time is None:
        ids = np.arange(frame.height) if group is None else group_ids_of(frame, group)
        count = int(ids.max()) + 1
        found.append(stream.distinct(count, count)[ids] % _PARTS)
    if time is not None:
        ranks = dense_ranks(times_of(frame, time))
        found.append(ranks * _PERIODS // (ranks.max() + 1))
    return found


@attrs.frozen(eq=False)
class _Shuffles:
    """The rows that have an outcome and can be scored, and the orders in which every variable is shuffled."""

    fit: Predictor
    frame: pl.DataFrame
    truth: pl.Series
    metric: Metric
    orders: list[Ints]

    @classmethod
    def of(cls, fit: Predictor, frame: pl.DataFrame, metric: Metric, times: int, stream: Stream) -> Self:
        frame = as_cases(fit, frame)
        if (truth := fit._truth(frame)) is None:
            raise DataError(f"Permuting needs the outcome {fit.outcome.name!r} in `data`.")
        usable = (
            fit.predict(frame, "prob" if fit.classes else None).to_series().is_not_null()
            & truth.is_not_null()
        )
        if not usable.any():
            raise DataError(f"No row of `data` has both {fit.outcome.name!r} and a prediction.")
        frame = frame.filter(usable)
        check_size(frame.height, times, "Lower nsim.")
        orders = [stream.distinct(frame.height, frame.height) for _ in range(times)]
        return cls(fit, frame, truth.filter(usable).alias(_TRUTH), metric, orders)

    def predictions(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Only the model sees `rows`. A tailor's costs and budget, and the metric, read the unshuffled columns."""
        by_type = self.fit._columns_of(self.fit._scores(rows), self.frame)
        predicted = [column for columns in by_type.values() for column in columns]
        read = pick(
            self.frame,
            (name for name in self.frame.columns if name in (*self.metric._columns, *self.metric.by)),
        )
        return frame_of(
            [self.truth, *predicted, *event_columns(self.fit.outcome, rows.height), *read], rows.height
        )

    def loss(self, predictions: pl.DataFrame) -> float:
        return float(self.metric._loss(self.metric(predictions, _TRUTH)[".estimate"].to_numpy()[0]))

    def of_variable(self, name: str) -> Iterator[pl.DataFrame]:
        for order in self.orders:
            shuffled = values_of(self.frame, name).gather(order).alias(name)
            yield self.predictions(with_columns(self.frame, [shuffled]))
