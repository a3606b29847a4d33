"""A quantifier of a stack."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings

TRAINING = ti.simulate_imbalanced(600, prevalence=0.1, noise=0.3, seed=1)
SHIFTED = ti.simulate_imbalanced(2000, prevalence=0.4, noise=0.3, seed=2)
SMOTE = ti.workflow(ti.recipe("class ~ .").step_smote(seed=1), ti.logistic_reg())
LDA = ti.workflow("class ~ .", ti.discrim_linear())


def stack_of(*workflows):
    stack = ti.stacks()
    for each in workflows:
        stack = stack.add_candidates(each)
    return stack.blend_predictions(penalty=1e-4, mixture=0, times=1, folds=2, seed=1)


@cache
def fitted(method):
    return ti.quantifier(stack_of(SMOTE, LDA), method, folds=3, seed=1).fit(TRAINING)


@pytest.mark.parametrize("method", ["acc", "pacc", "emq"])
def test_it_follows_a_shift_in_prevalence(method):
    event = fitted(method).predict(SHIFTED).row(0, named=True)
    assert 0.2 < event[".lower"] < 0.4 < event[".upper"] < 0.6


def test_its_stack_is_the_one_that_fit_gives_and_it_can_be_saved(tmp_path):
    fit = fitted("emq")
    assert fit.extract_workflow().augment(SHIFTED).equals(stack_of(SMOTE, LDA).fit(TRAINING).augment(SHIFTED))
    ti.save(fit, tmp_path / "counts")
    assert ti.load(tmp_path / "counts").predict(SHIFTED.lazy()).equals(fit.predict(SHIFTED))


def test_the_stacks_tailor_learns_from_calibration_rows():
    post = ti.tailor().adjust_probability_threshold(maximize=ti.f_meas)
    stack = stack_of(SMOTE, LDA).add_tailor(post)
    fit = ti.quantifier(stack, "acc").fit(TRAINING, SHIFTED)
    assert fit.extract_workflow().threshold == stack.fit(TRAINING, SHIFTED).threshold
    with pytest.raises(ti.DataError, match="training rows"):
        ti.quantifier(stack, "acc").fit(TRAINING, TRAINING)


@ignore_warnings
def test_its_folds_keep_groups_whole():
    """The outcome is noise, which neighbours can only remember from a group's other rows."""
    random = np.random.default_rng(1)
    groups = pl.DataFrame({"g": range(60), "x": random.normal(size=60), "y": random.random(60) < 0.4})
    data = pl.concat([groups] * 4)
    stack = stack_of(*(ti.workflow("y ~ x", ti.nearest_neighbor(neighbors=count)) for count in (1, 9)))
    counter = ti.quantifier(stack, "pacc", folds=3, seed=1)
    assert "in 3 folds" in counter.fit(data).held_out
    with pytest.raises(ti.DataError, match="more than chance"):
        counter.fit(data, group="g")


def test_frequency_weights_count_in_new_rows():
    weights = ti.frequency_weights("n")
    workflows = (ti.workflow("class ~ . - n", model) for model in (ti.logistic_reg(), ti.discrim_linear()))
    stack = stack_of(*(each.add_case_weights(weights) for each in workflows))
    fit = ti.quantifier(stack, folds=2, seed=1).fit(TRAINING.with_columns(n=2))
    assert fit.predict(SHIFTED.with_columns(n=3))[".count"].sum() == pytest.approx(6000)
