import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, unpack
from tidyimb.plots.lines import visible_points

R = from_r("curves")
BINARY, TIED, THREE = (unpack(R["frames"][name]) for name in ("binary", "tied", "three"))


def table_of(plot):
    return plot.data.drop("panel", "ceiling")


def data_of(plot, geom):
    return [layer._data for layer in plot.layers if type(layer.geom).__name__ == geom]


@pytest.mark.parametrize(
    "curve", [ti.roc_curve, ti.pr_curve, ti.gain_curve, ti.lift_curve, ti.decision_curve, ti.threshold_perf]
)
def test_groups_are_overlaid(curve):
    plot = TIED.pipe(curve, "truth", by="g").pipe(ti.autoplot)
    assert plot.data["line"].unique(maintain_order=True).to_list() == ["u", "v"]
    assert plot.labels.color == "g"
    plot.draw()


def test_levels_are_panels_in_their_order():
    plot = ti.autoplot(ti.roc_curve(THREE, "truth"))
    assert plot.data["panel"].dtype == pl.Enum(["c", "a", "b"])
    assert len(plot.draw().axes) == 3


def test_the_chance_line_is_each_curves_prevalence():
    curve = ti.pr_curve(TIED, "truth", by="g", case_weights="w").sample(fraction=1, shuffle=True, seed=1)
    shares = TIED.group_by("g").agg(pl.col("w").filter(pl.col("truth") == "yes").sum() / pl.col("w").sum())
    (chance,) = data_of(ti.autoplot(curve), "geom_hline")
    assert dict(chance.select("line", "share").rows()) == pytest.approx(dict(shares.rows()))
    assert not data_of(ti.autoplot(curve.filter(pl.col("recall") < 0.9)), "geom_hline")


@pytest.mark.parametrize(
    ("rows", "scores"),
    [
        (100, np.zeros_like),
        (100, np.round),
        (100, np.positive),
        (100_000, np.positive),
        (100_000, lambda x: x.clip(0, 0.6)),  # a long curve with one wide step
    ],
)
def test_the_area_under_the_drawn_precision_recall_curve_is_the_average_precision(rows, scores):
    y = np.arange(rows) % 5 == 0
    p = scores(np.random.default_rng(0).beta(1 + y, 2))
    plot = ti.autoplot(ti.pr_curve(pl.DataFrame({"y": y, ".pred_True": p}), "y"))
    recall, precision = plot.draw().axes[0].lines[-1].get_data()
    assert np.trapezoid(precision, recall) == pytest.approx(average_precision_score(y, p), rel=1e-10)
    assert not (np.diff(recall) * np.diff(precision)).any()
    assert len(recall) < 15_000


def test_a_computed_column_is_no_label():
    curve = ti.pr_curve(BINARY, "truth").with_columns(both=pl.col("recall") * pl.col("precision"))
    assert ti.autoplot(curve).data["line"].n_unique() == 1


@pytest.mark.parametrize("curve", [ti.roc_curve, ti.lift_curve, ti.decision_curve])
def test_stacked_curves_need_labels(curve):
    with pytest.raises(ti.DataError, match="no column tells apart"):
        ti.autoplot(pl.concat(curve(frame, "truth") for frame in (BINARY, TIED)))


def test_thinning_keeps_the_ends_and_every_spike():
    x = np.linspace(0, 1, 200_000)
    y = x + np.random.default_rng(0).normal(0, 0.001, len(x))
    y[[50_001, 123_457]] = 5, -5
    kept = visible_points(x, y)
    assert len(kept) < 8000
    assert {0, 1, 2, 50_001, 123_457, len(x) - 1} <= set(kept)
    assert np.diff(x[kept]).max() < 1 / 1000
    assert len(visible_points(x[::-1], y)) == len(x)


def test_calibration_tables_equal_prop_test():
    assert_same_values(table_of(ti.cal_plot_breaks(BINARY, "truth")), unpack(R["breaks"]))
    windowed = ti.cal_plot_windowed(TIED, "truth", window_size=0.2, conf_level=0.8)
    assert_same_values(table_of(windowed), unpack(R["windows"]))


def test_a_row_on_an_edge_is_in_one_bin():
    assert ti.cal_plot_breaks(TIED, "truth").data["total"].sum() == TIED.height


def test_equal_counts_spread_out_small_probabilities():
    rare = pl.DataFrame({"y": np.arange(1000) == 990, ".pred_True": np.arange(1000) / 100_000})
    with pytest.warns(ti.TidyimbWarning, match='binning="count"'):
        ti.cal_plot_breaks(rare, "y", binning="width")
    plot = ti.cal_plot_breaks(rare, "y", num_breaks=4, binning="count")
    assert plot.data.select("events", "total").rows() == [(0, 250), (0, 250), (0, 250), (1, 250)]
    (axes,) = plot.draw().axes
    assert max(*axes.get_xlim(), *axes.get_ylim()) < 0.02


def test_only_frequency_weights_narrow_the_intervals():
    tripled = BINARY.with_columns(w=3)
    counted = ti.cal_plot_breaks(tripled, "truth", case_weights=ti.frequency_weights("w"))
    assert_same_values(table_of(counted), table_of(ti.cal_plot_breaks(pl.concat([BINARY] * 3), "truth")))
    scaled = ti.cal_plot_breaks(tripled, "truth", case_weights="w").data
    assert_same_values(scaled.select("lower", "upper"), unpack(R["breaks"]).select("lower", "upper"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.cal_plot_breaks(TIED, "truth", num_breaks=10**12), "at most 10,000"),
        (lambda: ti.cal_plot_breaks(TIED, "truth", binning="counts"), "'count'"),
        (lambda: ti.cal_plot_windowed(TIED, "truth", step_size=0), "step_size"),
        (lambda: ti.cal_plot_windowed(TIED, "truth", conf_level=90), "conf_level"),
        (lambda: ti.autoplot(TIED), "no plot for a DataFrame"),
        (lambda: ti.autoplot(ti.roc_curve(TIED, "truth").clear()), "no rows"),
        (lambda: ti.autoplot(ti.roc_curve(TIED, "truth"), color="red"), "color"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


def test_each_class_has_a_calibration_panel():
    plot = ti.cal_plot_windowed(THREE, "truth", window_size=0.4)
    assert plot.data["panel"].dtype == pl.Enum(["c", "a", "b"])
    assert len(plot.draw().axes) == 3


def test_the_rugs_mark_the_rows_that_have_weight():
    p = [0.25, 0.5, 1.0, 0.0, 0.5, 0.75]
    rows = pl.DataFrame({"y": [1, 1, 1, 0, 0, 0], ".pred_1": p, "w": [1, 0, 2, 1, 1, 0]})
    plot = ti.cal_plot_breaks(rows, "y", case_weights="w")
    assert [rug["x"].to_list() for rug in data_of(plot, "geom_rug")] == [[0.25, 1.0], [0.0, 0.5]]
