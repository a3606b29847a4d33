"""Ported plots. R's answers are from fixtures/port_display.R."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import plotnine as p9
import polars as pl
import pytest
from matplotlib.colors import to_rgb
from plotnine.composition import Compose

import tidyimb as ti
from tidyimb.port import port_script
from tidyimb.port.runtime.display.charts import correlation_plot, loess_smoother
from tidyimb.port.runtime.display.colors import r_color

R = json.loads((Path(__file__).parents[1] / "fixtures" / "port_display.json").read_text())
START = "d <- tibble(g = c('a', 'b', 'b', 'c', 'c'), x = c(1, 2, 4, 8, 9), y = c(9, 1, 2, 3, 5))\n"


@pytest.fixture
def shown(monkeypatch):
    """Runs R code, and gives the plots that it shows and the summary."""
    plots = []
    for kind in (p9.ggplot, Compose):
        monkeypatch.setattr(kind, "show", lambda plot: plots.append(plot))

    def run(r):
        ported = port_script(START + r)
        assert "NOT TRANSLATED" not in ported.text, ported.summary
        with pl.Config():
            exec(ported.text, {})
        return plots, ported.summary

    yield run
    plt.close("all")


def drawn(plot):
    """Each layer's data, as it is drawn."""
    plot.draw()
    return [layer.data for layer in plot.layers]


def test_what_plotnine_lacks_is_left_out_and_the_rest_is_drawn(shown):
    [plot], summary = shown(
        "ggplot(d, aes(x, y)) + geom_nope() + geom_line(linetype = 'longdash', colour = 'grey70', nope = 1) +"
        "geom_point(shape = 17, color = 'nocolor') + geom_text(aes(label = g), vjust = -1) + xlab('X') +"
        "scale_y_continuous('Y', labels = scales::percent) + theme(nope = 1, legend.position = 'none')"
    )
    line, points, text = drawn(plot)
    assert (line["color"][0], points["shape"][0], text["va"][0]) == ("#b3b3b3", "^", "bottom")
    assert plot.labels.x == "X"
    assert plot.scales.get_scales("y").labels([0.25]) == ["25%"]
    for part in ("geom_nope()", "`nope` of geom_line()", "`color` of geom_point()", "`nope` of theme()"):
        assert f"left out: {part}" in summary


def test_a_layer_is_dropped_whole_if_it_would_show_something_else(shown):
    [plot], _ = shown(
        "ggplot(d, aes(x, y)) + geom_point() + geom_line(data = nope(d)) + geom_smooth(method = 'nls')"
    )
    assert len(plot.layers) == 1


def test_aesthetics_are_computed_on_each_layers_data(shown):
    [plot], _ = shown(
        "top <- 7; ggplot(d, aes(log2(x), y - mean(y))) + geom_point(data = head(d, 2)) +"
        "geom_errorbar(aes(ymin = top, ymax = d$y + 1))"
    )
    points, bars = drawn(plot)
    assert (points["x"].tolist(), points["y"].tolist()) == ([0, 1], [4, -4])
    assert (set(bars["ymin"]), bars["ymax"].tolist()) == ({7}, [10, 2, 3, 4, 6])


def test_layers_lie_sideways_if_y_holds_the_groups(shown):
    (columns, counts, upright), _ = shown(
        "ggplot(d, aes(y, reorder(g, y))) + geom_col() + geom_vline(xintercept = 2) + ylab('G')\n"
        "ggplot(d, aes(y = g)) + geom_bar()\n"
        "ggplot(d, aes(g, y)) + geom_col()"
    )
    assert [isinstance(each.coordinates, p9.coord_flip) for each in (columns, counts, upright)] == [1, 1, 0]
    bars, line = drawn(columns)
    assert bars.groupby("x")["ymax"].max().tolist() == [3, 8, 9]  # b, c and a, by their means
    assert (line["yintercept"].tolist(), columns.labels.y) == ([2], "G")
    assert drawn(counts)[0]["count"].tolist() == [1, 2, 2]


def test_each_drawn_jitter_takes_one_integer(shown):
    shown(
        "p <- ggplot(d, aes(x, y)) + geom_jitter() + geom_point(position = position_jitter(seed = 1))\n"
        "set.seed(1); p; p | p"
    )
    following = ti.runif(1)
    ti.set_seed(1)
    ti.sample_int(2**31 - 1, 3, replace=True)
    assert ti.runif(1) == following


def test_plots_are_put_together(shown):
    (patched, arranged), _ = shown(
        "p <- ggplot(d, aes(x, y)); p + p + p + plot_layout(ncol = 1); grid.arrange(p, p, p, p, ncol = 2)"
    )
    assert (patched.nrow, patched.ncol) == (3, 1)
    assert [len(row) for row in arranged] == [2, 2]


def test_ggformula_and_base_graphics(shown):
    (formula, histogram, points), _ = shown(
        "gf_point(y ~ x, data = d, color = ~g) |> gf_lm()\nhist(d$x, main = 'H')\nplot(y ~ x, data = d)"
    )
    assert dict(formula.mapping) == {"x": "x", "y": "y", "color": "g"}
    assert [type(layer.geom) for layer in formula.layers] == [p9.geom_point, p9.geom_smooth]
    assert (histogram.data["x"].sum(), histogram.labels.title) == (24, "H")
    assert points.data["y"].tolist() == [9, 1, 2, 3, 5]


def test_pairs_show_their_correlations(shown):
    [plot], _ = shown("ggpairs(d, columns = 2:3)")
    assert drawn(plot)[2]["label"].tolist() == ["-0.177"]  # -8 / sqrt(50.8 * 40)


def test_a_correlation_plot_has_a_tile_for_each_pair():
    plot = correlation_plot(pl.DataFrame({"row": ["a", "b"], "u": [1.0, -0.5], "v": [0.25, None]}))
    assert plot.data.select("y", "x", "label").rows() == [
        ("a", "u", "1.00"),
        ("a", "v", "0.25"),
        ("b", "u", "-0.50"),
        ("b", "v", ""),
    ]


def test_a_plot_that_cannot_be_drawn_warns_and_a_name_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    r = START + "ggplot(d, aes(x, `open('made', 'w')`)) + geom_point()\nend <- 1"
    with pl.Config(), pytest.warns(ti.TidyimbWarning, match="could not be drawn"):
        exec(port_script(r).text, names := {})
    assert names["end"] == 1
    assert not list(tmp_path.iterdir())


def test_every_colour_of_r_is_known():
    as_in_css = {"green", "gray", "grey", "maroon", "purple"}
    for name, expected in R["colors"].items():
        if name not in as_in_css:
            assert to_rgb(r_color(name)) == pytest.approx(to_rgb(expected), abs=0.035), name


def test_loess_is_rs():
    expected = R["loess"]
    curve = loess_smoother(expected, expected["x"], {"se": True, "level": 0.95})
    np.testing.assert_allclose(curve["y"], expected["fit"], atol=1e-8)
    np.testing.assert_allclose(curve["ymax"] - curve["y"], expected["margin"], rtol=0.05)


def test_the_parameters_of_a_bayesian_search_are_plotted_by_iteration():
    data = ti.datasets.two_class_dat().head(80)
    flow = ti.workflow("Class ~ .", ti.nearest_neighbor(mode="classification", neighbors=ti.tune()))
    ti.set_seed(1)
    results = flow.tune_bayes(ti.vfold_cv(data, 2), initial=3, iter=1)
    tried = results.collect_metrics().select(".iter", "neighbors").unique().rows()
    assert sorted(results.autoplot(type="parameters").data.select("x", "value").rows()) == sorted(tried)


def test_one_cell_of_a_frame_places_a_note(shown):
    [plot], _ = shown("ggplot(d, aes(x, y)) + annotate('text', x = d[3, 'x'], y = 1, label = 'here')")
    assert drawn(plot)[0]["x"].tolist() == [4]
