import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, score, unpack

R = from_r("curves")
FRAMES = {name: unpack(packed) for name, packed in R["frames"].items()}
VARIANTS = {
    "plain": {},
    "weighted": {"case_weights": "w"},
    "second": {"event_level": "second"},
    "grouped": {"by": "g"},
}
FIVE = pl.DataFrame({"y": [1, 0, 1, 0, 0], ".pred_1": [0.9, 0.6, 0.5, 0.2, 0.1], "w": [1, 2, 3, 0, 4]})
CURVES = [ti.roc_curve, ti.pr_curve, ti.gain_curve, ti.lift_curve, ti.decision_curve, ti.threshold_perf]

rows = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 10), st.integers(0, 3)), max_size=20).map(
    lambda drawn: pl.DataFrame(
        [(y, p / 10, w) for y, p, w in [(0, 3, 1), (1, 6, 1), *drawn]], ["y", ".pred_1", "w"], orient="row"
    )
)


@pytest.mark.parametrize("case", R["curves"], ids=lambda c: f"{c['name']}-{c['frame']}-{c['variant']}")
def test_curves_equal_yardsticks(case):
    found = getattr(ti, case["name"])(FRAMES[case["frame"]], "truth", **VARIANTS[case["variant"]])
    if ".threshold" in found:
        found = found.with_columns(pl.col(".threshold").replace([-np.inf, np.inf], [-9, 9]))
    assert_same_values(found, unpack(case["result"]), rtol=0, atol=1e-10)


def test_threshold_perf_has_probablys_defaults():
    expected = unpack(R["default_thresholds"])
    sens, spec = (expected.filter(pl.col(".metric") == name) for name in ("sensitivity", "specificity"))
    distance = (1 - sens[".estimate"]) ** 2 + (1 - spec[".estimate"]) ** 2
    expected = pl.concat([expected, sens.with_columns(distance, pl.lit("distance").alias(".metric"))])
    assert_same_values(ti.threshold_perf(FRAMES["tied"], "truth"), expected)


def test_threshold_perf_takes_any_class_metrics():
    metrics = ti.metric_set(ti.f_meas, ti.mcc, ti.kap, ti.accuracy)
    found = ti.threshold_perf(
        FRAMES["tied"], "truth", ".pred_yes", np.arange(1, 7) / 10, metrics, case_weights="w"
    )
    assert_same_values(found, unpack(R["weighted_thresholds"]))


def test_threshold_perf_with_custom_metrics_costs_and_every_score():
    misses = ti.new_class_metric(lambda counts: counts.fn, "minimize", "misses")
    cost = ti.metric_tweak("cost", ti.decision_cost, costs={(1, 0): 10, (0, 1): 1})
    found = ti.threshold_perf(FIVE, "y", thresholds="all", metrics=ti.metric_set(misses, cost))
    assert found[".threshold"].to_list() == [0.1, 0.2, 0.5, 0.6, 0.9] * 2
    assert found[".estimate"].to_list() == pytest.approx([0, 0, 0, 1, 1, 0.6, 0.4, 0.2, 2.2, 2])
    assert score(ti.threshold_perf(FIVE, "y", thresholds=1, metrics=ti.precision)) is None


def test_net_benefit_by_hand():
    found = ti.decision_curve(FIVE, "y", thresholds=[0.5, 0, 0.2, 0.95])
    assert found[".net_benefit"].to_list() == pytest.approx([2 / 5, (2 - 2 / 4) / 5, (2 - 1) / 5, 0])
    assert found[".treat_all"].to_list() == pytest.approx([2 / 5, (2 - 3 / 4) / 5, -1 / 5, (2 - 3 * 19) / 5])
    assert found[".treat_none"].to_list() == [0] * 4


def test_one_of_many_classes_can_be_the_event():
    frame = FRAMES["three"]
    for curve in (ti.pr_curve, ti.decision_curve):
        expected = curve(frame, "truth").filter(pl.col(".level") == "b").drop(".level")
        assert curve(frame, "truth", event="b").equals(expected)
    assert (
        score(ti.threshold_perf(frame, "truth", ".pred_b", 0, ti.precision)) == (frame["truth"] == "b").mean()
    )
    with pytest.raises(ti.DataError, match="Pass `event`"):
        ti.threshold_perf(frame, "truth")


@given(rows)
def test_whole_weights_equal_repeated_rows(frame):
    repeated = frame[np.repeat(np.arange(frame.height), frame["w"])]
    for curve in CURVES:
        assert_same_values(curve(frame, "y", case_weights="w"), curve(repeated, "y"))


@given(rows, st.integers(0, 10))
def test_a_probability_at_the_threshold_is_flagged(frame, tenths):
    right = (frame[".pred_1"] >= tenths / 10) == (frame["y"] == 1)
    assert score(ti.threshold_perf(frame, "y", thresholds=tenths / 10, metrics=ti.accuracy)) == right.mean()


def test_missing_values():
    incomplete = FIVE.with_columns(
        pl.Series(".pred_1", [0.9, 0.6, 0.5, 0.2, np.nan]), g=pl.Series(list("aaaab"))
    )
    with pytest.warns(ti.TidyimbWarning, match="Dropped 1 row"):
        assert ti.roc_curve(incomplete, "y", by="g").drop("g").equals(ti.roc_curve(FIVE.head(4), "y"))
    with pytest.raises(ti.DataError, match="missing values in '.pred_1'"):
        ti.roc_curve(incomplete, "y", na_rm=False)


def test_a_curve_without_events_is_null():
    with pytest.warns(ti.TidyimbWarning, match="No row is of class '1'"):
        assert ti.roc_curve(FIVE.filter(y=0), "y")["sensitivity"].is_null().all()


def test_default_thresholds_that_no_row_reaches_warn():
    with pytest.warns(ti.TidyimbWarning, match="highest probability is 0.09"):
        ti.threshold_perf(FIVE.with_columns(pl.col(".pred_1") / 10), "y")


@ignore_warnings
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.threshold_perf(FIVE, "y", thresholds=[0.5, 50]), "not 50"),
        (lambda: ti.threshold_perf(FIVE, "y", thresholds=[]), "is empty"),
        (lambda: ti.threshold_perf(FIVE, "y", metrics=ti.roc_auc), "does not change 'roc_auc'"),
        (lambda: ti.threshold_perf(FIVE, "y", metrics=["recall"]), "metric_set"),
        (lambda: ti.decision_curve(FIVE, "y", thresholds=1), "below 1"),
        (lambda: ti.decision_curve(FIVE, "y", "w"), "between 0 and 1"),
        (lambda: ti.roc_curve(FIVE), "Name the column"),
        (lambda: ti.roc_curve(FIVE.clear(), "y"), "no values"),
        (lambda: ti.roc_curve(FIVE, "y", weights="w"), "case_weights"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
