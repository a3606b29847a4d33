"""Results and workflow sets, as the tables that they are in R."""

from collections.abc import Callable

import polars as pl

import tidyimb as ti


def by_resample(table: pl.DataFrame) -> list[pl.DataFrame]:
    """A list column of results, such as `.metrics`, from the table that collects it."""
    return table.partition_by([name for name in ("id", "id2") if name in table], include_key=False)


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
