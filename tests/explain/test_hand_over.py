"""Explanations of fits as the vignettes make them."""

import datetime as dt
import re
from pathlib import Path

import polars as pl

import tidyimb as ti
from tests.helpers import simulated


def test_the_stroke_vignettes_recipe_can_be_saved_and_explained(tmp_path):
    vignette = (Path(__file__).parents[2] / "vignettes" / "stroke.md").read_text(encoding="utf-8")
    recipe = eval(re.search(r"^base = (\(.*?^\))", vignette, re.S | re.M)[1], {"ti": ti, "pl": pl})
    data = ti.datasets.simulate_stroke(3000, seed=1).drop_nulls("bmi")
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(data)
    ti.save(fit, tmp_path / "fit")
    loaded = ti.load(tmp_path / "fit")
    assert loaded.augment(data).equals(fit.augment(data))
    assert ti.explain(loaded, data.head(2)).equals(ti.explain(fit, data.head(2)))


def test_a_time_reads_without_a_fraction_of_zeros():
    start = dt.datetime(2025, 1, 1, 4, 30)
    data = simulated(30, 30).with_columns(at=start + pl.duration(milliseconds=3_600_050 * pl.int_range(60)))
    recipe = ti.recipe("y ~ at").step_time("at", features=["hour"], keep_original_cols=False)
    found = ti.explain(ti.workflow(recipe, ti.logistic_reg()).fit(data), data.head(2), data)
    assert found["value"].to_list() == ["2025-01-01 04:30:00", "2025-01-01 05:30:00.050000"]
