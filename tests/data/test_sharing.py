"""Editing a frame, on either side of a call, changes nothing else."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.data.frames import as_frame

NUMBERS = np.arange(40)


@pytest.mark.parametrize(
    "dtype",
    [
        *("int64", "uint8", "float32", "float64", "bool", "Int64", "Float64", "int64[pyarrow]"),
        *("datetime64[ms]", "timedelta64[us]", "category", "object", "string"),
    ],
)
def test_a_pandas_column_is_copied(dtype):
    data = pd.DataFrame({"a": NUMBERS % 2}).astype(dtype)
    frame = as_frame(data)
    before = frame["a"].to_list()
    data.iloc[0, 0] = data.iloc[1, 0]
    assert frame["a"].to_list() == before
    assert as_frame(data)["a"].to_list() != before


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("dtype", "shape"), [("int64", 1), ("float64", 40), ("datetime64[us]", 40), ("float32", (40, 2))]
)
def test_an_array_that_polars_wraps_is_copied(dtype, shape, lazy):
    array = np.zeros(shape, dtype)
    data = pl.DataFrame([pl.Series("a", array)])
    frame = as_frame(data.lazy() if lazy else data)
    before = frame.rows()
    array[:] = 1
    assert frame.rows() == before


def _glm(data):
    return ti.logistic_reg().fit("y ~ x1", data)


# Each makes something from a frame, and then reads it.
KEEPERS = {
    "split": (lambda data: ti.initial_split(data, seed=1), lambda split: split.training()),
    "folds": (lambda data: ti.vfold_cv(data, v=2, seed=1), lambda folds: folds[0].analysis()),
    "own split": (lambda data: ti.make_splits({"analysis": [0, 1], "assessment": [2]}, data), ti.analysis),
    "recipe": (lambda data: ti.recipe("y ~ .", data), lambda recipe: recipe.prep().juice()),
    "prep": (lambda data: ti.recipe("y ~ .").prep(data), ti.juice),
    "bake": (lambda data: ti.recipe("y ~ .").prep(data).bake(data), lambda frame: frame),
    "factor": (lambda data: ti.factor(data, "y"), lambda frame: frame),
    "augment": (lambda data: _glm(data).augment(data), lambda frame: frame),
    "limits": (_glm, lambda fit: fit.tidy(conf_int=True)),
    "neighbours": (
        lambda data: ti.nearest_neighbor().set_engine("kknn", scale=False).fit("y ~ x1", data),
        lambda fit: fit.predict(simulated(5, 5), "prob"),
    ),
}


@pytest.mark.parametrize("name", KEEPERS)
def test_nothing_follows_later_edits_of_an_array(name):
    make, read = KEEPERS[name]
    rows = simulated(25, 15)
    array = rows["x1"].to_numpy(writable=True)
    kept = make(pl.DataFrame({"x1": array, "y": rows["y"]}))
    before = read(kept).rows()
    array *= -10
    assert read(kept).rows() == before


def test_editing_what_resamples_hand_out_leaves_them_alone():
    folds = ti.vfold_cv(pl.DataFrame({"a": NUMBERS}), v=2, seed=1)
    for frame in (folds.data, folds.training, folds[0].data, folds[0].analysis()):
        frame.insert_column(0, pl.Series("b", range(frame.height)))
        frame[0, "a"] = -1
    folds.ids[0, "id"] = "mine"
    assert pl.concat([folds[0].analysis(), folds[0].assessment()]).sort("a").rows() == [(a,) for a in NUMBERS]
    assert folds.training["a"].to_list() == NUMBERS.tolist()
    assert folds.ids["id"].to_list() == ["Fold1", "Fold2"]


def test_own_splits_share_one_copy_until_the_frame_is_edited():
    data, rows = pd.DataFrame({"a": NUMBERS}), {"analysis": [0], "assessment": [1]}
    first, second = ti.make_splits(rows, data), ti.make_splits(rows, data)
    assert np.shares_memory(first.data["a"].to_numpy(), second.data["a"].to_numpy())
    data.iloc[0, 0] = 7
    assert (first.analysis().item(), ti.make_splits(rows, data).analysis().item()) == (0, 7)


def test_specifications_keep_their_own_costs_and_arrays():
    data, factors = simulated(60, 20), np.ones(2)
    costs = pd.DataFrame({"truth": ["b", "a"], "estimate": ["a", "b"], "cost": [10.0, 1.0]})
    model = ti.logistic_reg(penalty=0.05).set_engine("glmnet", penalty_factor=factors)
    workflow = ti.workflow("y ~ .", model, ti.tailor(seed=1).adjust_probability_threshold(minimize=costs))
    metric = ti.metric_tweak("cost", ti.decision_cost, costs=costs)
    before = workflow.fit(data).augment(data)
    cost = metric(before, "y")
    costs.loc[0, "cost"], factors[0] = 0.5, 0
    assert workflow.fit(data).augment(data).equals(before)
    assert metric(before, "y").equals(cost)
