"""R's matrices of numbers, such as a table of coefficients."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import ArgumentError
from tidyimb.core.limits import check_size
from tidyimb.port.runtime.display.writing import text
from tidyimb.port.runtime.vectors.base import format_numbers, unlist
from tidyimb.port.runtime.vectors.parts import existing_positions

_MAX_PRINTED_ROWS = 100


@attrs.frozen(eq=False, repr=False)
class Matrix:
    """A NumPy array of `values`, with NaN for NA, whose `rows` and `columns` may have names.

    >>> Matrix.filled([1, 2, 3, 4], nrow=2).named(columns=["a", "b"])
         a b
    [1,] 1 3
    [2,] 2 4
    """

    values: Floats
    rows: list[str] | None = None
    columns: list[str] | None = None

    @classmethod
    def filled(cls, data: Any = None, nrow: Any = None, ncol: Any = None, byrow: bool = False) -> Self:
        """R's matrix(), which recycles `data` down each column, or along each row if `byrow`."""
        numbers = _numbers(data)
        height = int(nrow) if nrow is not None else math.ceil(len(numbers) / (ncol or 1))
        width = int(ncol) if ncol is not None else math.ceil(len(numbers) / height)
        check_size(height, width, "Make a smaller matrix.")
        return cls(np.resize(numbers, height * width).reshape((height, width), order="C" if byrow else "F"))

    @classmethod
    def of_columns(cls, columns: Any, rows: Sequence[str] | None = None) -> Self:
        """From a frame, or from a list or dict of vectors. Named vectors also name the `rows`."""
        columns = columns.to_dict() if isinstance(columns, pl.DataFrame) else columns
        names, parts = (
            (list(columns), list(columns.values())) if isinstance(columns, Mapping) else (None, columns)
        )
        rows = list(parts[0]) if isinstance(parts[0], dict) else rows
        return cls(np.column_stack([_numbers(part) for part in parts]), list(rows) if rows else None, names)

    @classmethod
    def side_by_side(cls, *parts: "Matrix") -> Self:
        """R's cbind(), which repeats a part that has one row."""
        height = max(len(part.values) for part in parts)
        values = np.hstack([np.broadcast_to(part.values, (height, part.values.shape[1])) for part in parts])
        names = [name for part in parts for name in part.columns or [""] * part.values.shape[1]]
        rows = next((part.rows for part in parts if part.rows and len(part.rows) == height), None)
        return cls(values, rows, names if any(names) else None)

    def named(self, rows: list[Any] | None = None, columns: list[Any] | None = None) -> Self:
        """With new names for the `rows` or the `columns`."""
        for names, size in zip((rows, columns), self.values.shape, strict=True):
            if names is not None and len(names) != size:
                raise ArgumentError(f"{size:,} names are needed, not {len(names):,}.")
        rows, columns = (names and [text(name) for name in names] for names in (rows, columns))
        return attrs.evolve(self, rows=rows or self.rows, columns=columns or self.columns)

    def at(self, rows: Any = ..., columns: Any = ...) -> Self:
        """R's m[rows, columns, drop = FALSE]. An index of `...` is all of them."""
        down, across = self._positions(rows, columns)
        return type(self)(
            self.values[np.ix_(down, across)],
            self.rows and [self.rows[at] for at in down],
            self.columns and [self.columns[at] for at in across],
        )

    def with_cells(self, rows: Any, columns: Any, new: Any) -> Self:
        """R's `m[rows, columns] <- new`."""
        (down, across), values, numbers = self._positions(rows, columns), self.values.copy(), _numbers(new)
        if not len(numbers) or len(down) * len(across) % len(numbers):
            raise ArgumentError(f"{len(numbers):,} values cannot fill {len(down) * len(across):,} places.")
        values[np.ix_(down, across)] = np.resize(numbers, (len(across), len(down))).T
        return attrs.evolve(self, values=values)

    def flat(self) -> pl.Series:
        """The values, one column after another."""
        return pl.Series(self.values.ravel(order="F"), nan_to_null=True)

    def map(self, function: Callable[[pl.Series], pl.Series]) -> Self:
        """With a `function` of each value applied."""
        return attrs.evolve(
            self, values=_numbers(function(self.flat())).reshape(self.values.shape, order="F")
        )

    def transpose(self) -> Self:
        """R's t()."""
        return type(self)(self.values.T, self.columns, self.rows)

    def to_frame(self, rownames: str | None = None) -> pl.DataFrame:
        """As a frame, with the rows' names in a first column called `rownames`."""
        names = [name or f"V{at}" for at, name in enumerate(self.columns or [""] * self.values.shape[1], 1)]
        df = pl.DataFrame(self.values, names, orient="row", nan_to_null=True)
        return df.insert_column(0, pl.Series(rownames, self.rows)) if rownames and self.rows else df

    def __matmul__(self, other: "Matrix") -> Self:
        return type(self)(self.values @ other.values, self.rows, other.columns)

    def __repr__(self) -> str:
        shown = self.values[:_MAX_PRINTED_ROWS]
        labels = ["", *(self.rows or [f"[{at + 1},]" for at in range(len(shown))])[: len(shown)]]
        names = self.columns or [f"[,{at + 1}]" for at in range(shown.shape[1])]
        columns = [
            [name, *format_numbers(pl.Series(values, nan_to_null=True))]
            for name, values in zip(names, shown.T, strict=True)
        ]
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        lines = map(
            " ".join, zip([each.ljust(max(map(len, labels))) for each in labels], *padded, strict=True)
        )
        hidden = len(self.values) - len(shown)
        return "\n".join(lines) + f"\n... and {hidden:,} more rows" * bool(hidden)

    def _positions(self, rows: Any, columns: Any) -> list[list[int]]:
        return [
            list(range(size)) if index is ... else existing_positions(index, size, names)
            for index, size, names in zip(
                (rows, columns), self.values.shape, (self.rows, self.columns), strict=True
            )
        ]


def _numbers(values: Any) -> Floats:
    if isinstance(values, Matrix | np.ndarray):
        return np.ravel(values.values if isinstance(values, Matrix) else values, order="F").astype(float)
    if (series := unlist(values)).dtype in (pl.String, pl.Enum):
        raise ArgumentError("A ported matrix holds only numbers, but it is given text or a factor.")
    return series.cast(float).to_numpy()
