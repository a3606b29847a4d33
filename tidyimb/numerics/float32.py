"""Converting predictors to float32, which is all that the tree libraries take."""

import numpy as np

from tidyimb.core.arrays import Floats

LARGEST = 1e37  # safely within float32
_SAMPLED_ROWS = 500


def rescaling(values: Floats) -> tuple[float, float] | None:
    """The centre and spread of a column that float32 would spoil, such as seconds since 1970."""
    sample = values[:: len(values) // _SAMPLED_ROWS + 1]
    distinct = np.unique(sample[~np.isnan(sample)])
    if len(distinct) < 2:
        return None
    centre = float(distinct[len(distinct) // 2])
    spread = float(np.sort(np.abs(distinct - centre))[len(distinct) // 2])
    survives = 1e-3 < spread < 1e20 and abs(centre) < 1e3 * spread
    return None if survives else (centre, spread)


def as_float32(x: Floats) -> Floats:
    """With each column shifted and scaled first, if it needs that."""
    centres, spreads = np.array([rescaling(values) or (0, 1) for values in x.T]).T
    with np.errstate(over="ignore"):
        return np.asarray(((x - centres) / spreads).clip(-LARGEST, LARGEST), np.float32)
