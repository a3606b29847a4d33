"""Applying a threshold by hand."""

from typing import Any

import polars as pl

from tidyimb.core.checks import PROPORTION, check_type, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list
from tidyimb.data.frames import col
from tidyimb.data.levels import label_of


@public
def make_two_class_pred(
    estimate: Any, levels: Any, threshold: float = 0.5, buffer: float | tuple[float, float] | None = None
) -> Any:
    """Classes from the probability of the first of two `levels`: that level if it is at least `threshold`.

    Use it to try a threshold on predictions that you already have. To make one part of a fit, use
    :meth:`Tailor.adjust_probability_threshold`.

    Args:
        estimate: The probabilities, as a column name, a Polars expression or a vector.
        levels: The two classes, with the one whose probability is given first.
        threshold: The probability from which a row gets the first class.
        buffer: Within this distance of the threshold, or `(below, above)` it, the class is left undecided, as null.

    Returns:
        An expression for a column name or an expression, and a Series for a vector.

    >>> ti.make_two_class_pred([0.1, 0.3], ["Died", "Survived"], threshold=0.2).to_list()
    ['Survived', 'Died']
    """
    check_type("levels", levels, (list, tuple, pl.Series, pl.Enum), "two classes, the event first")
    labels = [label_of(level) for level in (levels.categories if isinstance(levels, pl.Enum) else levels)]
    if len(labels) != 2 or labels[0] == labels[1]:
        raise ArgumentError(f"`levels` must be two classes, the event first, not {format_list(labels)}.")
    PROPORTION.check("threshold", threshold)
    estimate = col(estimate) if isinstance(estimate, str) else estimate
    is_column = isinstance(estimate, pl.Expr) and estimate.meta.is_column()
    if (
        name := estimate.meta.output_name() if is_column else getattr(estimate, "name", "")
    ) == f".pred_{labels[1]}":
        raise ArgumentError(
            f"{name!r} is the probability of the second level. Put {labels[1]!r} first in `levels`."
        )
    if not isinstance(estimate, pl.Expr):
        classes = make_two_class_pred("p", labels, threshold, buffer)
        return (
            _checked(pl.Series("p", estimate, strict=False)).to_frame().select(classes.alias("")).to_series()
        )
    p = estimate.map_batches(_checked, pl.Float64, is_elementwise=True)
    if buffer is not None:
        below, above = buffer if isinstance(buffer, tuple | list) else (buffer, buffer)
        for width in (below, above):
            PROPORTION.check("buffer", width)
        p = pl.when(~p.is_between(threshold - below, threshold + above)).then(p)
    return (p >= threshold).replace_strict([True, False], labels, return_dtype=pl.Enum(labels))


def _checked(values: pl.Series) -> pl.Series:
    if (
        not values.dtype.is_numeric()
        or not (p := values.cast(pl.Float64).fill_nan(None)).is_between(0, 1).all()
    ):
        raise DataError("`estimate` must hold probabilities, between 0 and 1.")
    return p
