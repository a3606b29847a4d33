"""Scoring predictions."""

import numpy as np
import polars as pl
from harness import Case
from r_session import in_r
from sklearn import metrics as peer
from sklearn.linear_model import LogisticRegression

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


IN_R = "metric_set(accuracy, precision, recall, f_meas, roc_auc, average_precision, brier_class, mn_log_loss)"


def same(ours, theirs):
    return np.allclose(ours[".estimate"], theirs, rtol=1e-9)


def eight_metrics(options, rows, prevalence, with_r=False):
    frame, y, p, guess = predictions(rows, prevalence)
    as_factor = frame.with_columns(pl.col("y").cast(pl.String).cast(pl.Enum(["1", "0"])))
    r = with_r and in_r(options, f"{IN_R}(d, y, .pred_1, estimate = .pred_class)$.estimate", d=as_factor)

    def with_sklearn():
        return [f(y, guess) for f in OF_CLASSES.values()] + [f(y, p) for f in OF_SCORES.values()]

    return Case(
        f"Eight metrics, {rows:,} rows, {100 * prevalence:g}% events",
        lambda: ti.metric_set(*OF_CLASSES, *OF_SCORES)(frame, "y"),
        {"scikit-learn": with_sklearn, "R": r or None},
        same,
    )


def ten_classes(rows):
    rng, names = np.random.default_rng(0), np.array(list("abcdefghij"))
    y = rng.choice(10, rows, p=np.arange(1, 11) / 55)
    p = np.exp(rng.normal(size=(rows, 10)) + np.eye(10)[y])
    p /= p.sum(axis=1, keepdims=True)
    guess = p.argmax(axis=1)
    frame = pl.DataFrame(p, [f".pred_{name}" for name in names]).with_columns(
        pl.Series(".pred_class", names[guess], pl.Enum(names)), y=names[y]
    )

    def with_sklearn():
        return [
            peer.f1_score(y, guess, average="macro"),
            peer.matthews_corrcoef(y, guess),
            peer.roc_auc_score(y, p, multi_class="ovo"),
        ]

    return Case(
        f"F1, MCC and Hand-Till AUC, {rows:,} rows, ten classes",
        lambda: ti.metric_set(ti.f_meas, ti.mcc, ti.roc_auc)(frame, "y"),
        {"scikit-learn": with_sklearn},
        same,
    )


def by_group(rows, groups):
    frame, y, p, guess = predictions(rows, 0.3)
    group = np.arange(rows) % groups
    frame = frame.with_columns(group=group)

    def with_sklearn():
        members = np.split(group.argsort(kind="stable"), np.bincount(group).cumsum()[:-1])
        accuracies = [peer.accuracy_score(y[m], guess[m]) for m in members]
        return accuracies + [peer.brier_score_loss(y[m], p[m]) for m in members]

    return Case(
        f"Two metrics for each of {groups:,} groups, {rows:,} rows",
        lambda: ti.metric_set(ti.accuracy, ti.brier_class)(frame, "y", by="group"),
        {"scikit-learn": with_sklearn},
        same,
    )


def fairness(rows):
    frame, y, _, guess = predictions(rows, 0.3)
    group = np.arange(rows) % 5
    frame = frame.with_columns(group=group)
    return Case(
        f"Equal opportunity among 5 groups, {rows:,} rows",
        lambda: ti.equal_opportunity("group")(frame, "y"),
        {
            "scikit-learn": lambda: np.ptp(
                [peer.recall_score(y[group == g], guess[group == g]) for g in range(5)]
            )
        },
        same,
    )


def confusion(rows):
    frame, y, _, guess = predictions(rows, 0.3)
    return Case(
        f"Confusion matrix, {rows:,} rows",
        lambda: ti.conf_mat(frame, "y"),
        {"scikit-learn": lambda: peer.confusion_matrix(y, guess, labels=[1, 0])},
        lambda ours, theirs: np.array_equal(ours.counts.T, theirs),
    )


def calibration_and_top(rows):
    frame, y, p, _ = predictions(rows, 0.02)

    def with_sklearn():
        line = LogisticRegression(C=1e12, tol=1e-10, solver="newton-cholesky").fit(
            np.log(p / (1 - p))[:, None], y
        )
        false_positive_rate, recall, _ = peer.roc_curve(y, p)
        return [line.coef_.item(), peer.roc_auc_score(y, p, max_fpr=0.1), max(recall - false_positive_rate)]

    return Case(
        f"Calibration slope, partial AUC and KS, {rows:,} rows",
        lambda: ti.metric_set(ti.cal_slope, ti.partial_roc_auc, ti.ks_statistic)(frame, "y"),
        {"scikit-learn": with_sklearn},
        lambda ours, theirs: np.allclose(ours[".estimate"], theirs, rtol=1e-6),
    )


def cases(options):
    yield eight_metrics(options, 300, 0.3, with_r=True)
    yield eight_metrics(options, 50_000, 0.001, with_r=True)
    yield eight_metrics(options, 5_000_000, 0.02)
    yield ten_classes(50_000)
    yield calibration_and_top(1_000)
    yield calibration_and_top(1_000_000)
    yield by_group(200_000, 5_000)
    yield fairness(2_000_000)
    yield confusion(2_000_000)
