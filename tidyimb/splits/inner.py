"""The one way in which a fit splits its own training rows: for early stopping, tailors, encodings and the like."""

from collections.abc import Callable, Iterator

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Ints, rows_by_code
from tidyimb.core.random import Stream
from tidyimb.data.relations import RowRelations
from tidyimb.splits.folds import assign_folds


@attrs.frozen(eq=False)
class InnerSplits:
    """The rows fall into blocks. Each split holds out one block, and trains on some or all of the others."""

    blocks: Ints  # each row's
    trained_on: Bools  # for each block, the blocks from which it is predicted; none if it is never held out

    def __iter__(self) -> Iterator[tuple[Bools, Bools]]:
        """Each split's training rows and held-out rows. Together they need not be all the rows."""
        for block in self.held_out_blocks:
            yield self.trained_on[block][self.blocks], self.blocks == block

    def __len__(self) -> int:
        return len(self.held_out_blocks)

    @property
    def held_out_blocks(self) -> Ints:
        has_rows = np.bincount(self.blocks, minlength=len(self.trained_on)) > 0
        return np.flatnonzero(has_rows & (self.trained_on @ has_rows))


def inner_splits(
    classes: Ints,
    relations: RowRelations,
    stream: Stream,
    *,
    folds: int = 1,
    share: float | None = None,
    assign: Callable[[list[Ints], int, Stream], Ints] = assign_folds,
) -> InnerSplits:
    """Hold out each of so many `folds` in turn, or else one `share` of the rows.

    Groups and copies stay whole. Rows with times are held out only from earlier ones, and others are drawn at random
    within their `classes`, which are codes from 0. `assign` spreads those over the folds.
    """
    if relations.times is not None:
        cuts = np.arange(1, folds + 1) / (folds + 1) if share is None else np.array([1 - share])
        return InnerSplits(_blocks_in_time(relations, cuts.tolist()), np.tri(len(cuts) + 1, k=-1, dtype=bool))
    unit_classes, units = _units(classes, relations.unit_ids)
    strata = rows_by_code(unit_classes, unit_classes.max(initial=0) + 1)
    if share is None:
        return InnerSplits(assign(strata, folds, stream)[units], ~np.eye(folds, dtype=bool))
    is_held = np.zeros(len(unit_classes), np.int64)
    for members in strata:  # each class keeps a row for training
        size = min(max(round(share * len(members)), 1), max(len(members) - 1, 0))
        is_held[members] = stream.chosen(len(members), size)
    return InnerSplits(is_held[units], np.tri(2, k=-1, dtype=bool))


def unsplittable_classes(classes: Ints, relations: RowRelations, count: int) -> Ints:
    """The codes of which no row can be held out, because one group, or one row and its copies, has them all."""
    units = relations.unit_ids
    distinct = classes if units is None else np.unique(units * count + classes) % count
    return np.flatnonzero(np.bincount(distinct, minlength=count) < 2)


def _units(classes: Ints, unit_ids: Ints | None) -> tuple[Ints, Ints]:
    """The rarest class in each unit, by which to stratify the units, and each row's unit, from 0."""
    if unit_ids is None:
        return classes, np.arange(len(classes))
    order = np.argsort(np.bincount(classes)[classes], kind="stable")
    distinct, firsts = np.unique(unit_ids[order], return_index=True)
    return classes[order[firsts]], distinct.searchsorted(unit_ids)


def _blocks_in_time(relations: RowRelations, cuts: list[float]) -> Ints:
    """Cut at these quantiles. Rows of one time stay together, and a group goes with its latest row."""
    times, units = relations.times, relations.unit_ids
    assert times is not None
    if units is not None:
        latest = np.full(units.max() + 1, times.min())
        np.maximum.at(latest, units, times)
        times = latest[units]
    return np.searchsorted(np.quantile(times, cuts, method="lower"), times)
