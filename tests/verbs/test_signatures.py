"""A verb shows the parameters of the method that it calls."""

import inspect

import pytest

import tidyimb as ti


@pytest.mark.parametrize(
    ("function", "names"),
    [
        (ti.show_best, "x metric n"),
        (ti.collect_metrics, "x summarize type all_configs"),
        (ti.collect_predictions, "x summarize parameters all_configs select_best metric"),
        (ti.select_by_pct_loss, "x simplest_first metric limit"),
        (ti.extract_workflow, "x id"),
        (ti.predict, "fitted new_data type level std_error kwargs"),
        (ti.glance, "fitted"),
    ],
)
def test_a_verb_names_and_explains_its_parameters(function, names):
    assert list(inspect.signature(function).parameters) == names.split()
    assert all(f"\n    {name}: " in inspect.getdoc(function) for name in names.split())


def test_a_verb_leaves_each_default_to_the_method():
    folds = ti.vfold_cv(ti.datasets.haberman(), v=2, repeats=2, seed=1)
    workflows = ti.as_workflow_set(a=ti.workflow("Survival ~ .", ti.logistic_reg()))
    results = ti.workflow_map(workflows, resamples=folds, control=ti.control_grid(save_pred=True))
    assert ti.collect_predictions(results).height == 306  # a set averages the repeats
    assert ti.collect_predictions(ti.extract_workflow_set_result(results, "a")).height == 2 * 306


def test_autoplot_methods_take_what_their_plots_take():
    from tidyimb.plots.tuning import plot_results, plot_set, plot_strategies

    plots = {ti.TuneResults: plot_results, ti.WorkflowSet: plot_set, ti.StrategyComparison: plot_strategies}
    for owner, plot in plots.items():
        ours, theirs = (
            [(p.name, p.default) for p in inspect.signature(each).parameters.values()][1:]
            for each in (owner.autoplot, plot)
        )
        assert ours == theirs
        assert dict(ours).keys() <= inspect.signature(ti.autoplot).parameters.keys()
