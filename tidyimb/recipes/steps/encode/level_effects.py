"""What the outcome is like at each level, shrunk towards what it is like overall. It serves any kind of outcome."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.core.saved import saved_as
from tidyimb.data.relations import RowRelations
from tidyimb.numerics.encodings import Pooled
from tidyimb.recipes.steps.encode.target_encoding import assign_round_robin
from tidyimb.splits.inner import inner_splits

_FOLDS = 5
_PRIOR_EVENTS, _PRIOR_ROWS = 2, 10  # that each level is given, for a class and for an amount
_MOST_CLASSES = 10


@saved_as("encoding.effects")
@attrs.frozen(eq=False)
class LevelEffects:
    """For each pooled column, a table with a row for each slot and a column for each of `effect_count`."""

    tables: list[Floats]

    @classmethod
    def learn(
        cls, pooled: Sequence[Pooled], x: Floats, y: Floats, classes: int, relations: RowRelations, seed: int
    ) -> tuple[Self, Floats]:
        """With the effects for these rows themselves. Each comes from other rows, or it would give its outcome away.

        `y` holds positions among so many `classes`, or amounts if there are none. It may have NaN.
        """
        if not pooled:
            return cls([]), np.empty((len(x), 0))
        targets, known = _targets(y, classes), ~np.isnan(y)
        splits = _folds(np.nan_to_num(y, nan=-1).astype(np.int64) if classes else known - 1, relations, seed)
        tables, own = [], np.zeros((len(pooled), len(x), len(targets)))
        for column, effects in zip(pooled, own, strict=True):
            slots, count = column.slots(x), len(column.common) + 1
            tables.append(_table(slots[known], count, targets[:, known], classes))
            for training, held in splits:
                used = training & known
                effects[held] = _table(slots[used], count, targets[:, used], classes)[slots[held]]
        return cls(tables), np.hstack(list(own))

    def apply(self, pooled: Sequence[Pooled], x: Floats) -> Floats:
        found = [table[column.slots(x)] for column, table in zip(pooled, self.tables, strict=True)]
        return np.hstack([np.empty((len(x), 0)), *found])


def effect_count(classes: int) -> int:
    return min(classes, _MOST_CLASSES) if classes > 2 else 1


def _targets(y: Floats, classes: int) -> Floats:
    """A row for the standardised amount, for the rarer of two classes, or for each of the commonest of several."""
    if not classes:
        return ((y - np.nanmean(y)) / (np.nanstd(y) or 1))[None]
    counts = np.bincount(y[~np.isnan(y)].astype(np.int64), minlength=classes)
    chosen = np.argsort(counts if classes == 2 else -counts, kind="stable")[: effect_count(classes)]
    return np.asarray(y == np.sort(chosen)[:, None], np.float64)


def _folds(codes: Ints, relations: RowRelations, seed: int) -> list[tuple[Bools, Bools]]:
    """Rows that none holds out, as those of the first period, get no effect."""
    relations.check_readable()
    try:
        options = {"folds": _FOLDS, "assign": assign_round_robin, "first_period": 1 / (_FOLDS + 1)}
        return list(inner_splits(codes, relations, Stream(seed), **options))  # type: ignore[arg-type]
    except DataError:  # there is one group, or one period
        return []


def _table(slots: Ints, count: int, targets: Floats, classes: int) -> Floats:
    """The log of a class's share over its overall share, or an amount's distance from its overall mean."""
    sizes = np.bincount(slots, minlength=count)[:, None]
    sums = np.column_stack([np.bincount(slots, target, count) for target in targets])
    expected = sizes * sums.sum(axis=0) / max(len(slots), 1)
    if classes:
        return np.asarray(np.log((sums + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS)))
    return np.asarray((sums - expected) / (sizes + _PRIOR_ROWS))
