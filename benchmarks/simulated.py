"""Simulated data for the benchmarks."""

import numpy as np
import polars as pl


def numeric(rows, columns, prevalence=0.02):
    """Overlapping normal classes, as a frame and as the arrays that the peers like best."""
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < prevalence).astype(np.int64)
    x = rng.normal(size=(rows, columns)) + y[:, None] * 2 / np.sqrt(columns)
    return pl.DataFrame(x, [f"x{j}" for j in range(columns)]).with_columns(y=y), x, y
