"""Metrics of a blend's predictions, which are arrays rather than a table."""

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import without_warnings
from tidyimb.data.levels import labelled
from tidyimb.data.outcome import Classes
from tidyimb.data.predictions import PRED, class_predictions, event_columns
from tidyimb.metrics.metric import MetricBase
from tidyimb.stacking.blend import BlendRows

_TRUTH, _CASES = ".truth", ".cases"


def score_blend(rows: BlendRows, predictions: Floats, metrics: MetricBase) -> Floats:
    """A value for each metric. Rows whose predictions are NaN are left out."""
    if isinstance(outcome := rows.outcome, Classes):
        columns = [*class_predictions(outcome, predictions), *event_columns(outcome, len(predictions))]
        columns.append(labelled(_TRUTH, rows.truth.astype(np.int64), outcome.levels))
    else:
        columns = [pl.Series(PRED, predictions, nan_to_null=True), pl.Series(_TRUTH, rows.truth)]
    columns += [] if rows.frequencies is None else [pl.Series(_CASES, rows.frequencies)]
    with without_warnings():  # a fold may have no event
        table = metrics(
            pl.DataFrame(columns), _TRUTH, case_weights=None if rows.frequencies is None else _CASES
        )
    return table[".estimate"].to_numpy()
