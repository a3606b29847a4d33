"""How training rows are related, which decides how a fit may split them."""

from typing import Self

import attrs

from tidyimb.core.arrays import Bools, Ints


@attrs.frozen(eq=False)
class RowRelations:
    """Each field has a number for every row, or is None if the rows are not related in that way."""

    group_ids: Ints | None = None  # shared by the rows of one patient or customer
    times: Ints | None = None  # larger for later rows
    source_row_ids: Ints | None = None  # shared by a bootstrap's or a sampler's copies of one raw row

    @property
    def unit_ids(self) -> Ints | None:
        """Shared by the rows that no split may separate. Copies of a row are in its group."""
        return self.source_row_ids if self.group_ids is None else self.group_ids

    def take(self, rows: Ints | Bools) -> Self:
        if self.unit_ids is None and self.times is None:
            return self
        return type(self)(*(None if ids is None else ids[rows] for ids in attrs.astuple(self, recurse=False)))


UNRELATED = RowRelations()
