import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, simulated, unpack
from tidyimb.numerics.neighbors.search import nearest

R = from_r("nearest_neighbor")
TRAIN, TEST = unpack(R["train"]), unpack(R["test"])


@pytest.mark.filterwarnings("ignore:With 20 rows")
@pytest.mark.parametrize("case", R["cases"], ids=lambda case: f"{case['formula']} {case['arguments']}")
def test_kknns_predictions(case):
    is_numeric = case["formula"].startswith("amount")
    spec = ti.nearest_neighbor(**dict(case["arguments"]))
    fit = spec.fit(case["formula"], TRAIN.head(case["rows"]), event_level=None if is_numeric else "first")
    assert_same_values(
        fit.predict(TEST, None if is_numeric else "prob"), unpack(case["predictions"]), atol=1e-9
    )


def test_too_many_neighbours_are_cut_with_a_warning():
    with pytest.warns(ti.TidyimbWarning, match="With 20 rows, the fit uses neighbors=15 rather than 30"):
        ti.nearest_neighbor(neighbors=30).fit("y ~ .", simulated(15, 5))
    with pytest.raises(ti.DataError, match="One row is too few"):
        ti.nearest_neighbor("regression").fit("amount ~ a", TRAIN.head(1))


def test_unscaled_equal_votes_are_scikit_learns():
    from sklearn.neighbors import KNeighborsRegressor

    spec = ti.nearest_neighbor(weight_func="rectangular").set_engine("kknn", scale=False)
    peer = KNeighborsRegressor().fit(TRAIN.select("a", "b").to_numpy(), TRAIN["amount"].to_numpy())
    found = spec.fit("amount ~ a + b", TRAIN).predict(TEST)[".pred"].to_numpy()
    assert found == pytest.approx(peer.predict(TEST.select("a", "b").to_numpy()))


def test_among_many_rows_the_earlier_of_two_equally_near_ones_votes():
    data = pl.DataFrame({"x": [0.1, 0.3, *range(5, 20_005)], "y": [1.5, 2.5, *[0.0] * 20_000]}, strict=False)
    for rows, expected in ((data, 1.5), (data.reverse(), 2.5)):
        fit = ti.nearest_neighbor(neighbors=1).fit("y ~ x", rows)
        assert fit.predict(pl.DataFrame({"x": [0.2]})).item() == pytest.approx(expected)


@pytest.mark.parametrize("power", [0.1, 2, 20])
def test_an_absurd_row_gets_null(power):
    fit = ti.nearest_neighbor(dist_power=power).fit("amount ~ a", TRAIN)
    with pytest.warns(ti.TidyimbWarning, match="1 of 3 rows.*too large"):
        fit.predict(pl.DataFrame({"a": [1e300, 1e13, 0]}))


def test_arguments():
    with pytest.raises(ti.ArgumentError, match="Did you mean 'triangular'"):
        ti.nearest_neighbor(weight_func="triangle")
    assert ti.nearest_neighbor(weight_func="cos").update(fresh=True) == ti.nearest_neighbor()


@given(st.integers(0, 1000), st.sampled_from([0.3, 1, 1.5, 4]), st.integers(1, 12))
def test_the_search_is_exact_for_any_power(seed, power, k):
    reference, queries = np.random.default_rng(seed).integers(0, 4, (2, 12, 3)).astype(float)
    sums = (np.abs(queries[:, None] - reference) ** power).sum(axis=2)
    expected = np.argsort(sums.round(9), axis=1, kind="stable")[:, :k]
    assert nearest(reference, queries, k, power=power)[0].tolist() == expected.tolist()
