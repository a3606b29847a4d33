"""Steps that change levels, or convert to and from them."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, unpack

R = from_r("nominal_steps")
TRAIN, NEW = unpack(R["train"]), unpack(R["new"])
CASES = {
    "unknown": lambda r: r.step_unknown("work", "grade"),
    "unknown_named": lambda r: r.step_unknown("work", new_level="not given"),
    "novel": lambda r: r.step_novel("work", "grade"),
    "other": lambda r: r.step_other(),
    "other_share": lambda r: r.step_other("work", "month", threshold=0.1, other="rest"),
    "other_count": lambda r: r.step_other("work", "month", threshold=4),
    "other_all_rare": lambda r: r.step_other("work", "grade", "month", threshold=0.9),
    "other_none_rare": lambda r: r.step_other("grade", threshold=0),
    "relevel": lambda r: r.step_relevel("grade", ref_level="high"),
    "integer": lambda r: r.step_integer("work", "grade", "code", "amount"),
    "integer_from_zero": lambda r: r.step_integer("work", "amount", zero_based=True, strict=False),
    "num2factor": lambda r: r.step_num2factor("code", transform="x + 1", levels=["none", "one", "two"]),
    "num2factor_fractions": lambda r: r.step_num2factor("amount", levels=list("abcdefghij")),
    "string2factor": lambda r: r.step_string2factor("work"),
    "poly": lambda r: r.step_dummy("grade", "month", contrasts="contr.poly"),
    "poly_one_hot": lambda r: r.step_dummy("grade", one_hot=True, contrasts="contr.poly"),
}


def plain(frame):
    return ti.recipe(frame).update_role(ti.everything())


@ignore_warnings
@pytest.mark.parametrize("name", R["cases"])
def test_matches_r(name):
    prepped, expected = CASES[name](plain(TRAIN)).prep(), unpack(R["cases"][name]["baked"])
    baked = prepped.bake(NEW)
    if baked["work"].dtype == pl.String:  # R makes a factor even of text that no step touches
        baked = baked.with_columns(pl.col("work").cast(expected["work"].dtype, strict=False))
    assert_same_values(baked, expected)
    assert baked.select(pl.selectors.enum()).schema == expected.select(pl.selectors.enum()).schema
    table = prepped.tidy(1).drop("id")
    if name.startswith("integer"):
        table = table.explode("value").unnest("value")
    assert_same_values(table, unpack(R["cases"][name]["tidy"]))


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda r: r.step_unknown("grade", new_level="top"), "'grade' already has the level 'top'"),
        (lambda r: r.step_novel("grade", new_level="top"), "another with `new_level`"),
        (lambda r: r.step_novel(new_level=""), "`new_level` must be text"),
        (lambda r: r.step_other("grade", other="low"), "another with `other`"),
        (lambda r: r.step_other(threshold=2.5), "whole count, not 2.5"),
        (lambda r: r.step_relevel("grade", ref_level="hihg"), "Did you mean 'high'"),
        (lambda r: r.step_num2factor("code", levels=["a", "b", "c"]), "'code' holds 0, .*x \\+ 1"),
        (lambda r: r.step_num2factor("code", levels=["a", "a"]), "each level once"),
        (lambda r: r.step_num2factor("code", levels="abc"), "must be a list"),
        (lambda r: r.step_num2factor("code", levels=["a"], transform=lambda x: x), "text such as"),
        (lambda r: r.step_num2factor("code", levels=["a"], transform="code + 1"), "x alone"),
        (lambda r: r.step_string2factor("grade", levels=["low", "mid"]), "outside `levels`: 'high'"),
        (lambda r: r.step_string2factor(ordered=True), "contr.poly"),
        (lambda r: r.step_dummy(contrasts="contr.polly"), "Did you mean 'contr.poly'"),
    ],
)
def test_mistakes_are_named(add, message):
    with pytest.raises(ti.TidyimbError, match=message):
        add(plain(TRAIN)).prep()


@pytest.mark.parametrize("name", ["unknown", "string2factor"])
def test_a_level_that_becomes_null_is_named(name):
    with pytest.warns(ti.TidyimbWarning, match="'work' has the new level .*'unseen'"):
        CASES[name](plain(TRAIN)).prep().bake(NEW)


def test_a_number_that_becomes_null_is_named():
    prepped = CASES["num2factor"](plain(TRAIN)).prep()
    with pytest.warns(ti.TidyimbWarning, match="'code' holds -1.0, 3.0, inf"):
        baked = prepped.bake(NEW.head(5).with_columns(code=pl.Series([-1, 3, np.inf, 2, None], dtype=float)))
    assert baked["code"].to_list() == [None, None, None, "two", None]


def test_novel_then_unknown_leave_no_gaps_in_the_dummies():
    assert (
        not plain(TRAIN.select("work"))
        .step_novel()
        .step_unknown()
        .step_dummy()
        .prep()
        .bake(NEW)
        .null_count()
        .sum_horizontal()
        .item()
    )


def test_integer_tells_large_numbers_apart_and_takes_booleans_and_floats():
    prepped = (
        plain(pl.DataFrame({"n": [2**60 + 1, 2**60, 1], "b": [True, False, None]}))
        .step_integer("n", "b")
        .prep()
    )
    assert prepped.juice().rows() == [(3, 2), (2, 1), (1, None)]
    assert prepped.bake(pl.DataFrame({"n": [1.0, 1.5, np.inf], "b": True}))["n"].to_list() == [1, 0, 0]


@given(
    st.dictionaries(st.sampled_from("abcde"), st.integers(1, 9), min_size=1), st.sampled_from([0.1, 0.3, 4])
)
def test_other_counts_frequency_weights(counts, threshold):
    recipe = ti.recipe("~ x").step_other(threshold=threshold)
    counted = pl.DataFrame({"x": list(counts), "n": list(counts.values())})
    repeated = pl.DataFrame({"x": [level for level, n in counts.items() for _ in range(n)]})
    assert (
        recipe.add_case_weights(ti.frequency_weights("n"))
        .prep(counted)
        .tidy(1)
        .equals(recipe.prep(repeated).tidy(1))
    )


@given(st.integers(2, 95))
def test_polynomial_contrasts_are_orthonormal(count):
    levels = [str(level) for level in range(count)]
    x = (
        plain(pl.DataFrame({"x": levels}, {"x": pl.Enum(levels)}))
        .step_dummy(contrasts="contr.poly")
        .prep()
        .juice()
        .to_numpy()
    )
    np.testing.assert_allclose(x.T @ x, np.eye(count - 1), atol=1e-12)
    np.testing.assert_allclose(x.sum(axis=0), 0, atol=1e-12)


def test_polynomial_contrasts_warn_of_an_undeclared_order():
    recipe = plain(pl.DataFrame({"x": ["low", "mid", "high"]}))
    with pytest.warns(ti.TidyimbWarning, match="sorted order: 'high', 'low', 'mid'"):
        recipe.step_dummy(contrasts="contr.poly").prep()
    declared = recipe.step_string2factor(levels=["low", "mid", "high"]).step_dummy(contrasts="contr.poly")
    assert declared.prep().juice()["x_1"].to_list() == pytest.approx([-(0.5**0.5), 0, 0.5**0.5])


@ignore_warnings
@pytest.mark.parametrize("odd_one", ["a", "rare"])
def test_levels_are_counted_exactly_in_many_rows(odd_one):
    recipe = plain(pl.DataFrame({"x": ["b", odd_one] + ["a", "b", None, "b"] * 30_000}))
    assert recipe.step_dummy(one_hot=True).prep().tidy(1)["columns"].to_list() == sorted({"a", "b", odd_one})
    assert recipe.step_other(threshold=30_001).prep().tidy(1)["retained"].to_list() == (
        ["a", "b"] if odd_one == "a" else ["b"]
    )


@ignore_warnings
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
@pytest.mark.parametrize("count", [3, 20])
def test_dummies_of_few_and_of_many_levels(count, dtype):
    levels = list("abcdefghijklmnopqrst"[:count])
    prepped = plain(pl.DataFrame({"x": levels}, {"x": dtype})).step_dummy().prep()
    baked = prepped.bake(pl.DataFrame({"x": [*levels, "unseen", None]}, {"x": dtype}))
    np.testing.assert_array_equal(baked, np.vstack([np.eye(count)[:, 1:], np.full((2, count - 1), np.nan)]))


def test_dummy_warns_of_missing_values_as_r_does():
    data = pl.DataFrame({"g": ["a", "b", None], "y": [1, 2, 3]})
    with pytest.warns(ti.TidyimbWarning, match="'g' is missing.*step_unknown"):
        assert ti.recipe("y ~ .").step_dummy().prep(data).juice()["g_b"].to_list() == [0, 1, None]


def test_auto_encoding_takes_hundreds_of_classes():
    rows = pl.DataFrame({"code": np.arange(3000) % 299, "y": np.arange(3000) % 300}).cast(pl.String)
    baked = ti.recipe("y ~ code").step_auto_encode(seed=1).prep(rows).juice()
    assert len([name for name in baked.columns if "effect" in name]) == 10  # for the commonest classes
