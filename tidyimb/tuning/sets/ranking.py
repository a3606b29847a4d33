"""Putting the candidates of several workflows in one order."""

from collections.abc import Mapping

import attrs
import numpy as np
import polars as pl

from tidyimb.core.errors import DataError, each_warning_once, error_context
from tidyimb.data.outcome import Classes
from tidyimb.tuning.execution.parameters import CONFIG
from tidyimb.tuning.execution.table import skipped_rows
from tidyimb.tuning.results.partial import comparable
from tidyimb.tuning.results.selection import MetricName, metric_column
from tidyimb.tuning.results.standings import rank_candidates
from tidyimb.tuning.results.tune_results import TuneResults


def comparable_results(results: Mapping[str, TuneResults]) -> Mapping[str, TuneResults]:
    """As they are ranked: after a run that was stopped early, on the resamples that they share."""
    first, *_ = results.values()
    for id, each in results.items():
        _check_comparable(id, each, first)
    tables = comparable([each._table for each in results.values()])
    return {
        id: attrs.evolve(each, table=table) for (id, each), table in zip(results.items(), tables, strict=True)
    }


def ranking_of(results: Mapping[str, TuneResults], metric: MetricName) -> pl.DataFrame:
    """The `wflow_id` and `.config` of every candidate, the best first, and whether it is `complete`."""
    results = comparable_results(results)
    first, *_ = results.values()
    metrics = first._table.study.scoring.metrics
    chosen, estimates = metrics._members[metric_column(metrics, metric)], []
    for id, each in results.items():
        with error_context(id):
            estimates.append(
                each._table.held_out[:, :, metric_column(each._table.study.scoring.metrics, chosen)]
            )
    with each_warning_once():
        for each in results.values():
            each._check_ranking_by(chosen)
    names = pl.concat(
        each._table.study.grid.select(pl.lit(id).alias("wflow_id"), CONFIG) for id, each in results.items()
    )
    order, is_complete = rank_candidates(
        np.hstack(estimates), skipped_rows([each._table for each in results.values()]), chosen
    )
    return names.with_columns(complete=is_complete)[order]


def _target(results: TuneResults) -> tuple[str, str | None]:
    outcome = results._table.study.scoring.outcome
    return outcome.name, outcome.event if isinstance(outcome, Classes) and outcome.has_event else None


def _check_comparable(id: str, results: TuneResults, first: TuneResults) -> None:
    if _target(results) != _target(first):
        raise DataError(
            f"{id!r} has another outcome or event than the first workflow, so they cannot be ranked."
        )
    if len({each._table.study.workflow._workflows[0]._frequency_weights for each in (results, first)}) > 1:
        raise DataError(
            f"{id!r} has other frequency weights than the first workflow. Its metrics count other cases, so they "
            "cannot be ranked."
        )
    if not results._table.resamples.equals(first._table.resamples):
        raise DataError(
            f"{id!r} was run on other resamples than the first workflow, so they cannot be ranked."
        )
