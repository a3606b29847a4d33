"""A resample with its random seeds."""

import attrs
import polars as pl

from tidyimb.core.random import upcoming_seeds
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split


@attrs.frozen(eq=False)
class Fold:
    """A split, with the seeds of everything that is fitted on it. Every candidate gets the same ones."""

    split: Split
    seed: int | None  # None draws from the stream of set_seed, as `fit` does
    tailor_seed: int | None = None
    calibration: pl.DataFrame | None = None


def folds_of(resamples: Resamples) -> list[Fold]:
    seeds = upcoming_seeds(2 * len(resamples))
    return list(map(Fold, resamples, seeds[::2], seeds[1::2]))
