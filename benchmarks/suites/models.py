"""Logistic regression, the model that most analyses start with, and the null model."""

import numpy as np
from fitting import case, close, tied, two_classes
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

import tidyimb as ti


def logistic(data, r=None):
    peers = {
        f"scikit-learn ({solver})": LogisticRegression(C=np.inf, solver=solver, tol=1e-6, max_iter=1000)
        for solver in ("lbfgs", "newton-cholesky")
    }
    return case("Logistic regression", ti.logistic_reg(), data, peers, close(1e-4), r=r)


def cases(options):
    r = options, "logistic_reg()"
    yield logistic(two_classes(300, 5, 0.3), r)
    yield logistic(two_classes(50_000, 20, 0.02), r)
    yield logistic(tied(50_000, 5).in_pandas())
    yield logistic(two_classes(10_000, 500, 0.3))
    yield logistic(two_classes(1_000_000, 20, 0.02))
    yield logistic(two_classes(2_000_000, 5, 0.001))
    yield case(
        "Null model",
        ti.null_model(),
        two_classes(50_000, 5),
        {"scikit-learn": DummyClassifier()},
        close(1e-9),
    )
