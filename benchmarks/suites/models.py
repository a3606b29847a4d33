"""Fitting models."""

import numpy as np
import simulated
from harness import Case
from sklearn.linear_model import LogisticRegression

import tidyimb as ti


def logistic(rows, columns, prevalence):
    frame, x, y = simulated.numeric(rows, columns, prevalence)

    def peer(solver):
        return lambda: LogisticRegression(C=np.inf, solver=solver, tol=1e-6, max_iter=1000).fit(x, y)

    return Case(
        f"Logistic regression, {rows:,} × {columns}",
        lambda: ti.logistic_reg().fit("y ~ .", frame),
        {f"scikit-learn ({solver})": peer(solver) for solver in ("lbfgs", "newton-cholesky")},
        lambda ours, theirs: np.allclose(ours.tidy()["estimate"][1:], theirs.coef_[0], atol=1e-2),
    )


def cases(options):
    yield logistic(300, 5, 0.3)
    yield logistic(50_000, 20, 0.02)
    yield logistic(1_000_000, 20, 0.02)
