"""Many columns as one, since a call to Polars costs more than a short column does."""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain, zip_longest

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

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], names: Mapping[int, str]) -> "Stack":
        """The columns at these positions, with null for empty and absent cells."""
        columns = dict(enumerate(zip_longest(*rows)))
        absent = [None] * len(rows)
        cells = pl.Series(list(chain.from_iterable(columns.get(at, absent) for at in names)), dtype=pl.String)
        return cls(list(names.values()), cells.set(cells == "", None))

    @property
    def height(self) -> int:
        return len(self.cells) // max(len(self.names), 1)

    def holding(self, cells: pl.Series) -> "Stack":
        return Stack(self.names, cells)

    def excluding(self, names: Container[str]) -> "Stack":
        kept = [at for at, name in enumerate(self.names) if name not in names]
        return self if len(kept) == len(self.names) else Stack.of(map(self.column, kept))

    def by_column(self, is_so: pl.Series) -> NDArray[np.bool_]:
        """A test of each cell, with a row for each column. Null is false."""
        return is_so.fill_null(False).to_numpy().reshape(len(self.names), self.height)

    def any(self, is_so: pl.Series) -> NDArray[np.bool_]:
        return np.asarray(self.by_column(is_so).any(axis=1))

    def column(self, position: int) -> pl.Series:
        return self.cells.slice(position * self.height, self.height).alias(self.names[position])

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([self.column(position) for position in range(len(self.names))])
