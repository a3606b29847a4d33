"""Columns concatenated into one Series, which avoids Polars' overhead per column in wide tables."""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain, zip_longest

import attrs
import numpy as np
import polars as pl
from numpy.typing import NDArray


@attrs.frozen
class StackedColumns:
    names: list[str]
    cells: pl.Series  # the columns, all of one type and height, end to end

    @classmethod
    def of(cls, columns: Iterable[pl.Series]) -> "StackedColumns":
        columns = list(columns)
        cells = pl.concat(columns, rechunk=True).alias("") if columns else pl.Series(dtype=pl.String)
        return cls([column.name for column in columns], cells)

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]], names: Mapping[int, str]) -> "StackedColumns":
        """The columns at these positions, with null for empty and absent cells."""
        columns = dict(enumerate(zip_longest(*rows)))
        absent = [None] * len(rows)
        cells = pl.Series(list(chain.from_iterable(columns.get(at, absent) for at in names)), dtype=pl.String)
        return cls(list(names.values()), cells.set(cells == "", None))

    @property
    def height(self) -> int:
        return len(self.cells) // max(len(self.names), 1)

    def with_cells(self, cells: pl.Series) -> "StackedColumns":
        return StackedColumns(self.names, cells)

    def drop(self, names: Container[str]) -> "StackedColumns":
        kept = [at for at, name in enumerate(self.names) if name not in names]
        return self if len(kept) == len(self.names) else StackedColumns.of(map(self.column, kept))

    def by_column(self, mask: pl.Series) -> NDArray[np.bool_]:
        """Reshape a mask over the cells to (columns, rows), with False for null."""
        return mask.fill_null(False).to_numpy().reshape(len(self.names), self.height)

    def any(self, mask: pl.Series) -> NDArray[np.bool_]:
        return np.asarray(self.by_column(mask).any(axis=1))

    def column(self, position: int) -> pl.Series:
        return self.cells.slice(position * self.height, self.height).alias(self.names[position])

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([self.column(position) for position in range(len(self.names))])
