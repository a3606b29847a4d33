import pickle

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, simulated

LR = ti.logistic_reg()
DATA = simulated(80, 20).with_columns(g=pl.Series(["u", "v"] * 50))


def full_recipe(data=None):
    return ti.recipe("y ~ .", data).step_dummy().step_normalize().step_smote(seed=1).add_case_weights()


@pytest.fixture(scope="module", params=["recipe", "formula", "model"])
def fit(request):
    if request.param == "model":
        return ti.fit(LR, "y ~ .", DATA)
    return ti.fit(ti.workflow(full_recipe() if request.param == "recipe" else "y ~ .", LR), DATA)


class TestPredicting:
    def test_columns(self, fit):
        assert ti.predict(fit, DATA).columns == [".pred_class"]
        assert ti.predict(fit, DATA, type="prob").columns == [".pred_b", ".pred_a"]
        assert ti.augment(fit, DATA).columns == [".pred_class", ".pred_b", ".pred_a", *DATA.columns]

    def test_the_class_follows_from_the_probability(self, fit):
        rows = fit.augment(DATA)
        assert rows.drop(pl.selectors.starts_with(".pred")).equals(DATA)
        assert ((rows[".pred_class"] == "b") == (rows[".pred_b"] >= 0.5)).all()
        assert (rows[".pred_a"] + rows[".pred_b"]).to_numpy() == pytest.approx(1)

    def test_neither_the_outcome_nor_the_column_order_matters(self, fit):
        assert fit.predict(DATA.select("g", "x2", "x1"), "prob").equals(fit.predict(DATA, "prob"))
        assert fit.predict(DATA.with_columns(y=0.5), "prob").equals(fit.predict(DATA, "prob"))

    @pytest.mark.parametrize("rows", [0, 1])
    def test_tiny_frames(self, fit, rows):
        assert_same_values(fit.augment(DATA.head(rows)), fit.augment(DATA).head(rows))

    def test_identical_rows_get_identical_scores(self, fit):
        for row in range(10):
            assert fit.predict(DATA[[row] * 23], "prob").n_unique() == 1

    def test_a_lazy_frame_streams(self, fit, tmp_path):
        fit.augment(DATA.lazy()).sink_parquet(tmp_path / "scored.parquet")
        assert pl.read_parquet(tmp_path / "scored.parquet").equals(fit.augment(DATA))
        with pytest.raises(ti.DataError, match="no column 'x1'"):
            fit.predict(DATA.lazy().drop("x1"))

    def test_rows_that_cannot_be_scored_get_nulls_and_one_warning(self, fit):
        new = pl.DataFrame(
            {"x1": [0, np.nan, 0, 0], "x2": [0, 0, np.inf, 0], "g": ["u", "u", "u", "w"]}, strict=False
        )
        with pytest.warns(ti.TidyimbWarning) as caught:
            rows = fit.augment(new)
        assert (
            rows[".pred_class"].is_null().to_list()
            == rows[".pred_b"].is_null().to_list()
            == [False, True, True, True]
        )
        (message,) = (str(warning.message) for warning in caught)
        for part in [
            "3 of 4 rows",
            "'g' has the new level 'w'",
            "missing values in 'x1'",
            "infinite values in 'x2'",
        ]:
            assert part in message

    def test_earlier_predictions_are_not_overwritten(self, fit):
        with pytest.raises(ti.DataError, match="already have '.pred_class'"):
            fit.augment(fit.augment(DATA))


def test_a_probability_of_one_half_is_an_event():
    data = pl.DataFrame({"x": [-1.0, -1, 1, 1, 1, -1], "y": [0, 0, 1, 1, 0, 1]})
    assert LR.fit("y ~ 0 + x", data).predict(pl.DataFrame({"x": [0.0]})).item() == "1"


def test_a_workflow_equals_its_parts_applied_by_hand():
    prepped = full_recipe().prep(DATA)
    by_hand = LR.fit("y ~ .", prepped.juice(), case_weights=".case_weights", event="b")
    fit = ti.workflow(full_recipe(), LR).fit(DATA)
    assert fit.predict(DATA, "prob").equals(by_hand.predict(prepped.bake(DATA), "prob"))
    assert ti.extract_fit_parsnip(fit).tidy().equals(by_hand.tidy())
    assert ti.extract_recipe(fit).bake(DATA).equals(prepped.bake(DATA))
    assert ti.extract_spec_parsnip(fit) == LR
    assert ti.extract_fit_engine(fit).terms == ["(Intercept)", "x1", "x2", "g_v"]
    assert ti.extract_preprocessor(fit).tidy()["type"].to_list() == [
        "dummy",
        "normalize",
        "smote",
        "case_weights",
    ]


def test_one_spec_in_two_workflows_gives_independent_fits():
    first = ti.workflow("y ~ x1", LR).fit(DATA)
    before = first.predict(DATA, "prob")
    second = ti.workflow("y ~ x2", LR).fit(DATA)
    assert first.predict(DATA, "prob").equals(before)
    assert not second.predict(DATA, "prob").equals(before)


def test_a_fit_does_not_grow_with_its_training_rows():
    def size(data):
        recipe = ti.recipe("y ~ .", data).update_role("id", new_role="id").step_normalize().step_smote()
        return len(pickle.dumps(ti.workflow(recipe, LR).fit(data)))

    small, large = (
        simulated(5 * n, n).with_columns(id=pl.format("row {}", pl.row_index())) for n in (200, 2000)
    )
    assert size(large) < 1.05 * size(small)


def test_parts_can_be_updated_and_removed():
    workflow = ti.workflow().add_formula("y ~ x1").add_model(LR)
    assert workflow.update_formula("y ~ x2").fit(DATA).tidy()["term"][1] == "x2"
    with_recipe = workflow.remove_formula().add_recipe(ti.recipe("y ~ x1")).update_recipe(ti.recipe("y ~ ."))
    assert with_recipe.update_model(LR, formula="y ~ x1:x2").fit(DATA).tidy()["term"][1] == "x1:x2"
    assert with_recipe.remove_recipe().remove_model() == ti.workflow()


def test_incomplete_training_rows_are_left_out_with_a_warning():
    gappy = DATA.with_columns(pl.col("x1").shift(2), pl.col("y").shift(-1))
    with pytest.warns(
        ti.TidyimbWarning, match="3 of 100 rows, for missing values in 'y'; missing values in 'x1'"
    ):
        fit = LR.fit("y ~ .", gappy)
    assert fit.tidy().equals(LR.fit("y ~ .", gappy.drop_nulls()).tidy())


def test_odd_column_names_are_literal():
    names = {"x1": "*", "x2": "^x.*$", "g": "a `b` <c>", "y": "^y$"}
    odd = DATA.rename(names)
    recipe = ti.recipe("`^y$` ~ .").step_dummy().step_normalize().step_smote(seed=1).add_case_weights()
    expected = ti.roc_auc(ti.workflow(full_recipe(), LR).fit(DATA).augment(DATA), "y")
    assert ti.roc_auc(ti.workflow(recipe, LR).fit(odd).augment(odd), "^y$").equals(expected)
    assert LR.fit(r"`^y$` ~ `*` + `a \`b\` <c>`", odd).tidy().height == 3


@pytest.mark.parametrize("model", [ti.decision_tree, ti.rand_forest, ti.boost_tree])
def test_trees_take_a_category_whose_name_looks_like_a_pattern(model):
    def predicted(rows):
        ti.set_seed(1)
        return model(mode="classification").fit("y ~ .", rows).predict(rows, type="prob")

    assert predicted(DATA.rename({"g": "^x.*$"})).equals(predicted(DATA))


NUMBERED = DATA.with_columns(y=(pl.col("y") == "b").cast(int))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.workflow("y ~ .").fit(DATA), "no model"),
        (lambda: ti.workflow(spec=LR).fit(DATA), "no preprocessor"),
        (lambda: ti.workflow("y ~ .").add_recipe(full_recipe()), "already has a formula"),
        (lambda: ti.workflow("y ~ .", LR).add_model(LR), "already has a model"),
        (lambda: ti.workflow(full_recipe().prep(DATA)), "not been prepped"),
        (lambda: ti.workflow("y ~ .", LR.fit("y ~ .", DATA)), "already fitted"),
        (lambda: LR.fit("~ x1", DATA), "one outcome on its left"),
        (lambda: LR.fit("y ~ .", DATA.with_columns(x1=np.inf)), "infinite values in 'x1'"),
        (lambda: LR.fit("y ~ log(abs(x1 - x1))", DATA), r"infinite values in 'log\(abs\(x1 - x1\)\)'"),
        (lambda: LR.fit("y ~ .", DATA.with_columns(g=pl.lit("u"))), "g has fewer than two levels"),
        (lambda: LR.fit("y ~ .", DATA.with_columns(g=pl.date(2020, 1, 1))), "cannot use g, which is Date"),
        (lambda: LR.fit("y ~ .", DATA).predict(DATA, type="probs"), "Did you mean 'prob'"),
        (
            lambda: ti.workflow(ti.recipe("y ~ .").step_dummy(ti.all_nominal()), LR).fit(DATA),
            "from the outcome 'y'",
        ),
        (
            lambda: ti.workflow(ti.recipe("y ~ .").step_normalize(ti.all_numeric()), LR).fit(NUMBERED),
            "changes the classes",
        ),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


def test_reprs():
    workflow = ti.workflow(ti.recipe("y ~ x1").step_upsample(seed=7), LR, event="b").add_case_weights(
        {"b": 2}
    )
    assert repr(workflow).splitlines() == [
        "Workflow",
        "  Recipe: y ~ x1",
        "    1. step_upsample(all_outcomes(), seed=7, over_ratio=1)",
        "  Case weights: {'b': 2}",
        "  Model: logistic_reg().set_engine('glm')  # classification, by NumPy",
        "  Event: 'b'",
    ]
    assert "Recipe trained on 100 rows" in repr(workflow.fit(DATA))
