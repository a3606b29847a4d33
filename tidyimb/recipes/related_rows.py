"""The roles by which a recipe says how its rows are related."""

import polars as pl

from tidyimb.data.frames import values_of
from tidyimb.data.relations import RelatedBy, group_ids_of
from tidyimb.data.training import GROUP, TIME, Roles

_ENOUGH_GROUPS = 5


def related_by_roles(roles: Roles, frame: pl.DataFrame, stated: RelatedBy, carried: RelatedBy) -> RelatedBy:
    """What was `stated` comes first, then the roles "group" and "time", then what a split `carried`, then an id."""
    groups = [] if stated.group else _having(roles, GROUP)
    group = _coarsest(groups, frame) if len(groups) > 1 else next(iter(groups), None)
    time = None if stated.is_timed else next(iter(_having(roles, TIME)), None)
    found = stated.or_else(RelatedBy(group=group, time=time)).or_else(carried)
    return found if found.group else found.or_else(RelatedBy(group=_coarsest(_having(roles, "id"), frame)))


def _having(roles: Roles, role: str) -> list[str]:
    return [name for name, its in roles.items() if its is not None and its.casefold() == role]


def _coarsest(names: list[str], frame: pl.DataFrame) -> str | None:
    """Of the columns whose values repeat, the one that keeps most rows together and leaves enough groups to split."""
    counts = {
        name: int(group_ids_of(frame, name).max()) + 1
        for name in names
        if name in frame and _has_repeats(values_of(frame, name))
    }
    repeating = [name for name, count in counts.items() if 1 < count < frame.height]  # blanks are no repeats
    return min(repeating, key=lambda name: (counts[name] < _ENOUGH_GROUPS, counts[name]), default=None)


def _has_repeats(values: pl.Series) -> bool:
    return not values.dtype.is_nested() and values.dtype != pl.Object and values.n_unique() < len(values)
