"""The one way in which a fit splits its own training rows: for early stopping, tailors, encodings and the like."""

from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints, rows_by_code
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.relations import RowRelations
from tidyimb.splits.folds import assign_folds

_GROUP_FOLDS = 3  # in each period, when rows have both groups and times
_ENOUGH_TO_TRAIN = 10  # rows of each class, or else half of those that it has

Assign = Callable[[list[Ints], int, Stream], Ints]


@attrs.frozen(eq=False)
class InnerSplits:
    """The rows fall into blocks. Each split trains on some blocks and holds out others. No block is held out twice."""

    blocks: Ints  # each row's
    training: Bools  # by split and block
    held: Bools

    def __iter__(self) -> Iterator[tuple[Bools, Bools]]:
        """Each split's training rows and held-out rows. Together they need not be all the rows."""
        for training, held in zip(self.training, self.held, strict=True):
            yield training[self.blocks], held[self.blocks]

    def __len__(self) -> int:
        return len(self.held)

    @property
    def is_held_out(self) -> Bools:
        """For each row, whether any split holds it out."""
        return np.isin(self.blocks, np.flatnonzero(self.held.any(axis=0)))

    def counts(self, classes: Ints, count: int) -> tuple[Ints, Ints]:
        """The rows of each class that each split trains on, and that it holds out."""
        blocks, known = self.held.shape[1], classes >= 0
        cells = np.bincount(self.blocks[known] * count + classes[known], minlength=blocks * count)
        return self.training @ cells.reshape(blocks, count), self.held @ cells.reshape(blocks, count)

    def where(self, chosen: Bools) -> "InnerSplits":
        return InnerSplits(self.blocks, self.training[chosen], self.held[chosen])


def inner_splits(
    classes: Ints,
    relations: RowRelations,
    stream: Stream,
    *,
    folds: int = 1,
    share: float | None = None,
    labels: Sequence[str] = (),
    assign: Assign = assign_folds,
    first_period: float = 1 / 3,
) -> InnerSplits:
    """Hold out each of so many `folds` in turn, or else one `share` of the rows.

    Groups and copies stay whole. Rows with times are held out only from earlier ones, and others are drawn at random
    within their `classes`, which are codes from 0, or -1 for none. `assign` spreads those over the folds. With groups
    or times, the classes that have `labels` must be on both sides.

    In time, the folds follow a `first_period` that is never held out. Models of a much smaller share of the rows would
    be too unlike the final one.
    """
    relations.check_readable()
    if relations.times is None:
        splits = _at_random(classes, relations.unit_ids, stream, folds, share, assign)
    elif share is not None:
        splits = _last_period(classes, relations.times, relations, stream, share)
    else:
        splits = _forward_in_time(relations.times, relations.gap, folds, first_period)
        if relations.group_ids is not None:
            splits = _crossed(
                splits, _at_random(classes, relations.group_ids, stream, _GROUP_FOLDS, None, assign)
            )
    has_rows = np.bincount(splits.blocks, minlength=splits.held.shape[1]) > 0
    splits = splits.where((splits.training @ has_rows) & (splits.held @ has_rows))
    return _with_every_class(splits, classes, labels, relations) if relations.has_groups_or_times else splits


def unsplittable_classes(classes: Ints, relations: RowRelations, count: int) -> Ints:
    """The codes of which no row can be held out, because one row and its copies are all that they have."""
    sources, known = relations.source_row_ids, classes >= 0
    distinct = classes[known] if sources is None else np.unique((sources * count + classes)[known]) % count
    return np.flatnonzero(np.bincount(distinct, minlength=count) < 2)


def _at_random(
    classes: Ints, unit_ids: Ints | None, stream: Stream, folds: int, share: float | None, assign: Assign
) -> InnerSplits:
    unit_classes, units = _units(classes + 1, unit_ids)
    strata = rows_by_code(unit_classes, unit_classes.max(initial=0) + 1)
    if share is None:
        return InnerSplits(
            assign(strata, folds, stream)[units], ~np.eye(folds, dtype=bool), np.eye(folds, dtype=bool)
        )
    is_held = np.zeros(len(unit_classes), bool)
    for members in strata:  # each class keeps a row for training
        size = min(max(round(share * len(members)), 1), max(len(members) - 1, 0))
        is_held[members] = stream.chosen(len(members), size)
    return _one_split(~is_held[units], is_held[units])


def _units(classes: Ints, unit_ids: Ints | None) -> tuple[Ints, Ints]:
    """The rarest class in each unit, by which to stratify the units, and each row's unit, from 0."""
    if unit_ids is None:
        return classes, np.arange(len(classes))
    sizes = np.bincount(classes, minlength=1)
    sizes[0] = len(classes) + 1  # having no class is never the rarest
    order = np.argsort(sizes[classes], kind="stable")
    distinct, firsts = np.unique(unit_ids[order], return_index=True)
    return classes[order[firsts]], distinct.searchsorted(unit_ids)


def _one_split(training: Bools, held: Bools) -> InnerSplits:
    return InnerSplits(
        training + 2 * held, np.array([[False, True, False]]), np.array([[False, False, True]])
    )


def _cuts(times: Floats, shares: Floats) -> Floats:
    """The times after which held-out periods start. Rows of one time stay together."""
    cuts: Floats = np.quantile(times, shares, method="lower")
    # The last time can have over a period's share of the rows.
    if (earlier := times[times < times.max()]).size:
        cuts = np.minimum(cuts, earlier.max())
    return np.unique(cuts)


def _forward_in_time(times: Floats, gap: float, folds: int, first_period: float) -> InnerSplits:
    """Predict each later period from all that came before it, less the `gap`."""
    starts = _cuts(times, np.linspace(first_period, 1, folds, endpoint=False))[:, None]
    ends = np.vstack([starts[1:], [np.inf]])
    block_ends = np.unique([starts - gap, starts, ends])
    return InnerSplits(
        block_ends.searchsorted(times),
        block_ends <= starts - gap,
        (starts < block_ends) & (block_ends <= ends),
    )


def _crossed(first: InnerSplits, second: InnerSplits) -> InnerSplits:
    """Every pair of splits. A row is trained on, or held out, only if it is in both."""
    return InnerSplits(
        first.blocks * second.held.shape[1] + second.blocks,
        np.kron(first.training, second.training).astype(bool),
        np.kron(first.held, second.held).astype(bool),
    )


def _last_period(
    classes: Ints, times: Floats, relations: RowRelations, stream: Stream, share: float
) -> InnerSplits:
    (cut,) = _cuts(times, np.array([1 - share]))
    training, held = times <= cut - relations.gap, times > cut
    if (groups := relations.group_ids) is None:
        return _one_split(training, held)
    # A group with rows on both sides of the cut can serve only one side.
    spans = np.isin(groups, np.intersect1d(groups[training], groups[held]))
    drawn = _at_random(classes[spans & held], groups[spans & held], stream, 1, 1 / _GROUP_FOLDS, assign_folds)
    is_drawn = np.isin(groups, groups[spans & held][drawn.is_held_out])
    return _one_split(training & ~is_drawn, held & (is_drawn | ~spans))


def _with_every_class(
    splits: InnerSplits, classes: Ints, labels: Sequence[str], relations: RowRelations
) -> InnerSplits:
    """Leave out the splits that have too little of some class to train on, as the first in time often do."""
    lacking: list[str] = []
    if labels:
        totals = np.bincount(classes[classes >= 0], minlength=len(labels))
        trained, held = splits.counts(classes, len(labels))
        is_enough = trained >= (
            np.minimum(totals, 1) if relations.times is None else np.minimum(totals / 2, _ENOUGH_TO_TRAIN)
        )
        usable = np.asarray(is_enough.all(axis=1))
        is_lacking = (held[usable].sum(axis=0) == 0) if usable.any() else ~is_enough.all(axis=0)
        lacking = [labels[code] for code in np.flatnonzero(is_lacking & (totals > 0)).tolist()]
        splits = splits.where(usable)
    if len(splits) and not lacking:
        return splits
    raise DataError(_too_few(relations, lacking))


def _too_few(relations: RowRelations, lacking: list[str]) -> str:
    related_by, groups, times = relations.related_by, relations.group_ids, relations.times
    units = " and ".join(["groups"] * (groups is not None) + ["periods"] * (times is not None))
    found = []
    if groups is not None:
        found.append(pluralize(len(np.unique(groups)), "group"))
    if related_by.time is not None and times is not None:
        found.append(pluralize(len(np.unique(times)), "distinct time"))
    if not lacking:
        problem = f"There are too few {units} to hold any rows out"
    else:
        problem = f"Too few {units} have the class {format_list(lacking)} to both train on it and hold it out"
    return (
        f"{problem}. Rows are held out {relations.describe()}"
        f"{', and these have ' * bool(found)}{' and '.join(found)}."
    )
