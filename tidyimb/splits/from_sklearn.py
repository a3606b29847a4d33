"""Resamples from scikit-learn's splitters."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints, other_rows
from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import ArgumentError, DataError, error_context
from tidyimb.core.limits import check_size
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame, kind_of, values_of
from tidyimb.data.relations import RelatedBy
from tidyimb.splits.groups import Groups
from tidyimb.splits.guards import check_resample_count
from tidyimb.splits.manual import split_of_rows
from tidyimb.splits.resamples import Resamples, numbered_ids
from tidyimb.splits.split import OneSided, Resample
from tidyimb.splits.timeline import Spans, warn_if_unsorted


@public
def sklearn_resamples(
    data: AnyFrame, cv: Any, *, outcome: str | None = None, group: str | None = None
) -> Resamples:
    """The splits that a scikit-learn splitter, or any object with its `split` and `get_n_splits`, makes of `data`.

    With a `TimeSeriesSplit`, every fit holds out only later rows in its inner splits, after the splitter's `gap`, so
    sort `data` by time first. A splitter shuffles by its own `random_state`, not by :func:`set_seed`.

    The other way needs no function: any resamples serve as scikit-learn's `cv=`.

    Args:
        data: The rows to resample, usually the training set.
        cv: The splitter, such as `StratifiedKFold(5)`.
        outcome: The column that a stratified splitter gets as `y`.
        group: The column that `GroupKFold` and its kin get as `groups`. Every fit keeps those groups whole in its inner
            splits.

    Returns:
        :class:`Resamples`.

    >>> from sklearn.model_selection import StratifiedKFold
    >>> ti.sklearn_resamples(ti.datasets.haberman(), StratifiedKFold(3), outcome="Survival")
    scikit-learn's StratifiedKFold: 306 rows
    id     analysis  assessment
    Fold1       204         102
    Fold2       204         102
    Fold3       204         102
    """
    from sklearn.model_selection import TimeSeriesSplit

    if isinstance(cv, type) or not (hasattr(cv, "split") and hasattr(cv, "get_n_splits")):
        raise ArgumentError(f"`cv` must be a splitter such as StratifiedKFold(5), not {cv!r}.")
    frame, name = as_frame(data), type(cv).__name__
    y = None if outcome is None else _outcome_values(frame, outcome)
    groups = None if group is None else _sorted_group_ids(frame, group)
    related_by = RelatedBy(group=group)
    if isinstance(cv, TimeSeriesSplit):  # a known group's later rows are what a forecast meets
        related_by, groups = RelatedBy(group=group, in_row_order=True, gap=cv.gap), None
        warn_if_unsorted(frame)
    splits = []
    with error_context(name):
        try:
            check_resample_count(1, count := cv.get_n_splits(frame, y, groups), "the number of splits")
            for fitted, held in cv.split(frame, y, groups):
                split = split_of_rows(frame, fitted, held)
                if groups is not None and np.isin(groups[held], groups[fitted]).any():
                    raise DataError(
                        f"It puts rows of one {group!r} on both sides. Use GroupKFold or StratifiedGroupKFold."
                    )
                rows, stored = _compact(split.analysis_rows, split.assessment_rows, frame.height)
                check_size(stored, count, "Lower the number of splits.")
                splits.append(Resample(frame, rows, related_by=related_by))
        except (ValueError, TypeError) as error:
            if isinstance(error, ArgumentError | DataError):
                raise
            raise DataError(_explained(str(error), name, outcome, group)) from error
        if not splits:
            raise DataError("It gave no splits.")
    ids = pl.DataFrame({"id": numbered_ids("Fold", len(splits))})
    return Resamples(frame, tuple(splits), ids, f"scikit-learn's {name}")


def _outcome_values(frame: pl.DataFrame, outcome: str) -> np.ndarray:
    check_type("outcome", outcome, str, "the name of one column")
    if missing := (values := values_of(frame, outcome)).null_count():
        raise DataError(f"The outcome {outcome!r} is missing in {pluralize(missing, 'row')}. Drop them.")
    return values.to_numpy()


def _sorted_group_ids(frame: pl.DataFrame, group: str) -> Ints:
    """Numbered in the order of their labels, on which scikit-learn's folds depend."""
    groups = Groups.find(frame, group)
    labels = values_of(frame, group).gather(groups.first_rows)
    labels = labels.cast(pl.String) if kind_of(labels.dtype) == "nominal" else labels
    ranks: Ints = np.argsort(labels.arg_sort().to_numpy())
    return ranks[groups.of_row]


def _compact(fitted: Ints, held: Ints, height: int) -> tuple[Mapping[str, Ints], int]:
    """The rows in the least space, and how many numbers that takes."""
    parts = {"training": fitted, "testing": held}
    if all((np.diff(rows) == 1).all() for rows in parts.values()):
        return Spans({part: (int(rows[0]), int(rows[-1]) + 1) for part, rows in parts.items()}), 4
    if np.array_equal(fitted, other_rows(held, height)):
        return OneSided("testing", held, height), len(held)
    return parts, len(fitted) + len(held)


def _explained(message: str, splitter: str, outcome: str | None, group: str | None) -> str:
    if group is None and ("Group" in splitter or "groups" in message):
        return "It needs groups. Name their column with `group=`."
    if outcome is None and "Stratified" in splitter:
        return "It needs the classes. Name their column with `outcome=`."
    return message
