"""A text column with its unique values, so that each value is parsed only once."""

import attrs
import polars as pl


@attrs.frozen
class FactorizedColumn:
    """The methods take a Series aligned with `values`."""

    cells: pl.Series
    values: pl.Series  # in order of appearance, and without a name, which Polars could take for a regex

    @classmethod
    def of(cls, cells: pl.Series) -> "FactorizedColumn":
        return cls(cells, cells.alias("").unique(maintain_order=True))

    @property
    def name(self) -> str:
        return self.cells.name

    def map_to_cells(self, results: pl.Series) -> pl.Series:
        """Map each cell to the result for its value."""
        if len(results) < len(self.cells):
            results = self.cells.alias("").replace_strict(self.values, results)
        return results.alias(self.name)

    def replace_values(self, texts: pl.Series) -> pl.Series:
        """Like `map_to_cells`, but touches only the values that change."""
        if texts.equals(self.values):
            return self.cells
        differs = texts.ne_missing(self.values)
        cells = self.cells.alias("").replace(self.values.filter(differs), texts.filter(differs))
        return cells.alias(self.name)

    def count(self, mask: pl.Series) -> int:
        """Count the non-null cells whose value is in the mask."""
        return self.cells.count() - int(self._cells_among(~mask.fill_null(False)).sum())

    def share(self, mask: pl.Series) -> float:
        """The proportion of cells whose value is in the mask, ignoring those where the mask is null."""
        if not mask.any() or mask.all():
            return float(mask.any())
        return self.count(mask) / self.count(mask.is_not_null())

    def first_row(self, mask: pl.Series) -> int:
        return int(self._cells_among(mask).arg_true()[0])

    def _cells_among(self, mask: pl.Series) -> pl.Series:
        return self.cells.alias("").is_in(self.values.filter(mask).implode())
