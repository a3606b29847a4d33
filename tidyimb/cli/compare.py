"""`tidyimb compare`: five ways to handle imbalance, side by side."""

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table

from tidyimb import datasets
from tidyimb.core.random import sample_int, set_seed
from tidyimb.metrics.class_metrics import accuracy
from tidyimb.metrics.metric import metric_set
from tidyimb.metrics.probability_metrics import brier_class, mn_log_loss, roc_auc
from tidyimb.metrics.rates import precision, recall
from tidyimb.models.linear import logistic_reg
from tidyimb.recipes.recipe import Recipe, recipe
from tidyimb.splits.initial import initial_split
from tidyimb.workflows.workflow import workflow

_METRICS = metric_set(accuracy, precision, recall, brier_class, mn_log_loss, roc_auc)


def compare() -> None:
    """Compare five ways to handle class imbalance on Haberman's survival data."""
    set_seed(427)
    split = initial_split(datasets.haberman(), strata="Survival")
    train, test = split.training(), split.testing()
    scores = {
        name: _METRICS(workflow(strategy, logistic_reg()).fit(train).augment(test), "Survival")
        for name, strategy in _strategies().items()
    }
    console = Console(highlight=False)
    console.print(f"Logistic regression on Haberman's survival data: {train.height} training rows,")
    console.print(f"{test.height} test rows. The event is 'Died'. The best of each column is bold.\n")
    console.print(_table(scores), crop=False)


def _strategies() -> dict[str, Recipe]:
    """The R lecture that this follows draws jitter plots between its recipes, and each takes a random number."""
    base = recipe("Survival ~ .")
    sample_int(2**31 - 1, 1, replace=True)
    upsample = base.step_upsample()
    sample_int(2**31 - 1, 2, replace=True)
    downsample = base.step_downsample()
    sample_int(2**31 - 1, 2, replace=True)
    return {
        "Logistic": base,
        "Oversample": upsample,
        "Undersample": downsample,
        "SMOTE": base.step_normalize().step_smote(),
        "Weighted": base.add_case_weights({"Died": 4}),
    }


def _table(scores: dict[str, pl.DataFrame]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    table.add_column("model", min_width=max(map(len, scores)))
    columns = []
    for position, metric in enumerate(_METRICS.members):
        table.add_column(metric.name, justify="right", min_width=max(len(metric.name), 9))
        values = [frame[".estimate"][position] for frame in scores.values()]
        best = max(values) if metric.direction == "maximize" else min(values)
        columns.append([f"[bold]{value:.7f}[/]" if value == best else f"{value:.7f}" for value in values])
    for row in zip(scores, *columns, strict=True):
        table.add_row(*row)
    return table
