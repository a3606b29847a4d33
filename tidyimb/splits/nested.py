"""Resamples within resamples."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError, DataError, error_context, summarised_warnings, warn
from tidyimb.core.limits import check_size
from tidyimb.core.random import own_stream
from tidyimb.data.frames import AnyFrame, as_frame, pick
from tidyimb.data.relations import NOT_RELATED, RelatedBy, RowRelations
from tidyimb.splits.guards import check_resample_count
from tidyimb.splits.leaks import describe_leak, suitable_resamples
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split

Resampler = Callable[[pl.DataFrame], Resamples]


@attrs.frozen(eq=False)
class _InnerResamples(Sequence[Resamples]):
    """Each gets its frame when it is asked for, or there would be a copy of the data for every outer split."""

    _outer: Resamples
    _stored: tuple[Resamples, ...]  # without rows, where those are just the outer analysis set

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, position: Any) -> Any:
        split, stored = self._outer[position], self._stored[position]
        return _rebased(stored, split.analysis()) if stored.data.is_empty() else stored


@attrs.frozen(eq=False, repr=False)
class NestedResamples:
    """Resamples within resamples, as :func:`nested_cv` makes them for :func:`tune_nested`.

    `outer` holds the outer resamples, and `inner_resamples` the resamples of each one's analysis rows.

    >>> halves = lambda rows: ti.vfold_cv(rows, v=2, strata="Survival", seed=1)
    >>> nested = ti.nested_cv(ti.datasets.haberman(), halves, halves)
    >>> len(nested.outer), nested.inner_resamples[0].data.height
    (2, 152)
    """

    outer: Resamples
    inner_resamples: Sequence[Resamples]

    def __len__(self) -> int:
        return len(self.outer)

    def __repr__(self) -> str:
        return f"Nested resampling\ninner: {self.inner_resamples[0].title}\nouter: {self.outer}"


@public
def nested_cv(
    data: AnyFrame, outside: Resamples | Resampler, inside: Resampler, *, seed: int | None = None
) -> NestedResamples:
    """Resample the analysis rows of each resample, so that :func:`tune_nested` can tune inside and score outside.

    If the outer resamples are by group or by time, the inner ones should be too, or tuning will favour candidates
    that memorise rows. You get a warning if they are not, or if they separate a bootstrap's copies of a row.

    Args:
        data: The rows to resample, usually the training set.
        outside: Resamples of `data`, or a function that makes them from it.
        inside: A function that makes resamples from each outer analysis set. Where R has `vfold_cv(v = 5)`, write
            `lambda rows: ti.vfold_cv(rows, v=5)`.
        seed: Fixes the draws of both functions. By default they come from the stream of `set_seed`.

    Returns:
        :class:`NestedResamples`.

    >>> ti.nested_cv(ti.datasets.haberman(), lambda rows: ti.vfold_cv(rows, 2), lambda rows: ti.vfold_cv(rows, 3))
    Nested resampling
    inner: 3-fold cross-validation
    outer: 2-fold cross-validation: 306 rows
    id     analysis  assessment
    Fold1       153         153
    Fold2       153         153
    """
    if not callable(inside):
        raise ArgumentError(
            "`inside` must be a function, since it is called on each outer analysis set: "
            "lambda rows: vfold_cv(rows, v=5)."
        )
    frame, stored, leak = as_frame(data), [], None
    with own_stream(seed):
        outer = outside(frame.clone()) if callable(outside) else outside
        check_type("outside", outer, Resamples, "resamples, or a function that returns them")
        if not callable(outside) and not _is_part_of(outer.data, frame):
            raise DataError("`outside` resamples other rows than those of `data`.")
        with summarised_warnings("`inside`"):
            for name, split in zip(outer.ids.iter_rows(), outer, strict=True):
                with error_context(f"`inside`, on {' '.join(name)}"):
                    inner, is_same = _resample_inside(split, inside, len(outer))
                leak = leak or _describe_leak(split, inner, is_same)
                stored.append(
                    _rebased(inner, inner.data.clear() if is_same else inner.data, split._related_by)
                )
    if leak:
        warn(f"{leak} The outer scores stay honest, but tuning will favour candidates that overfit.")
    return NestedResamples(outer, _InnerResamples(outer, tuple(stored)))


def _resample_inside(split: Split, inside: Resampler, outer_count: int) -> tuple[Resamples, bool]:
    """The inner resamples, and whether their frame is the analysis set as it was."""
    rows = split.analysis()
    check_size(rows.height, outer_count, "Use fewer outer resamples.")
    if not isinstance(inner := inside(rows.clone()), Resamples):
        raise ArgumentError(f"It must return resamples, as vfold_cv() does, not a {type(inner).__name__}.")
    check_resample_count(1, outer_count, "the number of outer or inner resamples", len(inner))
    is_same = inner.data.equals(rows)
    if not is_same and not _is_part_of(inner.data, rows):
        raise DataError(
            "It resampled other rows than those it was given, so tuning might see the outer assessment set. "
            "Resample the function's own argument, as in lambda rows: vfold_cv(rows)."
        )
    return inner, is_same


def _is_part_of(part: pl.DataFrame, whole: pl.DataFrame) -> bool:
    """In any order. `part` may have more columns."""
    if part.height > whole.height or any(
        part.schema.get(name) != kind for name, kind in whole.schema.items()
    ):
        return False
    names = [name for name, kind in whole.schema.items() if kind != pl.Object]
    return bool(pick(part, names).hash_rows().is_in(pick(whole, names).hash_rows().implode()).all())


def _rebased(resamples: Resamples, frame: pl.DataFrame, related_by: RelatedBy = NOT_RELATED) -> Resamples:
    """The same splits of another frame. They also carry `related_by` to the fits."""
    splits = tuple(
        attrs.evolve(split, data=frame, related_by=split._related_by.or_else(related_by))
        for split in resamples
    )
    return attrs.evolve(resamples, data=frame, splits=splits)


def _describe_leak(outer: Split, inner: Resamples, is_same: bool) -> str | None:
    """How some inner split joins rows that the outer resamples would keep apart, if it does."""
    related_by, drawn = outer._related_by, outer.analysis_rows
    relations = RowRelations().read(inner.data, related_by)
    sides = inner.split()
    if related_by:
        if (
            related_by.time is None
            and related_by.in_row_order
            and not (is_same or inner[0]._related_by.is_timed)
        ):
            return "The outer resamples go forward in row order, which `inside` has lost."
        if inner[0]._related_by.gap >= related_by.gap:  # a gap in months is only a usual length
            relations = attrs.evolve(relations, gap=0)
        if leak := next(filter(None, (describe_leak(relations, *each) for each in sides)), None):
            return (
                f"The outer resamples hold rows out {related_by.describe()}, but in the inner ones {leak}. "
                f"Use {suitable_resamples(relations)} as `inside`{', with that `gap`' * bool(relations.gap)}."
            )
    elif np.bincount(drawn).max() > 1 and (
        not is_same or any(np.isin(drawn[held], drawn[fitted]).any() for fitted, held in sides)
    ):
        return (
            "The outer resamples repeat rows, as a bootstrap does, and the inner ones put copies of a row on both "
            "sides. Use vfold_cv() or mc_cv() as `outside`."
        )
    return None
