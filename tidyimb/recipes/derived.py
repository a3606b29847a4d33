"""Base classes and helpers for the steps that compute numeric columns."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.data.frames import number, with_columns
from tidyimb.data.matrices import floats_of
from tidyimb.recipes.step import FittedStep


def numbered(prefix: str, count: int) -> list[str]:
    """Names padded with zeros, as R pads them, so that they sort.

    >>> numbered("PC", 10)[::9]
    ['PC01', 'PC10']
    """
    return [f"{prefix}{index:0{len(str(count))}}" for index in range(1, count + 1)]


def long_table(values: Mapping[str, Sequence[Any]], column: str = "value") -> dict[str, Any]:
    """A `tidy` table with a row for each of each term's values."""
    return {"terms": [term for term, its in values.items() for _ in its], column: [*chain(*values.values())]}


def finite_floats(values: pl.Series) -> Floats:
    """With NaN for null and for infinite values."""
    x = floats_of(values)
    return np.where(np.isinf(x), np.nan, x)


def where_infinite(names: Iterable[str]) -> Mapping[str, pl.Expr]:
    return {name: number(name).is_infinite() for name in names}


class FittedArithmetic(FittedStep):
    """Replaces each of its columns by a function of that column alone.

    It uses NumPy because Polars divides by multiplying with the reciprocal, except in a frame of one row. A
    result's last digit would then depend on the batch, and `step_range` would miss its maximum.
    """

    columns: list[str]

    def compute(self, position: int, x: Floats) -> Floats:
        """The results for the column at `position` in `columns`. NaN stands for null."""
        raise NotImplementedError

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        with np.errstate(all="ignore"):
            replaced = [
                pl.Series(name, self.compute(position, floats_of(frame.get_column(name))), nan_to_null=True)
                for position, name in enumerate(self.columns)
            ]
        return with_columns(frame, replaced)


class FittedExpansion(FittedStep):
    """Expands each of its columns into several basis functions of that column."""

    names: dict[str, list[str]]  # of the new columns, by their source
    keep_original_cols: bool

    def basis(self, name: str, x: Floats) -> Floats:
        """A row for each new column. NaN stands for null."""
        raise NotImplementedError

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        added = []
        for name, new_names in self.names.items():
            with np.errstate(all="ignore"):
                basis = self.basis(name, finite_floats(frame.get_column(name)))
            added += [
                pl.Series(new, row, nan_to_null=True) for new, row in zip(new_names, basis, strict=True)
            ]
        return with_columns(frame, added, without=() if self.keep_original_cols else self.names)

    def undefined(self) -> Mapping[str, pl.Expr]:
        return where_infinite(self.names)

    def lineage(self) -> Mapping[str, list[str]]:
        return {new: [name] for name, names in self.names.items() for new in names}
