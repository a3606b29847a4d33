"""Groups made of the copies of a row."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Ints
from tidyimb.core.checks import Number, check_type, public
from tidyimb.core.errors import ArgumentError
from tidyimb.data.frames import AnyFrame, as_frame, pick, require_columns
from tidyimb.data.relations import group_ids_of

_ODD_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_AT_MOST = Number(at_least=1, whole=True, optional=True)


@public
def add_copy_groups(
    data: AnyFrame,
    ignore: str | Sequence[str] = (),
    *,
    group: str | None = None,
    at_most: int | None = None,
    name: str = "copy_group",
) -> pl.DataFrame:
    """Add a column whose value is shared by the copies of a row, so that a grouped split keeps them together.

    A model that was trained on one copy and is scored on another looks better than it is.

    Args:
        data: The rows.
        ignore: Columns in which copies may differ, such as a row number or the outcome.
        group: A column such as the patient. Its rows share a value too, and so do two groups that hold copies of
            one row. A blank is a group of its own.
        at_most: A row that occurs more often than this is taken for a common case, and not for copies.
        name: Of the new column, which counts from 0. Leave it out of the predictors.

    >>> rows = pl.DataFrame({"line": [1, 2, 3, 4], "x": [0.5, 0.7, 0.5, 0.9], "who": list("abcc")})
    >>> ti.add_copy_groups(rows, ["line", "who"])["copy_group"].to_list()
    [0, 1, 0, 2]
    >>> ti.add_copy_groups(rows, "line", group="who")["copy_group"].to_list()
    [0, 1, 0, 0]
    """
    check_type("ignore", ignore, (str, list, tuple), "a list of names")
    check_type("name", name, str, "the name of the new column")
    _AT_MOST.check("at_most", at_most)
    frame, ignored = as_frame(data), [ignore] if isinstance(ignore, str) else list(ignore)
    require_columns(frame.columns, ignored)
    if name in frame.columns:
        raise ArgumentError(f"The data already have a column {name!r}. Pass another `name`.")
    compared = [column for column in frame.columns if column not in (*ignored, group)]
    if not compared:
        raise ArgumentError("No column is left in which to compare the rows. Name fewer in `ignore`.")
    linked = first_copies(pick(frame, compared))
    if at_most is not None:
        linked = np.where(np.bincount(linked)[linked] > at_most, np.arange(frame.height), linked)
    if group is not None:
        linked = _joined(group_ids_of(frame, group), linked)
    added = pl.Series(name, linked)
    return frame.with_columns(pl.Series(name, group_ids_of(added.to_frame(), name)))


def first_copies(frame: pl.DataFrame) -> Ints:
    """For each row, the position of the first that equals it."""
    first = np.arange(frame.height)
    suspects = first[_may_repeat(frame)]  # comparing whole rows takes three copies of them
    rows = frame[suspects].to_struct().to_frame("row").with_row_index()
    first[suspects] = suspects[rows.select(pl.col("index").min().over("row")).to_series().to_numpy()]
    return first


def _may_repeat(frame: pl.DataFrame) -> Bools:
    """Whether another row has the same hash."""
    hashes = np.zeros(frame.height, np.uint64)
    for column in frame.get_columns():
        if not column.dtype.is_nested() and column.dtype != pl.Object:
            hashes = hashes * _ODD_FACTOR + column.alias("values").hash().to_numpy()
    repeats: Bools = pl.Series(hashes).is_duplicated().to_numpy()
    return repeats


def _joined(groups: Ints, first_copy: Ints) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = len(groups)
    links = coo_array((np.ones(rows, dtype=bool), (groups, groups[first_copy])), shape=(rows, rows))
    joined: Ints = connected_components(links.tocsr(), directed=False)[1][groups].astype(np.int64)
    return joined
