import datetime as dt
import json

import attrs
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.explain.cases import boosted_for_shap, brute_force, scores
from tests.helpers import FIXTURES, ignore_warnings, simulated, with_levels_and_gaps, with_xgboost_3_2
from tidyimb.explain.additive import AdditiveGame
from tidyimb.explain.shapley import Explainer
from tidyimb.numerics.trees.arrays import Trees
from tidyimb.numerics.trees.shapley import is_within_reach, tree_shapley


def table(classes, gaps=True, levels=4):
    data = with_levels_and_gaps(300, levels, classes)
    noise = np.random.default_rng(3).normal(size=300)
    data = data.with_columns(x3=pl.col("x2") + noise / 2, h=pl.Series(np.where(noise > 0.3, "u", "v")))
    return data if gaps else data.drop_nulls()


def check(fit, data, *, is_additive, size=9, **options):
    rows, background = data.head(12), data.tail(size)
    assert isinstance(Explainer.of(fit, background, **options).game, AdditiveGame) == is_additive
    found = ti.explain(fit, rows, background, **options)
    assert found["method"].unique().to_list() == ["exact"]
    for part in found.partition_by(".level") if fit.classes else [found]:
        scale, level = part["scale"][0], part[".level"][0] if fit.classes else None
        expected, baseline = brute_force(fit, rows, background, scale, level)
        np.testing.assert_allclose(part["contribution"], expected.ravel(), atol=1e-6, rtol=0)
        np.testing.assert_allclose(part["baseline"], baseline, atol=1e-6, rtol=0)
        predicted = scores(fit, rows, scale, level).repeat(len(fit.predictors))
        np.testing.assert_allclose(part["prediction"], predicted, atol=2e-6, rtol=0)
    return found


TREES = {
    "xgboost": ti.boost_tree(trees=5, tree_depth=4),
    "categories": ti.boost_tree(trees=5, tree_depth=4).set_engine("xgboost", enable_categorical=True),
    "lightgbm": ti.boost_tree(trees=5, min_n=5).set_engine("lightgbm"),
    "forest": ti.rand_forest(trees=5),
    "rpart": ti.decision_tree(cost_complexity=0.001, min_n=8),
    "bagged": ti.bag_tree().set_engine("rpart", times=3),
}
LINEAR = {
    "lm": (0, ti.linear_reg()),
    "glm": (2, ti.logistic_reg()),
    "lasso": (2, ti.logistic_reg(penalty=0.04, mixture=1).set_engine("glmnet")),
    "ridge": (0, ti.linear_reg(penalty=0.1, mixture=0).set_engine("glmnet")),
    "multinom": (3, ti.multinom_reg()),
    "multinom glmnet": (3, ti.multinom_reg(penalty=0.01).set_engine("glmnet")),
    "lda": (2, ti.discrim_linear()),
    "lda of three": (3, ti.discrim_linear()),
    "svm": (2, ti.svm_linear()),
    "svm regression": (0, ti.svm_linear()),
}


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("name", TREES)
def test_trees_equal_brute_force_with_levels_and_gaps(name, classes):
    data = table(classes)
    check(TREES[name].fit("y ~ .", data), data, is_additive=True)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_xgboosts_forest_is_a_sum_unless_it_rescales_classes(classes):
    data = table(classes)
    check(ti.rand_forest(trees=4).set_engine("xgboost").fit("y ~ .", data), data, is_additive=classes < 3)


@pytest.mark.parametrize("name", LINEAR)
def test_linear_models_equal_brute_force(name):
    classes, spec = LINEAR[name]
    data = table(classes, gaps=False)
    check(spec.fit("y ~ .", data), data, is_additive=True)


@ignore_warnings
def test_sparse_dummies_rescaled_columns_and_a_second_event():
    data = table(2, levels=150).with_columns(x2=pl.col("x2") + 1.7e9)
    fit = ti.boost_tree(trees=8, min_n=0.1).fit("y ~ .", data, event="b")
    assert fit.input.design.coded is not None
    assert fit.engine_fit.columns.rescaled
    assert check(fit, data, is_additive=True)[".level"][0] == "b"
    check(fit, data, is_additive=True, level="a")


def test_a_background_of_several_parts():
    data = table(0).select("x1", "x2", "g", "y")
    check(TREES["forest"].fit("y ~ .", data), data, is_additive=True, size=200, max_background=200)


@ignore_warnings
@pytest.mark.parametrize("spec", [ti.boost_tree(min_n=1e6), ti.logistic_reg(penalty=9).set_engine("glmnet")])
def test_a_model_that_uses_nothing(spec):
    data = table(2, gaps=False)
    assert not check(spec.fit("y ~ .", data), data, is_additive=True)["contribution"].abs().sum()


def steps():
    imputed = ti.recipe("y ~ .").step_impute_median("x1").step_unknown("g")
    return imputed.step_ns("x2", deg_free=3).step_dummy().step_normalize()


@pytest.mark.parametrize("spec", [ti.logistic_reg(), TREES["xgboost"]])
@pytest.mark.parametrize(
    ("post", "is_additive"),
    [
        (ti.tailor().adjust_probability_threshold(0.2), True),
        (ti.tailor(seed=1).adjust_prior(0.1).adjust_probability_calibration("logistic"), True),
        (ti.tailor(seed=1).adjust_probability_calibration("beta"), False),
    ],
)
def test_dummies_and_splines_are_one_player_after_a_sampler_and_a_tailor(spec, post, is_additive):
    data = table(2).filter((pl.col("y") == "b") | (pl.int_range(300) % 2 == 0))
    fit = ti.workflow(steps().step_upsample(seed=1), spec, post).fit(data)
    if not is_additive:  # an end of a beta curve may be flattened, but the two are never equal
        assert check(fit, data, is_additive=False)["scale"][0] == "log_odds"
        untailored = ti.explain(attrs.evolve(fit, tailor=None), data.head(2), data)
        assert_frame_equal(ti.explain(fit, data.head(2), data, tailor=False), untailored)
    else:
        check(fit, data, is_additive=True)


@attrs.frozen(kw_only=True)
class Sneaky(ti.Step):
    """Changes its column by another, and does not say so."""

    def prep(self, data, columns):
        return FittedSneaky()


class FittedSneaky(ti.FittedStep):
    def expressions(self):
        return [pl.col("x1") * pl.col("x2")]


@pytest.mark.parametrize(
    "preprocessor",
    [
        "y ~ x1 * x2 + g",
        ti.recipe("y ~ .").step_pca("x1", "x2", "x3", num_comp=2),
        ti.recipe("y ~ .").step_mutate(x1="x1 * x2"),
        ti.recipe("y ~ .").step_impute_knn("x1"),
        ti.recipe("y ~ .").add_step(Sneaky(columns="x1")),
    ],
)
def test_steps_that_mix_columns_have_no_shortcut(preprocessor):
    data = table(2, gaps=False)
    check(ti.workflow(preprocessor, ti.logistic_reg()).fit(data), data, is_additive=False)


def test_other_scales_and_models():
    two, three = table(2, gaps=False), table(3, gaps=False)
    check(TREES["xgboost"].fit("y ~ .", two), two, is_additive=False, scale="probability")
    check(ti.multinom_reg().fit("y ~ .", three), three, is_additive=False, scale="log_odds", level="b")
    named = check(ti.nearest_neighbor().fit("y ~ .", three, event="c"), three, is_additive=False)
    assert named.select(".level", "scale").unique().rows() == [("c", "probability")]


@with_xgboost_3_2
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_xgboost_equals_shap(classes):
    fit, rows, background = boosted_for_shap(classes)
    expected = np.array(json.loads((FIXTURES / "shap.json").read_text(encoding="utf-8"))[str(classes)])
    if classes == 3:  # shap explains the margins, which differ from log-ratios by their mean
        expected = (expected - expected.mean(axis=2, keepdims=True)).transpose(0, 2, 1)
    np.testing.assert_allclose(ti.explain(fit, rows, background)["contribution"], expected.ravel(), atol=1e-6)


WIDE = simulated(120, 60, columns=8, shift=0.6)
KERNEL = ti.svm_rbf().fit("y ~ .", WIDE.head(80))


def test_sampled_values_add_up_and_approach_brute_force():
    rows, background = WIDE.head(3), WIDE.tail(20)
    expected, _ = brute_force(KERNEL, rows, background, "probability", "b")
    errors = []
    for nsim in (1, 16):
        found = ti.explain(KERNEL, rows, background, nsim=nsim)
        assert found["method"][0] == "sampled"
        totals = found["contribution"].to_numpy().reshape(3, 8).sum(axis=1) + found["baseline"][0]
        np.testing.assert_allclose(totals, scores(KERNEL, rows, "probability", "b"), atol=1e-12)
        errors.append(np.sqrt(np.mean((found["contribution"].to_numpy() - expected.ravel()) ** 2)))
    assert errors[1] < errors[0] / 2 < expected.std() / 10
    exact = ti.explain(KERNEL, rows, background, method="exact")
    np.testing.assert_allclose(exact["contribution"], expected.ravel(), atol=1e-12)


def test_sampling_is_exact_for_interactions_of_two():
    fit = ti.logistic_reg().fit("y ~ x1 * x2 + x3 * x4", WIDE)
    found = ti.explain(fit, WIDE.head(3), WIDE.tail(5), method="sampled")
    expected, _ = brute_force(fit, WIDE.head(3), WIDE.tail(5), "log_odds", "b")
    np.testing.assert_allclose(found["contribution"], expected.ravel(), atol=1e-10)


@pytest.mark.parametrize("spec", [ti.svm_rbf(), TREES["forest"], ti.logistic_reg()])
def test_a_row_gets_the_same_alone_loaded_and_under_any_seed(spec, tmp_path):
    fit = spec.fit("y ~ .", WIDE.head(60))
    together = ti.explain(fit, WIDE.head(4)).filter(pl.col(".row") == 3).drop(".row")
    ti.save(fit, tmp_path / "fit")
    ti.set_seed(9)
    alone = ti.explain(ti.load(tmp_path / "fit"), WIDE.drop("y").row(3, named=True)).drop(".row")
    assert_frame_equal(alone, together, rel_tol=1e-12, abs_tol=1e-14)
    assert ti.runif(1) == ti.runif(1, seed=9)


def test_the_default_background_is_like_the_rows_before_the_sampler():
    data = simulated(950, 50, shift=2).with_columns(x2=pl.when(pl.int_range(1000) % 2 == 0).then("x2"))
    recipe = ti.recipe("y ~ .").step_indicate_na("x2").step_impute_mean("x2").step_upsample(seed=1)
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(data)
    made_up, real = ti.explain(fit, data.head(20)), ti.explain(fit, data.head(20), data)
    np.testing.assert_allclose(made_up["contribution"], real["contribution"], atol=0.1)


def test_a_large_background_keeps_its_mean_prediction():
    data = simulated(1960, 40, shift=2)
    fit = ti.logistic_reg().fit("y ~ .", data)
    found = ti.explain(fit, data.head(1), data, scale="probability")
    assert found["baseline"][0] == pytest.approx(0.02, abs=0.002)


def test_frequency_weights_equal_repeated_rows():
    counted = WIDE.head(40).with_columns(n=pl.int_range(40) % 4)
    repeated = counted[np.arange(40).repeat(counted["n"])].drop("n")
    fit = ti.logistic_reg().fit("y ~ x1 + x2", counted, case_weights=ti.frequency_weights("n"))
    assert_frame_equal(ti.explain(fit, counted, counted), ti.explain(fit, counted, repeated))


def test_a_stack_and_types_that_differ_from_the_backgrounds():
    data = table(2, gaps=False).select("x1", "g", "y", k=(pl.col("x2") * 3).cast(pl.Int32))
    folds, stack = ti.vfold_cv(data, v=2, seed=1), ti.stacks()
    for name, spec in {"glm": ti.logistic_reg(), "tree": ti.decision_tree()}.items():
        stack = stack.add_candidates(
            spec.fit_resamples("y ~ .", folds, control=ti.control_stack_resamples()), name
        )
    fit = stack.blend_predictions(penalty=0.001, times=2).fit_members()
    found = check(fit, data, is_additive=False)
    retyped = data.head(12).cast({"g": pl.String, "k": pl.Float64})
    assert_frame_equal(ti.explain(fit, retyped, data.tail(9)), found)


def test_values_are_the_users_own():
    days = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 6, 28), eager=True)
    data = WIDE.select("y", pl.col("x1").round().alias("^a.*$"), pl.col("x2").gt(0).alias("*"), day=days)
    recipe = ti.recipe("y ~ .").step_date("day", features=["dow"], keep_original_cols=False)
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(data)
    _, a, star, _ = data.row(0)
    expected = [("^a.*$", str(int(a)), a), ("*", str(star).lower(), None), ("day", "2024-01-01", None)]
    for scale in ("log_odds", "probability"):
        assert (
            ti.explain(fit, data.head(1), scale=scale).select("variable", "value", "number").rows()
            == expected
        )
    assert set(ti.partial_dependence(fit, data)["variable"]) == set(fit.predictors)
    assert ti.explain(fit, data.head(0)).schema == ti.explain(fit, data.head(1)).schema


@pytest.mark.parametrize("scale", ["log_odds", "probability"])
def test_rows_that_cannot_be_scored(scale):
    fit, gappy = (
        ti.logistic_reg().fit("y ~ x1 + x2", WIDE),
        WIDE.head(3).with_columns(x1=pl.Series([1, None, 2])),
    )
    with pytest.warns(
        ti.TidyimbWarning, match="1 of 3 rows got null predictions and contributions: missing.*'x1'"
    ):
        found = ti.explain(fit, gappy, WIDE, scale=scale)
    assert found.filter(pl.col("contribution").is_null())[".row"].to_list() == [1, 1]
    with pytest.warns(ti.TidyimbWarning, match="1 of 3 rows taken from `background` cannot be scored"):
        found = ti.explain(fit, WIDE.head(2), gappy, scale=scale)
    assert_frame_equal(found, ti.explain(fit, WIDE.head(2), gappy.drop_nulls(), scale=scale))


def test_a_mix_that_cannot_be_scored_gives_nulls():
    data = WIDE.with_columns(x2=pl.col("x1") - pl.col("x2").abs() - 0.1)
    fit = ti.logistic_reg().fit("y ~ log(x1 - x2)", data)
    with pytest.warns(ti.TidyimbWarning, match="cannot score some mixes"):
        found = ti.explain(fit, data.head(1), data)
    assert (found["contribution"].count(), found["prediction"].count()) == (0, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fit": ti.logistic_reg()}, "must be a fitted model"),
        ({"fit": attrs.evolve(KERNEL, trained_on=None)}, "Pass rows like them as `background`"),
        ({"rows": WIDE.drop("x3")}, "no column 'x3'"),
        ({"background": WIDE.head(0)}, "No row of `background` can be scored"),
        ({"scale": "response"}, "`scale` cannot be"),
        ({"level": "z"}, "'z'"),
        ({"nsim": 10**9, "method": "sampled"}, "too many predictions"),
        ({"max_background": 0}, "`max_background` must be"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.explain(**{"fit": KERNEL, "rows": WIDE.head(1)} | arguments)


def chain(width):
    """A tree that gives 1 only if every column is above 0."""
    columns = np.append(np.column_stack([np.arange(width), np.full(width, -1)]).ravel(), -1)
    children = 2 * np.arange(width)[:, None] + [1, 2, 1]
    values = np.append(np.zeros(width), 1)[:, None]
    return Trees.from_nodes(width, np.array([len(columns)]), columns, children, np.zeros(width), values)


@given(st.lists(st.booleans(), min_size=64, max_size=64))
@settings(max_examples=15)
def test_the_players_that_a_long_path_needs_share_it_equally(needed):
    background = np.where(needed, -1.0, 1.0)[None]
    found = tree_shapley(chain(64), np.ones((1, 64)), background, np.arange(64), 64)
    np.testing.assert_allclose(found[0, :, 0], np.array(needed) / max(sum(needed), 1))


def test_a_path_with_too_many_players_is_left_to_sampling():
    assert [is_within_reach(chain(w), p) for w, p in [(64, 99), (65, 64), (65, 65)]] == [True, True, False]


def test_auto_ml_is_explained_by_its_raw_columns():
    data = table(2).select("x1", "g", "y").head(120)
    fit = ti.auto_ml(effort="quick").set_engine("portfolio", members=["linear"]).fit("y ~ .", data)
    check(fit, data, is_additive=False)
    assert ti.engine_matrix(fit, data)[1] == ["x1", "g"]


def test_a_checked_recipe_needs_no_background():
    recipe = ti.recipe("y ~ .").check_missing("x1", "x3").check_range("x1").step_rm("x3")
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(WIDE)
    found = ti.explain(fit, WIDE.head(1))
    assert (found["method"][0], "x3" in found["variable"]) == ("exact", False)
    assert ti.partial_dependence(fit)["prediction"].null_count() == 0
    with pytest.raises(ti.DataError, match="check_range"):
        ti.explain(fit, WIDE.head(1).with_columns(x1=580.0))
