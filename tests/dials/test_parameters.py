import math
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import from_r

R = from_r("dials")


@pytest.mark.parametrize("name", [name for name in R["functions"] if name != "activation"])
def test_functions_have_rs_names_ranges_and_scales(name):
    found, expected = getattr(ti, name)(), R["functions"][name]
    for field, value in expected.items():
        assert getattr(found, field) == (tuple(value) if isinstance(value, list) else value), field


def test_activations_are_those_of_rs_that_networks_have():
    def is_accepted(name):
        try:
            return bool(ti.mlp(activation=name))
        except ti.ArgumentError:
            return False

    assert ti.activation().values == tuple(filter(is_accepted, R["functions"]["activation"]["values"]))


@pytest.mark.parametrize("name", R["finalized"])
def test_finalize_gives_rs_ends(name):
    as_mtcars = pl.DataFrame(np.zeros((32, 11)))
    assert ti.finalize(getattr(ti, name)(), as_mtcars).range == tuple(R["finalized"][name]["range"])


def test_finalize_changes_only_unknown_ends():
    before = ti.parameters(ti.mtry((2, ti.unknown())), ti.num_comp((1, 20)), ti.weight_func())
    after = before.finalize(7)
    assert (before.unknown, after.unknown) == (["mtry"], [])
    assert after == before.update(mtry=ti.mtry((2, 7)))


@given(st.integers(1, 10_000), st.sampled_from([ti.transform_log2(), ti.transform_log10()]))
def test_a_whole_log_range_reaches_the_number_of_columns(columns, trans):
    assert ti.value_seq(ti.mtry((0, None), trans).finalize(columns), 2)[-1] == columns


@given(st.lists(st.floats(0, 1), min_size=1), st.sampled_from([ti.penalty(), ti.cost(), ti.over_ratio()]))
def test_to_unit_undoes_from_unit(unit, parameter):
    np.testing.assert_allclose(parameter.to_unit(parameter.from_unit(unit)), unit, atol=1e-12)


@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        (ti.min_n(), [2, 17, 40]),
        (ti.batch_size(), [4, 50, 128]),
        (ti.weight_func(), ["rectangular", "cos", "rank"]),
    ],
)
def test_from_unit_undoes_to_unit(parameter, values):
    found = parameter.from_unit(parameter.to_unit(values))
    assert [(type(value), value) for value in found] == [(type(value), value) for value in values]


def test_an_excluded_end_is_never_given():
    assert ti.dropout().from_unit([1])[0] < 1
    inner = ti.new_quant_param("integer", (0, 3), inclusive=(False, False))
    assert (
        ti.value_seq(inner, 9) == inner.from_unit([0, 1]) == sorted(set(ti.value_sample(inner, 50))) == [1, 2]
    )


def test_a_range_of_one_value_gives_that_value():
    assert ti.value_sample(ti.neighbors((5, 5)), 20) == [5] * 20  # R draws from 1 to 5
    assert ti.value_seq(ti.mixture((1, 1)), 3) == [1]


def test_ranges_and_values_can_be_changed():
    assert ti.range_get(ti.range_set(ti.cost(), (-1, 3))) == (0.5, 8)
    assert ti.range_get(ti.cost(), original=False) == (-10, 5)
    assert ti.value_seq(ti.penalty((0, 1), trans=None), 3) == [0, 0.5, 1]
    assert ti.grid_regular(ti.value_set(ti.penalty(), [0, 1])).schema == {"penalty": pl.Float64}
    assert ti.value_seq(ti.new_quant_param("integer", values=np.array([8, 2, 8])), 5) == [8, 2]


def test_a_repr_shows_both_scales():
    assert repr(ti.cost((-1, 3))) == "Cost (quantitative)\nRange: [0.5, 8]\nRange (log-2 scale): [-1, 3]"


def test_values_given_for_exponents_draw_a_warning():
    with pytest.warns(ti.TidyimbWarning, match=r"\(0.001, 1\) means \[1.00231, 10\].*trans=None"):
        ti.penalty((0.001, 1))
    ti.penalty((0.001, 1), trans=None)
    ti.penalty((0, 1))


def test_update_returns_a_changed_copy():
    before = ti.parameters({"my k": ti.neighbors()}, ti.penalty())
    after = ti.update(before, {"my k": ti.neighbors((3, 5))}, penalty=ti.penalty((-2, 0)))
    assert [(id, p.range) for id, p in after.items()] == [("my k", (3, 5)), ("penalty", (-2, 0))]
    assert before["penalty"].range == (-10, 0)
    assert pickle.loads(pickle.dumps(after)) == after
    assert ti.update(ti.rand_forest(), trees=7) == ti.rand_forest(trees=7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.penalty((0, -3)), r"penalty\(\): `range` must go from low to high"),
        (lambda: ti.mixture((0, math.inf)), "`range` must be a number, not inf"),
        (lambda: ti.mixture((math.nan, 1)), "not nan"),
        (lambda: ti.trees((1.5, 3)), "whole number"),
        (lambda: ti.trees((1, 10**30)), "cannot reach beyond"),
        (lambda: ti.trees(1, 500), r"range=\(1, 500\)"),
        (lambda: ti.trees([1, 2, 3]), "two numbers"),
        (lambda: ti.penalty((1, 1000)), r"10 \*\* 1000 is too large.*trans=None"),
        (lambda: ti.penalty(trans="log10"), "transform_log10"),
        (lambda: ti.penalty(rnage=(0, 1)), "Did you mean 'range'"),
        (lambda: ti.dropout((1, 1)), "holds no values"),
        (lambda: ti.weight_func("cos"), "must be a list"),
        (lambda: ti.weight_func([]), "at least one"),
        (lambda: ti.new_qual_param(values=["a", 1]), "all text"),
        (lambda: ti.new_qual_param("logical", ["a"]), "of the type 'logical'"),
        (lambda: ti.new_qual_param(["a", "b"]), "values="),
        (lambda: ti.parameters(ti.new_quant_param(range=(0, 1))), "no name"),
        (lambda: ti.value_seq(ti.mtry(), 3), "finalize"),
        (lambda: ti.finalize(ti.mtry((5, None)), 3), "empty for data with 3 columns"),
        (lambda: ti.finalize(ti.sample_size(), 3), "pass a frame"),
        (lambda: ti.range_set(ti.weight_func(), (0, 1)), "value_set"),
        (lambda: ti.penalty().from_unit([1.1]), "from 0 to 1"),
        (lambda: ti.penalty().to_unit([0]), "log scale"),
        (lambda: ti.weight_func().to_unit(["sin"]), "not 'sin'"),
        (lambda: ti.parameters(ti.mtry()).update(mtyr=ti.mtry()), "Did you mean 'mtry'"),
        (lambda: ti.parameters(ti.mtry()).update(mtry=(1, 5)), "`mtry` must be a parameter"),
        (lambda: ti.parameters(ti.mtry()).update(ti.mtry()), "given by id"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ti.ArgumentError, match=message):
        call()
