import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import qmc

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, unpack

R = from_r("dials")
RANDOM_GRIDS = [ti.grid_random, ti.grid_latin_hypercube, ti.grid_space_filling]


@pytest.mark.parametrize("case", R["grids"], ids=lambda case: f"{case['kind']}-{case['seed']}")
def test_grids_have_rs_rows_and_leave_the_stream_where_r_does(case):
    ti.set_seed(case["seed"])
    grid = getattr(ti, case["kind"])([getattr(ti, id)() for id in case["ids"]], **dict(case["arguments"]))
    assert_same_values(grid, unpack(case["grid"]))
    assert ti.runif(1)[0] == pytest.approx(case["after"])


@pytest.mark.parametrize("name", ["expand_grid", "crossing"])
def test_crossed_lists_have_tidyrs_rows(name):
    assert_same_values(getattr(ti, name)(**R["lists"]), unpack(R[name]))


@pytest.mark.parametrize("make", [ti.grid_regular, *RANDOM_GRIDS])
def test_columns_have_their_parameters_types(make):
    grid = make(ti.trees(), ti.batch_size(), ti.mixture(), ti.weight_func(), ti.all_neighbors())
    assert grid.dtypes == [pl.Int64, pl.Int64, pl.Float64, pl.String, pl.Boolean]


def test_parameters_may_come_in_any_form():
    penalty, k = ti.penalty(), ti.neighbors()
    expected = ti.grid_regular(penalty, k, levels=[2, 3]).rename({"neighbors": "k"})
    assert ti.grid_regular(penalty, k=k, levels=[2, 3]).equals(expected)
    assert ti.grid_regular([penalty], {"k": k}, levels=(2, 3)).equals(expected)
    assert ti.grid_regular(ti.parameters(penalty, k=k), levels={"k": 3, "penalty": 2}).equals(expected)


@pytest.mark.parametrize("make", [ti.grid_regular, *RANDOM_GRIDS])
def test_ids_are_literal(make):
    ids = ["*", "^a.*$", "size", "number of trees"]
    assert make(dict.fromkeys(ids, ti.mixture())).columns == ids


def test_crossed_names_are_literal():
    grid = ti.crossing({"*": [2, 1], "^a.*$": ["b", "a"], "index": 0})
    assert grid.columns == ["*", "^a.*$", "index"]
    assert grid.rows() == [(1, "a", 0), (1, "b", 0), (2, "a", 0), (2, "b", 0)]


def test_a_filter_keeps_some_rows():
    ranges = {"a": ti.neighbors((1, 3)), "b": ti.neighbors((1, 3))}
    is_rising = pl.col("a") < pl.col("b")
    assert ti.grid_regular(ranges, filter=is_rising).rows() == [(1, 2), (1, 3), (2, 3)]
    assert set(ti.grid_random(ranges, size=200, filter=is_rising).rows()) == {(1, 2), (1, 3), (2, 3)}


@pytest.mark.parametrize("make", RANDOM_GRIDS)
def test_a_seed_fixes_a_grid_and_spares_the_shared_stream(make):
    first = make(ti.mixture(), ti.cost(), size=101, seed=3)
    assert ti.runif(1) == ti.runif(1, seed=1)
    assert make(ti.mixture(), ti.cost(), size=101, seed=3).equals(first)
    assert not make(ti.mixture(), ti.cost(), size=101, seed=4).equals(first)


def test_one_parameter_is_spaced_evenly():
    assert ti.grid_space_filling(ti.penalty((-4, 0)), size=5)["penalty"].to_list() == [
        1e-4,
        1e-3,
        0.01,
        0.1,
        1,
    ]
    assert ti.grid_space_filling(ti.degree_int(), size=10)["degree_int"].to_list() == [1, 2, 3]


def test_a_premade_design_can_give_exponents():
    grid = ti.grid_space_filling(ti.penalty((-4, 0)), ti.mixture(), original=False)
    assert sorted(grid["penalty"]) == [-4, -3, -2, -1, 0]


@pytest.mark.parametrize(
    ("size", "count", "type"), [(120, 2, "any"), (10, 16, "any"), (20, 3, "max_entropy")]
)
def test_designs_that_are_not_premade_beat_a_plain_hypercube(size, count, type):
    ranges = {f"x{i}": ti.mixture() for i in range(count)}
    points = ti.grid_space_filling(ranges, size=size, type=type).to_numpy()
    plain = [qmc.discrepancy(ti.grid_latin_hypercube(ranges, size=size).to_numpy()) for _ in range(10)]
    assert qmc.discrepancy(points) < min(plain)


@given(st.integers(2, 130), st.integers(1, 4), st.sampled_from(RANDOM_GRIDS[1:]))
def test_designs_put_one_point_in_each_slice(size, count, make):
    points = make({f"x{i}": ti.mixture() for i in range(count)}, size=size).to_numpy()
    slices = np.minimum(np.floor(points * size), size - 1)
    assert (np.sort(slices, axis=0) == np.arange(size)[:, None]).all()


@given(st.integers(1, 500), st.integers(0, 500), st.integers(1, 30), st.sampled_from(RANDOM_GRIDS))
def test_candidates_are_distinct_and_within_range(low, width, size, make):
    grid = make(ti.trees((low, low + width)), ti.dropout(), ti.cost((-2, 3)), size=size)
    assert 1 <= len(set(grid.rows())) == grid.height <= size
    assert all(low <= t <= low + width and 0 <= d < 1 and 0.25 <= c <= 8 for t, d, c in grid.rows())


@given(st.lists(st.lists(st.integers(0, 5), max_size=4), min_size=1, max_size=3))
def test_crossed_lists_are_their_product(lists):
    named = {f"x{i}": values for i, values in enumerate(lists)}
    assert ti.expand_grid(**named).rows() == list(itertools.product(*lists))
    assert ti.crossing(**named).rows() == sorted(set(itertools.product(*lists)))


def test_a_frames_rows_stay_whole():
    grid = ti.expand_grid(pl.DataFrame({"a": [2, 1], "b": ["x", "y"]}), c=np.array([0.5, 1]), d="one")
    assert grid.rows() == [(2, "x", 0.5, "one"), (2, "x", 1, "one"), (1, "y", 0.5, "one"), (1, "y", 1, "one")]


def test_the_limit_counts_the_values_that_a_parameter_has():
    assert ti.grid_regular(ti.degree_int(), ti.all_neighbors(), levels=5_000).height == 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ti.grid_regular(ti.penalty(), ti.cost(), levels=1001),
            "1,002,001 candidates.*limit of 1,000,000",
        ),
        (lambda: ti.grid_regular(ti.penalty(), levels=10**12), "over the limit"),
        (lambda: ti.grid_random(ti.penalty(), size=10**12), "over the limit.*Lower `size`"),
        (lambda: ti.expand_grid(a=range(10**12)), "over the limit"),
        (lambda: ti.crossing(a=range(2000), b=range(2000)), "4,000,000 candidates"),
        (lambda: ti.grid_regular(k=ti.mtry()), r"'k' is \[1, \?\].*finalize"),
        (lambda: ti.grid_regular(), "at least one parameter"),
        (lambda: ti.grid_regular(ti.penalty), "the function penalty, not yet called"),
        (lambda: ti.grid_regular(ti.penalty(), ti.penalty()), "Two parameters have the id 'penalty'"),
        (lambda: ti.grid_regular(ti.penalty(), level=4), "Did you mean 'levels'"),
        (lambda: ti.grid_regular(ti.penalty(), size=4), "no argument 'size'.*'levels'"),
        (lambda: ti.grid_regular(penalty=[0.1, 1]), "expand_grid"),
        (lambda: ti.grid_regular(ti.penalty(), levels=0), "`levels` must be a whole number"),
        (lambda: ti.grid_regular(ti.penalty(), levels=[2, 3]), "2 numbers for 1 parameter"),
        (lambda: ti.grid_regular(ti.penalty(), levels={"penlty": 2}), "Did you mean 'penalty'"),
        (lambda: ti.grid_regular(ti.penalty(), ti.cost(), levels={"cost": 2}), "no number for 'penalty'"),
        (lambda: ti.grid_regular(ti.penalty(), filter="penalty < 1"), "Polars expression"),
        (lambda: ti.grid_regular(ti.penalty(), filter=pl.col("penlty") < 1), "Did you mean 'penalty'"),
        (lambda: ti.grid_regular(ti.penalty(), filter=pl.col("penalty")), "True or False for each row"),
        (lambda: ti.grid_space_filling(ti.penalty(), type="uniforn"), "Did you mean 'uniform'"),
        (lambda: ti.expand_grid(), "at least one list"),
        (lambda: ti.expand_grid([1, 2]), "Give each list a name"),
        (lambda: ti.expand_grid(a=[1, "b"]), "of one type"),
        (lambda: ti.expand_grid(a=ti.penalty()), "value_seq"),
        (lambda: ti.expand_grid(a=[ti.penalty(), ti.cost()]), "numbers, text or Booleans"),
        (lambda: ti.expand_grid({"a": [1]}, a=[2]), "two columns named 'a'"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
