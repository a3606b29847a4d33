"""Steps on many rows and on extreme values, against independent ways to the same answer."""

import datetime

import numpy as np
import polars as pl
import pytest
from scipy.interpolate import BSpline

import tidyimb as ti


def plain(x):
    return ti.recipe("~ .", pl.DataFrame(x, [f"x{j}" for j in range(x.shape[1])], orient="row"))


def test_parts_of_dates_are_those_of_pythons_calendar():
    days = [datetime.date(1969, 6, 1) + datetime.timedelta(day % 500) for day in range(8_000)]
    data = pl.DataFrame({"d": [*days, None]})
    features = ["year", "month", "dow", "doy"]
    baked = ti.recipe("~ .", data).step_date(features=features, keep_original_cols=False).prep().juice()
    expected = [(day.year, f"{day:%b}", f"{day:%a}", day.timetuple().tm_yday) for day in days]
    assert baked.rows() == [*expected, (None,) * 4]


@pytest.mark.parametrize(
    ("noise", "removed"), [(0, ["x2", "x4", "x6"]), (1e-9, ["x2", "x4", "x6"]), (1e-5, ["x4", "x6"])]
)
@pytest.mark.parametrize("seed", range(5))
def test_lincomb_tells_a_combination_from_what_is_only_near_one(seed, noise, removed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(2_000, 7))
    x[:, 2] = x[:, 0] - 3 * x[:, 1] + noise * x[:, 2]
    x[:, 4] = 0
    x[:, 6] = x[:, 2] + x[:, 5]
    x *= 10.0 ** rng.integers(-6, 7, 7)
    assert plain(x).step_lincomb().prep().tidy(1)["terms"].to_list() == removed


@pytest.mark.parametrize("spread", [0.1, 1, 2])
def test_polynomials_of_skewed_values_are_orthonormal(spread):
    x = 1e4 + np.random.default_rng(0).lognormal(sigma=spread, size=(40_000, 1))
    basis = np.column_stack([np.full(len(x), len(x) ** -0.5), plain(x).step_poly(degree=6).prep().juice()])
    np.testing.assert_allclose(basis.T @ basis, np.eye(7), atol=1e-8)


@pytest.mark.parametrize("deg_free", [1, 4, 60])
def test_natural_splines_are_scipys_and_straight_outside(deg_free):
    x = np.random.default_rng(0).lognormal(size=(20_000, 1)).round(2)
    prepped = plain(x).step_ns(deg_free=deg_free).prep()
    learned = prepped.steps[0].fitted.splines["x0"]
    splines = BSpline(learned.knots, np.array(learned.coefficients), 3)
    np.testing.assert_allclose(prepped.juice().to_numpy(), splines(x[:, 0]), atol=1e-12)
    for end, step in [(x.min(), -5), (x.max(), 5)]:
        found = prepped.bake(pl.DataFrame({"x0": [end + step]})).to_numpy()[0]
        np.testing.assert_allclose(found, splines(end) + step * splines(end, nu=1), atol=1e-9)


def test_correlations_add_up_over_blocks_with_and_without_gaps():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150_000, 2)) + 1e6
    x[:, 1] += x[:, 0]
    x[-1_000::3, 1] = np.nan
    size = np.corrcoef(x[~np.isnan(x[:, 1])].T)[0, 1]
    for threshold, removed in [(size - 1e-7, 1), (size + 1e-7, 0)]:
        assert plain(x).step_corr(threshold=threshold).prep().tidy(1).height == removed


def test_identical_rows_get_identical_components():
    rows = np.random.default_rng(0).normal(size=(37, 11))
    assert plain(np.tile(rows, (1_000, 1))).step_normalize().step_pca().prep().juice().n_unique() == 37


@pytest.mark.parametrize("count", [3, 40])
def test_dummies_of_few_levels_and_of_many(count):
    codes = np.random.default_rng(0).integers(count, size=25_000)
    data = pl.DataFrame({"g": [f"l{code:02}" for code in codes]})
    prepped = ti.recipe("~ .", data).step_dummy().prep()
    np.testing.assert_array_equal(prepped.juice().to_numpy(), np.eye(count)[codes, 1:])
    with pytest.warns(ti.TidyimbWarning, match="'new'"):
        baked = prepped.bake(pl.concat([data, pl.DataFrame({"g": [None, "new"]})]))
    assert set(baked.null_count().row(0)) == {2}


@pytest.mark.parametrize("scale", [1e-110, 1e110])
def test_natural_splines_do_not_depend_on_the_unit(scale):
    x = np.arange(1.0, 201)[:, None]
    usual, scaled = (plain(each).step_ns(deg_free=3).prep().juice().to_numpy() for each in (x, x * scale))
    np.testing.assert_allclose(scaled, usual, atol=1e-10)


def test_a_tiny_column_is_not_taken_for_a_combination():
    x = np.random.default_rng(0).normal(size=(50, 3)) * [1, 1e-300, 1]
    assert plain(x).step_lincomb().prep().juice().width == 3


@pytest.mark.parametrize("step", ["step_normalize", "step_scale", "step_range"])
def test_a_row_is_scaled_alike_alone_and_in_a_batch(step):
    recipe = plain(np.random.default_rng(0).normal(size=(40, 3)))
    prepped = getattr(recipe, step)().prep()
    assert pl.concat(map(prepped.bake, recipe.data.iter_slices(1))).equals(prepped.juice())
