"""The first split of a data set."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from tidyimb.core.arrays import Ints, other_rows
from tidyimb.core.checks import OPEN_PROPORTION, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import Stream, stream_for
from tidyimb.data.frames import AnyFrame, as_frame, pick
from tidyimb.splits.guards import checked_split
from tidyimb.splits.split import Split as Split
from tidyimb.splits.strata import Strata


@public
def initial_split(
    data: AnyFrame,
    prop: float = 3 / 4,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0,
    *,
    seed: int | None = None,
) -> Split:
    """Split rows at random into a training set, which gets the share `prop`, and a test set.

    With `strata`, each class of that column is split separately. A numeric column with more than five
    values is first cut into `breaks` quantile bins. Classes with a share under `pool` are scattered over
    the others; R's default of 0.1 leaves a rare class unstratified, so ours is 0.

    >>> ti.initial_split(ti.datasets.haberman(), strata="Survival", seed=1)
    <Training/Testing/Total>
    <228/78/306>
    """
    OPEN_PROPORTION.check("prop", prop)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, breaks, pool)
    train = draw_share(frame.height, prop, by, stream_for(seed))
    return checked_split(Split(frame, {"training": train, "testing": other_rows(train, frame.height)}), by)


@public
def initial_validation_split(
    data: AnyFrame,
    prop: Sequence[float] = (0.6, 0.2),
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0,
    *,
    seed: int | None = None,
) -> Split:
    """Split rows three ways: `prop` holds the shares for training and validation, and the rest are for testing.

    The other arguments are those of :func:`initial_split`.
    """
    _check_two_shares(prop)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, breaks, pool)
    stream, left = stream_for(seed), 1 - prop[0]

    train = draw_share(frame.height, prop[0], by, stream)
    rest = other_rows(train, frame.height)
    of_rest = by and attrs.evolve(by, frame=pick(frame, [by.column])[rest], pool=min(pool / left, 1))
    chosen = draw_share(len(rest), prop[1] / left, of_rest, stream)
    drawn = {"training": train, "validation": rest[chosen], "testing": rest[other_rows(chosen, len(rest))]}
    return checked_split(
        Split(frame, {part: np.sort(rows) for part, rows in drawn.items()}, as_drawn=drawn), by
    )


@public
def initial_time_split(data: AnyFrame, prop: float = 3 / 4) -> Split:
    """Train on the first rows, the share `prop` of them, and test on the rest. Sort `data` by time first.

    >>> ti.initial_time_split(pl.DataFrame({"day": range(8)})).testing()["day"].to_list()
    [6, 7]
    """
    OPEN_PROPORTION.check("prop", prop)
    frame = as_frame(data)
    train, test = np.split(np.arange(frame.height), [math.floor(frame.height * prop)])
    return checked_split(Split(frame, {"training": train, "testing": test}))


@public
def initial_validation_time_split(data: AnyFrame, prop: Sequence[float] = (0.6, 0.2)) -> Split:
    """Cut the rows, in their order, into training, validation and test sets. Sort `data` by time first.

    `prop` holds the shares for training and validation.
    """
    _check_two_shares(prop)
    frame = as_frame(data)
    first_cut = math.floor(frame.height * prop[0])
    second_cut = first_cut + math.floor((frame.height - first_cut) * (prop[1] / (1 - prop[0])))
    train, valid, test = np.split(np.arange(frame.height), [first_cut, second_cut])
    return checked_split(Split(frame, {"training": train, "validation": valid, "testing": test}))


def _check_two_shares(prop: Sequence[float]) -> None:
    if not isinstance(prop, Sequence | np.ndarray) or len(prop) != 2:
        raise ArgumentError(f"`prop` must be two shares, for training and for validation, not {prop!r}.")
    for share in prop:
        OPEN_PROPORTION.check("prop", share)
    OPEN_PROPORTION.check("sum(prop)", sum(prop))


def draw_share(height: int, prop: float, strata: Strata | None, stream: Stream) -> Ints:
    if strata is None:
        return stream.distinct(height, math.floor(height * prop))
    groups = strata.groups(stream)
    return np.concatenate(
        [rows.compress(stream.chosen(len(rows), math.floor(len(rows) * prop))) for rows in groups]
    )
