"""Applying a threshold by hand."""

from typing import Any

import polars as pl

from tidyimb.core.checks import PROPORTION, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import listing
from tidyimb.data.frames import col
from tidyimb.data.levels import label_of


@public
def make_two_class_pred(
    estimate: Any, levels: Any, threshold: float = 0.5, buffer: float | tuple[float, float] | None = None
) -> Any:
    """Classes from the probability of the first of two `levels`: that level if it is at least `threshold`.

    `estimate` is a column name or an expression, which gives an expression, or a vector, which gives a Series.
    Within `buffer` of the threshold, or `(below, above)` it, the class is left undecided, as null.

    >>> ti.make_two_class_pred([0.1, 0.3], ["Died", "Survived"], threshold=0.2).to_list()
    ['Survived', 'Died']
    """
    labels = [label_of(level) for level in (levels.categories if isinstance(levels, pl.Enum) else levels)]
    if isinstance(levels, str) or len(set(labels)) != 2 or len(labels) != 2:
        raise ArgumentError(f"`levels` must be two classes, the event first, not {listing(labels)}.")
    PROPORTION.check("threshold", threshold)
    if isinstance(estimate, str) and estimate.removeprefix(".pred_") == labels[1]:
        raise ArgumentError(
            f"{estimate!r} is the probability of the second level. Put {labels[1]!r} first in `levels`."
        )
    if not isinstance(estimate, str | pl.Expr):
        values = pl.Series("p", estimate, pl.Float64)
        if not values.fill_nan(None).is_between(0, 1).all():
            raise DataError("`estimate` must hold probabilities, between 0 and 1.")
        return (
            values.to_frame()
            .select(make_two_class_pred("p", labels, threshold, buffer).alias(""))
            .to_series()
        )
    p = (col(estimate) if isinstance(estimate, str) else estimate).fill_nan(None)
    if buffer is not None:
        below, above = buffer if isinstance(buffer, tuple | list) else (buffer, buffer)
        for width in (below, above):
            PROPORTION.check("buffer", width)
        p = pl.when(~p.is_between(threshold - below, threshold + above)).then(p)
    return (p >= threshold).replace_strict([True, False], labels, return_dtype=pl.Enum(labels))
