import io

import plotnine as p9
import polars as pl
import pytest

import tidyimb as ti

MATRIX = ti.conf_mat(pl.DataFrame({"y": list("aaaabbbbbb"), "guess": list("abbbbbbbba")}), "y", "guess")


@pytest.mark.parametrize("kind", ["heatmap", "mosaic"])
def test_the_plot_draws_each_count_and_takes_more_layers(kind):
    figure = (ti.autoplot(MATRIX, type=kind) + p9.labs(title="Mine")).draw()
    assert sorted(text.get_text() for text in figure.axes[0].texts) == ["1", "1", "3", "5"]


def test_mosaic_areas_are_shares_of_the_rows():
    tiles = MATRIX.autoplot().data
    areas = (tiles["right"] - tiles["left"]) * (tiles["top"] - tiles["bottom"])
    assert areas.to_list() == pytest.approx([0.1, 0.3, 0.1, 0.5])


def test_a_misspelt_type():
    with pytest.raises(ti.ArgumentError, match="Did you mean 'heatmap'"):
        MATRIX.autoplot("heat_map")


def test_a_label_with_dollar_signs_stays_text():
    labels = ["$0-$10", "$a^$"]
    plot = ti.conf_mat(pl.DataFrame({"y": labels, "guess": labels}), "y", "guess").autoplot("heatmap")
    plot.save(
        image := io.BytesIO(), format="svg", verbose=False
    )  # as mathematics, the second cannot be parsed
    assert b"$0-$10" in image.getvalue()
