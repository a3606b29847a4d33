"""Support vector machines, nearest neighbours and a wrapped estimator."""

import numpy as np
import simulated
from harness import Case
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import tidyimb as ti


def chances(fit, frame):
    return fit.predict(frame, "prob")[".pred_1"].to_numpy()


def fitting(name, spec, peer, rows, columns, prevalence):
    frame, x, y = simulated.numeric(rows, columns, prevalence)

    def agree(ours, theirs):
        return np.abs(chances(ours, frame[:2000]) - theirs.predict_proba(x[:2000])[:, 1]).mean() < 0.01

    return Case(
        f"{name}, {rows:,} × {columns}",
        lambda: spec.fit("y ~ .", frame),
        {"scikit-learn": lambda: peer.fit(x, y)},
        agree,
    )


def calibrated(machine):
    return make_pipeline(StandardScaler(), CalibratedClassifierCV(machine, cv=3, ensemble=False))


def neighbors(rows, columns):
    frame, x, y = simulated.numeric(rows, columns)
    spec = ti.nearest_neighbor(weight_func="rectangular")
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(n_jobs=-1))
    return Case(
        f"Nearest neighbours, fit and predict, {rows:,} × {columns}",
        lambda: chances(spec.fit("y ~ .", frame), frame),
        {"scikit-learn": lambda: peer.fit(x, y).predict_proba(x)[:, 1]},
        np.allclose,
    )


def cases(options):
    radial = calibrated(SVC(gamma=0.1))
    yield fitting("Radial SVM", ti.svm_rbf(rbf_sigma=0.1), radial, 20_000, 5, 0.005)
    yield fitting("Linear SVM", ti.svm_linear(), calibrated(LinearSVC(dual=False)), 100_000, 20, 0.02)
    yield neighbors(20_000, 10)
    boosting = HistGradientBoostingClassifier(max_iter=30, early_stopping=False)
    yield fitting("sklearn_model, boosting", ti.sklearn_model(boosting), boosting, 50_000, 20, 0.02)
