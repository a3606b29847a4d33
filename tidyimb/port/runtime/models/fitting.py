"""What R does to the rows and to the random stream when it fits a model."""

from typing import Any

import polars as pl
import polars.selectors as cs

import tidyimb as ti

SPARSE_ENGINES = ("glmnet", "ranger", "xgboost", "lightgbm", "LiblineaR", "parsnip")
_ROWS_CHECKED = 1000
_MICROSECONDS = 1e6


def fit_workflow(workflow: "ti.Workflow", data: pl.DataFrame, *args: Any, **options: Any) -> "ti.WorkflowFit":
    """`workflow.fit(data)`, after the draws with which R samples a recipe's rows to see if they are sparse."""
    recipe = workflow.extract_preprocessor()
    is_recipe = (
        isinstance(recipe, ti.Recipe) and recipe.data is not None
    )  # add_variables() makes one without rows
    if is_recipe and workflow.extract_spec_parsnip().engine in SPARSE_ENGINES:
        rows = len(recipe.data) or len(data)  # type: ignore[union-attr, arg-type]
        ti.sample_int(rows, min(rows, _ROWS_CHECKED))
    return workflow.fit(data, *args, **options)


def with_tree_draws(fit: Any) -> Any:
    """The `fit`. For a decision tree, this takes the draws with which rpart shuffles its rows into folds."""
    if fit.extract_spec_parsnip().name == "decision_tree":
        ti.sample_int(round(fit.extract_fit_engine().nodes(0)[0].size))
    return fit


def finalized(workflow: "ti.Workflow", parameters: Any) -> "ti.Workflow":
    """`workflow.finalize_workflow(parameters)`. As in R, a workflow without tune() stays as it is."""
    return workflow.finalize_workflow(parameters) if len(workflow.extract_parameter_set_dials()) else workflow


def dates_as_numbers(source: Any) -> Any:
    """A frame with its dates as days, and its date-times as seconds, since 1970. R's models take them so.

    A recipe gets a last step that does this to the predictors.
    """
    if isinstance(source, pl.DataFrame):
        return source.with_columns(_days(cs.date()), _seconds(cs.datetime()))
    for kind, selector, convert in (("days", cs.date(), _days), ("seconds", cs.datetime(), _seconds)):
        if names := source.data.select(selector).columns:
            source = source.step_mutate_at(ti.any_of(names) & ti.all_predictors(), fn=convert, id=kind)
    return source


def _days(dates: pl.Expr) -> pl.Expr:
    return dates.cast(pl.Float64)


def _seconds(times: pl.Expr) -> pl.Expr:
    return times.dt.epoch("us") / _MICROSECONDS
