import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import class_counts, from_r, ignore_warnings, simulated, unpack
from tidyimb import testing  # pytest must not take this for a test

R = from_r("splits")


@ignore_warnings
@pytest.mark.parametrize("case", R["cases"], ids=lambda c: f"{c['kind']}-{c['arguments']}")
def test_rows_equal_r(case):
    ti.set_seed(case["seed"])
    split = getattr(ti, case["kind"])(unpack(R["data"]).head(case["rows"]), **case["arguments"])
    assert ti.training(split)["row"].to_list() == case["training"]
    assert testing(split)["row"].to_list() == case["testing"]
    if case["validation"]:
        assert ti.validation(split)["row"].to_list() == case["validation"]
    assert ti.runif(1)[0] == pytest.approx(case["after"], abs=1e-14)


@pytest.mark.parametrize("seed", range(20))
def test_a_rare_class_is_stratified_for_every_seed(seed):
    split = ti.initial_split(simulated(490, 10), prop=0.8, strata="y", seed=seed)
    assert class_counts(split.testing()) == {"a": 98, "b": 2}


@given(st.lists(st.integers(5, 60), min_size=1, max_size=4), st.integers(0, 10**6), st.booleans())
def test_the_parts_hold_every_row_once(counts, seed, stratified):
    data = simulated(*counts).with_row_index()
    split = ti.initial_validation_split(data, strata="y" if stratified else None, seed=seed)
    assert pl.concat([split.training(), split.validation(), split.testing()]).sort("index").equals(data)


def test_a_class_too_rare_to_split_is_reported():
    with pytest.warns(ti.TidyimbWarning, match="training set has no rows with 'y' equal to 'b'"):
        ti.initial_split(simulated(30, 1), strata="y")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: ti.initial_split(d, prop=75), "below 1, not 75"),
        (lambda d: ti.initial_split(d, strata="Y"), "Did you mean 'y'"),
        (lambda d: ti.initial_split(d, strata=d["y"]), "name of one column"),
        (lambda d: ti.initial_split(d.head(1)), "1 row leaves none for training"),
        (lambda d: ti.initial_split(d.cast(pl.String), strata="x1"), "fewer values than 'x1'"),
        (lambda d: ti.initial_validation_split(d, prop=(0.8, 0.2)), r"sum\(prop\)"),
        (lambda d: ti.initial_validation_split(d, prop=0.8), "two shares"),
        (lambda d: ti.validation(ti.initial_split(d)), "no validation set"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call(simulated(30, 10))
