"""The rows that a fit is given."""

from typing import Self

import attrs
import polars as pl

from tidyimb.core.arrays import Bools
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.relations import UNRELATED, RelatedBy, RowRelations


@attrs.frozen(eq=False)
class RawRows:
    """Training rows before any preprocessing."""

    frame: pl.DataFrame
    relations: RowRelations = UNRELATED

    def related(self, related_by: RelatedBy) -> Self:
        """With the groups and times that these columns give."""
        relations = self.relations.read(self.frame, related_by)
        return self if relations is self.relations else type(self)(self.frame, relations)

    def where(self, chosen: Bools) -> Self:
        return type(self)(self.frame.filter(chosen), self.relations.take(chosen))

    def case_count(self, frequencies: WeightColumn | None) -> int:
        return self.frame.height if frequencies is None else int(frequencies.read(self.frame).sum())

    def repeated(self, frequencies: WeightColumn | None) -> Self:
        """One row for each case, or an inner split would take all the cases of a row at once."""
        if frequencies is None:
            return self
        frame, rows = frequencies.repeat(self.frame)
        return type(self)(frame, self.relations.take(rows))
