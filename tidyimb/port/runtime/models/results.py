"""Results, resamples and workflow sets, as the tables that they are in R."""

from collections.abc import Callable

import numpy as np
import polars as pl

import tidyimb as ti
from tidyimb.port.runtime.frames.nesting import list_column
from tidyimb.port.runtime.vectors.matrices import Matrix


def by_resample(table: pl.DataFrame) -> list[pl.DataFrame]:
    """A list column of results, such as `.metrics`, from the table that collects it."""
    return table.partition_by([name for name in ("id", "id2") if name in table], include_key=False)


def stored_predictions(table: pl.DataFrame) -> pl.DataFrame:
    """The `table` of `collect_predictions` as R's results hold it: the outcome first, and `.row` from 1."""
    outcome = table.columns[table.get_column_index(".row") - 1]
    return table.select(outcome, pl.exclude(outcome)).with_columns(pl.col(".row") + 1)


def workflow_rows(
    workflows: "ti.WorkflowSet", verb: Callable[[pl.DataFrame], pl.DataFrame]
) -> "ti.WorkflowSet":
    """The set after `verb` has chosen, ordered or renamed the rows of a frame with its `wflow_id`."""
    rows = verb(pl.DataFrame({"wflow_id": workflows.wflow_id, ".before": workflows.wflow_id}))
    if rows["wflow_id"].is_duplicated().any():
        raise ti.ArgumentError("Several workflows would have the same id.")
    names = dict(rows.select("wflow_id", ".before").iter_rows())
    return ti.WorkflowSet(
        *({new: part[old] for new, old in names.items() if old in part} for part in workflows._parts())
    )


def workflows_table(workflows: "ti.WorkflowSet") -> pl.DataFrame:
    """A row for each of the `workflows`, with its id. As in R, `info` holds it in a list named "workflow"."""
    info = list_column([{"workflow": [each]} for each in workflows.workflows.values()])
    return pl.DataFrame({"wflow_id": workflows.wflow_id, "info": info})


def splits_table(resamples: "ti.Resamples") -> pl.DataFrame:
    """A row for each resample, with its split and its ids."""
    return pl.DataFrame([list_column(resamples.splits).alias("splits"), *resamples.ids])


def confusion_table(confusion: "ti.ConfusionMatrix") -> Matrix:
    """The counts, with a row for each predicted class, in the order of the factor's levels."""
    order = [confusion.levels.index(level) for level in confusion.order]
    return Matrix(confusion.counts[np.ix_(order, order)], list(confusion.order), list(confusion.order))


def confusion_cells(confusion: "ti.ConfusionMatrix", name: str) -> pl.DataFrame:
    """A row for each cell of `confusion_table`, with its count in the column `name`."""
    classes = pl.col("Truth", "Prediction").cast(pl.String).cast(pl.Enum(confusion.order))
    return confusion.cells.with_columns(classes).sort("Truth", "Prediction").rename({"n": name})
