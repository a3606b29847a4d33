"""The roles by which a recipe says how its rows are related."""

import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import format_list
from tidyimb.data.frames import values_of
from tidyimb.data.relations import RelatedBy, group_ids_of
from tidyimb.data.training import GROUP, TIME, Roles

_ENOUGH_GROUPS = 5


def related_by_roles(roles: Roles, frame: pl.DataFrame, stated: RelatedBy, carried: RelatedBy) -> RelatedBy:
    """What was `stated` comes first, then the roles "group" and "time", then what a split `carried`, then an id."""
    group = None if stated.group else _only(roles, GROUP)
    time = None if stated.is_timed else _only(roles, TIME)
    found = stated.or_else(RelatedBy(group=group, time=time)).or_else(carried)
    return found if found.group else found.or_else(RelatedBy(group=_repeating_id(roles, frame)))


def _having(roles: Roles, role: str) -> list[str]:
    return [name for name, its in roles.items() if its is not None and its.casefold() == role]


def _only(roles: Roles, role: str) -> str | None:
    if len(names := _having(roles, role)) > 1:
        raise ArgumentError(
            f"Only one column can have the role {role!r}, but {format_list(names)} do. Give the others another role."
        )
    return next(iter(names), None)


def _repeating_id(roles: Roles, frame: pl.DataFrame) -> str | None:
    """Of several, the one that keeps most rows together and still leaves enough groups to split."""
    counts = {
        name: int(group_ids_of(frame, name).max()) + 1
        for name in _having(roles, "id")
        if name in frame and _has_repeats(values_of(frame, name))
    }
    repeating = [name for name, count in counts.items() if count < frame.height]  # blanks do not count
    return min(repeating, key=lambda name: (counts[name] < _ENOUGH_GROUPS, counts[name]), default=None)


def _has_repeats(values: pl.Series) -> bool:
    return not values.dtype.is_nested() and values.dtype != pl.Object and values.n_unique() < len(values)
