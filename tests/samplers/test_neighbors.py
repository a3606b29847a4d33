import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from tidyimb.core.threads import sharing_cores
from tidyimb.numerics.neighbors import proposals
from tidyimb.numerics.neighbors import search as neighbors
from tidyimb.numerics.neighbors.search import nearest, nearest_others


def brute_force(reference, queries, k):
    return cdist(queries, reference).argsort(axis=1, kind="stable")[:, :k]


@pytest.fixture(params=["tree", "products"])
def _each_method(request, monkeypatch):
    def choose(reference, queries, mismatch):
        return (
            proposals.KDTreeFinder(reference)
            if request.param == "tree"
            else proposals.BruteForceFinder(reference, np.float32)
        )

    monkeypatch.setattr(neighbors, "choose_finder", choose)


SHAPES = {
    "normal": lambda rng: rng.normal(size=(1500, 7)),
    "wide": lambda rng: rng.normal(size=(300, 120)),
    "tied": lambda rng: rng.integers(0, 3, (1500, 6)).astype(float),
    "duplicated": lambda rng: rng.integers(0, 2, (1500, 2)).astype(float),
    "identical": lambda rng: np.ones((50, 3)),
    "unscaled": lambda rng: rng.normal(size=(1500, 3)) * [1e6, 1, 1e-3] + [0, 1e4, 0],
    "wide copies": lambda rng: rng.normal(size=(40, 30))[rng.integers(40, size=600)],
    "offset": lambda rng: rng.normal(size=(900, 3)) + 1e7,
    "huge": lambda rng: rng.normal(size=(300, 3)) * 1e30,
    "tiny": lambda rng: rng.normal(size=(300, 3)) * 1e-30,
    "outlier": lambda rng: np.vstack([rng.normal(size=(500, 3)), [[1e9, 0, 0]]]),
}


@pytest.mark.usefixtures("_each_method")
@pytest.mark.parametrize("shape", SHAPES)
def test_search_equals_brute_force(shape):
    x = SHAPES[shape](np.random.default_rng(0))
    queries = x[:500]
    found, distances = nearest(x, queries, 6)
    assert (found == brute_force(x, queries, 6)).all()
    assert distances == pytest.approx(np.sort(cdist(queries, x), axis=1)[:, :6])


@pytest.mark.usefixtures("_each_method")
def test_rounding_error_does_not_break_ties():
    whole = np.random.default_rng(1).integers(0, 9, (400, 3)).astype(float)
    assert (nearest((whole - 4.3) / 2.7, (whole - 4.3) / 2.7, 6)[0] == brute_force(whole, whole, 6)).all()


@given(st.integers(2, 60), st.integers(1, 4), st.integers(0, 1000), st.data())
def test_a_row_is_never_its_own_neighbour(rows, columns, seed, data):
    k = data.draw(st.integers(1, rows - 1))
    x = np.random.default_rng(seed).integers(0, 3, (rows, columns)).astype(float)
    distances = cdist(x, x) + np.diag(np.full(rows, np.inf))
    assert (nearest_others(x, k) == distances.argsort(axis=1, kind="stable")[:, :k]).all()


@pytest.mark.usefixtures("_each_method")
@pytest.mark.parametrize("k", [1, 5, 40])
def test_repeated_queries_are_answered_alike(k):
    x = np.random.default_rng(3).normal(size=(3000, 3)).round()  # with both 0.0 and -0.0
    found, distances = nearest(x[:2000], x[1000:], k)
    assert (found == brute_force(x[:2000], x[1000:], k)).all()
    assert distances == pytest.approx(np.sort(cdist(x[1000:], x[:2000]), axis=1)[:, :k])


@pytest.mark.parametrize("threads", [1, 3])
def test_the_thread_count_changes_nothing(threads):
    x = np.random.default_rng(4).normal(size=(4000, 9)).round(1)
    with sharing_cores(threads, None):
        found, distances = nearest(x[:2000], x, 4)
    assert (found == nearest(x[:2000], x, 4)[0]).all()
    assert (distances == nearest(x[:2000], x, 4)[1]).all()


def test_large_searches_run_in_threads_and_agree():
    x = np.random.default_rng(2).normal(size=(6000, 12))
    assert (nearest(x, x, 4)[0][::20] == brute_force(x, x[::20], 4)).all()


@pytest.mark.usefixtures("_each_method")
def test_few_queries_none_and_far_ones():
    x = np.asfortranarray(np.random.default_rng(4).normal(0, 10, (2000, 3)).round())
    for queries in (x[:10], x[:0], x[:600] * 50):
        assert (nearest(x, queries, 4)[0] == brute_force(x, queries, 4)).all()


def test_a_tree_answers_in_the_order_of_the_queries():
    x = np.random.default_rng(5).normal(size=(900, 3))
    assert (proposals.KDTreeFinder(x).candidates(x[::-1], 3)[0] == brute_force(x, x[::-1], 3)).all()


def test_many_rows_of_many_columns():
    x = np.random.default_rng(6).normal(size=(2200, 250))
    assert (nearest(x, x[:60], 5)[0] == brute_force(x, x[:60], 5)).all()


def test_a_tree_is_chosen_by_the_dimensions_that_the_rows_fill():
    x = np.random.default_rng(7).normal(size=(20_000, 20))
    assert isinstance(proposals.choose_finder(x, x, ()), proposals.BruteForceFinder)
    x[:, :2] *= 1e4  # the other columns hardly count now
    assert isinstance(proposals.choose_finder(x, x, ()), proposals.KDTreeFinder)
