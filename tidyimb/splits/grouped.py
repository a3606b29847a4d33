"""Splits that keep each group of rows, such as a patient's visits, on one side."""

from typing import Literal

import numpy as np

from tidyimb.core.arrays import Ints
from tidyimb.core.checks import COUNT, OPEN_PROPORTION, OneOf, public
from tidyimb.core.errors import DataError, warn
from tidyimb.core.random import stream_for
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.relations import RelatedBy
from tidyimb.splits.folds import assign_folds
from tidyimb.splits.groups import Groups, draw_groups, folds_by_group_count, folds_by_row_count
from tidyimb.splits.guards import checked_split
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split
from tidyimb.splits.strata import Strata
from tidyimb.splits.vfold import FOLDS, fold_resamples

_BREAKS = 4
_MIN_DEFAULT_FOLDS = 5


@public
def group_vfold_cv(
    data: AnyFrame,
    group: str,
    v: int | None = None,
    repeats: int = 1,
    balance: Literal["groups", "observations"] = "groups",
    *,
    strata: str | None = None,
    pool: float = 0,
    seed: int | None = None,
) -> Resamples:
    """Cross-validation in which all rows with the same value of `group` are in the same fold.

    Without `v`, each group is a fold. `balance` says whether the folds get about as many groups or about as
    many rows. The column `strata` must be constant within each group; `v` then defaults to the number of
    groups in the smallest stratum.

    >>> visits = pl.DataFrame({"patient": list("aabbbccd"), "day": range(8)})
    >>> ti.group_vfold_cv(visits, "patient", v=2, seed=1)[0].assessment()["patient"].to_list()
    ['a', 'a', 'b', 'b', 'b']
    """
    COUNT.check("repeats", repeats)
    OneOf("groups", "observations").check("balance", balance)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, _BREAKS, pool)
    groups, repeats, stream = Groups.find(frame, group, by), int(repeats), stream_for(seed)
    if v is not None:
        FOLDS.check("v", v)
    _check_enough_groups(len(groups), group, v, repeats)

    # The first repeat's strata are drawn early, since the default of `v` depends on them.
    first_strata = [groups.by_stratum(frame, by, stream)]
    folds = int(v) if v else _default_folds(first_strata[0], strata)

    def draw_folds() -> Ints:
        by_stratum = first_strata.pop() if first_strata else groups.by_stratum(frame, by, stream)
        if balance == "observations":
            return folds_by_row_count(by_stratum, groups.sizes, folds, stream)[groups.of_row]
        return (folds_by_group_count if by else assign_folds)(by_stratum, folds, stream)[groups.of_row]

    return fold_resamples(frame, folds, repeats, by, draw_folds, RelatedBy(group=group))


def _check_enough_groups(count: int, group: str, v: int | None, repeats: int) -> None:
    if count < (v or 2):
        remedy = "Lower `v`." if count > 1 else "Group by another column, or use vfold_cv()."
        raise DataError(f"{group!r} has {pluralize(count, 'group')}, too few for {v or 2:,} folds. {remedy}")
    if repeats > 1 and v in (None, count):
        raise DataError(
            f"`repeats` needs a `v` below the number of groups, {count:,}: "
            "with one group in each fold, every repeat is the same."
        )


def _default_folds(by_stratum: list[Ints], strata: str | None) -> int:
    fewest = min(map(len, by_stratum))
    if strata is not None:
        found = f"The smallest stratum of {strata!r} has {pluralize(fewest, 'group')}"
        if fewest < _MIN_DEFAULT_FOLDS:
            raise DataError(f"{found}, too few to choose the number of folds by. Set `v`.")
        warn(f"{found}, so there are as many folds. Set `v` to choose their number.")
    return fewest


@public
def group_initial_split(
    data: AnyFrame,
    group: str,
    prop: float = 3 / 4,
    *,
    strata: str | None = None,
    pool: float = 0,
    seed: int | None = None,
) -> Split:
    """Split whole groups at random into a training set, with about the share `prop` of the rows, and a test set.

    The column `strata` must be constant within each group.
    """
    OPEN_PROPORTION.check("prop", prop)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, _BREAKS, pool)
    groups, stream = Groups.find(frame, group, by), stream_for(seed)
    if len(groups) < 2:
        raise DataError(f"{group!r} has {pluralize(len(groups), 'group')}, too few to split.")
    drawn = draw_groups(groups.by_stratum(frame, by, stream), groups.sizes, prop, stream)[groups.of_row]
    rows = {"training": np.flatnonzero(drawn), "testing": np.flatnonzero(~drawn)}
    return checked_split(Split(frame, rows, related_by=RelatedBy(group=group)), by)
