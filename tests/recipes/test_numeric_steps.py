import json

import attrs
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, unpack
from tests.recipes.examples.numeric import EXAMPLES
from tidyimb.core.placeholders import fill_placeholders, find_placeholders

R = from_r("numeric_steps")
DATA, NEW_DATA = unpack(R["data"]), unpack(R["new_data"])

seeds = st.integers(0, 10_000)
every_step = pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.step)


def base(data=DATA):
    return ti.recipe("y ~ .", data)


def of(**columns):
    return ti.recipe("~ .", pl.DataFrame(columns))


@ignore_warnings
@pytest.mark.parametrize("case", R["steps"], ids=lambda c: f"{c['step']}-{c['columns'][0]}-{c['arguments']}")
def test_bake_and_tidy_equal_rs(case):
    recipe = base(DATA.head(case["rows"]))
    if case["normalized"]:
        recipe = recipe.step_normalize(case["columns"])
    prepped = getattr(recipe, case["step"])(*case["columns"], **(case["arguments"] or {})).prep()
    baked, number = prepped.bake(NEW_DATA), len(prepped.steps)
    expected = NEW_DATA.with_columns(unpack(case["changed"] or {}).get_columns()).select(case["names"])
    # The likelihood of the years is so flat that rounding moves the optimiser, within its tolerance of 1e-4.
    is_flat = case["step"] in ("step_BoxCox", "step_YeoJohnson") and case["columns"] == ["year"]
    assert_same_values(baked, expected, rtol=1e-3 if is_flat else 1e-8, atol=1e-10)
    assert baked.select(pl.selectors.enum()).schema == expected.select(pl.selectors.enum()).schema
    # The outer breaks of bins are infinite, which JSON stores as null.
    tidy = prepped.tidy(number).drop("id").with_columns(pl.selectors.float().replace([np.inf, -np.inf], None))
    tidy = tidy.drop("knots", strict=False)  # which R does not give
    assert_same_values(tidy, unpack(case["tidy"]), rtol=1e-8, atol=1e-4 if is_flat else 1e-10)
    if case["variance"]:
        assert_same_values(prepped.tidy(number, type="variance").drop("id"), unpack(case["variance"]))


def test_components_of_many_rows_have_rs_signs_and_names():
    i = np.arange(1, 9001)
    waves = pl.DataFrame({f"w{j}": np.sin(i * j + j**2) * j + np.cos(i) for j in range(1, 31)})
    baked = ti.recipe("~ .", waves).step_pca(num_comp=30).prep().juice()
    assert_same_values(baked.head(2), unpack(R["waves"]), atol=1e-8)


@ignore_warnings
@pytest.mark.parametrize("case", R["models"], ids=lambda case: case["formula"])
def test_poly_and_scale_in_a_formula_equal_rs(case):
    fit = ti.logistic_reg().fit(case["formula"], DATA)
    assert_same_values(fit.tidy(), unpack(case["tidy"]), rtol=1e-7)
    expected = pl.DataFrame({".pred_yes": case["predictions"]}, {".pred_yes": pl.Float64})
    assert_same_values(fit.predict(NEW_DATA, type="prob").select(".pred_yes"), expected, rtol=1e-7)


@every_step
def test_frequency_weights_equal_repeated_rows(example):
    data = DATA.select("b", "y", c=pl.col("x2").abs() + 0.1, n=pl.col("count"))
    repeated = data[np.repeat(np.arange(data.height), data["n"])].drop("n")
    weighted = example.added_to(base(data).add_case_weights(ti.frequency_weights("n")), ["b", "c"]).prep()
    plain = example.added_to(base(repeated), ["b", "c"]).prep()
    assert_same_values(weighted.bake(repeated), plain.bake(repeated))


@ignore_warnings
@every_step
def test_extreme_new_values_never_give_nan(example):
    prepped = example.added_to(base(DATA.select("b", "y", c=pl.col("b") ** 0.5)), ["b", "c"]).prep()
    extremes = [np.inf, -np.inf, 1e308, -1e308, 0.0]
    baked = prepped.bake(pl.DataFrame({"b": extremes}).join(pl.DataFrame({"c": extremes}), how="cross"))
    assert not any(column.is_nan().any() for column in baked if column.dtype.is_float())


@every_step
def test_what_is_learned_is_plain_data(example):
    prepped = example.added_to(base(DATA.select("b", "y", c=pl.col("b") ** 0.5)), ["b", "c"]).prep()
    assert "b" in json.dumps(attrs.asdict(prepped.steps[0].fitted))


@given(seeds, st.integers(1, 8))
def test_polynomials_are_orthonormal(seed, degree):
    x = 1e6 + np.random.default_rng(seed).exponential(size=60) * 1000
    columns = np.column_stack([np.full(60, 60**-0.5), of(x=x).step_poly(degree=degree).prep().juice()])
    np.testing.assert_allclose(columns.T @ columns, np.eye(degree + 1), atol=1e-7)


@given(seeds, st.integers(1, 8))
def test_splines_are_straight_beyond_the_data_and_can_make_a_line(seed, deg_free):
    x = np.random.default_rng(seed).uniform(size=50)
    grid = np.arange(-30, 40) / 10
    splines = of(x=x).step_ns(deg_free=deg_free).prep().bake(pl.DataFrame({"x": grid})).to_numpy()
    np.testing.assert_allclose(np.diff(splines[grid >= 1], 2, axis=0), 0, atol=1e-9)
    design = np.column_stack([np.ones(len(grid)), splines])
    np.testing.assert_allclose(design @ np.linalg.lstsq(design, grid)[0], grid, atol=1e-8)


@given(seeds)
def test_yeo_johnson_finds_scipys_lambda(seed):
    from scipy.stats import yeojohnson_normmax

    x = np.random.default_rng(seed).gamma(3, size=80) - 2
    found = of(x=x).step_YeoJohnson().prep().tidy(1)["value"].item()
    assert found == pytest.approx(yeojohnson_normmax(x), abs=2e-3)


@given(seeds, st.integers(2, 6))
def test_bins_of_distinct_values_are_equally_full(seed, count):
    x = np.random.default_rng(seed).normal(size=120)
    binned = of(x=x).step_discretize(num_breaks=count).prep().juice()["x"]
    assert binned.value_counts()["count"].to_list() == [120 // count] * count


@pytest.mark.parametrize(
    ("step", "value"), [("step_log", 0), ("step_sqrt", -3), ("step_BoxCox", -3), ("step_poly", np.inf)]
)
def test_a_new_value_with_no_result_is_null_and_named(step, value):
    recipe = getattr(ti.recipe("y ~ b"), step)()
    new_data = pl.DataFrame({"b": [1.0, float(value)]})
    message = rf"{step}\(\) is undefined for {value} in 'b'"
    with pytest.warns(ti.TidyimbWarning, match=message):
        assert recipe.prep(DATA).bake(new_data).to_series().is_null().to_list() == [False, True]
    with pytest.warns(ti.TidyimbWarning, match=f"1 of 2 rows got null predictions: {message}"):
        ti.workflow(recipe, ti.logistic_reg()).fit(DATA).predict(new_data)


def test_a_missing_value_passes_without_a_warning():
    assert of(x=[1, 2]).step_log().prep().bake(pl.DataFrame({"x": [None, 1]}))["x"].to_list() == [None, 0]


def test_missing_training_values_do_not_count():
    for step in ("step_BoxCox", "step_poly", "step_ns"):
        recipe = getattr(ti.recipe("~ gappy"), step)()
        assert recipe.prep(DATA).bake(NEW_DATA).equals(recipe.prep(DATA.drop_nulls()).bake(NEW_DATA))


def test_only_training_can_add_the_level_for_missing_values():
    baked = base().step_discretize("a").prep().bake(NEW_DATA)["a"]
    assert baked.dtype == pl.Enum(["bin1", "bin2", "bin3", "bin4"])
    assert baked[2] is None


def test_a_constant_column_maps_to_the_lower_end_of_the_range():
    with pytest.warns(ti.TidyimbWarning, match="cannot scale 'x'"):
        assert of(x=[7, 7]).step_range(min=-1).prep().juice()["x"].to_list() == [-1, -1]


def test_a_power_that_would_erase_a_column_is_not_used():
    x = 2000 + np.random.default_rng(0).exponential(size=200) * 30
    with pytest.warns(ti.TidyimbWarning, match="leaves 'x' unchanged.*round distinct values"):
        assert of(x=x).step_YeoJohnson(limits=(-40, 5)).prep().juice()["x"].to_list() == x.tolist()


def test_knots_on_a_boundary_are_left_out():
    with pytest.warns(ti.TidyimbWarning, match="fewer columns for 'x'"):
        baked = of(x=[0] * 6 + [1, 2, 3, 4]).step_ns(deg_free=4).prep().juice()
    assert baked.equals(of(x=[0] * 6 + [1, 2, 3, 4]).step_ns(options={"knots": [1.75]}).prep().juice())


def test_a_threshold_of_one_keeps_every_component():
    assert base().step_pca("a", "b", "x1", threshold=1).prep().juice(ti.starts_with("PC")).width == 3


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (base().step_BoxCox("a"), r"leaves 'a' unchanged.*0 or less"),
        (base().step_BoxCox("b", limits=(1, 2)), "not within `limits`"),
        (base().step_discretize("binary"), "leaves 'binary' numeric"),
        (of(x=[0] * 20 + [1, 2, 3, 4]).step_discretize(min_unique=1), "fewer than 4 bins of 'x'"),
        (base().step_interact("~ a:starts_with('z')"), "adds nothing"),
    ],
)
def test_a_step_says_when_it_does_less_than_asked(recipe, message):
    with pytest.warns(ti.TidyimbWarning, match=message):
        recipe.prep()


def test_interactions_leave_out_the_outcome_and_weights_unless_asked():
    recipe = base(DATA.select("a", "b", "count", "y")).add_case_weights("count")
    assert recipe.step_interact("~ .:.").prep().tidy(1)["terms"].to_list() == ["a:b"]
    with pytest.raises(ti.DataError, match=r"step_interact\(\) makes predictors from the outcome"):
        ti.workflow(recipe.step_interact("~ all_outcomes():a"), ti.logistic_reg()).fit(DATA)


def test_selectors_in_an_interaction_take_lists_and_keywords():
    recipe = base().step_interact("~ a:ends_with(c('ear', 'unt')) + b:contains('X', ignore.case = FALSE)")
    assert recipe.prep().tidy(1)["terms"].to_list() == ["a:year", "a:count"]


def test_tuned_arguments_have_dials_ranges():
    recipe = (
        base()
        .step_poly("a", degree=ti.tune())
        .step_ns("b", deg_free=ti.tune())
        .step_discretize("gappy", num_breaks=ti.tune(), min_unique=ti.tune())
        .step_pca("x1", "x2", num_comp=ti.tune(), threshold=ti.tune())
    )
    ranges = {found.id: (found.search.low, found.search.high) for found in find_placeholders(recipe.steps)}
    assert ranges == {
        "degree": (1, 3),
        "deg_free": (1, 15),
        "num_breaks": (2, 10),
        "min_unique": (5, 15),
        "num_comp": (1, 4),
        "threshold": (0, 1),
    }
    filled = fill_placeholders(recipe, {name: low for name, (low, _) in ranges.items()})
    assert filled.prep().juice().columns[-3:] == ["a_poly_1", "b_ns_1", "PC1"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: of(x=[1, 0]).step_log().prep(), r"step_log\(\): Column 'x' holds 0.*`offset`"),
        (lambda: of(x=[1, -2]).step_sqrt().prep(), "'x' holds -2"),
        (lambda: base().step_log(base=1), "`base` cannot be 1"),
        (lambda: base().step_log(signed=True, offset=1), "no use for offset=1"),
        (lambda: base().step_range(min=2).prep(), "`min` must be below `max`"),
        (lambda: base().step_center(na_rm=False).prep(), "missing values in 'gappy'"),
        (lambda: base().step_YeoJohnson(na_rm=False).prep(), "missing values in 'gappy'"),
        (lambda: base().step_BoxCox(limits=3), "two different numbers"),
        (lambda: of(x=[1.0, np.inf]).step_YeoJohnson().prep(), "'x' holds inf"),
        (lambda: base().step_poly("binary").prep(), "needs 3 distinct values, but 'binary' has 2"),
        (lambda: base().step_poly(degree=10**9), "at most 25"),
        (lambda: base().step_poly(options={"rwa": True}), r"step_poly\(\): `options`.*Did you mean 'raw'"),
        (lambda: of(x=[1, 2, 3], x_poly_2=[0, 0, 0]).step_poly("x").prep(), "'x_poly_2' would overwrite"),
        (lambda: of(x=[1, 1]).step_ns().prep(), "'x' holds only 1"),
        (lambda: base().step_ns(options={"knots": ["a"]}), "`knots` must be a number"),
        (lambda: base().step_discretize("b", options={"labels": ["u", "v"]}).prep(), "'b' has 4 bins"),
        (lambda: base().step_discretize(options={"labels": ["u", "u"]}), "must differ"),
        (lambda: base().step_pca().prep(), "missing values in 'gappy'"),
        (
            lambda: of(x=[0.1] * 3).step_pca(options={"center": True, "scale": True}).prep(),
            "Cannot scale 'x'",
        ),
        (lambda: base().step_pca("a").prep().tidy(1, type="varience"), "Did you mean 'variance'"),
        (lambda: base().step_interact("y ~ a:b"), "nothing before"),
        (lambda: base().step_interact("~ a:start_with('x')"), "Did you mean 'starts_with'"),
        (lambda: base().step_interact("~ a:starts_with()"), r"Cannot read starts_with\(\)"),
        (lambda: base().step_interact("~ a:log(b)"), "use an earlier step"),
        (lambda: base().step_interact("~ a:yaer").prep(), "Did you mean 'year'"),
        (lambda: ti.logistic_reg().fit("y ~ poly(a, b)", DATA), r"Write it like poly\(x, 2"),
        (lambda: ti.logistic_reg().fit("y ~ poly(work, 2)", DATA), "needs numbers, but work is Enum"),
        (lambda: ti.logistic_reg().fit("y ~ log(scale(a))", DATA), "inside another function"),
        (lambda: ti.logistic_reg().fit("y ~ scale(a)", DATA.with_columns(a=1)), "a does not vary"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
