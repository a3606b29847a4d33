"""The rows of tuning.R, and small runs that several test files share."""

from functools import cache

import numpy as np
import polars as pl

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, simulated, unpack

R = from_r("tuning")
R_ROWS, R_FORMULA = unpack(R["rows"]), "y ~ x1 + x2 + x3"

ROWS = simulated(60, 30, columns=3)
FOLDS = ti.vfold_cv(ROWS, v=3, strata="y", seed=1)
GLM, KNN = ti.logistic_reg(), ti.nearest_neighbor(neighbors=ti.tune())
SAVING = ti.control_grid(save_pred=True)


def assert_as_in_r(found, packed):
    expected = unpack(packed)
    if ".row" in expected:
        expected = expected.with_columns(pl.col(".row") - 1)
    assert_same_values(found, expected, rtol=1e-6, atol=1e-8)


def next_draw():
    return ti.sample_int(10**6, 1).item()


def r_folds():
    return ti.vfold_cv(R_ROWS, v=3, strata="y", seed=2)


@cache
def r_grid_results():
    workflow = ti.workflow(
        ti.recipe(R_FORMULA).step_pca(num_comp=ti.tune()),
        ti.nearest_neighbor(neighbors=15, dist_power=ti.tune()),
        ti.tailor().adjust_probability_threshold(ti.tune()),
    )
    grid = ti.expand_grid(threshold=[0.5, 0.3], num_comp=[3, 1], dist_power=[3, 1, 2])
    return workflow.tune_grid(
        r_folds(), grid=grid, metrics=ti.metric_set(ti.f_meas, ti.brier_class), control=SAVING
    )


def folds_from(data, *assessed):
    splits = [
        ti.make_splits({"analysis": np.setdiff1d(range(data.height), rows), "assessment": rows}, data)
        for rows in assessed
    ]
    return ti.manual_rset(splits, [f"Fold{number + 1}" for number in range(len(splits))])


def uneven_folds():
    """SMOTE with 5 neighbours fails on the first alone, which leaves 4 events. That one is also the hardest."""
    data = simulated(40, 8, shift=4).sort("y")
    data = data.with_columns(
        pl.when(pl.int_range(48).is_in([40, 41, 42, 43])).then(0).otherwise(pl.col(x)).alias(x)
        for x in ("x1", "x2")
    )
    return folds_from(data, [*range(10), 40, 41, 42, 43], [*range(10, 20), 44, 45], [*range(20, 30), 46, 47])
