"""Putting the candidates of several workflows in one order."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tidyimb.core.errors import DataError, blaming
from tidyimb.tuning.parameters import CONFIG
from tidyimb.tuning.results import TuneResults
from tidyimb.tuning.selection import MetricName, metric_column, rank_candidates


def ranking_of(results: Mapping[str, TuneResults], metric: MetricName) -> pl.DataFrame:
    """The `wflow_id` and `.config` of every candidate, the best first, and whether it is `complete`."""
    first, *_ = results.values()
    metrics = first.study.scoring.metrics
    chosen, estimates = metrics.members[metric_column(metrics, metric)], []
    for id, each in results.items():
        _check_comparable(id, each, first)
        with blaming(id):
            estimates.append(each.held_out[:, :, metric_column(each.study.scoring.metrics, chosen)])
    names = pl.concat(
        each.study.grid.select(pl.lit(id).alias("wflow_id"), CONFIG) for id, each in results.items()
    )
    order, is_complete = rank_candidates(np.hstack(estimates), chosen)
    return names.with_columns(complete=is_complete)[order]


def _check_comparable(id: str, results: TuneResults, first: TuneResults) -> None:
    if (results.study.scoring.outcome.name, results.event) != (first.study.scoring.outcome.name, first.event):
        raise DataError(
            f"{id!r} has another outcome or event than the first workflow, so they cannot be ranked."
        )
    if not results.resamples.equals(first.resamples):
        raise DataError(
            f"{id!r} was run on other resamples than the first workflow, so they cannot be ranked."
        )
