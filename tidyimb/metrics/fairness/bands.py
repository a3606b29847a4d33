"""The groups that a check of fairness compares, with numbers cut into bands."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from tidyimb.core.checks import Number, check_type
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list, suggestion
from tidyimb.data.frames import pick, require_columns, values_of
from tidyimb.data.levels import label_of, labelled

Breaks: TypeAlias = Sequence[float] | Mapping[str, Sequence[float]]

_MAX_NUMERIC_GROUPS = 20  # a numeric column with more values than this is a measurement, not a set of codes


def cut_into_bands(frame: pl.DataFrame, by: Sequence[str], breaks: Breaks | None) -> pl.DataFrame:
    """The columns `by`, with those that have breaks as Enums of bands."""
    require_columns(frame.columns, by)
    columns = pick(frame, by).get_columns()
    cuts = _breaks_by_column(columns, breaks)
    for values in columns:
        is_plain_number = values.dtype.is_numeric() and values.name not in cuts
        if is_plain_number and (count := values_of(frame, values.name).n_unique()) > _MAX_NUMERIC_GROUPS:
            raise DataError(
                f"Column {values.name!r} has {count:,} different numbers. Cut it into bands with breaks=, "
                "or make it a factor() if each is a group."
            )
    return pl.DataFrame(
        [_bands(values, cuts[values.name]) if values.name in cuts else values for values in columns]
    )


def group_names(labels: pl.DataFrame) -> list[str]:
    return [
        ", ".join("missing" if value is None else label_of(value) for value in row) for row in labels.rows()
    ]


def _breaks_by_column(columns: Sequence[pl.Series], breaks: Breaks | None) -> Mapping[str, Sequence[float]]:
    names = [values.name for values in columns]
    if breaks is None:
        return {}
    if isinstance(breaks, Mapping):
        for name in breaks:
            if name not in names:
                raise ArgumentError(
                    f"`breaks` names {name!r}, which is not in `by`. {suggestion(name, names)}"
                )
        return breaks
    numeric = [values.name for values in columns if values.dtype.is_numeric()]
    if len(numeric) != 1:
        raise ArgumentError(
            f"A list of `breaks` needs one numeric column in `by`, but {format_list(names)} has {len(numeric)}. "
            'Say which to cut, as in {"age": [40, 65]}.'
        )
    return {numeric[0]: breaks}


def _bands(values: pl.Series, breaks: Sequence[float]) -> pl.Series:
    if not values.dtype.is_numeric():
        raise DataError(f"Column {values.name!r} is {values.dtype}, but only numbers can be cut at `breaks`.")
    check_type("breaks", breaks, (list, tuple, range, np.ndarray, pl.Series), "a list such as [40, 65]")
    cuts = [cut for cut in breaks if cut not in (-math.inf, math.inf)]  # the outer bands are open anyway
    for cut in cuts:
        Number().check("each of breaks", cut)
    if not cuts or any(low >= high for low, high in itertools.pairwise(cuts)):
        raise ArgumentError(f"`breaks` must be one or more increasing numbers, not {list(breaks)}.")
    ends = [label_of(cut) for cut in cuts]
    names = [f"<{ends[0]}", *(f"{low} to <{high}" for low, high in itertools.pairwise(ends)), f"{ends[-1]}+"]
    precision = np.float32 if values.dtype == pl.Float32 else np.float64  # so that 0.7 is on the break 0.7
    numbers = values.alias("values").cast(pl.Float64).to_numpy()
    codes = np.array(cuts, precision).searchsorted(numbers, "right")
    return labelled(values.name, np.where(np.isnan(numbers), -1, codes), names)
