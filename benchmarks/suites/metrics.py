"""Scoring predictions."""

import numpy as np
import polars as pl
from harness import Case
from sklearn import metrics as peer

import tidyimb as ti

OF_CLASSES = {
    ti.accuracy: peer.accuracy_score,
    ti.precision: peer.precision_score,
    ti.recall: peer.recall_score,
    ti.f_meas: peer.f1_score,
}
OF_SCORES = {
    ti.roc_auc: peer.roc_auc_score,
    ti.average_precision: peer.average_precision_score,
    ti.brier_class: peer.brier_score_loss,
    ti.mn_log_loss: peer.log_loss,
}


def predictions(rows, prevalence):
    """Simulated, as a frame like that of `augment` and as the peer's arrays."""
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < prevalence).astype(np.int64)
    p = 1 / (1 + np.exp(2 - rng.normal(size=rows) - 1.5 * y))
    guess = (p >= 0.5).astype(np.int64)
    classes = pl.Series(["0", "1"], dtype=pl.Enum(["1", "0"])).gather(guess)
    return pl.DataFrame({".pred_class": classes, ".pred_1": p, ".pred_0": 1 - p, "y": y}), y, p, guess


def eight_metrics(rows, prevalence):
    frame, y, p, guess = predictions(rows, prevalence)
    return Case(
        f"Eight metrics, {rows:,} rows with {prevalence:.0%} events",
        lambda: ti.metric_set(*OF_CLASSES, *OF_SCORES)(frame, "y"),
        {
            "scikit-learn": lambda: (
                [f(y, guess) for f in OF_CLASSES.values()] + [f(y, p) for f in OF_SCORES.values()]
            )
        },
        lambda ours, theirs: np.allclose(ours[".estimate"], theirs, rtol=1e-9),
    )


def cases(options):
    yield eight_metrics(300, 0.3)
    yield eight_metrics(5_000_000, 0.02)
    yield eight_metrics(1_000_000, 0.3)
