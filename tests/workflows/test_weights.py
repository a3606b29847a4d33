import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, ignore_warnings, simulated

LR = ti.logistic_reg()
DATA = simulated(40, 10)
WEIGHTED = DATA.with_columns(w=pl.when(y="b").then(2.5).otherwise(0.625))  # 50 / (2 * 10) and 50 / (2 * 40)


def weights_by_class(recipe):
    return dict(recipe.prep(DATA).bake(None).select("y", ".case_weights").unique().rows())


def test_schemes():
    recipe = ti.recipe("y ~ .")
    assert weights_by_class(recipe.add_case_weights()) == {"a": 0.625, "b": 2.5}
    assert weights_by_class(recipe.add_case_weights(ti.balanced_weights(r=1))) == {"a": 1.25, "b": 5}
    assert weights_by_class(recipe.add_case_weights({"b": 4})) == {"a": 1, "b": 4}
    assert weights_by_class(recipe.add_case_weights(ti.inverse_frequency_weights())) == {
        "a": 1 / 40,
        "b": 1 / 10,
    }


def test_effective_number_weights():
    found = weights_by_class(ti.recipe("y ~ .").add_case_weights(ti.effective_number_weights(0.9)))
    assert found["b"] / found["a"] == pytest.approx(
        9.852191 / 6.513216
    )  # the sums of 0.9 ** i, to 40 and 10 terms
    assert 40 * found["a"] + 10 * found["b"] == pytest.approx(50)


def test_a_scheme_after_a_sampler_corrects_only_what_is_left():
    recipe = ti.recipe("y ~ .")
    assert weights_by_class(recipe.step_smote().add_case_weights()) == {"a": 1, "b": 1}
    assert weights_by_class(recipe.step_smote(over_ratio=0.5).add_case_weights()) == {"a": 0.75, "b": 1.5}


def test_a_workflows_scheme_comes_after_the_whole_recipe():
    workflow = ti.workflow(ti.recipe("y ~ .").step_smote(), LR)
    assert workflow.add_case_weights().fit(DATA).tidy().equals(workflow.fit(DATA).tidy())


@pytest.mark.parametrize(
    "fit",
    [
        lambda: ti.workflow(ti.recipe("y ~ .").add_case_weights(), LR).fit(DATA),
        lambda: ti.workflow(ti.recipe("y ~ .").add_case_weights("w"), LR).fit(WEIGHTED),
        lambda: ti.workflow(ti.recipe("y ~ x1 + x2", DATA), LR).add_case_weights("w").fit(WEIGHTED),
        lambda: ti.workflow("y ~ .", LR).add_case_weights(ti.importance_weights("w")).fit(WEIGHTED),
        lambda: ti.workflow("y ~ .", LR).add_case_weights("w").update_case_weights().fit(DATA),
        lambda: (
            ti.workflow("y ~ .", LR)
            .add_case_weights("w")
            .add_case_weights({"b": 4})
            .fit(DATA.with_columns(w=0.625))
        ),
        lambda: LR.fit("y ~ .", DATA, case_weights={"a": 0.625, "b": 2.5}),
    ],
)
def test_every_spelling_gives_the_same_fit_and_predicts_without_the_column(fit):
    expected = LR.fit("y ~ x1 + x2", WEIGHTED, case_weights="w")
    assert_same_values(fit().tidy(), expected.tidy())
    assert_same_values(fit().predict(DATA, "prob"), expected.predict(DATA, "prob"))


def test_steps_neither_change_nor_use_importance_weights():
    result = ti.recipe("y ~ .").step_normalize(ti.all_numeric()).add_case_weights("w").prep(WEIGHTED).juice()
    assert result["w"].equals(WEIGHTED["w"])
    assert result["x1"].mean() == pytest.approx(0)


@ignore_warnings
@given(
    st.integers(0, 1000),
    st.sampled_from(["step_normalize", "step_upsample", "step_downsample", "step_smote"]),
)
def test_frequency_weights_equal_repeated_rows(seed, step):
    counts = np.random.default_rng(seed).integers(0, 4, 80)
    data = simulated(55, 25, shift=0.3, seed=seed)
    recipe = getattr(ti.recipe("y ~ .").step_normalize(), step)().add_case_weights()
    counted = (
        ti.workflow(recipe, LR).add_case_weights(ti.frequency_weights("n")).fit(data.with_columns(n=counts))
    )
    repeated = ti.workflow(recipe, LR).fit(data[np.repeat(np.arange(80), counts)])
    assert_same_values(counted.tidy(), repeated.tidy(), rtol=2e-3, atol=1e-6)
    assert_same_values(counted.glance(), repeated.glance(), rtol=1e-7)


@pytest.mark.parametrize(
    ("weights", "value", "message"),
    [
        ("w", -1, "Found -1"),
        ("w", np.nan, "Found None, and 50 bad rows"),
        ("w", 0, "all 0"),
        ("w", pl.lit("1"), "must be numbers"),
        ("W", 1, "Did you mean 'w'"),
        ("y", 1, "must be numbers|both the outcome"),
        (ti.frequency_weights("w"), 1.5, "whole numbers"),
        ("w", pl.col("y").eq("a").cast(int), "No usable rows are left in class 'b'"),
        ({"B": 2}, pl.col("x1") ** 2, "Did you mean 'b'"),
        ({"b": -2}, 1, "above 0"),
        ([1, 2], 1, "a column name"),
    ],
)
def test_bad_weights(weights, value, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.workflow(ti.recipe("y ~ ."), LR).add_case_weights(weights).fit(DATA.with_columns(w=value))


def test_weights_cannot_be_applied_twice_or_be_a_predictor():
    with pytest.raises(ti.ArgumentError, match="already there"):
        ti.workflow(ti.recipe("y ~ .").add_case_weights(), LR).add_case_weights()
    with pytest.raises(ti.ArgumentError, match="cannot also be a predictor"):
        LR.fit("y ~ x1 + w", WEIGHTED, case_weights="w")
