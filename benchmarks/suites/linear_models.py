"""Fitting linear models, discriminants and naive Bayes."""

import numpy as np
import polars as pl
import simulated
from harness import Case
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tidyimb as ti

_CHECKED_ROWS = 200


def two_classes(rows, columns):
    return simulated.numeric(rows, columns, 0.05)


def three_classes(rows, columns):
    frame, x, y = two_classes(rows, columns)
    y = np.where(y, 2, x[:, 0] + np.random.default_rng(1).logistic(size=rows) > 1)
    return frame.with_columns(y=y).with_columns(pl.col("y").cast(pl.String)), x, y


def amounts(rows, columns):
    frame, x, _ = two_classes(rows, columns)
    y = x[:, :5].sum(axis=1) + np.random.default_rng(1).normal(size=rows)
    return frame.with_columns(y=y / y.std()), x, y / y.std()


def case(name, spec, data, peers):
    frame, x, y = data

    def agree(ours, theirs):
        head = frame.head(_CHECKED_ROWS)
        if not ours.classes:
            return np.allclose(ours.predict(head)[".pred"], theirs.predict(x[:_CHECKED_ROWS]), atol=1e-2)
        return np.allclose(
            ours.predict(head, "prob")[".pred_1"], theirs.predict_proba(x[:_CHECKED_ROWS])[:, 1], atol=1e-2
        )

    return Case(
        f"{name}, {len(x):,} × {x.shape[1]}",
        lambda: spec.fit("y ~ .", frame),
        {f"scikit-learn ({label})": lambda peer=peer: peer.fit(x, y) for label, peer in peers.items()},
        agree,
    )


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def logistic(solver, rows=1, penalty=0, mixture=0):
    strength = 1 / (penalty * rows) if penalty else np.inf
    model = LogisticRegression(C=strength, l1_ratio=mixture, solver=solver, tol=1e-6, max_iter=1000)
    model.set_params(intercept_scaling=20)  # or liblinear's penalty on the intercept changes the fit
    return scaled(model) if penalty else model


def cases(options):
    smooth, rows = ("lbfgs", "newton-cholesky"), 50_000
    numbers, two, three = (make(rows, 20) for make in (amounts, two_classes, three_classes))
    yield case("Linear regression", ti.linear_reg(), amounts(500_000, 20), {"lstsq": LinearRegression()})
    yield case(
        "Elastic net",
        ti.linear_reg(engine="glmnet", penalty=0.01, mixture=0.5),
        numbers,
        {f"precompute={gram}": scaled(ElasticNet(0.01, precompute=gram)) for gram in (True, False)},
    )
    yield case(
        "Logistic ridge",
        ti.logistic_reg(engine="glmnet", penalty=0.001, mixture=0),
        two,
        {solver: logistic(solver, rows, 0.001) for solver in smooth},
    )
    yield case(
        "Logistic lasso",
        ti.logistic_reg(engine="glmnet", penalty=0.005),
        two,
        {solver: logistic(solver, rows, 0.005, 1) for solver in ("saga", "liblinear")},
    )
    yield case(
        "Multinomial regression", ti.multinom_reg(), three, {solver: logistic(solver) for solver in smooth}
    )
    yield case(
        "Multinomial lasso",
        ti.multinom_reg(engine="glmnet", penalty=0.005),
        three,
        {"saga": logistic("saga", rows, 0.005, 1)},
    )
    large = two_classes(200_000, 20)
    yield case(
        "Linear discriminant",
        ti.discrim_linear(),
        large,
        {solver: LinearDiscriminantAnalysis(solver) for solver in ("svd", "lsqr")},
    )
    yield case(
        "Quadratic discriminant",
        ti.discrim_quad(),
        large,
        {solver: QuadraticDiscriminantAnalysis(solver=solver) for solver in ("svd", "eigen")},
    )
    yield case(
        "Normal naive Bayes", ti.naive_Bayes().set_args(usekernel=False), large, {"GaussianNB": GaussianNB()}
    )
