"""Tailors inside workflows."""

import pickle

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, ignore_warnings, score, simulated

LR = ti.logistic_reg()
RARE, NEW = simulated(1960, 40), simulated(4900, 100, seed=1)
PLAIN = ti.recipe("y ~ .")
BEST_F = ti.tailor(seed=1).adjust_probability_threshold(maximize=ti.f_meas)


def mean_probability(recipe, model, post):
    return ti.workflow(recipe, model, post).fit(RARE).predict(NEW, "prob")[".pred_b"].mean()


@pytest.mark.parametrize(
    "post",
    [ti.tailor().adjust_prior(), ti.tailor().adjust_probability_calibration()],
    ids=["prior", "calibration"],
)
@pytest.mark.parametrize(
    ("recipe", "model"),
    [
        (PLAIN.step_downsample(seed=1), LR),
        (PLAIN.step_smote(over_ratio=0.3, seed=1).add_case_weights(), LR),
        (PLAIN, ti.boost_tree(tree_depth=1, trees=30).set_engine("xgboost", scale_pos_weight=40)),
        (
            PLAIN,
            ti.boost_tree(tree_depth=1, trees=30).set_engine("xgboost", loss=ti.weighted_cross_entropy(40)),
        ),
        (PLAIN, ti.discrim_linear().set_engine("MASS", prior={"a": 0.5, "b": 0.5})),
    ],
    ids=["downsample", "smote and weights", "scale_pos_weight", "loss", "prior"],
)
def test_the_mean_probability_returns_to_the_prevalence(recipe, model, post):
    assert mean_probability(recipe, model, None) > 0.2
    assert mean_probability(recipe, model, post) == pytest.approx(0.02, abs=0.008)


def test_the_prior_moves_the_log_odds_by_the_known_amount():
    workflow = ti.workflow(PLAIN.step_downsample(seed=1), LR)
    raw = workflow.fit(RARE).predict(NEW, "prob")[".pred_b"].to_numpy()
    for post, odds in [(ti.tailor().adjust_prior(), 40 / 1960), (ti.tailor().adjust_prior(0.2), 0.25)]:
        p = workflow.add_tailor(post).fit(RARE).predict(NEW, "prob")[".pred_b"].to_numpy()
        assert p / (1 - p) == pytest.approx(raw / (1 - raw) * odds)


@pytest.mark.parametrize(
    ("recipe", "model"),
    [
        (PLAIN.step_upsample(seed=1), ti.rand_forest(trees=20)),
        (PLAIN.add_case_weights(), ti.boost_tree(trees=30)),
        (PLAIN, ti.boost_tree(trees=30).set_engine("xgboost", scale_pos_weight=50)),
        (PLAIN.step_smote(seed=1), ti.nearest_neighbor(neighbors=25)),
        (PLAIN.step_nearmiss(), LR),
    ],
    ids=["forest", "weighted boosting", "scale_pos_weight", "neighbours", "nearmiss"],
)
def test_the_prior_measures_a_shift_that_does_not_follow_from_the_balance(recipe, model):
    assert mean_probability(recipe, model, ti.tailor(seed=1).adjust_prior()) == pytest.approx(0.02, abs=0.006)


def test_the_prior_of_three_classes():
    fit = ti.workflow(PLAIN.step_upsample(), ti.null_model(), ti.tailor().adjust_prior()).fit(
        simulated(70, 20, 10)
    )
    assert fit.predict(NEW.head(1), "prob").row(0, named=True) == pytest.approx(
        {".pred_c": 0.1, ".pred_a": 0.7, ".pred_b": 0.2}
    )


@pytest.mark.parametrize("levels", [None, ["b", "a"], ["a", "b"]], ids=str)
def test_the_threshold_comes_from_the_calibration_rows(levels):
    train, held = (ti.factor(d, "y", levels) if levels else d for d in (RARE, NEW))
    workflow = ti.workflow(PLAIN.step_smote(seed=1), LR, event="b")
    fit = workflow.add_tailor(BEST_F).fit(train, data_calibration=held)
    by_hand = BEST_F.fit(workflow.fit(train).augment(held), "y")
    rows = fit.augment(held)
    assert fit.threshold == by_hand.threshold == ti.extract_tailor(fit).threshold
    assert ((rows[".pred_class"] == "b") == (rows[".pred_b"] >= fit.threshold)).all()
    assert f"with held-out f_meas {score(ti.f_meas(rows, 'y')):.4g}" in repr(fit)


@ignore_warnings
def test_out_of_fold_rows_are_not_the_ones_that_a_model_memorised():
    noise = simulated(285, 15, shift=0)
    memory = ti.workflow(PLAIN.step_upsample(), ti.nearest_neighbor(neighbors=1))
    assert score(ti.f_meas(memory.fit(noise).augment(noise), "y")) == 1
    (threshold,) = memory.add_tailor(BEST_F).fit(noise).extract_tailor().adjustments
    assert threshold.reached["f_meas"] < 0.25


def test_the_threshold_is_chosen_on_calibrated_probabilities():
    post = ti.tailor().adjust_probability_calibration().adjust_probability_threshold(maximize=ti.f_meas)
    workflow = ti.workflow(PLAIN.step_downsample(seed=1), LR)
    calibrated, raw = (workflow.add_tailor(each).fit(RARE, NEW) for each in (post, BEST_F))
    assert calibrated.threshold < 0.5 < raw.threshold
    assert calibrated.predict(NEW).equals(raw.predict(NEW))


def test_later_adjustments_keep_a_prevalence_that_was_asked_for():
    post = (
        ti.tailor()
        .adjust_prior(0.4)
        .adjust_probability_calibration()
        .adjust_probability_threshold(maximize=ti.accuracy)
    )
    fit = ti.workflow(PLAIN, LR, post).fit(RARE, NEW)
    assert fit.predict(simulated(3000, 2000, seed=2), "prob")[".pred_b"].mean() == pytest.approx(
        0.4, abs=0.03
    )
    assert fit.threshold == pytest.approx(0.5, abs=0.15)


def test_rows_that_the_recipe_filters_out_do_not_train_the_tailor():
    junk = pl.DataFrame({"x1": [-999.0, 0.0], "x2": 0.0, "y": ["b", "unknown"]})
    post = ti.tailor().adjust_probability_calibration()
    workflow = ti.workflow(PLAIN.step_select("x1").step_filter("x1 > -100", "y != 'unknown'"), LR, post)
    dirty = workflow.fit(pl.concat([RARE, junk]), pl.concat([junk, NEW]))
    assert_same_values(dirty.augment(NEW), workflow.fit(RARE, NEW).augment(NEW))


def test_new_rows_that_match_training_rows_by_chance_are_fine():
    coarse = [data.with_columns(pl.col("x1", "x2").round()) for data in (RARE, NEW)]
    assert 0 < ti.workflow(PLAIN, LR, BEST_F).fit(*coarse).threshold < 1


def test_frequency_weights_count_in_the_held_out_rows():
    counts = np.arange(NEW.height) % 3
    post = ti.tailor().adjust_probability_calibration("beta").adjust_probability_threshold(maximize=ti.kap)
    workflow = ti.workflow(PLAIN, LR, post)
    counted = workflow.add_case_weights(ti.frequency_weights("n")).fit(
        RARE.with_columns(n=1), NEW.with_columns(n=counts)
    )
    assert counted.threshold == pytest.approx(
        workflow.fit(RARE, NEW[np.repeat(np.arange(NEW.height), counts)]).threshold
    )


def test_a_tailored_fit_is_repeatable_small_and_lazy():
    post = (
        ti.tailor(seed=2).adjust_probability_calibration("isotonic").adjust_probability_threshold(ti.tune())
    )
    workflow = ti.workflow(PLAIN, LR, post).finalize_workflow({"threshold": 0.1})
    small, again, large = (workflow.fit(data) for data in (RARE, RARE, pl.concat([NEW] * 10)))
    assert_same_values(pickle.loads(pickle.dumps(again)).augment(NEW.lazy()).collect(), small.augment(NEW))
    assert len(pickle.dumps(large)) < 1.5 * len(pickle.dumps(small))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BEST_F.adjust_probability_calibration(), "cannot come after adjust_probability_threshold"),
        (lambda: ti.tailor().adjust_probability_calibration().adjust_prior(), "The order is"),
        (lambda: BEST_F.adjust_probability_threshold(0.3), "at most once"),
        (
            lambda: ti.workflow(PLAIN, ti.multinom_reg(), BEST_F).fit(simulated(20, 20, 20)),
            "needs two classes",
        ),
        (lambda: ti.workflow("x1 ~ x2", ti.linear_reg(), BEST_F).fit(RARE), "is an amount"),
        (
            lambda: ti.workflow(PLAIN, LR, BEST_F).fit(RARE, RARE.tail(500).lazy()),
            "rows that the model has not seen",
        ),
        (lambda: ti.workflow(PLAIN, LR, BEST_F).fit(RARE, NEW.filter(y="a")), "data_calibration: .*no 'b'"),
        (lambda: ti.workflow(PLAIN, LR, BEST_F).fit(RARE, NEW.drop("y")), "no outcome 'y'"),
        (
            lambda: ti.workflow(PLAIN.step_smote(), LR, BEST_F).fit(simulated(30, 6)),
            r"fold 1 of 5: step_smote\(\): Class 'b' has 4",
        ),
        (
            lambda: ti.workflow(PLAIN, ti.undersample_ensemble(LR), ti.tailor().adjust_prior()).fit(RARE),
            "calibrate instead",
        ),
        (
            lambda: ti.workflow(PLAIN, LR, ti.tailor().adjust_probability_threshold(ti.tune())).fit(RARE),
            "'threshold'",
        ),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


def test_unused_calibration_rows_are_reported():
    with pytest.warns(ti.TidyimbWarning, match="not used"):
        ti.workflow(PLAIN, LR).fit(RARE, NEW)


def test_a_tailor_can_be_replaced_or_removed():
    workflow = ti.workflow(PLAIN, LR, BEST_F)
    fixed = ti.tailor().adjust_probability_threshold(0.2)
    assert workflow.update_tailor(fixed).fit(RARE).extract_tailor().threshold == 0.2
    assert workflow.remove_tailor() == ti.workflow(PLAIN, LR)
    with pytest.raises(ti.ArgumentError, match="update_tailor"):
        workflow.add_tailor(fixed)


def test_a_fitted_tailor_lists_its_adjustments():
    post = ti.tailor().adjust_prior().adjust_probability_calibration().adjust_probability_threshold(0.3)
    table = ti.tidy(ti.workflow(PLAIN, LR, post).fit(RARE).extract_tailor())
    assert table["name"].to_list() == ["prior", "probability_calibration", "probability_threshold"]
    assert table.row(-1) == (3, "probability_threshold", "Threshold: 0.3")
