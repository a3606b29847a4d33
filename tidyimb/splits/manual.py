"""Resamples from splits that already exist."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import AnyFrame, as_frame, pick
from tidyimb.splits.resamples import APPARENT, Resamples
from tidyimb.splits.split import OneSided, Resample, Split

_copies: WeakValueDictionary[int, pl.DataFrame] = WeakValueDictionary()  # by the id of the user's frame


@public
def validation_set(split: Split) -> Resamples:
    """One resample, which fits on the training rows of a three-way split and scores its validation rows.

    The test rows are left out altogether.

    Args:
        split: A split with three parts, as from :func:`initial_validation_split`.

    Returns:
        :class:`Resamples` with one split, for :func:`tune_grid` and its kin.

    >>> ti.validation_set(ti.initial_validation_split(ti.datasets.haberman(), seed=1))
    Validation Set (0.75/0.25): 244 rows
    id          analysis  assessment
    validation       183          61
    """
    check_type("split", split, Split, "the result of initial_validation_split()")
    data, height = pl.concat([split.training(), split.validation()]), len(split.rows["training"])
    share = height / data.height
    return Resamples(
        data,
        (Resample(data, OneSided("training", np.arange(height), data.height), related_by=split._related_by),),
        pl.DataFrame({"id": ["validation"]}),
        f"Validation Set ({share:.2g}/{1 - share:.2g})",
        training_height=height,
    )


@public
def make_splits(
    x: "Mapping[str, Any] | AnyFrame", data: "AnyFrame | None" = None, *, assessment: "AnyFrame | None" = None
) -> Split:
    """A split from your own row numbers, which count from 0, or from an analysis and an assessment frame.

    No row may be on both sides. Rows may be left out, and analysis rows may repeat.

    Args:
        x: A mapping with the row numbers of "analysis" and of "assessment", or the frame of analysis rows.
        data: The frame to which the row numbers refer.
        assessment: The frame of assessment rows, if `x` is a frame.

    Returns:
        A :class:`Split`, for :func:`last_fit` or :func:`manual_rset`.

    >>> data = ti.datasets.haberman()
    >>> ti.make_splits({"analysis": range(200), "assessment": range(250, 306)}, data)
    <Analysis/Assess/Total>
    <200/56/306>
    >>> ti.make_splits(data.head(200), assessment=data.tail(56))
    <Analysis/Assess/Total>
    <200/56/256>
    """
    if not isinstance(x, Mapping):
        if data is not None and assessment is not None:
            raise ArgumentError("With a frame as `x`, give only `assessment`, not `data` too.")
        first, second = as_frame(x, "x"), as_frame(assessment if data is None else data, "assessment")
        data = _stacked(first, second)
        x = {"analysis": np.arange(first.height), "assessment": np.arange(first.height, data.height)}
    elif assessment is not None:
        raise ArgumentError("With row numbers as `x`, give only `data`, not `assessment`.")
    if set(x) != {"analysis", "assessment"}:
        raise ArgumentError(
            f"`x` must have the keys 'analysis' and 'assessment', not {format_list(x) or 'none'}."
        )
    return split_of_rows(_shared_copy(data), x["analysis"], x["assessment"])


def split_of_rows(frame: pl.DataFrame, analysis: Any, assessment: Any) -> Split:
    """From row numbers that have not been checked."""
    fitted = _row_numbers(analysis, "analysis", frame.height)
    scored = _row_numbers(assessment, "assessment", frame.height)
    if np.bincount(scored).max() > 1:
        raise DataError("The assessment rows must not repeat. Use frequency_weights() to count a row twice.")
    split = Resample(frame, {"training": fitted, "testing": scored})
    _check_no_overlap(split, "The split")
    return split


@public
def manual_rset(splits: Iterable[Split], ids: Iterable[str]) -> Resamples:
    """Make resamples from splits of your own, such as one for each hospital or each year.

    Args:
        splits: Two-way splits of one frame, such as those of :func:`make_splits`.
        ids: A name for each split.

    Returns:
        :class:`Resamples`.

    >>> data = ti.datasets.haberman()
    >>> late = ti.make_splits({"analysis": range(200), "assessment": range(200, 306)}, data)
    >>> early = ti.make_splits({"analysis": range(100, 306), "assessment": range(100)}, data)
    >>> ti.manual_rset([late, early], ["last", "first"])
    Manual resampling: 306 rows
    id     analysis  assessment
    last        200         106
    first       206         100
    """
    check_type("splits", splits, Iterable, "a list of splits")
    check_type("ids", ids, Iterable, "a list of names")
    splits, names = list(splits), [ids] if isinstance(ids, str) else list(ids)
    for split in splits:
        check_type("splits", split, Split, "made of the results of make_splits()")
    if not splits:
        raise ArgumentError("`splits` is empty.")
    _check_names(names, len(splits))
    data = splits[0].data
    for name, split in zip(names, splits, strict=True):
        if not split.data.equals(data):
            raise DataError(
                f"{name!r} splits other data than {names[0]!r} does. "
                "Put all rows in one frame, and give make_splits() their numbers."
            )
        _check_no_overlap(split, repr(name), is_apparent=name == APPARENT)
    shared = tuple(Resample(data, split.rows, related_by=split._related_by) for split in splits)
    return Resamples(data, shared, pl.DataFrame({"id": names}), "Manual resampling")


def _shared_copy(data: "AnyFrame | None") -> pl.DataFrame:
    """Many splits of one frame share one copy of it, unless it has been edited between them."""
    frame, earlier = as_frame(data), _copies.get(id(data))
    if earlier is not None and earlier.schema == frame.schema and earlier.equals(frame):
        return earlier
    _copies[id(data)] = frame
    return frame


def _check_names(names: Sequence[str], count: int) -> None:
    for name in names:
        check_type("ids", name, str, "made of strings")
    if len(names) != count:
        raise ArgumentError(f"`ids` has {pluralize(len(names), 'name')} for {pluralize(count, 'split')}.")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ArgumentError(f"`ids` must all differ, but {format_list(repeated)} occurs more than once.")


def _stacked(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    if differing := [
        name for name in first.schema | second.schema if first.schema.get(name) != second.schema.get(name)
    ]:
        raise DataError(
            f"The two frames must have the same columns and types, but differ in {format_list(differing)}."
        )
    return pl.concat([first, pick(second, first.columns)])


def _row_numbers(given: Any, part: str, height: int) -> Ints:
    wanted = f"The {part} rows must be a list of whole numbers"
    try:
        rows = np.asarray(given)
    except ValueError:  # ragged
        rows = np.empty((0, 0))
    if rows.ndim != 1:
        raise ArgumentError(f"{wanted}, not this {type(given).__name__}.")
    if not len(rows):
        raise DataError(f"There are no {part} rows.")
    if rows.dtype.kind not in "iu":
        hint = " For a mask, take its arg_true() or np.flatnonzero()." if rows.dtype.kind == "b" else ""
        raise ArgumentError(f"{wanted}, not of {rows.dtype.name} values.{hint}")
    if len(outside := rows[(rows < 0) | (rows >= height)]):
        raise DataError(f"The {part} rows include {outside[0]}, but the data have rows 0 to {height - 1:,}.")
    return rows.astype(np.int64)


def _check_no_overlap(split: Split, subject: str, is_apparent: bool = False) -> None:
    scored = split.assessment_rows
    both = scored[np.isin(scored, split.analysis_rows)]
    if len(both) and not (is_apparent and len(both) == split.data.height):
        raise DataError(
            f"{subject} has {pluralize(len(both), 'row')} in both analysis and assessment, which would flatter "
            f"the model: {format_list(both.tolist())}."
        )
