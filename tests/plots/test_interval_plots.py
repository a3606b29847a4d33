import polars as pl

import tidyimb as ti

ROWS = pl.DataFrame({"g": ["a"] * 60 + [None] * 4, "y": [1, 0] * 32, ".pred_class": [1, 0, 0, 0] * 16})


def test_the_plot_of_groups_shows_counts_and_marks_small_groups():
    plot = ti.autoplot(ti.metrics_by_group(ROWS, "y", "g", ti.recall, times=50))
    assert plot.data["line", "value", "kind"].rows() == [
        ("a (30 / 60)", 0.5, "enough rows"),
        ("missing (2 / 4)", 0.5, "too small to judge"),
    ]
    plot.draw()


def test_intervals_plot_estimates_and_comparisons_plot_differences():
    perfect = ROWS.with_columns(pl.col("y").alias(".pred_class"))
    assert ti.autoplot(ti.metric_intervals(ROWS, "y", ti.recall)).data["line", "value"].rows() == [
        ("recall", 0.5)
    ]
    assert ti.autoplot(ti.compare_metrics(ROWS, perfect, "y", ti.recall)).data["value"].item() == -0.5
