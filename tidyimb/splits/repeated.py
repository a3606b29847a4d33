"""Resamples that are drawn independently of each other: Monte Carlo splits and bootstraps."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.checks import COUNT, FLAG, OPEN_PROPORTION, public
from tidyimb.core.errors import DataError
from tidyimb.core.random import Stream, stream_for
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.splits.guards import check_no_empty_part, check_resample_count, warn_of_absent_classes
from tidyimb.splits.resamples import APPARENT, Resamples, numbered_ids
from tidyimb.splits.split import OneSided, Resample, Split
from tidyimb.splits.strata import Strata, rows_by_stratum


@public
def mc_cv(
    data: AnyFrame,
    prop: float = 3 / 4,
    times: int = 25,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0,
    *,
    seed: int | None = None,
) -> Resamples:
    """Monte Carlo cross-validation: `times` random splits, each made as by :func:`initial_split`.

    Unlike the folds of :func:`vfold_cv`, the assessment sets can overlap, so their number and their size are chosen
    separately.

    Args:
        data: The rows to resample, usually the training set.
        prop: The share of the rows that each resample fits on.
        times: The number of resamples.
        strata: A column, usually the outcome, whose classes keep their shares in every resample.
        breaks: The number of quantile bins for a numeric `strata` with more than five values.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default is 0.1.
        seed: Fixes the resamples. By default they draw from the stream of `set_seed`.

    Returns:
        :class:`Resamples`.

    >>> ti.mc_cv(ti.datasets.haberman(), times=2, seed=1)
    Monte Carlo cross-validation (0.75/0.25) with 2 resamples: 306 rows
    id         analysis  assessment
    Resample1       229          77
    Resample2       229          77
    """
    OPEN_PROPORTION.check("prop", prop)
    COUNT.check("times", times)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, breaks, pool)
    stream, times = stream_for(seed), int(times)
    splits = tuple(_draw_splits(frame, times, by, stream, lambda n: stream.distinct(n, math.floor(n * prop))))
    check_no_empty_part(splits[0], strata)  # all have the same sizes
    title = f"Monte Carlo cross-validation ({prop:.2g}/{1 - prop:.2g}) with {pluralize(times, 'resample')}"
    ids = pl.DataFrame({"id": numbered_ids("Resample", times)})
    resamples = Resamples(frame, splits, ids, title + (" using stratification" if by else ""))
    warn_of_absent_classes(resamples, by, "Move `prop` towards 0.5, or merge the class with another.")
    return resamples


@public
def bootstraps(
    data: AnyFrame,
    times: int = 25,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0,
    apparent: bool = False,
    *,
    seed: int | None = None,
) -> Resamples:
    """Draw as many rows as `data` has, with replacement, `times` times. The rows never drawn are assessed.

    Each analysis set has only about 63% of the distinct rows, so the scores tend to be more pessimistic than those of
    :func:`vfold_cv`. For a confidence interval of a metric, see :func:`metric_intervals`.

    Args:
        data: The rows to resample, usually the training set.
        times: The number of resamples.
        strata: A column, usually the outcome, whose classes keep their shares in every resample.
        breaks: The number of quantile bins for a numeric `strata` with more than five values.
        pool: Classes of `strata` with a smaller share than this are scattered over the others. R's default is 0.1.
        apparent: Add a last split, named "Apparent", that has every row on both sides.
        seed: Fixes the resamples. By default they draw from the stream of `set_seed`.

    Returns:
        :class:`Resamples`.

    >>> ti.bootstraps(ti.datasets.haberman(), times=2, apparent=True, seed=1).ids["id"].to_list()
    ['Bootstrap1', 'Bootstrap2', 'Apparent']
    """
    COUNT.check("times", times)
    FLAG.check("apparent", apparent)
    frame = as_frame(data)
    by = None if strata is None else Strata(frame, strata, breaks, pool)
    stream, times = stream_for(seed), int(times)
    splits = list(_draw_splits(frame, times, by, stream, lambda n: stream.integers(n, n)))
    names, title = (
        numbered_ids("Bootstrap", times),
        f"Bootstrap sampling{' using stratification' if by else ''}",
    )
    for name, split in zip(names, splits, strict=True):
        if not len(split.assessment_rows):
            cause = f", or stratify by a column with fewer values than {strata!r}" if by else ""
            raise DataError(
                f"{name} of {pluralize(frame.height, 'row')} leaves none for assessment. Use vfold_cv(){cause}."
            )
    if apparent:
        every_row = np.arange(frame.height)
        splits.append(Resample(frame, {"training": every_row, "testing": every_row}))
        names, title = [*names, APPARENT], f"{title} with apparent sample"
    resamples = Resamples(frame, tuple(splits), pl.DataFrame({"id": names}), title)
    warn_of_absent_classes(resamples, by, "Use vfold_cv(), which spreads a class evenly over the folds.")
    return resamples


def _draw_splits(
    frame: pl.DataFrame, times: int, strata: Strata | None, stream: Stream, draw: Callable[[int], Ints]
) -> Iterator[Split]:
    """`draw(n)` picks the analysis rows among `n`."""
    check_resample_count(frame.height, times, "`times`")
    if not frame.height:
        raise DataError("Cannot resample 0 rows.")
    if strata is None:
        drawn = (draw(frame.height) for _ in range(times))
    else:
        # R makes every draw from one stratum before it moves to the next, so all must be held at once.
        index_type = np.min_scalar_type(frame.height)
        by_stratum = [
            np.stack([rows[np.sort(draw(len(rows)))].astype(index_type) for _ in range(times)])
            for rows in rows_by_stratum(frame, strata, stream)
        ]
        drawn = (np.concatenate([draws[time] for draws in by_stratum]) for time in range(times))
    return (Resample(frame, OneSided("training", rows, frame.height)) for rows in drawn)
