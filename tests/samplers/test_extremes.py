"""Very large and very small predictors, and the state that samplers must leave alone."""

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from imblearn import FunctionSampler

import tidyimb as ti
from tests.helpers import arrays, assert_same_values, ignore_warnings, sampled, simulated
from tests.samplers.test_properties import ALL, BY_DISTANCE, add, data_for
from tidyimb.numerics.neighbors.search import nearest_others

pytestmark = [ignore_warnings, pytest.mark.filterwarnings("error::RuntimeWarning")]

DATA = simulated(60, 20)
NUMERIC = [step for step in BY_DISTANCE if step not in ("smoten", "sampler")]


def run(step, data):
    arguments = {"trees": 50} if step == "instance_hardness" else {}
    return add(ti.recipe("y ~ ."), step, seed=1, **arguments).prep(data).juice()


def times(data, factor):
    return data.with_columns(pl.col("x1", "x2") * factor)


@pytest.mark.parametrize("step", NUMERIC)
@settings(max_examples=2)
@given(st.integers(-300, 300))
@example(155)
@example(-170)
def test_the_unit_of_the_predictors_does_not_matter(step, power):
    found = run(step, times(DATA, 10.0**power))
    assert_same_values(times(found, 10.0**-power), run(step, DATA))


# The width of the SVM's kernel follows from the variance of all cells together.
@pytest.mark.parametrize("step", [step for step in NUMERIC if step != "svmsmote"])
@pytest.mark.parametrize(("factor", "constant"), [(1, 1.7e18), (1, 1e155), (2.0**-600, 1.0)])
def test_a_far_larger_constant_column_does_not_matter(step, factor, constant):
    found = run(step, times(DATA, factor).with_columns(c=constant))
    assert_same_values(times(found, 1 / factor).drop("c"), run(step, DATA.with_columns(c=0.0)).drop("c"))


@pytest.mark.parametrize("step", ["smote", "adasyn", "nearmiss", "enn"])
def test_one_huge_value_does_not_hide_the_other_distances(step):
    def with_outlier(value):
        result = run(step, DATA.vstack(pl.DataFrame({"x1": value, "x2": 0.0, "y": "a"})))
        return result.filter(pl.col("x1") < value)

    assert_same_values(with_outlier(1e200), with_outlier(1e3))


def test_a_large_shared_coordinate_makes_no_ties_but_rounding_still_does():
    x = np.array([[1e18, 0.0], [1e18, 9.0], [1e18, 2.0], [1e18, 1.0]])
    assert nearest_others(x, 3)[0].tolist() == [3, 2, 1]
    x = np.array([[1e9 + 0.2], [1e9 + 0.1], [1e9 + 0.3]])
    assert x[2, 0] - x[0, 0] < x[0, 0] - x[1, 0]
    assert nearest_others(x, 2)[0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("step", "data", "arguments", "message"),
    [
        ("smote", DATA.with_columns(big=1e300), {}, r"in 'x\d' to 1e\+300 in 'big'.*Rescale"),
        ("tomek", DATA.with_columns(small=1e-300), {}, "from 1e-300 in 'small'"),
        ("rose", DATA.with_columns(pl.col("x1", "x2").sign() * 1.7e308), {}, "largest float. Rescale"),
        ("rose", times(DATA, 1e9), {"minority_smoothness": 1e308}, "Lower the smoothness"),
        ("svmsmote", times(DATA, 1e9), {"out_step": 1e308}, "Lower out_step"),
        ("sampler", times(DATA, 1e155), {}, "Rescale it first"),
        ("sampler", times(DATA, 1e-170), {}, "Rescale it first"),
    ],
)
def test_what_floats_cannot_hold_is_refused(step, data, arguments, message):
    with pytest.raises(ti.DataError, match=message):
        add(ti.recipe("y ~ ."), step, **arguments).prep(data)


def numpy_state():
    _, key, *rest = np.random.get_state()  # noqa: NPY002
    return key.tolist(), rest


@pytest.mark.parametrize("step", ALL)
def test_numpys_global_state_is_left_alone(step):
    before = numpy_state()
    run(step, data_for(step, 60, 20))
    assert numpy_state() == before


def test_an_imported_sampler_that_draws_from_the_global_state_follows_the_seed():
    def some_rows(x, y):
        rows = np.random.permutation(len(x))[:40]  # noqa: NPY002
        return x[rows], y[rows]

    before = numpy_state()
    first, again, other = (
        arrays(sampled(DATA, "sampler", FunctionSampler(func=some_rows), seed=seed))[0] for seed in (1, 1, 2)
    )
    assert numpy_state() == before
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
