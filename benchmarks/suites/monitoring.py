"""`drift`, beside scipy's Kolmogorov-Smirnov test on each column."""

import numpy as np
import polars as pl
from harness import Case
from scipy.stats import ks_2samp

import tidyimb as ti

COLUMNS = 20


def cases(options):
    """Both sides must flag the first column, which has moved. Only the peer may flag another, by chance."""
    for rows in (1_000, 500_000):
        before, now = np.random.default_rng(1).normal(size=(2, COLUMNS, rows))
        now[0] += 0.5
        reference, new = (pl.DataFrame({f"x{j}": x for j, x in enumerate(each)}) for each in (before, now))

        def ours(reference=reference, new=new):
            return ti.drift(reference, new)["drifted"].to_list()

        def theirs(before=before, now=now):
            return [bool(ks_2samp(*pair).pvalue < 0.05 / COLUMNS) for pair in zip(before, now, strict=True)]

        yield Case(
            f"Drift in {rows:,} rows of {COLUMNS} columns",
            ours,
            {"scipy": theirs},
            lambda ours, theirs: ours == [True] + [False] * (COLUMNS - 1) and theirs[0],
        )
