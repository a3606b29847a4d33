import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import tidyimb as ti
from tests.helpers import from_r, unpack

R = from_r("calibration")
TWO = unpack(R["two"])


def calibrated(mean, rows=5000):
    rng = np.random.default_rng(0)
    p = expit(rng.normal(mean, 1, rows))
    return pl.DataFrame({"y": rng.random(rows) < p, ".pred_True": p})


@pytest.mark.parametrize("name", ["line", "spline"])
def test_the_logistic_plot_equals_r(name):
    # probably takes the normal quantile of 0.9 itself, so its "90%" ribbon is an 80% one.
    found = ti.cal_plot_logistic(TWO, "truth", smooth=name == "spline", conf_level=0.8).data
    expected = unpack(R["plots"][name]).filter(pl.col("estimate").is_between(*found["estimate"][[0, -1]]))
    assert expected.height > 90
    for column in ("prob", "lower", "upper"):
        ours = np.interp(expected["estimate"], found["estimate"], found[column])
        np.testing.assert_allclose(ours, expected[column], atol=5e-4)


def test_rare_events_are_spread_over_the_bins_unasked():
    rare = calibrated(-4)
    assert ti.cal_plot_breaks(rare, "y").data["total"].to_list() == [500] * 10
    assert ti.cal_plot_windowed(rare, "y").data["total"].max() == 500
    assert ti.cal_plot_breaks(rare, "y", binning="width").data["total"][0] > 4500


def test_the_decision_curve_ends_where_the_benefit_does():
    assert ti.decision_curve(calibrated(0), "y")[".threshold"].to_list() == [n / 100 for n in range(100)]
    # Flagging the first hundred rows gains something up to a threshold of 0.15.
    rare = pl.DataFrame({"y": [1] * 15 + [0] * 980 + [1] * 5, ".pred_1": [0.15] * 100 + [0.005] * 900})
    assert ti.decision_curve(rare, "y")[".threshold"].to_list() == [n / 500 for n in range(100)]
    perfect = calibrated(-4).with_columns(pl.col("y").cast(float).alias(".pred_True"))
    assert ti.decision_curve(perfect, "y")[".threshold"].max() == 0.99


def test_groups_share_the_thresholds_of_a_decision_curve():
    rows = pl.concat([calibrated(-6).with_columns(g=1), calibrated(-4).with_columns(g=2)])
    curve = ti.decision_curve(rows, "y", by="g")
    assert curve.filter(g=1)[".threshold"].equals(curve.filter(g=2)[".threshold"])


def test_smooth_curves_fit_their_axes():
    rare = calibrated(-5).with_columns(g=pl.int_range(pl.len()) % 2)
    for plot in (ti.autoplot(ti.cal_curve(rare, "y", by="g")), ti.cal_plot_logistic(rare, "y")):
        (axes,) = plot.draw().axes
        assert max(*axes.get_xlim(), *axes.get_ylim()) < 0.6
