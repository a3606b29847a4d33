import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tidyimb.tuning.compare.paired import overlap_of

DATA = simulated(270, 30, shift=1.2)
FOLDS = ti.vfold_cv(DATA, v=5, strata="y", seed=1)
BASE = ti.recipe("y ~ .")
GLM = {"glm": ti.logistic_reg()}


@pytest.fixture(scope="module")
def usual():
    return ti.compare_strategies(BASE, FOLDS, GLM, seed=1)


def test_every_usual_strategy_is_ranked(usual):
    table = usual.table
    assert set(table["strategy"]) == {
        "none",
        "upsample",
        "downsample",
        "smote",
        "smote_enn",
        "adasyn",
        "weights",
    }
    assert table["rank"].to_list() == [1, 2, 3, 4, 5, 6, 7]
    assert table["average_precision"].is_sorted(descending=True)
    assert table.columns[3:] == [
        *("threshold", "average_precision", "roc_auc", "brier_class", "f_meas", "precision", "recall"),
        *(".difference", ".lower", ".upper", "finding"),
    ]


def test_a_true_model_gains_nothing_and_its_probabilities_suffer(usual):
    assert not usual.helps
    assert usual.winner == ("glm", "none")
    assert usual.verdict.startswith("No strategy is shown to beat moving the threshold.")
    treated, plain = (
        usual.table.filter(condition)
        for condition in (pl.col("strategy") != "none", pl.col("strategy") == "none")
    )
    assert (treated["brier_class"] > plain["brier_class"].item()).all()


def test_a_bootstrap_overlaps_by_its_distinct_rows():
    # A row is left out with probability 1 / e.
    assert overlap_of(ti.bootstraps(DATA, times=40, apparent=True)) == pytest.approx(1 / (np.e - 1), abs=0.03)


def test_no_threshold_depends_on_its_assessment_rows():
    def thresholds(data):
        splits = [ti.make_splits({"analysis": range(200), "assessment": range(200, 300)}, data)]
        found = ti.compare_strategies(BASE, ti.manual_rset(splits, ["only"]), GLM, ["smote"], seed=3)
        assert found.verdict.startswith("One resample cannot show")
        return found.table.sort("strategy")["threshold"].to_list()

    scrambled = pl.concat([DATA[:200], DATA[200:].with_columns(pl.col("y").reverse(), -pl.col("x1"))])
    assert thresholds(scrambled) == thresholds(DATA)


@ignore_warnings
def test_a_gain_that_is_built_in_is_found_and_wins():
    """Events are a minority in every cell, so a pruned tree makes no split until the classes are balanced."""
    rng = np.random.default_rng(0)
    x = rng.integers(0, 4, 2400)
    data = pl.DataFrame({"x": x, "y": rng.random(2400) < np.where(x == 3, 0.25, 0.01)})
    found = ti.compare_strategies(BASE, ti.vfold_cv(data, v=5, strata="y"), ti.decision_tree(), ["weights"])
    assert found.helps
    assert found.verdict.startswith("A strategy beats moving the threshold: decision_tree with weights.")
    fit = ti.extract_workflow(found).fit(data)
    assert fit.predict(pl.DataFrame({"x": [0, 3]}))[".pred_class"].to_list() == ["False", "True"]


@ignore_warnings
def test_noise_shows_no_gain_and_no_skill():
    found = []
    for seed in range(10):
        data = simulated(180, 20, columns=4, shift=0, seed=seed)
        folds = ti.vfold_cv(data, v=4, strata="y")
        models = ti.nearest_neighbor(neighbors=7)
        found.append(ti.compare_strategies(BASE, folds, models, ["upsample", "smote", "adasyn"]))
    assert sum(each.helps for each in found) <= 1
    # With 20 events, one AUC has a standard error near 0.08. Sampling before splitting would give over 0.8.
    means = pl.concat(each.table for each in found).group_by("strategy").agg(pl.col("roc_auc").mean())
    assert means["roc_auc"].to_list() == pytest.approx([0.5] * 4, abs=0.08)


def weighted_against_plain(folds):
    """With one predictor, class weights cannot change the order of the rows, so every fold's difference is 0."""
    return ti.compare_strategies(ti.recipe("y ~ x1"), folds, GLM, ["weights"], max_repeats=1, seed=1)


@ignore_warnings
@pytest.mark.parametrize(("events", "finding"), [(10, "unclear"), (40, "no gain worth having")])
def test_a_few_events_that_are_ranked_alike_rule_nothing_out(events, finding):
    found = weighted_against_plain(ti.vfold_cv(simulated(100, events, shift=1.5), v=5, strata="y", seed=1))
    row = found.table.filter(strategy="weights").row(0, named=True)
    assert (row[".difference"], row["finding"]) == (0, finding)
    assert row[".upper"] == (None if finding == "unclear" else 0)


@ignore_warnings
def test_nor_does_a_narrow_interval_from_a_few_events():
    folds = ti.vfold_cv(simulated(200, 20, shift=2.5), v=5, strata="y", seed=1)
    found = ti.compare_strategies(BASE, folds, GLM, ["weights"], ti.roc_auc, max_repeats=1, seed=1)
    row = found.table.filter(strategy="weights").row(0, named=True)
    assert row[".lower"] < row[".upper"] < 0.05
    assert row["finding"] == "unclear"
    assert "cannot rule out a gain" in found.verdict


@ignore_warnings
def test_folds_of_one_class_each_show_nothing():
    data = simulated(80, 40, shift=1.5).sort("y").with_columns(site=pl.int_range(120) // 20)
    found = weighted_against_plain(ti.group_vfold_cv(data, "site"))
    assert found.table.filter(strategy="weights")["finding"].item() == "unclear"
    assert found.verdict.startswith("No resample holds out more than one class")


def test_a_strategy_that_fails_comes_last_and_is_named():
    own = {
        "too many": lambda recipe: recipe.step_smote(neighbors=100),
        "same": BASE.step_normalize(),
        "b": "weights",
    }
    with pytest.warns(ti.TidyimbWarning, match="5 of 20 fits failed.*glm, too many, Fold1"):
        found = ti.compare_strategies(BASE, FOLDS, GLM, own)
    assert found.table.select("strategy", "finding").row(-1) == ("too many", "incomplete")
    # It differs by rounding alone.
    assert found.table.filter(strategy="same")["finding"].item() == "no gain worth having"
    assert "Not compared, for lack of a result in some resample: glm with too many." in found.verdict
    assert found.collect_notes().height == 5


def test_a_harmful_strategy_is_worse_for_a_metric_that_is_minimised():
    found = ti.compare_strategies(
        BASE, FOLDS, GLM, {"heavy": BASE.add_case_weights({"b": 200})}, ti.brier_class
    )
    assert found.table.select("strategy", "finding").rows() == [("none", "untreated"), ("heavy", "worse")]
    assert found.table["f_meas"].null_count() == 0  # the threshold's metric is added
    before, after = found.table["brier_class"]
    assert f"For glm, heavy takes Brier score from {before:.3g} to {after:.3g}" in found.verdict


def test_a_tailor_of_ones_own_and_another_event():
    post = ti.tailor(folds=2).adjust_probability_threshold(minimize={"fn": 1, "fp": 5})
    found = ti.compare_strategies(BASE, FOLDS, GLM, "weights", threshold=post, event="a")
    assert "decision_cost" in found.table.columns
    assert "The event is 'a'." in found.verdict
    assert found.extract_workflow("glm", "weights").fit(DATA).event == "a"


@ignore_warnings
def test_three_classes_have_no_threshold():
    data = simulated(120, 40, 20)
    found = ti.compare_strategies(BASE, ti.vfold_cv(data, v=3, strata="y"), strategies=["smote"])
    assert set(found.table["model"]) == {"multinom_reg", "boost_tree"}
    assert found.table["threshold"].null_count() == 4
    assert "the untreated model" in found.verdict.splitlines()[0]


def test_names_stay_text_in_html_and_the_plot_has_each_strategy(usual):
    found = ti.compare_strategies(BASE, FOLDS, {"<script>": ti.logistic_reg()}, ["weights"])
    assert "<script>" not in found._repr_html_()
    plot = usual.autoplot()
    plot.draw()
    assert plot.data.group_by("metric").len()["len"].to_list() == [6, 6, 6]


def test_strategies_leave_the_recipes_own_seeds_alone():
    recipes = ti.imbalance_strategies(ti.recipe("y ~ .").step_lencode_glm())
    assert len({recipe.steps[0] for recipe in recipes.values()}) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"recipe": BASE.step_smote()}, "already has a sampler"),
        ({"recipe": BASE.add_case_weights()}, "already has a sampler or class weights"),
        ({"recipe": ti.recipe("x1 ~ x2")}, "'x1' is an amount"),
        ({"strategies": ["SMOT"]}, "Did you mean 'smote'"),
        ({"strategies": ["none"]}, "needs one besides"),
        ({"strategies": {"none": "smote"}}, "for the recipe as it is"),
        ({"strategies": {"mine": lambda recipe: None}}, "'mine'.*must be a recipe"),
        ({"models": ti.rand_forest(mtry=ti.tune())}, "marked tune"),
        ({"models": [ti.rand_forest]}, "not yet called"),
        ({"smallest_gain": 10}, "smallest_gain"),
        ({"threshold": ti.roc_auc}, "same at every threshold"),
        ({"resamples": ti.initial_split(DATA, seed=1)}, "one split"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(ti.ArgumentError, match=message):
        ti.compare_strategies(**{"recipe": BASE, "resamples": FOLDS} | changes)


def test_a_tweaked_threshold_metric_replaces_the_default_of_its_name():
    f2 = ti.metric_tweak("f_meas", ti.f_meas, beta=2)
    found = ti.compare_strategies(BASE, FOLDS, GLM, ["weights"], threshold=f2, max_repeats=1, seed=1)
    by_fold = found.results_of(strategy="none").collect_metrics(summarize=False, type="wide")
    precision, recall = by_fold["precision"], by_fold["recall"]
    np.testing.assert_allclose(by_fold["f_meas"], 5 * precision * recall / (4 * precision + recall))
