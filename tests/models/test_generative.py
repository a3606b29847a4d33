import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, simulated, unpack

R = from_r("generative")
DATA, NEW = unpack(R["data"]), unpack(R["new_data"])
MODELS = [
    ti.discrim_linear(),
    ti.discrim_quad(),
    ti.naive_Bayes(),
    ti.naive_Bayes().set_args(usekernel=False),
]

every_model = pytest.mark.parametrize("spec", MODELS, ids=lambda spec: spec._call())


def probabilities(spec, formula, data=DATA, new=NEW):
    return spec.fit(formula, data).predict(new, "prob")


@ignore_warnings
@pytest.mark.parametrize("case", R["discriminants"], ids=lambda c: f"{c['model']} {c['formula']}")
def test_discriminants_equal_mass(case):
    spec = getattr(ti, case["model"])().set_engine("MASS", **dict(case["arguments"]))
    np.testing.assert_allclose(probabilities(spec, case["formula"]), case["probabilities"], atol=1e-10)


@pytest.mark.parametrize("case", R["bayes"], ids=lambda c: f"{c['engine']} {c['formula']}")
def test_naive_bayes_equals_r(case):
    spec = ti.naive_Bayes(smoothness=case["smoothness"], Laplace=case["Laplace"])
    found = probabilities(spec.set_engine(case["engine"], **case["arguments"]), case["formula"])
    np.testing.assert_allclose(found, case["probabilities"], atol=1e-9)


@every_model
@given(st.integers(0, 1000), st.sampled_from([1e-9, 1e9]))
def test_the_units_of_a_column_do_not_matter(spec, seed, unit):
    data = simulated(40, 15, seed=seed)
    moved = data.with_columns((pl.col("x1") + 1000) * unit)
    assert_same_values(*(probabilities(spec, "y ~ .", d, d) for d in (moved, data)), atol=1e-7)


@every_model
def test_a_constant_column_is_named_and_changes_nothing(spec):
    with pytest.warns(ti.TidyimbWarning, match="'c'"):
        found = probabilities(spec, "three ~ c + a", DATA.with_columns(c=0.1), NEW.with_columns(c=7.0))
    assert_same_values(found, probabilities(spec, "three ~ a"))
    with pytest.raises(ti.DataError, match="Every predictor is constant"):
        spec.fit("three ~ c", DATA.with_columns(c=0.1))


@pytest.mark.parametrize("spec", MODELS[:2], ids=repr)
def test_a_collinear_column_is_named_and_changes_nothing(spec):
    with pytest.warns(ti.TidyimbWarning, match="'twice_a' can be computed"):
        found = probabilities(spec, "three ~ a + twice_a + b")
    assert_same_values(found, probabilities(spec, "three ~ a + b"))


@every_model
def test_a_fit_does_not_grow_with_the_rows(spec):
    small, large = (len(pickle.dumps(spec.fit("y ~ .", simulated(n, n)))) for n in (120, 6000))
    assert large < small + 500  # the training summary gains its last bins


@every_model
def test_equal_priors_remove_the_imbalance_from_the_odds(spec):
    data = simulated(90, 30, shift=0.5)
    usual, equal = (probabilities(s, "y ~ .", data, data) for s in (spec, spec.set_args(prior=[0.5, 0.5])))
    np.testing.assert_allclose(equal[".pred_b"] / equal[".pred_a"], 3 * usual[".pred_b"] / usual[".pred_a"])


@every_model
@ignore_warnings
def test_an_absurd_value_gets_a_probability_or_null(spec):
    data = simulated(40, 15)
    found = probabilities(spec, "y ~ .", data, data.head(2).with_columns(x1=pl.Series([1e308, -1e200])))
    assert found.to_series().drop_nulls().is_between(0, 1).all()


def test_far_from_every_class_the_nearest_normal_density_still_wins():
    data = pl.DataFrame({"x": [-1, 0, 1, 99, 100, 101], "y": list("aaabbb")})
    fit = ti.naive_Bayes().set_args(usekernel=False).fit("y ~ x", data)
    assert fit.predict(pl.DataFrame({"x": [-500, 3, 97, 600]}))[".pred_class"].to_list() == list("aabb")


def test_linear_discriminants_take_a_class_of_one_row():
    data = pl.DataFrame({"x": [-1, 0, 1, 4], "y": list("aaab")})  # the variance is 1, so 2 is halfway
    assert probabilities(ti.discrim_linear(), "y ~ x", data, pl.DataFrame({"x": [2]})).row(
        0
    ) == pytest.approx((0.25, 0.75))


@pytest.mark.parametrize(
    ("spec", "formula", "data", "message"),
    [
        (ti.discrim_quad(), "y ~ .", simulated(30, 3, columns=3), "Class 'b' has 3 rows.*at least 4"),
        (ti.discrim_quad(), "three ~ a + rare", DATA, "Within class 'mid'.*'rareyes'"),
        (
            ti.discrim_linear(),
            "three ~ a + leak",
            DATA.with_columns(leak=pl.col("two")),
            "alone tells classes apart",
        ),
        (ti.discrim_linear(), "y ~ .", simulated(1, 1), "Every class has 1 row"),
        (ti.discrim_linear(penalty=1), "three ~ a", DATA, "cannot use penalty=1"),
        (
            ti.discrim_quad(regularization_method="diagonal"),
            "three ~ a",
            DATA,
            "cannot use regularization_method",
        ),
        (ti.discrim_quad().set_args(method="mve"), "three ~ a", DATA, "`method` cannot be 'mve'"),
        (
            ti.discrim_linear().set_args(prior=[0.2, 0.8]),
            "y ~ .",
            simulated(9, 9),
            "as a mapping from each of",
        ),
        (
            ti.discrim_linear().set_args(prior={"low": 1}),
            "three ~ a",
            DATA,
            "no probability for 'mid', 'high'",
        ),
        (ti.discrim_linear().set_args(prior={"lwo": 1}), "three ~ a", DATA, "Did you mean 'low'"),
        (ti.naive_Bayes(), "y ~ .", simulated(30, 1), "'x1' in class 'b' has 1 value"),
        (MODELS[3], "three ~ mostly_zero", DATA, "'mostly_zero' in class 'high' is always 0"),
        (MODELS[3].set_args(smoothness=2), "three ~ a", DATA, "needs usekernel=True"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes(spec, formula, data, message):
    with pytest.raises(ti.TidyimbError, match=message):
        spec.fit(formula, data)
