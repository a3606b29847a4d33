from functools import partial

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated

DATA = simulated(90, 30)
FOLDS = ti.vfold_cv(DATA, v=3, strata="y", seed=1)
KNN = ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=ti.tune()))


class Bowl(ti.Engine):
    """Predicts one number, which is 0 at a = 0.3 and b = 0.75. It fails for a over 0.9."""

    name, arguments, modes = "bowl", ("a", "b"), ("regression",)

    def fit(self, problem, arguments):
        if arguments["a"] > 0.9:
            raise ValueError("too steep")
        fit = ti.EngineFit()
        fit.predict = lambda x: np.full(
            len(x), (arguments["a"] - 0.3) ** 2 + 2 * (arguments["b"] - 0.75) ** 2
        )
        return fit


def search_bowl(**options):
    data = pl.DataFrame({"x": np.arange(12.0), "y": np.zeros(12)})
    model = ti.linear_reg().set_engine(Bowl(), a=ti.tune(), b=ti.tune())
    ranges = ti.parameters(a=ti.threshold(), b=ti.threshold())
    return model.tune_bayes("y ~ x", ti.vfold_cv(data, v=2), param_info=ranges, metrics=ti.mae, **options)


def test_it_finds_the_bottom_of_a_bowl_and_steers_round_failures():
    with pytest.warns(ti.TidyimbWarning, match="ValueError: too steep"):
        results = search_bowl(iter=12, seed=1)
    best = results.select_best().row(0, named=True)
    # Random search with 17 points comes this close in about one run of six.
    assert (best["a"], best["b"]) == pytest.approx((0.3, 0.75), abs=0.05)
    assert results.collect_metrics()[".iter"].to_list() == [0] * 5 + list(
        range(1, len(results._table.study.grid) - 4)
    )


def test_a_seed_repeats_the_search_and_its_results_are_those_of_a_grid():
    first, second = (KNN.tune_bayes(FOLDS, iter=3, initial=3, metrics=ti.roc_auc, seed=4) for _ in range(2))
    table = first.collect_metrics()
    assert table.equals(second.collect_metrics())
    assert table[".config"].to_list()[3:] == ["iter1", "iter2", "iter3"]
    by_grid = KNN.tune_grid(FOLDS, grid=table.select("neighbors"), metrics=ti.roc_auc).collect_metrics()
    assert table.sort("neighbors")["mean"].to_list() == by_grid["mean"].to_list()


def test_it_stops_when_every_candidate_has_been_tried():
    ranges = ti.parameters(ti.neighbors((1, 4)))
    results = KNN.tune_bayes(FOLDS, iter=9, initial=2, param_info=ranges, metrics=ti.roc_auc)
    assert sorted(results.collect_metrics()["neighbors"]) == [1, 2, 3, 4]


def test_it_stops_without_improvement_or_out_of_time():
    flat = ti.workflow("y ~ .", ti.logistic_reg(), ti.tailor().adjust_probability_threshold(ti.tune()))
    search = partial(flat.tune_bayes, FOLDS, initial=3, metrics=ti.roc_auc)
    assert search(control=ti.control_bayes(no_improve=2)).collect_metrics().height == 5
    with pytest.warns(ti.TidyimbWarning, match="time limit, so the results hold only 0 of 10 iterations"):
        assert search(control=ti.control_bayes(time_limit=1e-9)).collect_metrics().height == 3


def test_it_goes_on_from_earlier_results():
    control = ti.control_grid(save_pred=True)
    grid = KNN.tune_grid(
        FOLDS, grid=pl.DataFrame({"neighbors": [2, 40]}), metrics=ti.roc_auc, control=control
    )
    longer = KNN.tune_bayes(FOLDS, iter=1, initial=KNN.tune_bayes(FOLDS, iter=2, initial=grid))
    assert longer.collect_metrics()[".iter"].to_list() == [0, 0, 1, 2, 3]
    assert longer.collect_predictions().height == 5 * DATA.height


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"resamples": ti.vfold_cv(DATA, v=3, seed=2)}, "other resamples"),
        ({"object": KNN.update_formula("y ~ x1")}, "another workflow"),
        ({"metrics": ti.recall}, "other metrics"),
        ({"control": ti.control_bayes(save_pred=True)}, "without save_pred"),
        ({"object": ti.workflow("y ~ .", ti.logistic_reg())}, "nothing to search"),
        ({"initial": 1}, "`initial` must be"),
    ],
)
def test_refusals(changes, message):
    earlier = KNN.tune_grid(FOLDS, grid=2)
    with pytest.raises(ti.ArgumentError, match=message):
        ti.tune_bayes(**{"object": KNN, "resamples": FOLDS, "initial": earlier} | changes)


@ignore_warnings
def test_qualitative_parameters_and_workflow_sets():
    tuned = ti.nearest_neighbor(neighbors=ti.tune(), weight_func=ti.tune())
    results = ti.workflow_set("y ~ .", [tuned, ti.logistic_reg()]).workflow_map(
        "tune_bayes", resamples=FOLDS, iter=2, initial=3, metrics=ti.brier_class
    )
    assert results.rank_results()["model"].value_counts(sort=True)["count"].to_list() == [5, 1]


@pytest.mark.parametrize("data", [DATA, None])
def test_a_search_goes_on_from_a_grid_of_a_workflow_with_a_recipe(data):
    def flow(*steps):
        recipe = ti.recipe("y ~ .", data).step_normalize()
        return ti.workflow(recipe.step_pca() if steps else recipe, KNN.extract_spec_parsnip())

    first = flow().tune_grid(FOLDS, grid=pl.DataFrame({"neighbors": [3, 9]}))
    same_folds = ti.vfold_cv(DATA, v=3, strata="y", seed=1)
    searched = flow().tune_bayes(same_folds, initial=first, iter=1).collect_metrics()
    assert searched.filter(pl.col(".iter") == 0).drop(".iter").equals(first.collect_metrics())
    assert searched[".iter"].max() == 1
    with pytest.raises(ti.ArgumentError, match="another workflow"):
        flow("pca").tune_bayes(FOLDS, initial=first, iter=1)
