"""Scoring a fit's predictions for the test rows at a threshold."""

from collections.abc import Mapping

import attrs
import polars as pl

import tidyimb as ti
from tidyimb.app.choices import METRICS
from tidyimb.core.errors import without_warnings


@attrs.frozen
class ThresholdScores:
    tp: int
    fp: int
    fn: int
    tn: int
    metrics: Mapping[str, float | None]  # None where undefined


def score_at(predictions: pl.DataFrame, threshold: float) -> ThresholdScores:
    classes = ti.make_two_class_pred(".pred_event", ["event", "other"], threshold)
    decided = predictions.with_columns(classes.alias(".pred_class"))
    with without_warnings():  # the page itself says when precision is undefined
        estimates = ti.metric_set(*METRICS)(decided, "class").fill_nan(None)
    tp, fp, fn, tn = map(int, ti.conf_mat(decided, "class").counts.ravel())
    return ThresholdScores(tp, fp, fn, tn, dict(estimates.select(".metric", ".estimate").rows()))
