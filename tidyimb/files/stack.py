"""Many columns as one, since a call to Polars costs more than a short column does."""

from collections.abc import Iterable

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray


@attrs.frozen
class Stack:
    names: list[str]
    cells: pl.Series  # the columns, all of one type and height, end to end

    @classmethod
    def of(cls, columns: Iterable[pl.Series]) -> "Stack":
        columns = list(columns)
        cells = pl.concat(columns, rechunk=True).alias("") if columns else pl.Series(dtype=pl.String)
        return cls([column.name for column in columns], cells)

    @property
    def height(self) -> int:
        return len(self.cells) // max(len(self.names), 1)

    def holding(self, cells: pl.Series) -> "Stack":
        return Stack(self.names, cells)

    def by_column(self, is_so: pl.Series) -> NDArray[np.bool_]:
        """A test of each cell, with a row for each column. Null is false."""
        return is_so.fill_null(False).to_numpy().reshape(len(self.names), self.height)

    def any(self, is_so: pl.Series) -> NDArray[np.bool_]:
        return np.asarray(self.by_column(is_so).any(axis=1))

    def column(self, position: int) -> pl.Series:
        return self.cells.slice(position * self.height, self.height).alias(self.names[position])
