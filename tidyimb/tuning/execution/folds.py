"""A resample with its random seeds."""

import attrs
import polars as pl

from tidyimb.core.random import Seed, resample_seeds, upcoming_seeds
from tidyimb.splits.resamples import Resamples
from tidyimb.splits.split import Split


@attrs.frozen(eq=False)
class Fold:
    """A split, with the seeds of everything that is fitted on it. Every candidate gets the same ones."""

    split: Split
    seed: Seed | None  # None draws from the stream of set_seed, as `fit` does
    tailor_seed: int | None = None
    calibration: pl.DataFrame | None = None


def folds_of(resamples: Resamples) -> list[Fold]:
    count = len(resamples)
    tailor_seeds = upcoming_seeds(2 * count)[1::2]  # any other choice would change users' learned thresholds
    return list(map(Fold, resamples, resample_seeds(count), tailor_seeds))
