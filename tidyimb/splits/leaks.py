"""Whether held-out rows are related to the training rows."""

import numpy as np

from tidyimb.core.arrays import Ints
from tidyimb.data.relations import RowRelations

_TOLERATED_SHARE = 0.1  # a few ids are shared by chance, as names are


def describe_leak(relations: RowRelations, training: Ints, held: Ints) -> str | None:
    """Later rows of a known group are what a forecast meets, so with times the groups may be shared."""
    related_by = relations.related_by
    if (times := relations.times) is not None:
        is_leaked = times[held] < times[training].max() + relations.gap
        order = "" if related_by.time is None else f" by {related_by.time!r}"
        found = f"come before the last training row{order}" + ", or within the gap after it" * bool(
            relations.gap
        )
    elif (groups := relations.group_ids) is not None:
        is_leaked = np.isin(groups[held], groups[training])
        found = f"have the same {related_by.group!r} as a training row"
    else:
        return None
    share = is_leaked.sum() / max(len(held), 1)
    return f"{share:.0%} of the held-out rows {found}" if share > _TOLERATED_SHARE else None


def suitable_resamples(relations: RowRelations) -> str:
    return "group_vfold_cv()" if relations.times is None else "time_vfold_cv()"
