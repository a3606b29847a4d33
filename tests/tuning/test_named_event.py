"""Among three or more classes, a named event is scored against the rest. Expected values are scikit-learn's."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

import tidyimb as ti
from tests.helpers import score, simulated

DATA, NEW = simulated(120, 60, 30), simulated(120, 60, 30, seed=1)
FOLDS = ti.vfold_cv(DATA, v=3, strata="y", seed=1)
MODEL, SAVING = ti.multinom_reg(), ti.control_grid(save_pred=True)
BEST_F1 = ti.tailor(seed=1).adjust_probability_threshold(maximize=ti.f_meas)

OF_CLASSES = {
    ti.accuracy: sk.accuracy_score,
    ti.kap: sk.cohen_kappa_score,
    ti.mcc: sk.matthews_corrcoef,
    ti.recall: sk.recall_score,
    ti.f_meas: sk.f1_score,
    ti.bal_accuracy: sk.balanced_accuracy_score,
}
OF_PROBABILITIES = {
    ti.roc_auc: sk.roc_auc_score,
    ti.average_precision: sk.average_precision_score,
    ti.brier_class: sk.brier_score_loss,
    ti.mn_log_loss: sk.log_loss,
}
ALL = ti.metric_set(*OF_CLASSES, *OF_PROBABILITIES)


def against_rest(rows, event):
    truth, called = ((rows[name].cast(str) == event).to_numpy() for name in ("y", ".pred_class"))
    by_class = [peer(truth, called) for peer in OF_CLASSES.values()]
    return by_class + [peer(truth, rows[f".pred_{event}"].to_numpy()) for peer in OF_PROBABILITIES.values()]


@pytest.mark.parametrize("event", ["a", "b", "c"])
def test_metrics_score_the_event_of_the_call_or_of_the_fit(event):
    plain, named = (MODEL.fit("y ~ .", DATA, event=each).augment(NEW) for each in (None, event))
    for found in (ALL(plain, "y", event=event), ALL(named, "y"), ALL(named.cast({".event": str}), "y")):
        assert found[".estimate"].to_list() == pytest.approx(against_rest(plain, event))
        assert set(found[".estimator"]) == {"binary"}
    assert ti.metric_intervals(named, "y", ALL, times=40)[".estimate"].equals(ALL(named, "y")[".estimate"])
    assert set(ti.conf_mat(named, "y").summary()[".estimator"]) == {"binary"}
    assert ti.pr_curve(named, "y").equals(ti.pr_curve(plain, "y", event=event))


def test_a_named_event_can_be_overruled():
    plain, named = (MODEL.fit("y ~ .", DATA, event=each).augment(NEW) for each in (None, "b"))
    assert ALL(named, "y", event="c")[".estimate"].to_list() == pytest.approx(against_rest(plain, "c"))
    averaged = [ALL(rows, "y", estimator="macro") for rows in (named, plain)]
    assert averaged[0][".estimate"].to_list() == pytest.approx(averaged[1][".estimate"].to_list())
    assert set(averaged[0][".estimator"]) == {"macro", "multiclass"}


def test_costs_are_for_the_event_or_for_pairs_of_classes():
    rows = pl.DataFrame({"y": list("aabbcc"), ".pred_class": list("acbacb")})
    assert score(ti.decision_cost(rows, "y", event="b", costs={"fn": 10, "fp": 2})) == pytest.approx(12 / 6)
    assert score(ti.decision_cost(rows, "y", event="b", costs={("a", "c"): 3})) == pytest.approx(3 / 6)


def test_without_a_name_no_event_is_printed_and_averages_are_labelled():
    fit = ti.workflow("y ~ .", MODEL, event_level="second").fit(DATA)
    results = MODEL.fit_resamples("y ~ .", FOLDS, metrics=ti.metric_set(ti.recall, ti.roc_auc))
    found = ti.compare_strategies(ti.recipe("y ~ ."), FOLDS, MODEL, ["weights"])
    for shown in (fit, results, results.fit_best(), found, found.fit_best()):
        assert "No event is named, so metrics are averages over the 3 classes" in repr(shown)
    assert results.collect_metrics()[".estimator"].to_list() == ["macro", "hand_till"]
    assert set(found.collect_metrics()[".estimator"]) == {"macro", "hand_till", "multiclass"}
    assert fit.threshold is None
    assert ".event" not in fit.augment(NEW)


def test_resampling_scores_the_event_and_passes_it_on():
    flow = ti.workflow("y ~ .", MODEL, event="b")
    results = flow.fit_resamples(FOLDS, metrics=ALL, control=SAVING)
    expected = [against_rest(rows, "b") for rows in results.collect_predictions().partition_by("id")]
    assert results._table.estimates[:, 0] == pytest.approx(np.array(expected))
    final = flow.last_fit(ti.initial_split(DATA, strata="y", seed=1), metrics=ALL)
    assert final.collect_metrics()[".estimate"].to_list() == pytest.approx(against_rest(final.augment(), "b"))
    for rows in (
        results.augment(),
        results.collect_predictions(summarize=True),
        results.fit_best().augment(NEW),
    ):
        assert ALL(rows, "y")[".estimate"].to_list() == pytest.approx(against_rest(rows, "b"))


def test_a_named_event_is_not_ranked_against_an_average():
    flows = {"named": ti.workflow("y ~ .", MODEL, event="c"), "plain": ti.workflow("y ~ .", MODEL)}
    with pytest.raises(ti.DataError, match="another outcome or event"):
        ti.as_workflow_set(flows).workflow_map(resamples=FOLDS).rank_results()


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.9])
def test_a_row_under_the_threshold_gets_its_likeliest_other_class(threshold, tmp_path):
    flow = ti.workflow("y ~ .", MODEL, ti.tailor().adjust_probability_threshold(threshold), event="b")
    ti.save(flow.fit(DATA), tmp_path / "fit")
    results = flow.fit_resamples(FOLDS, control=SAVING)
    for rows in (ti.load(tmp_path / "fit").augment(NEW), results.collect_predictions(), results.augment()):
        other = np.where(rows[".pred_a"] >= rows[".pred_c"], "a", "c")
        assert rows[".pred_class"].to_list() == np.where(rows[".pred_b"] >= threshold, "b", other).tolist()


def test_the_search_finds_the_events_best_threshold():
    fit = ti.workflow("y ~ .", MODEL, BEST_F1, event="b").fit(DATA, data_calibration=NEW)
    rows = fit.augment(NEW)
    precision, recall, _ = sk.precision_recall_curve(rows["y"] == "b", rows[".pred_b"])
    assert score(ti.f_meas(rows, "y")) == pytest.approx(
        (2 * precision * recall / (precision + recall + 1e-300)).max()
    )
    by_hand = BEST_F1.fit(MODEL.fit("y ~ .", DATA).augment(NEW), "y", event="b")
    assert by_hand.threshold == pytest.approx(fit.threshold)
    assert score(ti.f_meas(by_hand.predict(rows.drop(".event")), "y")) == score(ti.f_meas(rows, "y"))


def test_a_threshold_needs_an_event_and_a_goal_about_it():
    with pytest.raises(ti.ArgumentError, match="Name one of them with event="):
        ti.workflow("y ~ .", MODEL, BEST_F1).fit(DATA)
    pairs = ti.tailor().adjust_probability_threshold(minimize={("a", "c"): 3})
    with pytest.raises(ti.ArgumentError, match="only sets 'b' against the rest"):
        ti.workflow("y ~ .", MODEL, pairs, event="b").fit(DATA)


def test_a_comparison_scores_the_event_and_moves_its_threshold():
    found = ti.compare_strategies(
        ti.recipe("y ~ ."), FOLDS, MODEL, ["weights"], event="b", control=SAVING, seed=1
    )
    folds = found.results_of(strategy="none").collect_predictions().partition_by("id")
    expected = np.mean([sk.average_precision_score(rows["y"] == "b", rows[".pred_b"]) for rows in folds])
    untreated = found.table.filter(strategy="none")
    assert untreated["average_precision"].item() == pytest.approx(expected)
    assert found.fit_best().threshold == untreated["threshold"].item() < 0.5


@pytest.mark.parametrize("method", ["cc", "acc"])
@pytest.mark.filterwarnings("ignore::tidyimb.TidyimbWarning")
def test_a_quantifier_counts_at_the_events_threshold(method):
    flow = ti.workflow("y ~ .", MODEL, ti.tailor(seed=1).adjust_probability_threshold(0.3), event="b")
    found = ti.quantifier(flow, method).fit(DATA, data_calibration=NEW).predict(NEW)
    rows = flow.fit(DATA).augment(NEW)
    # On the very rows that gave the error rates, the adjusted count is the truth.
    expected = (rows[".pred_class" if method == "cc" else "y"] == "b").mean()
    assert found.filter(pl.col(".class") == "b")[".prevalence"].item() == pytest.approx(expected, abs=1e-6)
