import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import simulated

DATA = simulated(90, 60, columns=3).with_columns(
    (pl.col("x3") > 0.5).replace_strict([True, False], ["$hi$", "lo"])
)
FIT = ti.logistic_reg().fit("y ~ .", DATA)


def labels(ticks):
    return [tick.get_text() for tick in ticks]


def test_a_waterfall_runs_from_the_baseline_to_the_prediction():
    found = ti.explain(FIT, pl.DataFrame({"x1": 9.0, "x2": 0.5, "x3": "lo"}), DATA)
    plot = ti.autoplot(found, num_features=1)
    axes = plot.draw().axes[0]
    assert labels(axes.get_yticklabels()) == ["x1 = 9", "2 other variables"]
    steps = pl.DataFrame(plot.data)
    assert (steps["start"][0], steps["end"][-1]) == pytest.approx(found["baseline", "prediction"].row(0))


def test_many_rows_give_a_swarm_with_the_largest_on_top():
    found = ti.explain(FIT, DATA, DATA)
    largest = (
        found.group_by("variable").agg(pl.col("contribution").abs().mean()).sort("contribution")["variable"]
    )
    axes = ti.autoplot(found).draw().axes[0]
    assert labels(axes.get_yticklabels()) == largest.to_list()[::-1]
    assert set(labels(axes.texts)) == {"$hi$", "lo"}
    assert labels(ti.autoplot(found, "importance").draw().axes[0].get_yticklabels()) == largest.to_list()
    with pytest.raises(ti.ArgumentError, match="one row, not 150"):
        ti.autoplot(found, "waterfall")


def test_each_dependence_panel_has_its_own_axis():
    found = ti.partial_dependence(FIT, DATA, {"x1": [0, 10, 30], "x3": None}, individual=True, max_rows=5)
    numeric, nominal = ti.autoplot(found).draw().axes
    assert labels(numeric.get_xticklabels()) == ["0", "10", "20", "30"]
    assert labels(nominal.get_xticklabels()) == ["$hi$", "lo"]
    assert len(numeric.lines) == 6


def test_permutation_intervals():
    found = ti.permutation_importance(FIT, DATA, nsim=1)
    assert labels(ti.autoplot(found).draw().axes[0].get_yticklabels()) == found["variable"].to_list()[::-1]


def test_a_beeswarm_names_levels_but_not_one_rows_time_or_name():
    values = {
        "time": [f"2025-01-01 00:00:{second:02}" for second in range(20)],
        "name": [f"customer {number}" for number in range(20)],
        "channel": ["shop"] * 19 + ["online"],
    }
    table = pl.concat(
        pl.DataFrame({".row": range(20), "variable": name, "value": own, "contribution": [0.0] * 19 + [1.0]})
        for name, own in values.items()
    ).with_columns(number=pl.lit(None, pl.Float64), baseline=0.0, scale=pl.lit("log_odds"))
    names = ti.autoplot(table).layers[-1].geom.data
    assert list(names["text"]) == ["online"]
