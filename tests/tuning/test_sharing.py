import gc
import warnings

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tests.tuning import probes
from tests.tuning.probes import DATA, FOLDS, Jitter, assert_same_results, count, counted, slope
from tidyimb.core.random import own_stream, resample_seeds

RECIPE = ti.recipe("y ~ .")
LEARNS = ti.tailor(folds=3).adjust_probability_threshold(maximize=ti.f_meas)
THREE, AMOUNTS = simulated(50, 30, 20), simulated(100, columns=3).drop("y").rename({"x3": "y"})

on_one_and_two_workers = pytest.mark.parametrize("workers", [1, 2])


@pytest.fixture(autouse=True)
def _no_earlier_calls():
    probes.calls.clear()
    gc.collect(0)


def test_sharing_changes_no_result():
    assert_same_results(probes.run_random_set(workers=1), probes.fitted_one_by_one())


def _forest():
    return ti.rand_forest(trees=ti.tune()).set_engine("ranger", seed=3)


def _boosted(**options):
    return ti.boost_tree(trees=ti.tune(), sample_size=0.7).set_engine("xgboost", seed=3, **options)


@pytest.mark.parametrize(
    ("data", "model", "tailor"),
    [
        (DATA, _forest(), ti.tailor(folds=2, seed=4).adjust_probability_calibration()),
        (DATA, _boosted(), ti.tailor(folds=2, seed=4).adjust_probability_threshold(maximize=ti.f_meas)),
        (DATA, _boosted(validation=0.2, loss=ti.focal_loss()), None),
        (DATA, ti.nearest_neighbor(neighbors=ti.tune("trees"), weight_func="rectangular"), None),
        (THREE, _forest(), None),
        (THREE, _boosted(), None),
        (THREE, _boosted(loss=ti.focal_loss()), None),
        (THREE, ti.nearest_neighbor(neighbors=ti.tune("trees"), weight_func="rank"), None),
        (AMOUNTS, _forest(), None),
        (AMOUNTS, _boosted(), None),
    ],
)
def test_each_size_equals_a_direct_fit(data, model, tailor):
    recipe = RECIPE if data is AMOUNTS else RECIPE.step_smote(seed=2)
    workflow, folds = ti.workflow(recipe, model, tailor), ti.vfold_cv(data, v=2, seed=1)
    control = ti.control_grid(save_pred=True, extract=lambda fit: fit)
    metric = ti.rmse if data is AMOUNTS else ti.accuracy
    results = workflow.tune_grid(folds, grid=ti.expand_grid(trees=[1, 3, 8]), metrics=metric, control=control)
    for id, split, seed in zip(folds.ids["id"], folds, resample_seeds(2), strict=True):
        for trees in (1, 3, 8):
            saved, extracts, metrics = (
                table.filter(id=id, trees=trees)
                for table in (
                    results.collect_predictions(),
                    results.collect_extracts(),
                    results.collect_metrics(summarize=False),
                )
            )
            rows = split.assessment()
            with own_stream(seed):  # so that SMOTE draws from the resample's kind of generator
                direct = workflow.finalize_workflow({"trees": trees}).fit(split.analysis()).augment(rows)
            for column in direct.select(pl.selectors.starts_with(".pred")):
                assert saved[column.name].to_list() == column.to_list()
            assert extracts[".extracts"][0].augment(rows).equals(direct)
            assert metrics[".estimate"].item() == metric(direct, "y")[".estimate"].item()


@on_one_and_two_workers
def test_each_prefix_is_prepped_once_and_each_model_fitted_once(workers):
    recipe = counted(counted(counted(RECIPE, "first"), "second", ti.tune("a")), "third", ti.tune("b"))
    model = slope(trees=ti.tune(), min_n=ti.tune(), releases_gil=True)
    workflow = ti.workflow(recipe, model, ti.tailor().adjust_probability_threshold(ti.tune()))
    grid = ti.expand_grid(a=[1, 2], b=[1, 2, 3], min_n=[1, 2], trees=[1, 5], threshold=[0.3, 0.6])
    workflow.tune_grid(
        FOLDS, grid=grid.sample(fraction=1, shuffle=True, seed=1), control=ti.control_grid(workers=workers)
    )
    assert [count(name) / len(FOLDS) for name in ("first", "second", "third", "fit")] == [1, 2, 6, 12]


def test_without_sharing_every_candidate_starts_afresh():
    workflow = ti.workflow(counted(RECIPE, "step"), slope(trees=ti.tune()))
    workflow.tune_grid(FOLDS, grid=ti.expand_grid(trees=[1, 2, 3]), control=ti.control_grid(share=False))
    assert count("step") == count("fit") == 6


@on_one_and_two_workers
def test_recipes_built_separately_share_their_start(workers):
    def start():
        return counted(ti.recipe("y ~ .", DATA).step_normalize("x1", ti.starts_with("x")), "start")

    recipes = {
        "a": counted(start(), "end", 1),
        "b": counted(RECIPE, "other"),
        "c": counted(start(), "end", 2),
        "d": start(),
    }
    models = {"slope": slope(releases_gil=True), "glm": ti.logistic_reg()}
    ti.workflow_set(recipes, models).workflow_map(resamples=FOLDS, control=ti.control_grid(workers=workers))
    assert [count(name) / len(FOLDS) for name in ("start", "end", "other", "fit")] == [1, 2, 1, 4]


def test_workflows_that_differ_only_in_their_tailor_share_the_model():
    model, tailors = (
        slope(),
        {"cut": LEARNS, "calibrated": ti.tailor(folds=3).adjust_probability_calibration()},
    )
    workflows = {
        id: ti.workflow(counted(ti.recipe("y ~ .", DATA), "step"), model, each)
        for id, each in tailors.items()
    }
    options = {"resamples": FOLDS, "seed": 1}
    shared = ti.as_workflow_set(workflows).workflow_map(**options, control=ti.control_grid(save_pred=True))
    assert count("fit") == count("step") == (1 + 3) * len(FOLDS)
    apart = ti.as_workflow_set(workflows).workflow_map(
        **options, control=ti.control_grid(save_pred=True, share=False)
    )
    assert_same_results(shared, apart)


def test_an_extracted_fit_has_the_step_ids_of_its_own_workflow():
    recipes = {id: RECIPE.step_normalize(id=id) for id in "ab"}
    control = ti.control_grid(extract=lambda fit: fit.extract_recipe().tidy()["id"].item())
    results = ti.workflow_set(recipes, {"glm": ti.logistic_reg()}).workflow_map(
        resamples=FOLDS, control=control
    )
    assert results.collect_extracts()[".extracts"].to_list() == ["a", "a", "b", "b"]


@on_one_and_two_workers
def test_inner_folds_are_prepped_once_even_between_workflows_without_them(workers):
    start, model = counted(RECIPE, "start"), slope(releases_gil=True)
    workflows = {
        f"w{amount}{tailor is None}": ti.workflow(counted(start, "end", amount), model, tailor)
        for amount in (1, 2, 3)
        for tailor in (None, LEARNS)
    }
    ti.as_workflow_set(workflows).workflow_map(resamples=FOLDS, control=ti.control_grid(workers=workers))
    assert [count(name) / len(FOLDS) for name in ("start", "end")] == [1 + 3, 3 * (1 + 3)]


@pytest.mark.parametrize(
    ("model", "size"),
    [(ti.boost_tree, "trees"), (ti.rand_forest, "trees"), (ti.nearest_neighbor, "neighbors")],
)
def test_one_fit_serves_every_size(model, size, monkeypatch):
    spec, fitted = model(**{size: ti.tune()}), []
    fit = type(spec._backend).fit
    monkeypatch.setattr(
        type(spec._backend), "fit", lambda *given: fitted.append(given[-1][size]) or fit(*given)
    )
    ti.workflow(RECIPE, spec, LEARNS).tune_grid(FOLDS, grid=pl.DataFrame({size: [3, 9, 5]}))
    assert fitted == [9] * (1 + 3) * len(FOLDS)


@on_one_and_two_workers
def test_stages_are_freed_as_the_run_goes_on(workers):
    workflow = ti.workflow(counted(RECIPE, "step", ti.tune()), slope(releases_gil=True))
    gc.collect()
    gc.disable()  # frames are large and few, so the collector would come too seldom
    try:
        results = workflow.tune_grid(
            ti.vfold_cv(DATA, v=8, seed=1),
            grid=ti.expand_grid(amount=range(12)),
            metrics=ti.accuracy,
            control=ti.control_grid(workers=workers, extract=lambda fit: fit),
        )
        assert max(call[1] for call in probes.calls if call[0] == "step") <= 5 * workers
        assert results.collect_extracts().height == 96
        assert not probes.prepared
    finally:
        gc.enable()


def test_two_steps_draw_different_numbers():
    zeros = DATA.with_columns(x1=0.0, x2=0.0)
    recipe = RECIPE.add_step(Jitter(columns="x1")).add_step(Jitter(columns="x2"))
    ti.workflow(recipe, slope()).fit_resamples(ti.vfold_cv(zeros, v=2, seed=1), seed=1)
    for _, x, _ in probes.calls:
        assert abs(np.corrcoef(x[:, :2].T)[0, 1]) < 0.5


def test_an_extract_draws_the_same_with_and_without_sharing():
    def drawn(share):
        control = ti.control_grid(extract=lambda fit: ti.runif(1)[0], share=share)
        results = slope(trees=ti.tune()).tune_grid(
            "y ~ .", FOLDS, grid=ti.expand_grid(trees=[1, 2]), control=control, seed=1
        )
        return results.collect_extracts()[".extracts"].to_list()

    assert drawn(True) == drawn(False)


@ignore_warnings
def test_only_the_sizes_at_fault_get_notes():
    def fussy(problem, arguments):
        if arguments["trees"] == 9:
            raise ValueError("far too many")
        if arguments["trees"] == 7:
            warnings.warn("too many", stacklevel=1)

    results = slope(fussy, trees=ti.tune()).tune_grid(
        "y ~ .", FOLDS, grid=ti.expand_grid(trees=[1, 2, 3, 7, 9])
    )
    expected = [(7, "warning", "too many"), (9, "error", "ValueError: far too many")]
    assert results.collect_notes().select("trees", "type", "note").rows() == expected * len(FOLDS)
    assert count("fit") == 3 * len(FOLDS)


@ignore_warnings
def test_a_stages_warning_reaches_every_size_without_more_fits():
    gappy = DATA.with_columns(pl.when(pl.int_range(pl.len()) >= 20).then("y"))
    results = slope(trees=ti.tune()).tune_grid(
        "y ~ .", ti.vfold_cv(gappy, v=2, seed=1), grid=ti.expand_grid(trees=[1, 2, 3])
    )
    assert results.collect_notes().filter(location="fit")["trees"].to_list() == [1, 2, 3] * 2
    assert count("fit") == 2


@pytest.mark.parametrize("data", [DATA, simulated(4000, 1000, columns=30, shift=0.2)], ids=["small", "large"])
def test_each_penalty_equals_a_direct_fit(data):
    model = ti.logistic_reg(engine="glmnet", penalty=ti.tune(), mixture=ti.tune())
    workflow, folds = ti.workflow("y ~ .", model), ti.vfold_cv(data, v=2, seed=1)
    grid = ti.expand_grid(penalty=[1e-4, 0.1], mixture=[0, 0.5])
    results = workflow.tune_grid(folds, grid=grid, control=ti.control_grid(extract=ti.tidy))
    splits = dict(zip(folds.ids["id"], folds, strict=True))
    for row in results.collect_extracts().iter_rows(named=True):
        alone = workflow.finalize_workflow({name: row[name] for name in grid.columns})
        assert row[".extracts"].equals(alone.fit(splits[row["id"]].analysis()).tidy())
