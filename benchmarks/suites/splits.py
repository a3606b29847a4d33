"""Splits and folds, up to the rows of every part. The peers draw other rows, so only sizes and balance can agree."""

import numpy as np
import simulated
from harness import Case
from r_session import in_r
from sklearn.model_selection import GroupKFold, StratifiedKFold, train_test_split
from sklearn.utils import resample

import tidyimb as ti

ROWS_FOR_R = 50_000


def in_rsample(options, frame, call):
    """The number of rows that each split holds out."""
    code = f"I(sapply({call}, \\(split) nrow(assessment(split)) + 0 * nrow(analysis(split))))"
    return in_r(options, code, data=frame) if frame.height <= ROWS_FOR_R else None


def about_as_many(ours, theirs):
    sizes = [[part if isinstance(part, int) else len(part[1]) for part in side] for side in (ours, theirs)]
    return np.allclose(*sizes, rtol=0.1, atol=2)


def parts(resamples):
    return [(split.analysis(), split.assessment()) for split in resamples]


def arrays(x, y, splits):
    return [(x[train], x[test], y[train], y[test]) for train, test in splits]


def first_split(options, rows, columns):
    frame, x, y = simulated.numeric(rows, columns, 0.1)
    peers = {
        "scikit-learn": lambda: [train_test_split(x, y, stratify=y)],
        "R": in_rsample(options, frame, "list(initial_split(data, strata = y, pool = 0))"),
    }
    name = f"Stratified split, {rows:,} × {columns}"
    return Case(name, lambda: parts([ti.initial_split(frame, strata="y")]), peers, about_as_many)


def folds(options, rows):
    frame, x, y = simulated.numeric(rows, 5, 0.1)
    peers = {
        "scikit-learn": lambda: arrays(x, y, StratifiedKFold(5, shuffle=True).split(x, y)),
        "R": in_rsample(options, frame, "vfold_cv(data, 5, strata = y, pool = 0)$splits"),
    }
    name = f"5 stratified folds, {rows:,} × 5"
    return Case(name, lambda: parts(ti.vfold_cv(frame, 5, strata="y")), peers, about_as_many)


def grouped_folds(options, rows):
    frame, x, y = simulated.numeric(rows, 5)
    groups = np.random.default_rng(0).integers(5000, size=rows)
    frame = frame.with_columns(group=groups)
    peers = {
        "scikit-learn": lambda: arrays(x, y, GroupKFold(5, shuffle=True).split(x, y, groups)),
        "R": in_rsample(options, frame, "group_vfold_cv(data, group, 5)$splits"),
    }
    name = f"5 folds of 5,000 groups, {rows:,} × 5"
    return Case(name, lambda: parts(ti.group_vfold_cv(frame, "group", 5)), peers, about_as_many)


def bootstraps(options, rows):
    frame, x, y = simulated.numeric(rows, 5)

    def draw():
        drawn = resample(np.arange(rows))
        return drawn, np.flatnonzero(np.bincount(drawn, minlength=rows) == 0)

    peers = {
        "scikit-learn": lambda: arrays(x, y, (draw() for _ in range(25))),
        "R": in_rsample(options, frame, "bootstraps(data)$splits"),
    }
    return Case(f"25 bootstraps, {rows:,} × 5", lambda: parts(ti.bootstraps(frame)), peers, about_as_many)


def cases(options):
    yield first_split(options, 2_000_000, 5)
    yield folds(options, 50_000)
    yield grouped_folds(options, 50_000)
    yield bootstraps(options, 50_000)
