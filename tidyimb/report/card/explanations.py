"""What moves a fit's predictions, as means over test rows. No row's own values or reasons are kept."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tidyimb.core.random import stream_for
from tidyimb.data.frames import values_of
from tidyimb.data.summaries.columns import LevelSummary, summarise_column
from tidyimb.explain.additive import AdditiveGame
from tidyimb.explain.background import reference_rows
from tidyimb.explain.dependence import partial_dependence
from tidyimb.explain.shapley import Explainer
from tidyimb.models.predictor import Predictor
from tidyimb.report.card.description import format_values

_ROWS_IF_ADDITIVE = 2000
_ROWS, _BACKGROUND = 200, 32  # where each pair of them takes many predictions
_MOST_VARIABLES, _MOST_SHAPES, _MOST_LEVELS = 10, 3, 8
_QUANTILES = np.array([0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975])


class Explanations(NamedTuple):
    rows: int
    scale: str
    is_exact: bool
    sizes: list[tuple[str, float]]  # of each variable's mean contribution, the largest first
    shapes: dict[str, list[tuple[str, float]]]  # by variable, the mean prediction at each value


def explain_fit(fit: Predictor, test: pl.DataFrame, level: str | None, seed: int) -> Explanations | None:
    """For the class `level`. None if no variable moves the predictions."""
    if not fit.predictors:
        return None
    # A tailor only rescales the score, and would make a forest's values slow and inexact.
    explainer, most = Explainer.of(fit, test, level=level, tailor=False, seed=seed), _ROWS_IF_ADDITIVE
    if not isinstance(explainer.game, AdditiveGame):
        explainer = Explainer.of(
            fit, test, level=level, tailor=False, max_background=_BACKGROUND, exact_up_to=0, seed=seed
        )
        most = _ROWS
    rows, _ = reference_rows(fit, test, "test", most, stream_for(seed))
    found = explainer.contributions(rows)[0][:, 0]
    found = found[~np.isnan(found).any(axis=1)]
    if not found.any():
        return None
    sizes = sorted(
        zip(fit.predictors, np.abs(found).mean(axis=0).tolist(), strict=True), key=lambda each: -each[1]
    )
    sizes = [(name, size) for name, size in sizes[:_MOST_VARIABLES] if size > 0]
    shapes = {
        name: shape for name, _ in sizes[:_MOST_SHAPES] if (shape := _shape(fit, test, name, level, seed))
    }
    return Explanations(len(found), explainer.target.scale, explainer.game.is_exact, sizes, shapes)


def _shape(
    fit: Predictor, test: pl.DataFrame, name: str, level: str | None, seed: int
) -> list[tuple[str, float]]:
    """The values come from the column's summary, and so are no single row's."""
    summary = summarise_column(values_of(test, name))
    # A few instants would show no shape.
    if summary is None or not summary.is_known or summary.dtype == pl.Datetime:
        return []
    if isinstance(summary, LevelSummary):
        counts = np.array(list(summary.counts.values()))
        values = summary.at(((counts.cumsum() - counts / 2) / counts.sum())[:_MOST_LEVELS])
    else:
        values = summary.at(_QUANTILES).unique(maintain_order=True)
    means = partial_dependence(fit, test, {name: values}, level=level, seed=seed)["prediction"]
    shape = [
        (label, mean) for label, mean in zip(format_values(values), means, strict=True) if mean is not None
    ]
    return shape if len(shape) > 1 else []
