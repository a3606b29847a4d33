import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import tidyimb as ti
from tests.helpers import ignore_warnings

METHODS = ["logistic", "isotonic", "beta"]


def calibrated(method, y, p, new=None, w=None):
    frame = pl.DataFrame({"y": np.asarray(y, int), ".pred_1": p, "w": np.ones(len(y)) if w is None else w})
    fitted = ti.tailor().adjust_probability_calibration(method).fit(frame, "y", case_weights="w")
    return fitted.predict(pl.DataFrame({".pred_1": p if new is None else new}))[".pred_1"].to_numpy()


def overconfident(seed, rows=400):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-1, 1.5, rows)
    return (
        rng.random(rows) < 1 / (1 + np.exp(-log_odds)),
        1 / (1 + np.exp(-2 * log_odds - 1)),
        rng.integers(1, 4, rows),
    )


def test_isotonic_pools_adjacent_violators():
    found = calibrated("isotonic", [0, 0, 0, 1, 0, 0, 1, 1], np.arange(1, 9) / 10)
    assert found == pytest.approx([0, 0, 0, 1 / 3, 1 / 3, 1 / 3, 1, 1])


@pytest.mark.parametrize("seed", range(3))
def test_each_method_equals_scikit_learn(seed):
    y, p, w = overconfident(seed)
    new = np.linspace(0.001, 0.999, 50)
    isotonic = IsotonicRegression(out_of_bounds="clip").fit(p.round(2), y, sample_weight=w)
    assert calibrated("isotonic", y, p.round(2), new, w) == pytest.approx(isotonic.predict(new))
    features = {"logistic": lambda q: np.log(q / (1 - q))[:, None], "beta": lambda q: np.log([q, 1 - q]).T}
    for method, of in features.items():
        peer = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12).fit(of(p), y, sample_weight=w)
        assert calibrated(method, y, p, new, w) == pytest.approx(peer.predict_proba(of(new))[:, 1], abs=1e-7)


@ignore_warnings
@pytest.mark.parametrize("method", METHODS)
@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=12),
    st.integers(0, 10),
    st.integers(0, 10),
)
def test_calibration_never_reverses_the_ranking_or_leaves_the_range(method, rows, event, other):
    y, p = map(np.array, zip(*rows, (True, event), (False, other), strict=True))
    found = calibrated(method, y, p / 10, np.linspace(0, 1, 21))
    assert (np.diff(found) >= -1e-12).all()
    assert 0 <= found[0] <= found[-1] <= 1


def test_separated_rows_do_not_give_certainty():
    found = calibrated("logistic", [0] * 8 + [1] * 2, np.linspace(0.05, 0.95, 10))
    assert 0.5 < found[-1] < 0.95


def test_a_useless_model_is_reported():
    with pytest.warns(ti.TidyimbWarning, match="every row the same"):
        assert calibrated("logistic", [1, 0, 1, 0, 0], [0.1, 0.2, 0.3, 0.4, 0.5]) == pytest.approx(0.4)


@pytest.mark.parametrize("method", METHODS)
def test_three_classes_get_their_shares_back_and_nulls_stay(method):
    rng = np.random.default_rng(0)
    true = rng.dirichlet([4, 2, 1], 3000)
    y = (rng.random(3000)[:, None] > true.cumsum(axis=1)).sum(axis=1)
    skewed = true * [1, 2, 6] / (true * [1, 2, 6]).sum(axis=1, keepdims=True)
    frame = pl.DataFrame(skewed, [".pred_0", ".pred_1", ".pred_2"]).with_columns(y=y)
    rows = (
        ti.tailor()
        .adjust_probability_calibration(method)
        .fit(frame, "y")
        .predict(pl.concat([frame.clear(1), frame]))
    )
    assert rows.head(1).null_count().sum_horizontal().item() == rows.width
    found = rows.tail(-1).select(".pred_0", ".pred_1", ".pred_2").to_numpy()
    assert found.sum(axis=1) == pytest.approx(1)
    assert found.mean(axis=0) == pytest.approx(np.bincount(y) / 3000, abs=0.01)
    assert np.abs(found - true).mean() < np.abs(skewed - true).mean() / 3
