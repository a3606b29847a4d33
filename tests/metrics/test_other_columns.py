"""Metrics that read other columns. Expected values are worked out by hand, or row by row."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti

ROWS = pl.DataFrame(
    {
        "y": [1, 1, 1, 0, 0, 0],
        ".pred_class": [1, 0, 1, 1, 0, 0],
        ".pred_1": [0.9, 0.4, 0.6, 0.55, 0.2, 0.1],
        "amount": [300, 20, 100, 50, 70, 10],
        "n": [1, 2, 1, 3, 1, 1],
    }
)
COSTS = {"fn": "amount", "fp": ti.row_cost("amount", times=0.1, plus=5), "tp": 5}
SAVED = ti.metric_tweak("saved", ti.money_saved, costs=COSTS)


def value(metric, rows=ROWS, **options):
    return metric(rows, "y", **options)[".estimate"].item()


def value_recall(counts, amount):
    return amount.tp / (amount.tp + amount.fn)


def test_costs_and_savings():
    assert value(ti.decision_cost, costs=COSTS) == pytest.approx((5 + 20 + 5 + 10) / 6)
    assert value(SAVED) == 420 - 40
    assert value(SAVED, scale="row") == pytest.approx(380 / 6)
    assert value(SAVED, scale="share") == pytest.approx(380 / 420)
    assert value(SAVED, baseline=1) == pytest.approx(15 + 15 + 13 - 40)
    assert value(SAVED, case_weights="n") == 440 - (5 + 40 + 5 + 30)


def test_several_classes():
    rows = pl.DataFrame({"y": list("aabc"), ".pred_class": list("abcc"), "amount": [1, 10, 100, 1000]})
    costs = {
        ("a", "b"): "amount",
        ("a", "c"): 7,
        ("b", "c"): "amount",
        ("b", "a"): 50,
        ("c", "a"): 200,
        ("c", "b"): 300,
    }
    # Every row as a costs 250, as b 311, and as c 114.
    assert value(ti.money_saved, rows, costs=costs) == 114 - 110
    assert value(ti.money_saved, rows, costs={"fn": "amount"}, event="a") == 11 - 10
    by_value = ti.new_class_metric(value_recall, "maximize", columns="amount")
    assert value(by_value, rows) == pytest.approx((1 / 11 + 0 + 1) / 3)
    assert value(by_value, rows, estimator="micro") == pytest.approx(1001 / 1111)


def test_own_metrics_get_the_columns_of_the_complete_rows():
    def at_risk(is_event, p, weights, amount, kind):
        return (p * amount)[kind == "web"].sum()

    rows = ROWS.with_columns(kind=pl.Series(["web", "shop", None, "web", "shop", "shop"]))
    own = ti.new_prob_metric(at_risk, "minimize", columns=["amount", "kind"])
    with pytest.warns(ti.TidyimbWarning, match="Dropped 1 row with no value in 'kind'"):
        assert value(own, rows) == pytest.approx(270 + 27.5)
    assert value(own, rows, na_rm=False) is None
    assert ti.metric_intervals(rows.drop_nulls(), "y", own, times=50, seed=1)[".lower"].item() < 297.5
    error = ti.new_numeric_metric(lambda y, p, w, n: (abs(y - p) * n).sum(), "minimize", "error", columns="n")
    assert value(error, estimate=".pred_1") == pytest.approx(0.1 + 1.2 + 0.4 + 1.65 + 0.2 + 0.1)


def test_every_threshold():
    found = ti.threshold_perf(ROWS, "y", thresholds=[0.05, 0.4, 0.6, 0.95], metrics=SAVED)
    assert found[".estimate"].to_list() == pytest.approx([420 - 15 - 28, 420 - 25, 420 - 30, 0])


def test_intervals_resample_the_amounts_with_their_rows():
    random = np.random.default_rng(1)
    y = random.random(2000) < 0.3
    flagged, amount = y ^ (random.random(2000) < 0.2), random.uniform(0, 200, 2000)
    rows = pl.DataFrame({"y": y, ".pred_class": flagged, "amount": amount, "shop": np.arange(2000) // 20})
    gains = flagged * np.where(y, amount - 5, -0.1 * amount - 5)
    for options in ({}, {"group": "shop"}):
        found = ti.metric_intervals(rows, "y", [SAVED, ti.recall], times=400, seed=1, **options).row(
            0, named=True
        )
        assert found[".estimate"] == pytest.approx(gains.sum())
        assert found[".upper"] - found[".lower"] == pytest.approx(
            2 * 1.96 * gains.std() * 2000**0.5, rel=0.25
        )
    nothing = rows.with_columns(pl.lit(False).alias(".pred_class"))
    both = ti.compare_metrics(rows, nothing, "y", SAVED, times=100, seed=1).row(0, named=True)
    assert 0 < both[".lower"] < gains.sum() < both[".upper"]


def test_an_equivocal_row_has_its_own_cost():
    rows = ROWS.with_columns(pl.col(".pred_1").is_between(0.35, 0.58).alias(".equivocal"))
    assert value(ti.decision_cost, rows, costs=COSTS | {"equivocal": 8}) == pytest.approx((5 + 8 + 5 + 8) / 6)
    assert value(SAVED, rows, costs=COSTS | {"equivocal": ti.row_cost("amount", times=0.5)}) == 420 - 45
    assert value(ti.reportable_rate, rows) == pytest.approx(4 / 6)
    assert ti.reportable_rate(rows[".equivocal"]) == pytest.approx(4 / 6)
    classes = ti.make_two_class_pred(".pred_1", [1, 0], buffer=0.08)
    assert rows.select(ti.reportable_rate(classes)).item() == pytest.approx(5 / 6)


def test_sets():
    rows = ROWS.with_columns(
        (pl.col(".pred_1") > 0.5).alias(".set_1"), (pl.col(".pred_1") < 0.7).alias(".set_0")
    )
    metrics = ti.metric_set(ti.set_coverage, ti.min_class_coverage, ti.set_size)
    assert metrics(rows, "y")[".estimate"].to_list() == pytest.approx([5 / 6, 2 / 3, 8 / 6])
    assert metrics(rows, "y", case_weights="n")[".estimate"].to_list() == pytest.approx(
        [7 / 9, 2 / 4, 13 / 9]
    )
    assert ti.set_coverage(rows, "y", by="y")[".estimate"].to_list() == pytest.approx([1, 2 / 3])
    found = ti.metric_intervals(pl.concat([rows] * 30), "y", ti.min_class_coverage, times=200, seed=1)
    assert found.select(".lower", ".upper").row(0) == pytest.approx((0.56, 0.76), abs=0.04)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: value(ti.money_saved), "needs `costs`"),
        (lambda: value(ti.money_saved, costs={"fn": "amout"}), "no column 'amout'"),
        (lambda: value(SAVED, ROWS.with_columns(amount=pl.lit("1"))), "finite numbers"),
        (lambda: value(ti.classification_cost, costs=COSTS), "must be numbers"),
        (lambda: value(ti.reportable_rate), "adjust_equivocal_zone"),
        (lambda: value(ti.set_size), "adjust_conformal_sets"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


def test_one_huge_honest_payment_does_not_set_the_limits():
    """20 frauds of 100 are all caught, which saves 1,900. No fraud is anywhere near the payment of a million."""
    y = np.arange(2000) < 20
    rows = pl.DataFrame({"y": y, ".pred_class": y, "amount": [100.0] * 1999 + [1e6]})
    found = ti.metric_intervals(rows, "y", ti.money_saved, costs={"fn": "amount", "tp": 5}, times=200, seed=1)
    assert 0 < found[".lower"].item() < 1900 < found[".upper"].item() < 2 * 1900
