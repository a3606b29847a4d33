import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import tidyimb as ti
from tests.helpers import arrays, score, simulated
from tidyimb.core.random import Stream
from tidyimb.splits.folds import assign_folds

DATA = simulated(300, 40)


def weights(scheme, data=DATA):
    return ti.recipe("y ~ .", data).add_case_weights(scheme).prep().juice()[".case_weights"].to_numpy()


def test_the_formulas_on_out_of_fold_probabilities():
    x, y = arrays(DATA)
    folds = assign_folds([np.flatnonzero(y == level) for level in (0, 1)], 5, Stream(9))
    assert np.bincount(folds[y == 1]).tolist() == [8] * 5
    pilot = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-10)
    p = cross_val_predict(pilot, x, y, cv=PredefinedSplit(folds), method="predict_proba")[np.arange(340), y]
    wce, focal = np.where(y, 3, 1) * (1 - np.log(p)), 1 - (1 - p) ** 2 * np.log(p)
    assert weights(ti.wce_weights(3, seed=9)) == pytest.approx(wce / wce.mean())
    assert weights(ti.focal_weights(2, seed=9)) == pytest.approx(focal / focal.mean())


def test_more_than_two_classes_get_a_multinomial_pilot():
    data = simulated(150, 60, 30)
    x, y = arrays(data)
    folds = assign_folds([np.flatnonzero(y == level) for level in range(3)], 5, Stream(9))
    pilot = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10)
    p = cross_val_predict(pilot, x, y, cv=PredefinedSplit(folds), method="predict_proba")[np.arange(240), y]
    wce, focal = np.where(y == 2, 3, 1) * (1 - np.log(p)), 1 - (1 - p) ** 2 * np.log(p)
    assert weights(ti.wce_weights(3, seed=9), data) == pytest.approx(wce / wce.mean())
    assert weights(ti.focal_weights(2, seed=9), data) == pytest.approx(focal / focal.mean())


@pytest.mark.parametrize(
    "scheme",
    [
        ti.wce_weights(1, seed=1),
        ti.wce_weights(20, seed=1),
        ti.focal_weights(2, seed=1),
        ti.focal_weights(10, seed=1),
    ],
    ids=repr,
)
@pytest.mark.parametrize("with_smote", [False, True])
def test_the_weighted_model_still_ranks_the_right_way_round(scheme, with_smote):
    train, test = simulated(2000, 60, seed=1), simulated(2000, 200, seed=2)
    recipe = ti.recipe("y ~ .").step_smote() if with_smote else ti.recipe("y ~ .")
    fit = ti.workflow(recipe.add_case_weights(scheme), ti.logistic_reg()).fit(train)
    assert score(ti.roc_auc(fit.augment(test), "y")) > 0.8  # the best possible is about 0.84


def test_a_row_that_the_pilot_cannot_score_still_gets_a_weight():
    found = weights(
        ti.focal_weights(),
        DATA.with_columns(pl.col("x1").shift(2), g=pl.row_index().clip(0, 1).cast(pl.String)),
    )
    assert np.isfinite(found).all()


def test_mistakes():
    with pytest.raises(ti.DataError, match="Class 'b' has 1 row"):
        weights(ti.wce_weights(), simulated(30, 1))
    with pytest.raises(ti.ArgumentError, match="a model such as"):
        ti.focal_weights(pilot="glm")
