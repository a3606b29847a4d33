"""What a fit is made of, and what its data are like. Columns are described only by their summaries."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from tidyimb.data.frames import values_of
from tidyimb.data.spreadsheet import duration_text
from tidyimb.data.summaries.columns import ColumnSummary, LevelSummary, from_numbers, summarise_column
from tidyimb.models.fitted import ModelFit
from tidyimb.models.predictor import Predictor
from tidyimb.report.card.rows import relations_of
from tidyimb.report.parts.advice import format_share
from tidyimb.stacking.fitted import StackFit
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.summarising import summary_of

_MOST_LEVELS = 3


class Column(NamedTuple):
    name: str
    training: str
    test: str


def describe_fit(fit: Predictor) -> Iterator[tuple[str, str]]:
    """Steps are only named: what they have learned may hold values of single rows."""
    if isinstance(fit, StackFit):
        members = (f"{name} ({model}, weight {weight:.2g})" for name, model, weight in fit.tidy().rows())
        yield "Model", f"A stack that blends {', '.join(members)}"
    elif isinstance(fit, WorkflowFit | ModelFit):
        spec = fit.extract_spec_parsnip() if isinstance(fit, WorkflowFit) else fit.spec
        yield "Model", str(spec).rsplit("  # ", 1)[0]
    else:
        yield "Model", type(fit).__name__
    if isinstance(fit, WorkflowFit):
        if fit.recipe is not None and fit.recipe.steps:
            yield "Steps", ", ".join(each.step.title for each in fit.recipe.steps)
        for weights in filter(None, (fit.workflow.weight_column, fit.workflow.weight_scheme)):
            yield "Case weights", repr(weights)
    if related_by := relations_of(fit):
        yield "Related rows", f"In training, rows were held out {related_by.describe()}"
    if summary := summary_of(fit):
        yield "Fitted with", ", ".join(f"{name} {version}" for name, version in summary.versions.items())


def describe_columns(fit: Predictor, test: pl.DataFrame) -> list[Column]:
    trained = summary.columns if (summary := summary_of(fit)) else {}
    return [
        Column(name, _describe(trained.get(name)), _describe(summarise_column(values_of(test, name))))
        for name in fit.predictors
    ]


def format_values(values: pl.Series) -> list[str]:
    """Values from a summary, which are approximate."""
    if values.dtype == pl.Duration:
        return values.to_frame("values").select(duration_text(pl.col("values"))).to_series().to_list()
    if values.dtype == pl.Datetime:
        days_differ = values.dt.date().n_unique() == len(values)
        return values.dt.strftime("%Y-%m-%d" if days_differ else "%Y-%m-%d %H:%M").to_list()
    if values.dtype.is_float():
        return _format_floats(values.to_list())
    return [str(value) for value in values]


def _format_floats(values: list[float]) -> list[str]:
    """Three digits, or as many as tell the values apart, as for latitudes. No whole digit is dropped."""
    for digits in range(3, 16):
        rounded = [
            round(value) if abs(value) >= 10**digits else float(f"{value:.{digits}g}") for value in values
        ]
        if len(set(rounded)) == len(set(values)):
            break
    return [f"{value:,.15g}" for value in rounded]


def _describe(column: ColumnSummary | None) -> str:
    if column is None:
        return ""
    if not column.is_known:
        parts = ["no common value"] * (column.missing < column.rows)
    elif isinstance(column, LevelSummary):
        shown = list(column.counts.items())[:_MOST_LEVELS]
        parts = [f"{level} {format_share(count / column.rows)}" for level, count in shown]
        parts += [f"{column.distinct - len(shown):,} more"] * (column.distinct > len(shown))
    elif len(column.cuts) <= _MOST_LEVELS and sum(column.equal) == column.rows - column.missing:
        # A few numbers, such as 0 and 1.
        labels = format_values(from_numbers(np.array(column.cuts), column.dtype))
        shares = (format_share(count / column.rows) for count in column.equal)
        parts = [f"{share} are {label}" for label, share in zip(labels, shares, strict=True)]
    else:
        low, median, high = format_values(column.at(np.array([0.05, 0.5, 0.95])))
        parts = [f"{median} ({low} to {high})"]
    return ", ".join(parts + [f"{format_share(column.missing / column.rows)} missing"] * bool(column.missing))
