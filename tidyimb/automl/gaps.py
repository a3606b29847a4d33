"""Gaps in new rows, in columns that had none in training.

No member has learned where those go. A booster would take a number for 0, and any member would take a column of two
levels for its rarer one.
"""

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.models.engine import Problem


def typical_values(problem: Problem) -> Floats:
    """For each column, what stands in for a gap: its median, which of two levels is the commoner. NaN for nothing.

    A column with gaps needs nothing. Nor does one with more levels, where a gap has the effect of the rare ones.
    """
    values = np.full(len(problem.names), np.nan)
    for column, levels in enumerate(problem.level_counts):
        if levels <= 2:
            values[column] = np.quantile(problem.x[:, column], 0.5, method="lower")  # NaN if any is
    return values


def with_gaps_filled(x: Floats, values: Floats) -> Floats:
    return np.where(np.isnan(x), values, x)
