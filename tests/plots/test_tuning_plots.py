import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings, unpack
from tests.tuning.examples import FOLDS, GLM, KNN, ROWS, R, folds_from, r_grid_results, uneven_folds

BASE = ti.recipe("y ~ .")


def tuned(model, folds=FOLDS, **grid):
    return model.tune_grid("y ~ .", folds, grid=pl.DataFrame(grid), metrics=ti.accuracy)


def test_a_regular_grid_has_an_axis_colours_and_panels():
    plot = ti.autoplot(r_grid_results(), metric=["f_meas", ti.f_meas])
    expected = unpack(R["grid"]["wide"])
    assert (plot.labels.x, plot.labels.color) == ("dist_power", "num_comp")
    assert plot.data["mean"].to_list() == pytest.approx(expected["f_meas"].to_list())
    assert plot.data["panel"].to_list() == [f"threshold = {value}" for value in expected["threshold"]]
    plot.draw()


def test_a_scattered_grid_has_a_panel_for_each_number():
    model = ti.decision_tree(cost_complexity=ti.tune(), min_n=ti.tune())
    plot = tuned(model, cost_complexity=[0.001, 0.01, 0.1], min_n=[2, 9, 5]).autoplot()
    assert plot.data["parameter"].to_list() == ["log10(cost_complexity)"] * 3 + ["min_n"] * 3
    assert plot.data["x"].to_list() == pytest.approx([-3, -2, -1, 2, 9, 5])
    plot.draw()


@pytest.mark.parametrize(
    ("grid", "x"),
    [
        ({"neighbors": [3]}, [3]),
        ({"neighbors": [3, None]}, ["None", "3"]),
        ({"weight_func": ["triangular", "rectangular"]}, ["rectangular", "triangular"]),
        ({"neighbors": [3, 3], "weight_func": ["inv", "cos"]}, ["cos", "inv"]),
    ],
)
def test_one_candidate_defaults_and_choices_on_one_resample(grid, x):
    model = ti.nearest_neighbor(**dict.fromkeys(grid, ti.tune()))
    plot = tuned(model, folds_from(ROWS, range(20)), **grid).autoplot()
    assert plot.data["x"].to_list() == x
    plot.draw()


@ignore_warnings
def test_incomplete_candidates_are_left_out_and_counted():
    workflow = ti.workflow(BASE.step_smote(neighbors=ti.tune()), GLM)
    results = workflow.tune_grid(
        uneven_folds(), grid=pl.DataFrame({"neighbors": [1, 5, 20]}), metrics=ti.recall
    )
    for plot in (results.autoplot(), ti.as_workflow_set(a=results).autoplot()):
        assert plot.data["x"].to_list() == [1]
        assert plot.labels.caption.endswith("2 candidates.")


@ignore_warnings
def test_a_set_is_plotted_by_rank_with_a_panel_for_each_grouping():
    data = ROWS.with_columns(g=pl.int_range(90) % 2, h=pl.int_range(90) // 45)
    metrics = ti.metric_set(ti.roc_auc, ti.demographic_parity("g"), ti.demographic_parity("h"))
    workflows = ti.workflow_set({"weak": "y ~ g", "strong": "y ~ x1 + x2"}, {"glm": GLM})
    results = workflows.workflow_map(resamples=ti.vfold_cv(data, v=2, seed=1), metrics=metrics)
    plot = results.autoplot()
    assert plot.data["wflow_id", "x", "metric"].rows() == [
        (id, rank, metric)
        for metric in ("roc_auc", "demographic_parity (g)", "demographic_parity (h)")
        for rank, id in enumerate(["strong_glm", "weak_glm"], 1)
    ]
    plot.draw()
    assert set(results.autoplot(metric="demographic_parity (h)").data["metric"]) == {"demographic_parity (h)"}


@ignore_warnings
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: GLM.fit_resamples("y ~ .", FOLDS).autoplot(), "Nothing was tuned"),
        (lambda: r_grid_results().autoplot(type="performance"), "tune_bayes"),
        (lambda: r_grid_results().autoplot(metric="fmeas"), "Did you mean 'f_meas'"),
        (lambda: r_grid_results().autoplot(metric=[]), "`metric` is empty"),
        (lambda: ti.workflow_set(BASE, GLM).autoplot(), "no results"),
        (
            lambda: KNN.tune_grid("y ~ .", folds_from(ROWS.sort("y"), [0, 1]), grid=2).autoplot(
                metric="roc_auc"
            ),
            "nothing to plot",
        ),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ti.TidyimbError, match=message):
        mistake()
