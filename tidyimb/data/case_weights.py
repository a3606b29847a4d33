"""Case weights that are held in a column."""

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text, pluralize
from tidyimb.data.frames import values_of


@saved_as("weights.column")
@attrs.frozen(repr=False)
class WeightColumn:
    column: str = attrs.field()
    is_frequency: bool = False

    @column.validator
    def _check(self, _attribute: object, value: object) -> None:
        check_type("column", value, str, "the name of the column that holds the weights")

    def read(self, frame: pl.DataFrame) -> Floats:
        values = values_of(frame, self.column)
        if not values.dtype.is_numeric():
            raise DataError(f"The weights in {self.column!r} must be numbers, not {values.dtype}.")
        weights = values.cast(pl.Float64).to_numpy()
        valid = np.isfinite(weights) & (weights >= 0)
        if self.is_frequency:
            valid &= weights == np.round(weights)
        if not valid.all():
            raise DataError(
                f"The weights in {self.column!r} must be {'whole' if self.is_frequency else 'finite'} numbers "
                f"of 0 or more. Found {values[int(valid.argmin())]}, and {pluralize((~valid).sum(), 'bad row')} in all."
            )
        if len(weights) and not weights.any():
            raise DataError(f"The weights in {self.column!r} are all 0, in the data or in one group of them.")
        return weights

    def repeat(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
        """One row of weight 1 for each case that is counted, and the row of `frame` behind each."""
        counts = self.read(frame)
        check_size(float(counts.sum()), frame.width, "Frequency weights stand for repeated rows here.")
        rows = np.repeat(np.arange(frame.height), counts.astype(np.int64))
        return frame[rows].with_columns(pl.lit(1, frame.schema[self.column]).alias(self.column)), rows

    def __repr__(self) -> str:
        return call_text("frequency_weights" if self.is_frequency else "importance_weights", self.column)


@public
def importance_weights(column: str) -> WeightColumn:
    """Take from a column the weights that say how much each row matters to the model's fit.

    Steps such as :meth:`Recipe.step_normalize` ignore them, and so do the metrics in resampling. The column is
    never a predictor, and new data need not have it. A plain column name in `add_case_weights` means the same. For
    counts of identical cases, use :func:`frequency_weights`.

    Args:
        column: The name of a column of finite numbers, none below 0.

    Returns:
        Weights for the `add_case_weights` of a recipe or a workflow.

    >>> rows = pl.DataFrame({"x": [0, 4], "w": [3, 1]})
    >>> rec = ti.recipe("~ x + w", rows).add_case_weights(ti.importance_weights("w"))
    >>> rec.step_center("x").prep().tidy(1)["value"].item()  # the plain mean
    2.0
    """
    return WeightColumn(column)


@public
def frequency_weights(column: str) -> WeightColumn:
    """Take from a column the number of identical cases that each row stands for.

    Steps, samplers and the model behave as if each row were repeated so often, which they do not for
    :func:`importance_weights`. The column is never a predictor, and new data need not have it.

    Args:
        column: The name of a column of whole numbers, none below 0.

    Returns:
        Weights for the `add_case_weights` of a recipe or a workflow.

    >>> rows = pl.DataFrame({"x": [0, 4], "n": [3, 1]})
    >>> rec = ti.recipe("~ x + n", rows).add_case_weights(ti.frequency_weights("n"))
    >>> rec.step_center("x").prep().tidy(1)["value"].item()  # the mean of 0, 0, 0 and 4
    1.0
    """
    return WeightColumn(column, is_frequency=True)
