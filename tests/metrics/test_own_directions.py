"""Metrics of your own that can be too high or too low."""

import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import simulated


def flagged_per_event(counts):
    return (counts.tp + counts.fp) / (counts.tp + counts.fn)


RATIO = ti.new_class_metric(flagged_per_event, "one")


def test_tuning_prefers_the_value_nearest_the_ideal():
    flow = ti.workflow("y ~ .", ti.logistic_reg(), ti.tailor().adjust_probability_threshold(ti.tune()))
    grid = pl.DataFrame({"threshold": [0.02, 0.35, 0.9]})
    results = flow.tune_grid(ti.vfold_cv(simulated(300, 100), v=2), grid=grid, metrics=RATIO)
    assert results.select_best()["threshold"].item() == 0.35


def test_the_other_kinds_take_them_too():
    for define in (ti.new_prob_metric, ti.new_numeric_metric):
        bias = define(lambda truth, estimate, weights: (estimate - truth).mean(), "zero")
        assert (bias.direction, bias.vec([1, 0, 0, 0], [0.5] * 4)) == ("zero", 0.25)


def test_a_threshold_search_refuses_one():
    with pytest.raises(ti.ArgumentError, match="is best at 1"):
        ti.tailor().adjust_probability_threshold(maximize=RATIO)
