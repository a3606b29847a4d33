"""Bootstrap intervals."""

import numpy as np
import polars as pl
from harness import Case
from joblib import Parallel, cpu_count, delayed
from sklearn.metrics import average_precision_score, roc_auc_score

import tidyimb as ti

ROWS, TIMES = 10_000, 1_000


def draws(y, p, times, seed):
    rng = np.random.default_rng(seed)
    drawn = (rng.integers(len(y), size=len(y)) for _ in range(times))
    return [[score(y[rows], p[rows]) for score in (roc_auc_score, average_precision_score)] for rows in drawn]


def loop(y, p):
    cores = cpu_count()
    found = Parallel(cores)(delayed(draws)(y, p, TIMES // cores, seed) for seed in range(cores))
    return np.quantile(np.concatenate(found), [0.025, 0.975], axis=0).T


def are_alike(ours, theirs):
    """tidyimb's limits allow for an unseen row, so they may lie somewhat outside the plain percentiles."""
    beyond = (ours[".lower", ".upper"].to_numpy() - theirs) * [-1, 1] / np.diff(theirs)
    return ((beyond > -1 / 8) & (beyond < 1 / 3)).all()


def areas(prevalence):
    rng = np.random.default_rng(0)
    y = (rng.random(ROWS) < prevalence).astype(np.int64)
    p = 1 / (1 + np.exp(2 - rng.normal(size=ROWS) - 1.5 * y))
    frame = pl.DataFrame({"y": y, ".pred_1": p})
    return Case(
        f"{TIMES:,} draws of ROC AUC and average precision, {ROWS:,} rows with {prevalence:.0%} events",
        lambda: ti.metric_intervals(frame, "y", [ti.roc_auc, ti.average_precision], times=TIMES, seed=1),
        {"scikit-learn (all cores)": lambda: loop(y, p)},
        are_alike,
    )


def cases(options):
    yield areas(0.02)
