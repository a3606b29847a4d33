"""The engines written in NumPy, on data large enough for blocks of rows, active sets and BFGS."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.core.threads import sharing_cores


@pytest.mark.parametrize(
    ("spec", "counts"),
    [
        (ti.logistic_reg(), (900, 101)),
        (ti.multinom_reg(), (500, 300, 100, 101)),
        (ti.logistic_reg(engine="glmnet", penalty=0.01, mixture=0.5), (900, 101)),
        (ti.naive_Bayes().set_args(usekernel=False), (900, 101)),
        (ti.discrim_linear(), (900, 101)),
        (ti.discrim_quad(), (500, 300, 201)),
    ],
)
def test_sharing_out_the_rows_changes_only_rounding_and_threads_change_nothing(monkeypatch, spec, counts):
    data = simulated(*counts, columns=10)

    def probabilities(threads):
        with sharing_cores(threads, None):
            return spec.fit("y ~ .", data).predict(data, "prob").to_numpy()

    whole = probabilities(1)
    monkeypatch.setattr("tidyimb.numerics.least_squares._CELLS_IN_A_BLOCK", 1000)
    assert np.array_equal(probabilities(1), probabilities(3))
    assert np.allclose(probabilities(3), whole, rtol=0, atol=1e-9)


def test_a_row_gets_the_same_score_in_any_run_of_rows(monkeypatch):
    data = simulated(900, 101, columns=20)
    fit = ti.discrim_quad().fit("y ~ .", data)
    whole = fit.predict(data, "prob")
    monkeypatch.setattr("tidyimb.numerics.least_squares._CELLS_IN_A_BLOCK", 1000)
    assert fit.predict(data, "prob").equals(whole)


@pytest.mark.parametrize("columns", [8, 13, 50, 301])
def test_identical_rows_tie_in_products_of_matrices(columns):
    data = simulated(500, 400, columns=columns, shift=0.05)
    fit = ti.discrim_quad().fit("y ~ .", data)
    alone = fit.predict(data[:1], "prob")
    for copies in (2, 95, 97, 1001):
        assert fit.predict(data[[0] * copies], "prob").unique().equals(alone)


def test_discriminants_keep_their_digits_far_from_zero_and_after_an_outlying_first_row():
    x, y = drawn(3000, 9)
    x[0] = 1000
    logs = [
        np.log(len(rows)) + multivariate_normal(rows.mean(axis=0), np.cov(rows.T, bias=True)).logpdf(x)
        for rows in (x[y == 0], x[y == 1])
    ]
    peer = expit(logs[1] - logs[0])
    data = pl.DataFrame(x + 1e7).with_columns(y=y)
    found = ti.discrim_quad().set_args(method="mle").fit("y ~ .", data).predict(data, "prob")
    assert found[".pred_1"].to_numpy() == pytest.approx(peer, abs=1e-6)


def drawn(rows, columns, classes=2):
    """Correlated columns, of which the last is a rare dummy."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    x[:, -1] = rng.random(rows) < 0.03
    return x, (x[:, :classes] - np.linspace(0, 1, classes) + rng.gumbel(size=(rows, classes))).argmax(axis=1)


def textbook_irls(x, y, weights):
    """Coefficients and standard errors, from R's start and with its rule for stopping."""
    p, last = (weights * y + 0.5) / (weights + 1), np.inf
    while True:
        roots = np.sqrt(weights * p * (1 - p))
        q, r = np.linalg.qr(x * roots[:, None])
        coefficients = np.linalg.solve(r, (roots * (np.log(p / (1 - p)) + (y - p) / p / (1 - p))) @ q)
        p = 1 / (1 + np.exp(-x @ coefficients))
        deviance = -2 * weights @ np.log(np.where(y, p, 1 - p))
        if abs(deviance - last) < 1e-8 * (deviance + 0.1):
            return coefficients, np.linalg.norm(np.linalg.inv(r), axis=1)
        last = deviance


class TestManyColumns:
    @pytest.mark.parametrize(
        ("shift", "scale", "spread"), [(0, 1, 0), (3, 1e3, 0.5), (1e5, 1, 0), (0, 1e30, 0), (0, 1e-21, 0)]
    )
    def test_glm_follows_the_textbook(self, shift, scale, spread):
        x, y = drawn(3000, 130)
        x[:, 5] = (x[:, 5] + shift) * scale
        weights = np.random.default_rng(1).lognormal(0, spread, len(y))
        data = pl.DataFrame(x).with_columns(y=y, w=weights)
        found = ti.logistic_reg().fit("y ~ .", data, case_weights="w").tidy()
        coefficients, errors = textbook_irls(np.column_stack([np.ones(len(y)), x]), y, weights)
        assert np.abs((found["estimate"].to_numpy() - coefficients) / errors).max() < 1e-7
        assert found["std.error"].to_numpy() == pytest.approx(errors, rel=1e-7, abs=0)

    def test_glm_finds_collinear_columns_and_separation(self):
        x, y = drawn(3000, 130)
        data = pl.DataFrame(x).with_columns(y=y)
        with pytest.warns(ti.TidyimbWarning, match="'sum' can be computed"):
            ti.logistic_reg().fit("y ~ .", data.with_columns(sum=x[:, 0] + x[:, 1]))
        with pytest.warns(ti.TidyimbWarning, match="Perfect separation: 'column_129' predict"):
            ti.logistic_reg().fit("y ~ .", data.with_columns(y=y * (x[:, -1] == 0)))

    @pytest.mark.parametrize("penalty", [0.002, 0.03])
    def test_the_lasso_meets_the_conditions_for_an_optimum(self, penalty):
        x, y = drawn(1500, 300)
        x = (x - x.mean(axis=0)) / x.std(axis=0)
        spec = ti.logistic_reg(engine="glmnet", penalty=penalty)
        estimates = spec.fit("y ~ .", pl.DataFrame(x).with_columns(y=y)).tidy()["estimate"].to_numpy()
        slopes = estimates[1:]
        gradient = (y - 1 / (1 + np.exp(-estimates[0] - x @ slopes))) @ x / len(y)
        assert gradient[slopes != 0] == pytest.approx(penalty * np.sign(slopes[slopes != 0]), abs=1e-7)
        assert np.abs(gradient[slopes == 0]).max() <= penalty


class TestBfgs:
    """These fits are large enough to begin without fresh Hessians."""

    @pytest.mark.parametrize(
        ("spec", "classes"),
        [
            (ti.logistic_reg(engine="glmnet", penalty=1e-4, mixture=0), 2),
            (ti.multinom_reg(engine="glmnet", penalty=1e-4, mixture=0), 3),
            (ti.multinom_reg(), 3),
            (ti.multinom_reg(), 9),
        ],
    )
    def test_they_reach_scikit_learns_optimum(self, spec, classes):
        x, y = drawn(6000, 70 if classes < 9 else 25, classes)
        x = (x - x.mean(axis=0)) / x.std(axis=0)
        strength = 1 / (spec.penalty * len(y)) if spec.penalty else np.inf
        peer = LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-12).fit(x, y)
        data = pl.DataFrame(x).with_columns(y=pl.Series(y).cast(pl.String))
        fit = spec.fit("y ~ .", data, event="1")
        assert fit.predict(data, "prob")[".pred_1"].to_numpy() == pytest.approx(
            peer.predict_proba(x)[:, 1], abs=1e-5
        )

    @pytest.mark.parametrize("spec", [ti.logistic_reg(engine="glmnet", penalty=0), ti.multinom_reg()])
    @pytest.mark.parametrize("rows", [2, 300])
    def test_they_find_separation(self, spec, rows):
        x, y = drawn(10_000, 70)
        data = pl.DataFrame(x).with_columns(y=y, odd=(y == 0) & ((y == 0).cumsum() <= rows))
        with pytest.warns(ti.TidyimbWarning, match="Perfect separation: 'oddTRUE' predict"):
            spec.fit("y ~ .", data)

    @pytest.mark.parametrize("is_graded", [False, True])
    def test_they_blame_only_the_column_that_separates_and_count_every_row(self, is_graded):
        x, y = drawn(3000, 12, 10)
        leak = y + np.random.default_rng(0).random(len(y)) / 10 if is_graded else 1.0 * (y == 1)
        data = pl.DataFrame(x[:, :-1]).with_columns(y=pl.Series(y).cast(pl.String), leak=leak)
        with pytest.warns(ti.TidyimbWarning, match="separation: 'leak' rule out a class for 3,000 rows"):
            ti.multinom_reg().fit("y ~ .", data)
