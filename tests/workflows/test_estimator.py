"""Whatever meets the estimator protocol can be resampled, tuned, explained and handed to scikit-learn."""

import attrs
import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import cross_val_score

import tidyimb as ti
from tests.helpers import score, simulated
from tidyimb.core.keys import run_directly
from tidyimb.models.engine import RawPredictions
from tidyimb.models.predictor import Predictor
from tidyimb.workflows.estimator import Estimator

DATA = simulated(90, 30)
FOLDS = ti.vfold_cv(DATA, v=3, strata="y", seed=1)
GLM = ti.workflow(ti.recipe("y ~ .").step_normalize(), ti.logistic_reg())


@attrs.frozen
class Blend(Estimator):
    members: tuple
    share: float = 0.5

    @property
    def _workflows(self):
        return self.members

    def _map_workflows(self, change):
        return attrs.evolve(self, members=tuple(map(change, self.members)))

    def _fit_rows(self, rows, calibration=None, run=run_directly):
        return BlendFit([member._fit_rows(rows, calibration, run) for member in self.members], self.share)


@attrs.frozen
class BlendFit(Predictor):
    fits: list
    share: float

    outcome = property(lambda self: self.fits[0].outcome)
    predictors = property(lambda self: self.fits[0].predictors)
    _extra_types = ()

    def _scores(self, frame):
        first, second = (fit._scores(frame).values for fit in self.fits)
        return RawPredictions(self.share * first + (1 - self.share) * second)

    def _truth(self, frame):
        return self.fits[0]._truth(frame)


def knn(neighbors):
    return ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=neighbors))


def brier_by_hand(split, neighbors, share):
    rows = split.assessment()
    first, second = (
        each.fit(split.analysis()).predict(rows, "prob")[".pred_b"] for each in (GLM, knn(neighbors))
    )
    return ((share * first + (1 - share) * second - (rows["y"] == "b")) ** 2).mean()


def test_its_own_arguments_and_its_members_are_tuned():
    grid = ti.expand_grid(neighbors=[3, 15], share=[0.2, 0.9])
    results = Blend((GLM, knn(ti.tune())), ti.tune()).tune_grid(FOLDS, grid=grid, metrics=ti.brier_class)
    found = results.collect_metrics()
    expected = [
        np.mean([brier_by_hand(split, *values) for split in FOLDS])
        for values in found["neighbors", "share"].rows()
    ]
    assert found["mean"].to_list() == pytest.approx(expected)
    assert results.fit_best().share == found["share"][int(np.argmin(expected))]


def test_it_is_ranked_beside_workflows_and_has_a_last_fit():
    blend, split = Blend((GLM, knn(15))), ti.initial_split(DATA, strata="y", seed=1)
    ranked = ti.as_workflow_set(glm=GLM, blend=blend).workflow_map(resamples=FOLDS).rank_results()
    assert set(ranked["model"]) == {"logistic_reg", "Blend"}
    final = blend.last_fit(split, metrics=ti.brier_class)
    assert score(final.collect_metrics()) == pytest.approx(brier_by_hand(split, 15, 0.5))
    noisy = split.testing().with_columns(x2=pl.lit(0.0))
    assert ti.vi(final.extract_workflow(), data=noisy, seed=1).rows()[1][:2] == ("x2", 0)


def test_scikit_learn_can_resample_it():
    pairs = [(split.analysis_rows, split.assessment_rows) for split in FOLDS]
    x, y = DATA.drop("y").to_pandas(), (DATA["y"] == "b").to_numpy()
    found = cross_val_score(ti.as_sklearn(Blend((GLM, knn(15)))), x, y, cv=pairs, scoring="neg_brier_score")
    assert -found == pytest.approx([brier_by_hand(split, 15, 0.5) for split in FOLDS])
