import math

import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tests.tuning.examples import FOLDS, GLM, ROWS, SAVING, folds_from

BASE, IS_B = ti.recipe("y ~ ."), pl.col("y") == "b"


def run(workflow, folds=FOLDS, **options):
    """The results, once every fold is known to have had their event."""
    control = ti.control_resamples(save_pred=True, extract=lambda fit: fit.event, **options)
    results = workflow.fit_resamples(folds, control=control)
    assert results.collect_extracts()[".extracts"].to_list() == [results.event] * len(folds)
    assert results.collect_predictions()[".pred_class"].dtype.categories[0] == results.event
    return results


def test_nearly_balanced_labels_keep_one_event_where_a_fold_has_more_of_it():
    folds = folds_from(simulated(31, 29).sort("y"), [*range(10), 59], [10, *range(40, 50)])
    assert run(ti.workflow("y ~ .", GLM), folds).event == "b"


@pytest.mark.parametrize(("dtype", "event"), [(pl.Boolean, "True"), (pl.Int8, "1"), (pl.Float64, "1")])
def test_true_and_one_are_the_event_even_when_common(dtype, event):
    folds = ti.vfold_cv(ROWS.with_columns((~IS_B).cast(dtype)), v=2, seed=1)
    results = run(ti.workflow("y ~ .", ti.nearest_neighbor()), folds)
    assert results.event == event
    assert results.conf_mat_resampled().filter(Truth=event)["Freq"].sum() == 30


def test_the_user_may_choose_the_event_in_one_place():
    assert run(ti.workflow("y ~ .", GLM, event="a")).event == "a"
    assert run(ti.workflow("y ~ .", GLM), event_level="first").fit_best().event == "a"
    with pytest.raises(ti.ArgumentError, match="leave `event_level` out"):
        run(ti.workflow("y ~ .", GLM, event="a"), event_level="first")


def test_a_common_first_level_is_warned_of_once():
    folds = ti.vfold_cv(ti.factor(ROWS, "y", levels=["a", "b"]), v=3, seed=1)
    with pytest.warns(ti.TidyimbWarning, match="first level") as heard:
        assert run(ti.workflow("y ~ .", GLM), folds).event == "a"
    assert len(heard) == 1


@pytest.mark.parametrize(
    ("recipe", "event"),
    [
        (BASE.step_upsample(over_ratio=2).step_normalize(), "b"),
        (BASE.step_mutate(y=pl.col("y").replace({"a": "well", "b": "ill"})), "ill"),
        (BASE.step_mutate(z=pl.col("x1") ** 2).step_normalize("z").step_mutate(y=~IS_B).step_smote(), "True"),
        (
            BASE.step_mutate(y=IS_B + 1)
            .step_num2factor(ti.all_outcomes(), levels=["u", "v"])
            .step_relevel("y", ref_level="v"),
            "v",
        ),
        (BASE.step_filter(IS_B | (pl.col("x1") > 0.5)), "a"),
    ],
)
@ignore_warnings
def test_the_event_is_that_of_the_outcome_as_the_recipe_leaves_it(recipe, event):
    assert run(ti.workflow(recipe, GLM)).event == event


def test_a_recipe_may_turn_amounts_into_classes():
    recipe = ti.recipe("x1 ~ x2").step_mutate(x1=pl.col("x1") > 0)
    assert run(ti.workflow(recipe, ti.nearest_neighbor())).event == "True"


@pytest.mark.parametrize("event", [None, "a"])
def test_a_class_that_a_fold_never_saw_gets_no_probability(event):
    folds = folds_from(simulated(20, 20, 2).sort("y"), [0, 20, 40, 41], [1, 21, 40])
    workflow = ti.workflow("y ~ .", ti.nearest_neighbor(), event=event)
    results = workflow.fit_resamples(folds, metrics=ti.accuracy, control=SAVING)
    assert results.event == (event or "c")
    assert results.collect_metrics()["n"].item() == 2
    assert results.collect_predictions().filter(id="Fold1")[".pred_c"].to_list() == [0] * 4


def test_a_fold_with_one_class_fails_alone():
    folds = folds_from(simulated(20, 4).sort("y"), [0, 20, 21, 22, 23], [1, 20])
    with pytest.warns(ti.TidyimbWarning, match="1 of 2 fits failed.*Fold1.*only 'a'"):
        ti.nearest_neighbor().fit_resamples("y ~ .", folds)


def test_fit_best_keeps_the_event_when_validation_rows_tip_the_balance():
    labels = list("aab" * 6 + "b" * 11 + "a" + "ab" * 5)
    data = simulated(40).with_columns(y=pl.Series(labels))
    split = ti.initial_validation_time_split(data, prop=(0.45, 0.3))
    results = ti.nearest_neighbor().fit_resamples("y ~ .", ti.validation_set(split))
    assert results.fit_best(add_validation_set=True).event == results.event == "b"


@pytest.mark.parametrize("metrics", [None, ti.roc_auc, ti.accuracy])
def test_a_class_that_the_recipe_filters_out_is_named(metrics):
    folds = ti.vfold_cv(simulated(60, 40, 30), v=3, seed=1)
    with pytest.raises(ti.DataError, match=r"class 'b' of 'y'.*before splitting"):
        ti.workflow(BASE.step_filter(~IS_B), ti.multinom_reg()).fit_resamples(folds, metrics=metrics)


def test_the_best_fit_keeps_sorted_levels():
    rows = pl.DataFrame({"y": list("abbb") * 6})
    workflow = ti.workflow("y ~ 1", GLM, event_level="sorted")
    fit = workflow.fit_resamples(ti.vfold_cv(rows, v=2, strata="y", seed=1)).fit_best()
    # As in R, the coefficient is the log-odds of the second level.
    assert (fit.event, fit.tidy()["estimate"].item()) == ("a", pytest.approx(math.log(3)))
