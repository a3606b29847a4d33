"""Within resamples, R draws from another generator than in a plain fit."""

import joblib
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, unpack
from tidyimb.port.runtime import with_seed

R = from_r("resampled_samplers")
ROWS = ti.datasets.two_class_dat()
METRICS = ti.metric_set(ti.brier_class)
STEPS = ["upsample", "downsample", "smote"]


def sampled(step, **arguments):
    return ti.workflow(getattr(ti.recipe("Class ~ .", ROWS), f"step_{step}")(**arguments), ti.logistic_reg())


def each(results):
    return pytest.approx(results.collect_metrics(summarize=False)[".estimate"].to_list(), abs=1e-9)


def next_draw():
    return ti.sample_int(10**6, 1)[0]


@pytest.mark.parametrize("step", STEPS)
def test_every_kind_of_run_equals_r(step):
    expected = R["runs"][step]
    ti.set_seed(1)
    wf = sampled(step)
    folds = ti.vfold_cv(ROWS, v=3, strata="Class")
    split = ti.initial_validation_split(ROWS, (0.4, 0.3))
    assert expected["folds"] == each(wf.fit_resamples(folds, metrics=METRICS))
    assert expected["bootstraps"] == each(wf.fit_resamples(ti.bootstraps(ROWS, times=2), metrics=METRICS))
    assert expected["validation"] == each(wf.fit_resamples(ti.validation_set(split), metrics=METRICS))
    assert expected["last_fit"] == each(wf.last_fit(split, metrics=METRICS))
    assert expected["last_fit_on_both"] == each(wf.last_fit(split, metrics=METRICS, add_validation_set=True))

    tunable = sampled(step, **{"under_ratio" if step == "downsample" else "over_ratio": ti.tune("ratio")})
    tuned = tunable.tune_grid(folds, grid=pl.DataFrame({"ratio": [1.0, 1.15]}), metrics=METRICS)
    assert tuned.collect_metrics()["mean"].to_list() == pytest.approx(expected["grid"], abs=1e-9)
    assert tuned.fit_best().tidy()["estimate"].to_list() == pytest.approx(expected["fit_best"])
    assert next_draw() == expected["next_draw"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("initial_split", {}),
        ("initial_validation_split", {}),
        ("group_initial_split", {"group": "shop"}),
        ("mc_cv", {"times": 2}),
        ("bootstraps", {"times": 2}),
        ("vfold_cv", {"v": 2, "repeats": 2}),
        ("group_vfold_cv", {"group": "shop", "v": 2}),
        ("validation_split", {}),
    ],
)
def test_each_kind_of_split_gives_a_sampler_its_rows_in_rs_order(name, arguments):
    shops = ROWS.with_columns(shop=pl.int_range(1, pl.len() + 1) % 20)
    wf = ti.workflow(ti.recipe("Class ~ A + B").step_downsample(seed=1), ti.logistic_reg())
    run = wf.last_fit if "initial" in name else wf.fit_resamples
    ti.set_seed(5)
    for case, strata in [("plain", None), ("by_class", "Class"), ("by_number", "A")]:
        made = getattr(ti, name)(shops, strata=None if "group" in arguments else strata, **arguments)
        assert R["orders"][name][case] == each(run(made, metrics=METRICS))


@pytest.mark.parametrize(
    ("backend", "options"),
    [("threading", {"workers": 1}), ("threading", {"share": False}), ("threading", {}), ("loky", {})],
)
def test_a_workflow_set_equals_r_however_it_is_run(backend, options):
    ti.set_seed(2)
    folds = ti.vfold_cv(ROWS, v=3)
    workflows = ti.as_workflow_set(**{step: sampled(step) for step in STEPS})
    with joblib.parallel_config(backend, n_jobs=2):
        mapped = workflows.workflow_map(
            "fit_resamples", resamples=folds, metrics=METRICS, control=ti.control_grid(**options)
        )
    assert R["mapped"]["each"] == {step: each(mapped.extract_workflow_set_result(step)) for step in STEPS}
    assert next_draw() == R["mapped"]["next_draw"]


def test_a_bayesian_search_starts_as_in_r_and_leaves_the_stream_where_r_does():
    ti.set_seed(3)
    folds = ti.vfold_cv(ROWS, v=3)
    wf = sampled("smote", over_ratio=ti.tune(), neighbors=ti.tune())
    ranges = wf.extract_parameter_set_dials().update(over_ratio=ti.over_ratio((0.9, 1.2)))
    table = wf.tune_bayes(folds, initial=4, iter=2, param_info=ranges, metrics=METRICS).collect_metrics()
    expected = unpack(R["bayes"]["initial"])
    assert_same_values(table.filter(pl.col(".iter") == 0).sort("neighbors")[expected.columns], expected)
    assert next_draw() == R["bayes"]["next_draw"]


@pytest.mark.parametrize(
    ("name", "extract"),
    [
        ("uniforms", lambda fit: ti.runif(2).tolist()),
        ("reseeded", lambda fit: ti.sample_int(1000, 3, seed=9).tolist()),
        ("reseeded", lambda fit: with_seed(9, lambda: ti.sample_int(1000, 3).tolist())),
        ("first_seeds", lambda fit: ti.rand_forest()._draw_seed()),
    ],
)
def test_other_draws_within_a_resample_equal_r(name, extract):
    ti.set_seed(4)
    folds = ti.vfold_cv(ROWS, v=3)
    results = ti.logistic_reg().fit_resamples("Class ~ .", folds, control=ti.control_grid(extract=extract))
    found = results.collect_extracts()[".extracts"].to_list()
    assert found == [pytest.approx(values, abs=1e-14) for values in R["within"][name]]
