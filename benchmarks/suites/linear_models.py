"""Linear models, discriminants and naive Bayes."""

from functools import partial

import fitting
import numpy as np
from fitting import amounts, classes, close, scaled, two_classes
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB

import tidyimb as ti

case = partial(fitting.case, one_thread=True)
ALIKE = close(1e-3)
SMOOTH, SPARSE = ("lbfgs", "newton-cholesky"), ("saga", "liblinear")


def logistic(solvers, rows=1, penalty=0, mixture=0):
    strength = 1 / (penalty * rows) if penalty else np.inf
    # Without intercept_scaling, liblinear's penalty on the intercept changes the fit.
    settings = {"C": strength, "l1_ratio": mixture, "max_iter": 1000, "intercept_scaling": 20}
    models = {f"scikit-learn ({solver})": LogisticRegression(solver=solver, **settings) for solver in solvers}
    return {label: scaled(model) if penalty else model for label, model in models.items()}


def penalised(name, model, data, solvers, penalty, mixture, options=None):
    spec = getattr(ti, model)(engine="glmnet", penalty=penalty, mixture=mixture)
    r = options and (options, f"{model}(engine = 'glmnet', penalty = {penalty}, mixture = {mixture})")
    return case(name, spec, data, logistic(solvers, data.rows, penalty, mixture), ALIKE, r=r)


def by_solver(model, *solvers):
    return {f"scikit-learn ({solver})": model(solver=solver) for solver in solvers}


def cases(options):
    yield case(
        "Linear regression",
        ti.linear_reg(),
        amounts(500_000, 20),
        {"scikit-learn": LinearRegression()},
        ALIKE,
    )
    yield case(
        "Elastic net",
        ti.linear_reg(engine="glmnet", penalty=0.01, mixture=0.5),
        amounts(50_000, 20),
        {
            f"scikit-learn (precompute={gram})": scaled(ElasticNet(0.01, precompute=gram))
            for gram in (True, False)
        },
        ALIKE,
    )
    two, three = two_classes(50_000, 20), classes(50_000, 20, 3)
    yield penalised("Logistic ridge", "logistic_reg", two, SMOOTH, 0.001, 0)
    yield penalised("Logistic lasso", "logistic_reg", two, SPARSE, 0.005, 1, options)
    yield penalised("Logistic lasso", "logistic_reg", two_classes(5_000, 500, 0.3), ["liblinear"], 0.01, 1)
    yield case("Multinomial regression", ti.multinom_reg(), three, logistic(SMOOTH), ALIKE)
    yield case("Multinomial regression", ti.multinom_reg(), classes(50_000, 20, 10), logistic(SMOOTH), ALIKE)
    yield penalised("Multinomial lasso", "multinom_reg", three, ["saga"], 0.005, 1)

    large = two_classes(200_000, 20)
    linear = by_solver(LinearDiscriminantAnalysis, "svd", "lsqr")
    quadratic = by_solver(QuadraticDiscriminantAnalysis, "svd", "eigen")
    yield case("Linear discriminant", ti.discrim_linear(), large, linear, ALIKE)
    yield case("Quadratic discriminant", ti.discrim_quad(), large, quadratic, ALIKE)
    yield case("Quadratic discriminant", ti.discrim_quad(), classes(50_000, 50, 10), quadratic, ALIKE)
    normal, bayes = ti.naive_Bayes().set_args(usekernel=False), {"scikit-learn": GaussianNB()}
    yield case("Normal naive Bayes", normal, two_classes(2_000_000, 5, 0.001), bayes, ALIKE)
