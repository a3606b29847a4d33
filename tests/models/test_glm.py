import copy
import gc
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, simulated, unpack

R = from_r("glm")
DATA = unpack(R["data"])


@ignore_warnings
@pytest.mark.parametrize("case", R["cases"], ids=lambda c: f"{c['formula']} {c['weights'] or ''}")
def test_fit_equals_r(case):
    fit = ti.logistic_reg().fit(case["formula"], DATA, case_weights=case["weights"])
    expected, glance = unpack(case["tidy"]), unpack(case["glance"])
    assert_same_values(ti.tidy(fit, conf_int="conf.low" in expected), expected, rtol=1e-6, atol=1e-10)
    assert_same_values(
        fit.augment(DATA.head(15)).select(unpack(case["predictions"]).columns),
        unpack(case["predictions"]),
        1e-8,
    )
    if case["weights"]:  # R rounds weights inside the log-likelihood, and its BIC counts rows of weight 0
        glance = glance.drop("logLik", "AIC", "BIC") if case["weights"] == "weight" else glance.drop("BIC")
    assert_same_values(ti.glance(fit).select(glance.columns), glance, rtol=1e-8)
    if case["odds"]:
        odds = fit.tidy(conf_int=True, conf_level=0.9, exponentiate=True)
        assert_same_values(odds, unpack(case["odds"]), rtol=1e-6)


@given(st.integers(0, 1000), st.sampled_from([1e-12, 1, 1e3, 1e7]))
def test_coefficients_equal_scikit_learn_at_any_scale_of_weights(seed, scale):
    weights = np.random.default_rng(seed).lognormal(0, 1.5, 120)
    data = simulated(100, 20, shift=0.8, seed=seed).with_columns(w=weights * scale)
    peer = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12)
    peer.fit(data.select("x1", "x2").to_numpy(), data["y"].to_numpy(), sample_weight=weights)
    found = ti.logistic_reg().fit("y ~ .", data, case_weights="w").tidy()["estimate"]
    assert found.to_list() == pytest.approx([*peer.intercept_, *peer.coef_[0]], rel=1e-4, abs=1e-5)


def test_collinear_columns_are_named_and_null():
    with pytest.warns(ti.TidyimbWarning, match="'twice_a', 'constant' can be computed"):
        fit = ti.logistic_reg().fit("y ~ a + twice_a + constant + b", DATA)
    assert fit.tidy()["estimate"].is_null().to_list() == [False, False, True, True, False]
    assert "collinear" in repr(fit)


def test_complete_separation_is_reported_and_still_predicts():
    data = pl.DataFrame({"x": range(10), "y": [0] * 6 + [1] * 4})
    with pytest.warns(ti.TidyimbWarning, match="Perfect separation: 'x'"):
        fit = ti.logistic_reg().fit("y ~ x", data)
    assert fit.predict(data)[".pred_class"].to_list() == list("0000001111")


def test_a_level_without_events_is_reported_where_r_is_silent():
    data = simulated(300, 60).with_columns(g=(pl.col("y") == "a") & (pl.int_range(360) < 9))
    with pytest.warns(ti.TidyimbWarning, match="Perfect separation: 'gTRUE' "):
        ti.logistic_reg().fit("y ~ .", data)


def test_an_outlier_on_the_right_side_is_not_separation():
    data = simulated(200, 50)
    far = pl.concat([data, pl.DataFrame({"x1": 1e4, "x2": 0.0, "y": "b"})])
    assert_same_values(
        *(ti.logistic_reg().fit("y ~ .", d).tidy().select("estimate") for d in (far, data)), rtol=1e-6
    )


def test_a_level_whose_rows_are_all_left_out_is_new():
    data = simulated(60, 30).with_columns(pl.col("x1").shift(10), g=pl.Series(["a"] * 10 + ["b", "c"] * 40))
    with pytest.warns(ti.TidyimbWarning, match="leaves out 10"):
        fit = ti.logistic_reg().fit("y ~ x1 + g", data)
    assert fit.tidy()["term"].to_list() == ["(Intercept)", "x1", "gc"]


def test_too_few_iterations_are_reported():
    with pytest.warns(ti.TidyimbWarning, match="did not converge in 2 iterations"):
        ti.logistic_reg().set_engine("glm", maxit=2).fit("y ~ a", DATA)


def test_more_columns_than_rows():
    data = simulated(4, 3, columns=12)
    with pytest.warns(ti.TidyimbWarning):
        fit = ti.logistic_reg().fit("y ~ .", data)
    assert fit.tidy()["estimate"].count() == 7


def test_a_penalty_is_not_silently_ignored():
    with pytest.raises(ti.ArgumentError, match="unpenalised"):
        ti.logistic_reg(penalty=0.1).fit("y ~ a", DATA)


class TestIntervals:
    expected = unpack(R["cases"][0]["tidy"])

    def test_wald(self):
        found = ti.logistic_reg().fit("y ~ a", DATA).tidy(conf_int=True, conf_method="wald")
        low = self.expected["estimate"] - 1.959964 * self.expected["std.error"]
        assert found["conf.low"].to_list() == pytest.approx(low.to_list(), rel=1e-6)

    @pytest.mark.parametrize("reference", ["a", "b"])
    def test_under_separation_one_limit_is_open_and_the_other_is_the_root(self, reference):
        data = pl.DataFrame({"g": ["a"] * 30 + ["b"] * 30, "y": [0] * 30 + [1] * 10 + [0] * 20})
        data = ti.factor(data, "g", levels=sorted("ab", key=lambda level: level != reference))
        with pytest.warns(ti.TidyimbWarning, match="Perfect separation: 'g[ab]'"):
            low, high = ti.logistic_reg().fit("y ~ g", data).tidy(conf_int=True).row(1)[-2:]
        closed, open_end = (low, high) if reference == "a" else (-high, low)

        def deviance(gap):
            log_odds = np.linspace(-4, 1, 5001)
            return (
                60 * np.logaddexp(0, log_odds - gap) + 60 * np.logaddexp(0, log_odds) - 20 * log_odds
            ).min()

        assert open_end is None
        assert deviance(closed) - deviance(50) == pytest.approx(3.841459, abs=1e-3)

    def test_profiling_an_unpickled_fit_needs_its_data(self):
        fit = pickle.loads(pickle.dumps(ti.workflow("y ~ a", ti.logistic_reg()).fit(DATA)))
        assert_same_values(fit.tidy(conf_int=True, data=DATA), self.expected, rtol=1e-6)
        with pytest.warns(ti.TidyimbWarning, match="Wald intervals.*data="):
            fit.tidy(conf_int=True)
        with pytest.raises(ti.DataError, match="not the rows"):
            fit.tidy(conf_int=True, data=DATA.head(100))

    @pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_pandas, pl.DataFrame.lazy])
    def test_a_fit_profiles_after_its_frame_is_gone(self, convert):
        model = ti.logistic_reg()
        fits = [
            model.fit("y ~ a", convert(DATA)),
            model.fit_xy(convert(DATA.select("a")), DATA["y"]),
            copy.deepcopy(ti.workflow(ti.recipe("y ~ a"), model).fit(convert(DATA))),
        ]
        gc.collect(0)
        for fit in fits:
            assert_same_values(fit.tidy(conf_int=True), self.expected, rtol=1e-6)

    def test_a_resamples_fit_profiles_on_its_analysis_rows(self):
        folds, workflow = ti.vfold_cv(DATA, v=2, seed=1), ti.workflow("y ~ a", ti.logistic_reg())
        tables = []
        control = ti.control_resamples(extract=lambda fit: tables.append(fit.tidy(conf_int=True)), workers=1)
        workflow.fit_resamples(folds, control=control)
        assert_same_values(tables[0], workflow.fit(folds[0].analysis()).tidy(conf_int=True))

    def test_profiling_goes_through_the_recipe(self):
        recipe = ti.recipe("y ~ a + b", DATA).step_smote()
        rows = recipe.prep().juice()
        expected = ti.logistic_reg().fit("y ~ .", rows, event="sick").tidy(conf_int=True)
        assert ti.workflow(recipe, ti.logistic_reg()).fit(DATA).tidy(conf_int=True).equals(expected)
