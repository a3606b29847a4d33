"""Steps that fill missing values."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, unpack
from tidyimb.numerics.neighbors import gower

R = from_r("imputation_steps")
TRAIN, NEW = unpack(R["train"]), unpack(R["new"])
CASES = {
    "mean": lambda r: r.step_impute_mean(),
    "trimmed_mean": lambda r: r.step_impute_mean("b", "count", trim=0.2),
    "median": lambda r: r.step_impute_median(),
    "mode": lambda r: r.step_impute_mode(),
    "indicate_na": lambda r: r.step_indicate_na("b", "work", "flag"),
    "indicate_na_alone": lambda r: r.step_indicate_na(
        "size", "count", prefix="gap", keep_original_cols=False
    ),
    "knn": lambda r: r.step_impute_knn("b", "count"),
    "knn_levels": lambda r: r.step_impute_knn("work", neighbors=1, impute_with=["a", "b", "size"]),
    "knn_vote": lambda r: r.step_impute_knn("size", neighbors=3, impute_with=["a", "flag", "work"]),
    "knn_ties": lambda r: r.step_impute_knn("b", neighbors=4, impute_with=["work", "size", "y"]),
    "linear": lambda r: r.step_impute_linear("b", "count", impute_with=["a", "y", "day"]),
}


def plain(frame):
    return ti.recipe(frame).update_role(ti.everything())


@pytest.mark.parametrize("name", R["cases"])
def test_matches_r(name):
    prepped, expected = CASES[name](ti.recipe("y ~ .", TRAIN)).prep(), R["cases"][name]
    assert_same_values(prepped.bake(NEW), unpack(expected["baked"]))
    assert_same_values(prepped.juice(), unpack(expected["juiced"]))
    table = prepped.tidy(1).drop("id")
    assert_same_values(
        table["model"][0].struct.unnest() if "model" in table else table, unpack(expected["tidy"])
    )


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_integer_columns_round_half_to_even_and_keep_their_type(statistic):
    halves = unpack(R["halves"]).cast(pl.Int8)
    prepped = getattr(plain(halves), f"step_impute_{statistic}")().prep()
    assert_frame_equal(prepped.juice(), unpack(R[f"halves_{statistic}"]).cast(pl.Int8))
    assert prepped.bake(halves.with_columns(up=pl.Series([0.5, 1.5, None])))["up"].to_list() == [0.5, 1.5, 4]


@given(st.permutations(["b", "b", "A", "A", "c", None]), st.sampled_from([pl.String, pl.Categorical]))
def test_the_first_level_wins_a_tied_mode(values, dtype):
    juiced = plain(pl.DataFrame({"x": values}, {"x": dtype})).step_impute_mode().prep().juice()
    assert juiced["x"][values.index(None)] == "A"


@pytest.mark.parametrize("name", ["mean", "trimmed_mean", "median", "mode", "knn", "linear"])
def test_frequency_weights_are_repeated_rows_and_importance_is_ignored(name):
    counts = (
        np.random.default_rng(0).integers(1, 4, TRAIN.height)
        + 9 * (TRAIN["work"] == "children").fill_null(False).to_numpy()
    )
    recipe, weighted = CASES[name](ti.recipe("y ~ .")), TRAIN.with_columns(n=counts)
    repeated = TRAIN[np.repeat(np.arange(TRAIN.height), counts)]
    assert_same_values(
        recipe.add_case_weights(ti.frequency_weights("n")).prep(weighted).bake(NEW),
        recipe.prep(repeated).bake(NEW),
    )
    assert_same_values(recipe.add_case_weights("n").prep(weighted).bake(NEW), recipe.prep(TRAIN).bake(NEW))


@pytest.mark.parametrize("step", ["mean", "median", "mode", "knn", "linear"])
def test_a_column_without_values_is_refused(step):
    empty = TRAIN.with_columns(pl.lit(None, pl.Float64).alias("b"), pl.lit(None, pl.String).alias("work"))
    with pytest.raises(ti.DataError, match=r"'(b|work)' has no values"):
        getattr(ti.recipe("y ~ .", empty), f"step_impute_{step}")().prep()


@pytest.mark.parametrize("step", ["step_impute_knn", "step_impute_linear"])
class TestFromOtherColumns:
    def test_the_outcome_cannot_leak_in(self, step):
        recipe = getattr(ti.recipe("y ~ a + b"), step)("b", impute_with=["a", "y"])
        with pytest.raises(ti.DataError, match="makes predictors from the outcome"):
            ti.workflow(recipe, ti.logistic_reg(), event="yes").fit(TRAIN)

    def test_a_column_with_another_role_is_needed(self, step):
        recipe = ti.recipe("y ~ a + b", TRAIN).update_role("a", new_role="id")
        with pytest.raises(ti.DataError, match="no column 'a'"):
            getattr(recipe, step)("b", impute_with="a").prep().bake(NEW.drop("a"))

    def test_some_other_column_is_needed(self, step):
        with pytest.raises(ti.DataError, match="no other column from which to impute 'b'"):
            getattr(ti.recipe("y ~ b", TRAIN), step)().prep()

    def test_rows_that_cannot_be_imputed_stay_null_with_a_warning(self, step):
        prepped = getattr(ti.recipe("y ~ a + b", TRAIN), step)("b").prep()
        with pytest.warns(ti.TidyimbWarning, match="Could not impute 2 values in 'b'"):
            baked = prepped.bake(pl.DataFrame({"a": [None, 1.0, np.inf], "b": [None] * 3}))
        assert baked["b"].is_null().to_list() == [True, False, True]


@ignore_warnings
def test_linear_imputation_drops_collinear_columns_as_lm_does():
    others = ["constant", "a", "twice_a", "work", "size", "flag"]
    prepped = ti.recipe("y ~ .", TRAIN).step_impute_linear("b", impute_with=others).prep()
    estimates = prepped.tidy(1)["model"][0].struct.field("estimate")
    np.testing.assert_allclose(estimates, [value or 0 for value in R["collinear"]], rtol=1e-8)
    baked = prepped.bake(NEW.with_columns(b=None))
    np.testing.assert_allclose(baked["b"], np.array(R["collinear_predictions"], float), rtol=1e-8)


def test_a_prediction_may_leave_a_narrow_integer_type():
    data = pl.DataFrame({"x": [1.0, 2, 3, -5], "z": pl.Series([1, 2, 3, None], dtype=pl.UInt8)})
    assert plain(data).step_impute_linear("z").prep().juice()["z"].to_list() == [1, 2, 3, -5]


def test_knn_takes_a_new_level_as_unlike_all_and_uses_the_rows_that_it_has():
    data = pl.DataFrame({"x": [0.0, 10], "g": ["a", "b"], "z": [1.0, 3]})
    new = pl.DataFrame({"x": [6.0, 6], "g": ["a", "c"], "z": [None, None]})
    assert plain(data).step_impute_knn("z", neighbors=1).prep().bake(new)["z"].to_list() == [1, 3]
    assert plain(data).step_impute_knn("z", neighbors=10**12).prep().bake(new)["z"].to_list() == [2, 2]


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_finds_the_same_neighbours_as_comparing_every_pair(seed, monkeypatch):
    rng, kinds = np.random.default_rng(seed), ["numeric", "numeric", "nominal", "logical"]

    def rows(count, first_code):
        columns = [
            rng.integers(0, 9, count) / 8,
            rng.random(count).round(seed),
            rng.integers(first_code, 3, count),
        ]
        x = np.column_stack([*columns, rng.integers(0, 2, count)])
        return np.where(rng.random(x.shape) < 0.25, np.nan, x)

    reference, queries = rows(900, 0), rows(400, -1)
    expected = gower.nearest_by_gower(reference, queries, kinds, 5)
    for name, value in {"_PAIRS_WORTH_A_TREE": 0, "_FEWEST_QUERIES": 3, "_FEWEST_IN_A_TREE": 20}.items():
        monkeypatch.setattr(gower, name, value)
    np.testing.assert_array_equal(gower.nearest_by_gower(reference, queries, kinds, 5), expected)


@pytest.mark.parametrize("step", ["mean", "median", "knn", "linear"])
@pytest.mark.parametrize("value", [2**63 + 2**12, 2**64 - 1])
def test_the_largest_integers_keep_their_values_and_type(step, value):
    counts = pl.Series([value, None, value, value], dtype=pl.UInt64)
    data = pl.DataFrame({"n": counts, "x": [1.0, 2, 3, 4], "y": [0, 1, 0, 1]})
    found = getattr(ti.recipe("y ~ ."), f"step_impute_{step}")("n").prep(data).juice()["n"]
    assert (found.dtype, found[0]) == (pl.UInt64, value)
    assert found[1] == pytest.approx(value, rel=1e-12)
