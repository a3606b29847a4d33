import itertools

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score, roc_curve

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, score, unpack

R = from_r("calibration")
TWO = unpack(R["two"])
CALIBRATION = [ti.cal_intercept, ti.cal_slope, ti.oe_ratio, ti.ici]
RANKING = [ti.partial_roc_auc, ti.ks_statistic, ti.precision_at_k, ti.recall_at_k, ti.lift_at_k]


@pytest.mark.parametrize(("case", "weights"), [("plain", None), ("weighted", ti.frequency_weights("w"))])
def test_the_metrics_and_the_curve_equal_glm(case, weights):
    found = ti.metric_set(*CALIBRATION)(TWO, "truth", case_weights=weights)
    assert dict(found[".metric", ".estimate"].rows()) == pytest.approx(R[case]["metrics"], rel=1e-8)
    curve = ti.cal_curve(TWO, "truth", case_weights=weights)
    assert_same_values(curve.gather_every(10), unpack(R[case]["curve"]), rtol=1e-5)


def test_the_index_is_near_that_by_loess():
    assert score(ti.ici(TWO, "truth")) == pytest.approx(R["ici_by_loess"], rel=0.05)


def test_the_scale_of_importance_weights_changes_nothing():
    heavy = TWO.with_columns(w=1e9)
    assert_same_values(ti.cal_curve(heavy, "truth", case_weights="w"), ti.cal_curve(TWO, "truth"), rtol=1e-6)


def test_a_known_distortion_is_recovered():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-4, 1.5, 40_000)
    y = rng.random(len(log_odds)) < expit(log_odds)
    assert ti.cal_intercept.vec(y, expit(log_odds + 30)) == pytest.approx(-30, abs=0.1)
    assert ti.cal_slope.vec(y, expit(2 * log_odds)) == pytest.approx(0.5, abs=0.03)
    distance = np.abs(expit(2 * log_odds) - expit(log_odds)).mean()
    assert ti.ici.vec(y, expit(2 * log_odds)) == pytest.approx(distance, rel=0.1)


def test_exact_zeros_count_as_half_the_least_probability():
    y = [0, 1, 0, 0, 1, 0, 1]
    as_given, as_counted = ([low, low, 0.2, 0.2, 0.6, 0.6, 0.7] for low in (0, 0.1))
    assert ti.cal_slope.vec(y, as_given) == pytest.approx(ti.cal_slope.vec(y, as_counted))


@pytest.mark.parametrize("p", [[0.1, 0.2, 0.7, 0.8], [0.8, 0.7, 0.7, 0.1], [0.3] * 4])
def test_a_slope_without_a_finite_value_is_null(p):
    with pytest.warns(ti.TidyimbWarning, match="constant or separate"):
        assert ti.cal_slope.vec([0, 0, 1, 1], p) is None


def test_a_group_without_events_has_no_curve():
    rows = TWO.filter((pl.col("g") == "u") | (pl.col("truth") == "no"))
    with pytest.warns(ti.TidyimbWarning, match="No row is of class"):
        curve = ti.cal_curve(rows, "truth", by="g")
    assert curve.filter(g="v").rows() == [("v", None, None, None, None)]


@pytest.mark.parametrize("seed", range(5))
def test_partial_area_and_ks_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    y, weights = rng.random(80) < 0.3, rng.random(80)
    p = expit(rng.normal(size=80) + y).round(1 + seed % 2)
    for limit in (0.03, 0.4, 1):
        expected = roc_auc_score(y, p, max_fpr=limit, sample_weight=weights)
        assert ti.partial_roc_auc.vec(y, p, max_fpr=limit, case_weights=weights) == pytest.approx(expected)
    false_positive_rate, recall, _ = roc_curve(y, p, sample_weight=weights)
    assert ti.ks_statistic.vec(y, p, case_weights=weights) == pytest.approx(max(recall - false_positive_rate))


def test_ks_equals_r():
    assert score(ti.ks_statistic(TWO, "truth")) == pytest.approx(R["ks"])


@pytest.mark.parametrize("seed", range(4))
def test_ties_at_the_cut_give_the_mean_over_every_order(seed):
    rng = np.random.default_rng(seed)
    y, p = rng.permutation([1, 1, 0, 0, 0, 0]), rng.integers(3, size=6) / 2
    orders = np.array([sorted(order, key=lambda row: -p[row]) for order in itertools.permutations(range(6))])
    for k, count in [(1, 1), (2, 2), (0.5, 3), (5, 5), (50, 6)]:
        found = y[orders[:, :count]].sum(axis=1).mean()
        assert ti.precision_at_k.vec(y, p, k=k) == pytest.approx(found / count)
        assert ti.recall_at_k.vec(y, p, k=k) == pytest.approx(found / 2)
        assert ti.lift_at_k.vec(y, p, k=k) == pytest.approx(found / count * 3)


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 2.5}, {"k": "all"}, {"k": np.inf}, {"max_fpr": 0}])
def test_bad_options(options):
    with pytest.raises(ti.TidyimbError, match="must be"):
        ti.metric_set(*RANKING)(TWO, "truth", **options)


@pytest.mark.parametrize("related", [{}, {"group": "unit"}])
def test_intervals_surround_the_estimates(related):
    rows = TWO.with_columns(unit=pl.int_range(pl.len()) // 4)
    found = ti.metric_intervals(rows, "truth", CALIBRATION + RANKING, times=60, seed=1, **related)
    assert (found[".lower"] < found[".estimate"]).all()
    assert (found[".estimate"] < found[".upper"]).all()


def test_intervals_obey_the_options():
    found = ti.metric_intervals(TWO, "truth", ti.recall_at_k, k=0.9, times=200, seed=1)
    assert found[".lower"].item() > 0.8
