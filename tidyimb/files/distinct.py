"""A column of text by its distinct values, so that each is looked at only once."""

import attrs
import polars as pl


@attrs.frozen
class Distinct:
    """The methods take a Series that runs beside `values`."""

    cells: pl.Series
    values: pl.Series  # in order of appearance, and without a name, which Polars could take for a pattern

    @classmethod
    def of(cls, cells: pl.Series) -> "Distinct":
        return cls(cells, cells.alias("").unique(maintain_order=True))

    @property
    def name(self) -> str:
        return self.cells.name

    def spread(self, results: pl.Series) -> pl.Series:
        """Each cell's result."""
        if len(results) < len(self.cells):
            results = self.cells.alias("").replace_strict(self.values, results)
        return results.alias(self.name)

    def rewritten(self, texts: pl.Series) -> pl.Series:
        """Like `spread`, for texts of which few or none differ from the values."""
        if texts.equals(self.values):
            return self.cells
        differs = texts.ne_missing(self.values)
        return (
            self.cells.alias("").replace(self.values.filter(differs), texts.filter(differs)).alias(self.name)
        )

    def count(self, is_so: pl.Series) -> int:
        """Of the cells that are not null."""
        return self.cells.count() - int(self._cells_among(~is_so.fill_null(False)).sum())

    def share(self, is_so: pl.Series) -> float:
        """Of the cells for which the test is not null."""
        if not is_so.any() or is_so.all():
            return float(is_so.any())
        return self.count(is_so) / self.count(is_so.is_not_null())

    def first_row(self, is_so: pl.Series) -> int:
        return int(self._cells_among(is_so).arg_true()[0])

    def _cells_among(self, is_so: pl.Series) -> pl.Series:
        return self.cells.alias("").is_in(self.values.filter(is_so).implode())
