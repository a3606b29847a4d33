"""Splits that keep each group of rows, such as a patient's visits, on one side."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Ints
from tidyimb.core.checks import COUNT, OPEN_PROPORTION, OneOf, public
from tidyimb.core.errors import DataError, warn
from tidyimb.core.random import Stream, stream_for
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame, pick
from tidyimb.data.relations import RelatedBy
from tidyimb.splits.folds import assign_folds
from tidyimb.splits.groups import Groups, draw_groups, folds_by_group_count, folds_by_row_count
from tidyimb.splits.guards import checked_split
from tidyimb.splits.initial import check_two_shares
from tidyimb.splits.mixed_groups import MixedGroups
from tidyimb.splits.resamples import FoldScheme, Resamples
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

    Use it when a patient, customer or machine has several rows, and the model is meant for new ones. Every fit to these
    folds also keeps the groups whole in its inner splits.

    Args:
        data: The rows to resample, usually the training set.
        group: A column such as the patient, whose rows stay together. A row whose value is missing or blank is a group
            of its own.
        v: The number of folds. By default each group is a fold; with `strata`, there are as many folds as groups that
            have the rarest class.
        repeats: How many times to draw the folds.
        balance: "groups" gives the folds about as many groups each, and "observations" about as many rows.
        strata: A column whose classes are spread evenly over the folds. If it varies within a group, which R refuses,
            the rows of the rarest class are evened out first, as far as whole groups allow.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default is 0.1.
        seed: Fixes the resamples. By default they draw from the stream of `set_seed`.

    Returns:
        :class:`Resamples`.

    >>> visits = pl.DataFrame({"patient": list("aabbbccd"), "day": range(8)})
    >>> ti.group_vfold_cv(visits, "patient", v=2, seed=1)[0].assessment()["patient"].to_list()
    ['a', 'a', 'b', 'b', 'b']
    >>> visits = visits.with_columns(relapse=pl.Series([0, 1, 1, 1, 0, 0, 1, 0]))
    >>> folds = ti.group_vfold_cv(visits, "patient", v=2, strata="relapse", seed=1)
    >>> [fold.assessment()["relapse"].sum() for fold in folds]
    [2, 2]
    """
    COUNT.check("repeats", repeats)
    OneOf("groups", "observations").check("balance", balance)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, _BREAKS, pool)
    groups, repeats, stream = Groups.find(frame, group), int(repeats), stream_for(seed)
    if v is not None:
        FOLDS.check("v", v)
    _check_enough_groups(len(groups), group, v, repeats)

    if by is not None and groups.vary_in(by):
        mixed = MixedGroups.count(groups, by)
        folds = int(v) if v else _default_folds(mixed.fewest_groups, strata)

        def draw_folds() -> Ints:
            return mixed.folds(folds, balance == "observations", stream)[groups.of_row]
    else:
        # The first repeat's strata are drawn early, since the default of `v` depends on them.
        first_strata = [groups.by_stratum(frame, by, stream)]
        folds = int(v) if v else _default_folds(min(map(len, first_strata[0])), strata)

        def draw_folds() -> Ints:
            by_stratum = first_strata.pop() if first_strata else groups.by_stratum(frame, by, stream)
            if balance == "observations":
                return folds_by_row_count(by_stratum, groups.sizes, folds, stream)[groups.of_row]
            return (folds_by_group_count if by else assign_folds)(by_stratum, folds, stream)[groups.of_row]

    again = partial(group_vfold_cv, group=group, v=folds, balance=balance, strata=strata, pool=pool)
    scheme = FoldScheme(folds, again, can_repeat=folds < len(groups))
    return fold_resamples(frame, scheme, repeats, by, draw_folds, RelatedBy(group=group))


def _check_enough_groups(count: int, group: str, v: int | None, repeats: int) -> None:
    if count < (v or 2):
        remedy = "Lower `v`." if count > 1 else "Group by another column, or use vfold_cv()."
        raise DataError(f"{group!r} has {pluralize(count, 'group')}, too few for {v or 2:,} folds. {remedy}")
    if repeats > 1 and v in (None, count):
        raise DataError(
            f"`repeats` needs a `v` below the number of groups, {count:,}: "
            "with one group in each fold, every repeat is the same."
        )


def _default_folds(fewest: int, strata: str | None) -> int:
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
    """Split whole groups at random into a training set and a test set.

    Use it when a patient, customer or machine has several rows, and the model is meant for new ones. Every fit to the
    training rows also keeps the groups whole in its inner splits. :func:`group_vfold_cv` resamples in the same way.

    Args:
        data: The rows to split, as a Polars or pandas frame.
        group: A column such as the patient, whose rows stay together. A row whose value is missing or blank is a group
            of its own.
        prop: About what share of the rows is for training.
        strata: A column, usually the outcome. Each part gets about its share of each class, whether or not the class
            varies within a group.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default is 0.1.
        seed: Fixes the split. By default it draws from the stream of `set_seed`.

    Returns:
        A :class:`Split`.

    >>> visits = pl.DataFrame({"patient": list("aabbccdd"), "day": range(8)})
    >>> ti.group_initial_split(visits, "patient", seed=1).testing()["patient"].to_list()
    ['b', 'b']
    """
    OPEN_PROPORTION.check("prop", prop)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, _BREAKS, pool)
    groups = _enough_to_split(frame, group, parts=2)
    drawn = _draw_rows(frame, groups, prop, by, stream_for(seed))
    rows = {"training": np.flatnonzero(drawn), "testing": np.flatnonzero(~drawn)}
    return checked_split(Split(frame, rows, related_by=RelatedBy(group=group)), by)


@public
def group_initial_validation_split(
    data: AnyFrame,
    group: str,
    prop: Sequence[float] = (0.6, 0.2),
    *,
    strata: str | None = None,
    pool: float = 0,
    seed: int | None = None,
) -> Split:
    """Split whole groups at random into training, validation and test sets.

    It is :func:`group_initial_split` with a third part, for :func:`validation_set`.

    Args:
        data: The rows to split, as a Polars or pandas frame.
        group: A column such as the patient, whose rows stay together. A row whose value is missing or blank is a group
            of its own.
        prop: About what shares of the rows are for training and for validation. The rest are for testing.
        strata: A column, usually the outcome. Each part gets about its share of each class, whether or not the class
            varies within a group.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default is 0.1.
        seed: Fixes the split. By default it draws from the stream of `set_seed`.

    Returns:
        A :class:`Split` with three parts.

    >>> visits = pl.DataFrame({"patient": list("aabbccddee"), "day": range(10)})
    >>> ti.group_initial_validation_split(visits, "patient", seed=1)
    <Training/Validation/Testing/Total>
    <6/2/2/10>
    """
    check_two_shares(prop)
    frame, stream = as_frame(data), stream_for(seed)
    by = None if strata is None else Strata(frame, strata, _BREAKS, pool)
    drawn = _draw_rows(frame, _enough_to_split(frame, group, parts=3), prop[0], by, stream)
    rest = np.flatnonzero(~drawn)
    chosen = np.zeros(0, bool)
    if len(rest):
        others = pick(frame, {group, strata or group})[rest]
        of_others = by and attrs.evolve(by, frame=others)
        chosen = _draw_rows(others, Groups.find(others, group), prop[1] / (1 - prop[0]), of_others, stream)
    rows = {"training": np.flatnonzero(drawn), "validation": rest[chosen], "testing": rest[~chosen]}
    return checked_split(Split(frame, rows, related_by=RelatedBy(group=group)), by)


def _enough_to_split(frame: pl.DataFrame, group: str, parts: int) -> Groups:
    if len(groups := Groups.find(frame, group)) < parts:
        raise DataError(f"{group!r} has {pluralize(len(groups), 'group')}, too few to split {parts} ways.")
    return groups


def _draw_rows(frame: pl.DataFrame, groups: Groups, prop: float, by: Strata | None, stream: Stream) -> Bools:
    if by is not None and groups.vary_in(by):
        return MixedGroups.count(groups, by).draw(prop, stream)[groups.of_row]
    return draw_groups(groups.by_stratum(frame, by, stream), groups.sizes, prop, stream)[groups.of_row]
