import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.inspection import partial_dependence

import tidyimb as ti
from tests.helpers import simulated

DATA = simulated(150, 50).with_columns(g=pl.Series(list("uvwu") * 50))
RECIPE = ti.recipe("y ~ .").step_dummy().step_smote(seed=1)
FIT = ti.workflow(RECIPE, ti.svm_rbf(), ti.tailor().adjust_prior(0.1, trained_at=0.5)).fit(DATA)


def test_curves_equal_scikit_learns():
    found = ti.partial_dependence(FIT, DATA, "x1", individual=True, grid=5)
    grid = found["number"].head(5).to_numpy()
    options = {"custom_values": {"x1": grid}, "kind": "both"}
    expected = partial_dependence(ti.as_sklearn(FIT), DATA.drop("y").to_pandas(), ["x1"], **options)
    np.testing.assert_allclose(found["prediction"], np.append(expected["average"], expected["individual"]))
    assert found[".row"].gather_every(5).to_list() == [None, *range(200)]
    np.testing.assert_allclose(grid, np.quantile(DATA["x1"], np.linspace(0.01, 0.99, 5), method="nearest"))


def test_a_linear_models_log_odds_move_by_its_coefficients():
    fit = ti.logistic_reg().fit("y ~ .", DATA)
    slopes = dict(fit.tidy().select("term", "estimate").rows())
    found = ti.partial_dependence(fit, variables={"x2": [0, 2], "g": None}, scale="log_odds")
    assert found["value"].to_list() == ["0", "2", "u", "v", "w"]
    low, high, u, v, w = found["prediction"]
    assert [high - low, v - u, w - u] == pytest.approx([2 * slopes["x2"], slopes["gv"], slopes["gw"]])


def test_several_classes_add_up_and_an_amount_has_no_level():
    data = simulated(40, 40, 40)
    found = ti.partial_dependence(ti.multinom_reg().fit("y ~ .", data), data, grid=3)
    totals = found.group_by("variable", "value").agg(pl.col("prediction").sum(), pl.len())
    assert totals.select(pl.col("prediction").round(9), "len").rows() == [(1, 3)] * 6
    assert ".level" not in ti.partial_dependence(ti.linear_reg().fit("x1 ~ x2", data), data)


def test_frequency_weights_equal_repeated_rows():
    counted = DATA.with_columns(n=pl.int_range(200) % 3)
    fit = (
        ti.workflow("y ~ x1 + g", ti.logistic_reg()).add_case_weights(ti.frequency_weights("n")).fit(counted)
    )
    repeated = DATA[np.arange(200).repeat(counted["n"])]
    assert_frame_equal(ti.partial_dependence(fit, counted), ti.partial_dependence(fit, repeated))


def test_a_value_that_cannot_be_scored_is_null():
    with pytest.warns(ti.TidyimbWarning, match="With 'g' at 'z'.*new level"):
        found = ti.partial_dependence(FIT, DATA, {"g": ["u", "z"]})
    assert found["prediction"].is_null().to_list() == [False, True]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ("g_v", "cannot be 'g_v'"),
        ([], "no variables"),
        ({"x1": 3}, "a list of values"),
        ({"x1": {1, 2}}, "a list of values"),
    ],
)
def test_mistakes(variables, message):
    with pytest.raises(ti.ArgumentError, match=message):
        ti.partial_dependence(FIT, DATA, variables)


def test_the_engines_matrix_gives_the_models_predictions():
    x, names = ti.engine_matrix(FIT, DATA)
    assert names == ["x1", "x2", "g_v", "g_w"]
    expected = FIT.extract_fit_parsnip().predict(FIT.extract_recipe().bake(DATA), "prob")[".pred_b"]
    np.testing.assert_allclose(FIT.extract_fit_engine().predict(x)[:, FIT.classes.index("b")], expected)
    with pytest.raises(ti.ArgumentError, match="no xgboost booster"):
        ti.engine_matrix(FIT, DATA, for_booster=True)


def test_the_boosters_matrix_is_rescaled_as_in_training():
    data = DATA.with_columns(pl.col("x1") + 1.7e9)
    fit = ti.boost_tree().fit("y ~ .", data)
    x, _ = ti.engine_matrix(fit, data, for_booster=True)
    found = fit.extract_fit_engine().booster.inplace_predict(x)
    np.testing.assert_allclose(found, fit.predict(data, "prob")[".pred_b"], atol=1e-6)
