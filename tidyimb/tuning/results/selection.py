"""Choosing among candidates. An incomplete one cannot be chosen."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.checks import COUNT, FLAG, POSITIVE, OneOf, check_type
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.placeholders import fill_checked
from tidyimb.core.text import suggestion
from tidyimb.data.frames import col, pick
from tidyimb.data.outcome import Classes
from tidyimb.data.relations import marked
from tidyimb.metrics.metric import Metric, MetricSet
from tidyimb.models.spec import read_parameters
from tidyimb.splits.raw import RawRows
from tidyimb.tuning.execution.outcome import fixed_event, with_event
from tidyimb.tuning.execution.parameters import CONFIG, read_values
from tidyimb.tuning.results.partial import comparable
from tidyimb.tuning.results.standings import rank_candidates
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.fitted import WorkflowFit

if TYPE_CHECKING:
    from tidyimb.tuning.results.tune_results import TuneResults

MetricName: TypeAlias = str | Metric | None
MetricNames: TypeAlias = MetricName | Sequence[str | Metric]


def show_best(self: "TuneResults", metric: MetricName = None, n: int = 5) -> pl.DataFrame:
    """The best candidates by one metric, as rows of `collect_metrics` with the best first.

    A candidate that lacks a resample, or leaves rows unscored that another scores, comes after the complete ones. If
    the run was stopped early, the means are over the resamples that the candidates share.

    Args:
        metric: The metric that ranks, or its name. By default it is the first that was measured. If that is `pr_auc`,
            which favours a model that ties its scores, the default is the second, with a warning.
        n: How many candidates to show.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
    >>> results.show_best("brier_class", n=2)["neighbors"].to_list()
    [45, 15]
    """
    COUNT.check("n", n)
    ranked, column, order, _ = _ranked(self, metric)
    best = ranked._summary(order[: int(n)], np.full(min(int(n), len(order)), column))
    return marked(best, self._related_by)


def select_best(self: "TuneResults", metric: MetricName = None) -> pl.DataFrame:
    """The best candidate's values, as one row for `finalize_workflow`.

    To prefer a simpler candidate that is nearly as good, see `select_by_one_std_err`.

    Args:
        metric: The metric that ranks, or its name. By default it is the first that was measured.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
    >>> results.select_best("brier_class").rows()
    [(45, 'pre0_mod3_post0')]
    """
    return _values(self, _ranked(self, metric)[2][0])


def select_by_one_std_err(
    self: "TuneResults", *simplest_first: str | pl.Expr, metric: MetricName = None
) -> pl.DataFrame:
    """The simplest candidate whose mean is within one standard error of the best's.

    This is the rule of Breiman, Friedman, Olshen and Stone (1984). The result is one row for `finalize_workflow`.

    Args:
        simplest_first: The parameters by which to sort from simple to complex: `"tree_depth"`, or for descending order
            `"-penalty"`. Polars expressions also work.
        metric: The metric that ranks, or its name. By default it is the first that was measured.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
    >>> results.select_by_one_std_err("-neighbors", metric="brier_class")["neighbors"].item()
    45
    """
    ranked, column, order, is_complete = _ranked(self, metric)
    losses, best = _losses(ranked, column), order[0]
    if np.isnan(margin := ranked._table.std_err[best, column]):
        raise DataError("A standard error needs at least two resamples. Use select_by_pct_loss().")
    return _simplest(self, is_complete & (np.abs(losses - losses[best]) <= margin), simplest_first)


def select_by_pct_loss(
    self: "TuneResults", *simplest_first: str | pl.Expr, metric: MetricName = None, limit: float = 2
) -> pl.DataFrame:
    """The simplest candidate that is less than `limit` percent worse than the best.

    The result is one row for `finalize_workflow`. Unlike `select_by_one_std_err`, it works with a single resample.

    Args:
        simplest_first: The parameters by which to sort from simple to complex: `"tree_depth"`, or for descending order
            `"-penalty"`. Polars expressions also work.
        metric: The metric that ranks, or its name. By default it is the first that was measured.
        limit: The loss to accept, as a percentage of the best candidate's mean.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
    >>> results.select_by_pct_loss("neighbors", metric="brier_class", limit=10)["neighbors"].item()
    15
    """
    POSITIVE.check("limit", limit)
    ranked, column, order, is_complete = _ranked(self, metric)
    losses, best = _losses(ranked, column), order[0]
    margin = abs(ranked._table.mean[best, column]) * limit / 100
    is_close = (np.abs(losses - losses[best]) < margin) | (losses == losses[best])
    return _simplest(self, is_complete & is_close, simplest_first)


def fit_best(
    self: "TuneResults",
    metric: MetricName = None,
    parameters: Mapping[str, Any] | pl.DataFrame | None = None,
    *,
    add_validation_set: bool = False,
) -> WorkflowFit:
    """Fit the best candidate to all the rows that were resampled.

    Args:
        metric: The metric that ranks, or its name. By default it is the first that was measured.
        parameters: The values to use instead, as a mapping or a frame of one row. Give this or `metric`, not both.
        add_validation_set: If the candidates were scored on a `validation_set`, train on its rows too.

    Returns:
        A :class:`WorkflowFit`, ready to predict.

    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
    >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
    >>> results = wf.tune_grid(folds, grid=pl.DataFrame({"neighbors": [1, 15, 45]}))
    >>> results.fit_best("brier_class").extract_spec_parsnip().neighbors
    45
    """
    FLAG.check("add_validation_set", add_validation_set)
    if metric is not None and parameters is not None:
        raise ArgumentError("Pass `metric` or `parameters`, not both.")
    if len(rows := read_values(self.select_best(metric) if parameters is None else parameters)) != 1:
        raise ArgumentError(f"`parameters` must have one row, not {len(rows):,}.")
    return refit(self, fill_checked(self._table.study.workflow, read_parameters(rows[0])), add_validation_set)


def refit(results: "TuneResults", workflow: Estimator, add_validation_set: bool = False) -> WorkflowFit:
    """Fit a workflow to all the rows that were resampled, with the event of the run."""
    outcome = results._table.study.scoring.outcome
    if isinstance(outcome, Classes) and outcome.has_event:  # with more rows, another class might be the rarer
        workflow = with_event(workflow, fixed_event(workflow._workflows[0], outcome))
    frame = results._table.resamples.data if add_validation_set else results._table.resamples.training
    related_by = results._related_by
    return cast(WorkflowFit, workflow._fit_final(RawRows(frame).related(related_by)))


def metric_column(metrics: MetricSet, metric: MetricName) -> int:
    """The position of a metric among the estimates."""
    check_type("metric", metric, (str, Metric, type(None)), 'one metric, or a name such as "roc_auc"')
    labels = [member.label for member in metrics._members]
    if metric is None:
        metric, *others = metrics.metrics
        if metric.name == "pr_auc" and others:
            warn(
                f"Ranking by {others[0]}, since pr_auc favours a model that ties its scores. Name a metric to choose."
            )
            metric = others[0]
    label = metric.label if isinstance(metric, Metric) else metric
    label = next((member.label for member in metrics._members if member.name == label), label)
    if label not in labels:
        raise ArgumentError(f"The metric {label!r} was not measured. {suggestion(label, labels)}")
    return labels.index(label)


def _ranked(results: "TuneResults", metric: MetricName) -> tuple["TuneResults", int, Ints, Bools]:
    """The results as they are compared, the metric's position, the candidates' order, and which are complete."""
    metrics = results._table.study.scoring.metrics
    column = metric_column(metrics, metric)
    results._check_ranking_by(metrics._members[column])
    (table,) = comparable([results._table])
    order, is_complete = rank_candidates(
        table.held_out[:, :, column], table.skipped, metrics._members[column]
    )
    return attrs.evolve(results, table=table), column, order, is_complete


def _losses(results: "TuneResults", column: int) -> Floats:
    table = results._table
    return table.study.scoring.metrics._members[column]._loss(table.mean[:, column])


def _values(results: "TuneResults", position: int) -> pl.DataFrame:
    table = pick(results._table.study.grid, [*results._table.study.space, CONFIG])
    return marked(table.slice(int(position), 1), results._related_by)


def _simplest(
    results: "TuneResults", allowed: Bools, simplest_first: tuple[str | pl.Expr, ...]
) -> pl.DataFrame:
    ids = list(results._table.study.space)
    if not ids:
        raise ArgumentError("Nothing was tuned, so no candidate is simpler than another.")
    if not simplest_first:
        raise ArgumentError(f'Name the parameters that make a model complex, as in "{ids[0]}".')
    keys, descending = [], []
    for key in simplest_first:
        descending.append(isinstance(key, str) and key not in ids and key.startswith("-"))
        if isinstance(key, pl.Expr):
            for name in key.meta.root_names():
                OneOf(*ids).check("simplest_first", name)
        else:
            check_type("simplest_first", key, str, "ids or Polars expressions, as separate arguments")
            OneOf(*ids).check("simplest_first", name := key[1:] if descending[-1] else key)
            key = col(name)
        keys.append(key)
    table = pick(results._table.study.grid, [*ids, CONFIG]).filter(allowed)
    return marked(table.sort(keys, descending=descending, maintain_order=True).head(1), results._related_by)
