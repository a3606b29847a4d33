"""Tailors and quantifiers, each with the logistic regression that it wraps."""

import numpy as np
from harness import Case, also_on_one_thread
from simulated import numeric
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.model_selection import TunedThresholdClassifierCV, cross_val_predict

import tidyimb as ti


def logistic():
    return LogisticRegression(C=np.inf, solver="newton-cholesky")


def threshold(rows, prevalence):
    frame, x, y = numeric(rows, 5, prevalence)
    workflow = ti.workflow(
        "y ~ .", ti.logistic_reg(), ti.tailor(seed=1).adjust_probability_threshold(maximize=ti.f_meas)
    )

    def search(n_jobs=1):
        return TunedThresholdClassifierCV(logistic(), scoring="f1", n_jobs=n_jobs).fit(x, y)

    return Case(
        f"F1 threshold from 5 folds, {rows:,} × 5",
        lambda: workflow.fit(frame),
        also_on_one_thread({"scikit-learn": search}) | {"scikit-learn (all cores)": lambda: search(-1)},
        lambda ours, theirs: (
            abs(ti.f_meas(ours.augment(frame), "y")[".estimate"][0] - f1_score(y, theirs.predict(x))) < 0.05
        ),
    )


def calibration(rows, method, prevalence):
    """Learning from held-out rows and applying the result, to a model that is already fitted."""
    frame, x, y = numeric(rows, 5, prevalence)
    model = ti.logistic_reg().fit("y ~ .", frame.head(20_000), case_weights=ti.balanced_weights())
    frozen = FrozenEstimator(logistic().set_params(class_weight="balanced").fit(x[:20_000], y[:20_000]))
    post = ti.tailor().adjust_probability_calibration(method)

    def ours():
        predicted = model.augment(frame)
        return post.fit(predicted, "y").predict(predicted)[".pred_1"]

    peer = CalibratedClassifierCV(frozen, method=method.replace("logistic", "sigmoid"))
    return Case(
        f"{method.capitalize()} calibration, {rows:,} rows",
        ours,
        also_on_one_thread({"scikit-learn": lambda: peer.fit(x, y).predict_proba(x)[:, 1]}),
        lambda ours, theirs: np.abs(ours.to_numpy() - theirs).mean() < 0.01,
    )


def counting(rows, method):
    """scikit-learn has no quantifier, so the peer is the few lines that its user would write, with no interval."""
    frame, x, y = numeric(rows, 5, 0.1)
    quantifier = ti.quantifier(ti.workflow("y ~ .", ti.logistic_reg()), method, seed=1)

    def adjusted_count():
        held_out = cross_val_predict(logistic(), x, y, method="predict_proba")[:, 1] >= y.mean()
        false_rate, true_rate = confusion_matrix(y, held_out, normalize="true")[:, 1]
        flagged = np.mean(logistic().fit(x, y).predict_proba(x)[:, 1] >= y.mean())
        return (flagged - false_rate) / (true_rate - false_rate)

    def expectation_maximisation():
        p = CalibratedClassifierCV(logistic(), ensemble=False).fit(x, y).predict_proba(x)[:, 1]
        share, last = y.mean(), np.inf
        while abs(share - last) > 1e-6:
            event, other = p * share / y.mean(), (1 - p) * (1 - share) / (1 - y.mean())
            share, last = np.mean(event / (event + other)), share
        return share

    return Case(
        f"{method.upper()} quantifier, fit and count, {rows:,} × 5",
        lambda: quantifier.fit(frame).predict(frame)[".prevalence"][0],
        also_on_one_thread({"scikit-learn": adjusted_count if method == "acc" else expectation_maximisation}),
        lambda ours, theirs: abs(ours - theirs) < 0.02,
    )


def budget(rows, days):
    """The peer is the pandas that a user would write."""
    frame, _, _ = numeric(rows, 1, 0.01)
    random = np.random.default_rng(1)
    frame = frame.with_columns(
        day=random.integers(days, size=rows),
        amount=random.lognormal(4, 1, rows),
        **{".pred_1": random.random(rows)},
    )
    post = (
        ti.tailor()
        .adjust_costs({"fn": "amount", "fp": 10, "tp": 10}, calibration=None)
        .adjust_budget(50, by="day")
    )
    fit, table = post.fit(frame.head(10_000), "y"), frame.to_pandas()

    def by_hand():
        saving = table[".pred_1"] * table["amount"] - 10
        return (saving >= 0) & (saving.groupby(table["day"]).rank(method="first", ascending=False) <= 50)

    return Case(
        f"Row costs and a daily budget, {rows:,} rows",
        lambda: fit.predict(frame)[".pred_class"] == "1",
        {"pandas": by_hand},
        lambda ours, theirs: np.array_equal(ours, theirs),
    )


def cases(options):
    yield threshold(50_000, 0.02)
    yield calibration(2_000_000, "logistic", 0.001)
    yield calibration(2_000_000, "isotonic", 0.3)
    yield budget(2_000_000, 365)
    yield counting(50_000, "acc")
    yield counting(50_000, "emq")
