"""Checks on a request for resamples, and on the splits that come of it."""

from collections.abc import Iterable

import numpy as np

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import ArgumentError, DataError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.outcome import count_classes
from tidyimb.data.relations import group_ids_of
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split
from tidyimb.splits.strata import Strata

MAX_RESAMPLES = 1_000_000


def check_resample_count(rows: int, repeats: int, argument: str, splits_per_repeat: int = 1) -> None:
    """Refuse what would not fit in memory. Each repeat stores up to one number for every row."""
    if (count := repeats * splits_per_repeat) > MAX_RESAMPLES:
        raise ArgumentError(f"{count:,} resamples are over the limit of {MAX_RESAMPLES:,}. Lower {argument}.")
    check_size(rows, repeats, f"Lower {argument}.")


def check_no_empty_part(split: Split, strata: str | None) -> None:
    for part, rows in split.rows.items():
        if not len(rows):
            cause = "" if strata is None else f", or stratify by a column with fewer values than {strata!r}"
            whole = pluralize(split.data.height, "row")
            if (group := split._related_by.group) is not None:
                whole = f"the {pluralize(group_ids_of(split.data, group).max() + 1, 'group')} of {group!r}"
            raise DataError(f"Splitting {whole} leaves none for {part}. Change `prop`{cause}.")


def checked_split(split: Split, strata: Strata | None = None) -> Split:
    """Refuse an initial split with an empty part, and warn of each part that lacks a class."""
    check_no_empty_part(split, None if strata is None else strata.column)
    if strata is not None and strata.classes is not None:
        for part in split.rows:
            if absent := _absent_classes(*strata.classes, [split], part)[1]:
                warn(
                    f"The {part} set has no rows with {strata.column!r} equal to {format_list(absent)}: "
                    f"{_cause_of_absence(split, strata, absent)}."
                )
    return split


def warn_of_absent_classes(
    resamples: Resamples, strata: Strata | None, remedy: str, *, folds: bool = False
) -> None:
    """Give one warning for all the resamples that lack a class on either side."""
    if strata is None or strata.classes is None:
        return
    # A class that is in every fold is in every analysis set too, and those are slow to list.
    sides = {"assessment": "testing"} | ({} if folds else {"analysis": "training"})
    for name, part in sides.items():
        lacking, absent = _absent_classes(*strata.classes, resamples, part)
        if lacking:
            pooling = " Set `pool=0` to stratify rare classes too." if strata.pool else ""
            warn(
                f"In {lacking:,} of {pluralize(len(resamples), 'resample')}, the {name} set has no rows with "
                f"{strata.column!r} equal to {format_list(absent)}: {_cause_of_absence(resamples[0], strata, absent)}. "
                f"{remedy}{pooling}"
            )
            return


def _cause_of_absence(split: Split, strata: Strata, absent: list[str]) -> str:
    if (group := split._related_by.group) is None or strata.classes is None:
        return "they are too rare"
    (levels, codes), groups = strata.classes, group_ids_of(split.data, group)
    fewest, level = min((len(np.unique(groups[codes == levels.index(level)])), level) for level in absent)
    return f"{level!r} occurs in only {pluralize(fewest, 'group')} of {group!r}"


def _absent_classes(
    levels: list[str], codes: Ints, splits: Iterable[Split], part: str
) -> tuple[int, list[str]]:
    """How many splits lack some class in this part, and which classes those are."""
    lacking, ever_absent = 0, np.zeros(len(levels), bool)
    for split in splits:
        absent = count_classes(codes.take(split.rows[part]), len(levels)) == 0
        lacking, ever_absent = lacking + bool(absent.any()), ever_absent | absent
    return lacking, [levels[code] for code in np.flatnonzero(ever_absent)]
