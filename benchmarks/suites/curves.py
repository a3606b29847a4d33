"""Curves with a point for every score."""

import numpy as np
from harness import Case
from sklearn import metrics as peer
from suites.metrics import predictions

import tidyimb as ti


def roc(rows):
    frame, y, p, _ = predictions(rows, 0.02)
    return Case(
        f"ROC curve, {rows:,} rows with 2% events",
        lambda: ti.roc_curve(frame, "y"),
        {"scikit-learn": lambda: peer.roc_curve(y, p, drop_intermediate=False)},
        lambda ours, theirs: np.allclose(ours["sensitivity"][1:].reverse(), theirs[1]),
    )


def precision_recall(rows):
    frame, y, p, _ = predictions(rows, 0.02)
    return Case(
        f"Precision-recall curve, {rows:,} rows with 2% events",
        lambda: ti.pr_curve(frame, "y"),
        {"scikit-learn": lambda: peer.precision_recall_curve(y, p)},
        lambda ours, theirs: np.allclose(ours["precision"].reverse(), theirs[0]),
    )


def cases(options):
    yield roc(2_000_000)
    yield precision_recall(50_000)
