import pickle

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import simulated
from tests.tuning.examples import FOLDS, GLM, KNN, R_FORMULA, R_ROWS, ROWS, R, assert_as_in_r, next_draw

SPLIT = ti.initial_split(ROWS, strata="y", seed=1)


def test_metrics_predictions_and_the_stream_equal_r():
    ti.set_seed(4)
    final = ti.last_fit(GLM, R_FORMULA, ti.initial_split(R_ROWS, strata="y"))
    assert_as_in_r(final.collect_metrics(), R["last_fit"]["metrics"])
    assert_as_in_r(final.collect_predictions(), R["last_fit"]["predictions"])
    assert next_draw() == R["last_fit"]["next_draw"]


def test_it_equals_fit_from_the_same_seed():
    workflow = ti.workflow(ti.recipe("y ~ .").step_smote(), ti.rand_forest(trees=5))
    ti.set_seed(7)
    expected = workflow.fit(SPLIT.training()).augment(SPLIT.testing())
    ti.set_seed(7)
    for final in (workflow.last_fit(SPLIT), ti.last_fit(workflow, split=SPLIT, seed=7)):
        assert_frame_equal(ti.augment(final), expected)
        assert_frame_equal(ti.extract_workflow(final).augment(SPLIT.testing()), expected)


def test_a_tailor_learns_from_validation_rows_unless_they_join_the_training_rows():
    split = ti.initial_validation_split(simulated(200, 60), strata="y", seed=1)
    workflow = ti.workflow("y ~ .", GLM, ti.tailor().adjust_probability_threshold(maximize=ti.f_meas))
    training, validation = (split.data[split.as_drawn[part]] for part in ("training", "validation"))
    expected = workflow.fit(training, data_calibration=split.validation())
    assert workflow.last_fit(split).extract_workflow().threshold == expected.threshold
    ti.set_seed(3)
    expected = workflow.fit(pl.concat([training, validation]))
    joined = workflow.last_fit(split, add_validation_set=True, seed=3)
    assert joined.extract_tailor().threshold == expected.threshold
    assert_frame_equal(joined.augment(), expected.augment(split.testing()))


def test_the_extracted_fit_is_a_plain_fit_with_profile_intervals():
    workflow = ti.workflow(ti.recipe("y ~ .").step_normalize(), GLM)
    final, expected = (
        pickle.loads(pickle.dumps(workflow.last_fit(SPLIT))),
        workflow.fit(train := SPLIT.training()),
    )
    assert repr(final.extract_workflow()) == repr(expected)
    assert_frame_equal(ti.extract_fit_parsnip(final).tidy(conf_int=True), expected.tidy(conf_int=True))
    assert ti.extract_recipe(final).bake(train)["x1"].mean() == pytest.approx(0)


def test_the_outcome_may_be_named_id():
    split = ti.initial_split(ROWS.rename({"y": "id"}), seed=1)
    assert GLM.last_fit("id ~ .", split).augment()["id"].equals(split.testing()["id"])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: GLM.last_fit("y ~ .", FOLDS), "initial_split.*not Resamples"),
        (lambda: KNN.last_fit("y ~ .", SPLIT), "finalize_workflow"),
        (lambda: GLM.last_fit("y ~ .", SPLIT, add_validation_set=True), "no validation set"),
        (
            lambda: GLM.last_fit(ti.recipe("y ~ .").step_smote(neighbors=40), SPLIT),
            "step_smote.*'b' has 22 rows",
        ),
        (
            lambda: GLM.last_fit("y ~ .", SPLIT).fit_best(),
            "Test rows must neither choose a model nor train it",
        ),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ti.TidyimbError, match=message):
        mistake()
