"""Checks `tidyimb fit` on simulated tables: its scores on noise, and its time and memory on a large table.

The limits: on noise, a mean AUC of 0.45 to 0.55, and the caution about guessing for at least 18 of 20 tables.
"""

import argparse
import resource
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl

from tidyimb.report.calls import call
from tidyimb.report.fit.advice import write_cautions
from tidyimb.report.fit.analysis import FitAnalysis, FitChoices
from tidyimb.report.fit.page import write_page

TABLES = 20


def analysis_of(data, folder, effort):
    data.write_parquet(path := folder / "table.parquet")
    return FitAnalysis("table", call("read_data", str(path)), FitChoices(outcome="y", effort=effort))


def on_noise(folder, effort):
    areas, cautioned = [], 0
    for seed in range(TABLES):
        random = np.random.default_rng(seed)
        data = pl.DataFrame(random.normal(size=(500, 10)), orient="row").with_columns(
            y=random.random(500) < 0.1
        )
        analysis = analysis_of(data, folder, effort)
        areas += [own.value for metric, own in analysis.scores if metric.name == "roc_auc"]
        cautioned += any("guessing" in line for line in write_cautions(analysis))
    print(f"Noise: mean AUC {np.mean(areas):.3f} ({min(areas):.3f} to {max(areas):.3f}).")
    print(f"{cautioned} of {TABLES} tables have the caution.")


def on_many_rows(folder, effort, rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 30))
    y = x[:, 0] + x[:, 1] * x[:, 2] + random.logistic(size=rows) > 4.3
    analysis = analysis_of(pl.DataFrame(x, orient="row").with_columns(y=y), folder, effort)
    del x
    start = time.process_time()
    write_page(analysis)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes
    print(f"{rows:,} rows with {y.sum():,} events: {analysis.scored_folds + 1} fits.")
    print(f"{time.process_time() - start:.0f} CPU seconds, and a peak of {peak:.2f} GB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--rows", type=int, default=200_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        on_noise(Path(folder), options.effort)
        on_many_rows(Path(folder), options.effort, options.rows)
