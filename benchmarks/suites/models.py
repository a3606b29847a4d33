"""Logistic regression, the model that most analyses start with."""

import numpy as np
from fitting import case, close, two_classes
from sklearn.linear_model import LogisticRegression

import tidyimb as ti


def logistic(data, r=None):
    peers = {
        f"scikit-learn ({solver})": LogisticRegression(C=np.inf, solver=solver)
        for solver in ("lbfgs", "newton-cholesky")
    }
    return case("Logistic regression", ti.logistic_reg(), data, peers, close(1e-3), r=r, one_thread=True)


def cases(options):
    r = options, "logistic_reg()"
    yield logistic(two_classes(300, 5, 0.3), r)
    yield logistic(two_classes(50_000, 20, 0.02), r)
    yield logistic(two_classes(10_000, 500, 0.3))
    yield logistic(two_classes(1_000_000, 20, 0.02))
    yield logistic(two_classes(2_000_000, 5, 0.001))
