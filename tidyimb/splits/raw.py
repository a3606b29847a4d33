"""The rows that a fit is given, and the ways in which it sets some of them aside."""

from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Ints
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.splits.split import Split


@attrs.frozen(eq=False)
class RawRows:
    """Training rows before any preprocessing."""

    frame: pl.DataFrame
    families: Ints | None = None  # shared by rows that no inner split may part: a bootstrap's copies, a group
    source: pl.DataFrame | Split | None = None  # what a fit may keep, to find these rows again

    @classmethod
    def of(cls, data: AnyFrame) -> Self:
        frame = as_frame(data)
        return cls(frame, source=frame)

    def where(self, chosen: Bools) -> Self:
        return type(self)(self.frame.filter(chosen), None if self.families is None else self.families[chosen])

    def repeated(self, counts: WeightColumn | None) -> Self:
        """One row for each case, or an inner split would take all the cases of a row at once."""
        if counts is None:
            return self
        frame, rows = counts.repeat(self.frame)
        return type(self)(frame, None if self.families is None else self.families[rows])


def classes_of_families(codes: Ints, families: Ints | None) -> tuple[Ints, Ints]:
    """The rarest of the codes in each family, by which to stratify them, and each row's family, from 0."""
    if families is None:
        return codes, np.arange(len(codes))
    order = np.argsort(np.bincount(codes)[codes], kind="stable")
    distinct, firsts = np.unique(families[order], return_index=True)
    return codes[order[firsts]], distinct.searchsorted(families)
