"""Other ways to call metrics: on vectors, by group, tweaked, custom, and from a confusion matrix."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from sklearn import metrics as peer

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, score, unpack
from tidyimb.metrics import scored

R = from_r("metrics")
BINARY, THREE = unpack(R["frames"]["binary"]), unpack(R["frames"]["three"])
METRICS = [getattr(ti, name) for name in ti.__all__ if isinstance(getattr(ti, name), ti.Metric)]
OF_CLASSES = [m for m in METRICS if not (m.needs.numbers or m._reads_rows or m is ti.money_saved)]


@pytest.mark.parametrize("metric", OF_CLASSES, ids=repr)
@pytest.mark.parametrize("frame", [BINARY, THREE], ids=["binary", "three"])
def test_the_vector_form_and_repeated_rows_give_the_same(metric, frame):
    probabilities = frame.select(f".pred_{level}" for level in frame["truth"].dtype.categories).to_numpy()
    estimate = (
        frame[".pred_class"]
        if metric.needs.classes
        else probabilities
        if frame is THREE
        else probabilities[:, 0]
    )
    estimator = {"estimator": "macro"} if metric is ti.roc_auc and frame is THREE else {}
    found = getattr(ti, f"{metric.name}_vec")(
        frame["truth"], estimate, case_weights=frame["w"].to_list(), **estimator
    )
    repeated = frame[np.repeat(np.arange(frame.height), frame["w"])]
    assert found == pytest.approx(score(metric(repeated, "truth", **estimator)), abs=1e-11)


def test_vectors_of_any_kind():
    for kind in (
        list,
        np.array,
        pd.Series,
        pl.Series,
        lambda values: np.array(values, dtype=object),
        pd.Categorical,
    ):
        assert (
            ti.recall_vec(kind(["no", "yes", "no", "yes", "no"]), kind(["no", "yes", "no", "no", "no"]))
            == 0.5
        )
    assert ti.rmse_vec([1, 2.5], [1, 0.5]) == pytest.approx(2**0.5)
    assert ti.roc_auc_vec(BINARY["truth"], BINARY[".pred_no"]) > 0.5
    with pytest.raises(ti.DataError, match="truth has 2, estimate has 1"):
        ti.accuracy_vec([0, 1], [0])


@given(st.integers(0, 999), st.integers(1, 3))
def test_average_precision_and_g_mean_equal_their_peers(seed, digits):
    rng = np.random.default_rng(seed)
    y, p, w = (
        np.append(rng.random(50) < 0.2, [True, False]),
        rng.random(52).round(digits),
        rng.integers(1, 4, 52) / 2,
    )
    assert ti.average_precision_vec(y, p, case_weights=w) == pytest.approx(
        peer.average_precision_score(y, p, sample_weight=w)
    )
    truth, guess = np.append(rng.integers(0, 3, 49), [0, 1, 2]), rng.integers(0, 3, 52)
    assert ti.g_mean_vec(truth, guess) == pytest.approx(geometric_mean_score(truth, guess))


def test_a_constant_score_fools_pr_auc_but_not_average_precision():
    y, p = [1] * 2 + [0] * 98, [0.3] * 100
    assert (ti.pr_auc_vec(y, p), ti.average_precision_vec(y, p)) == pytest.approx((0.51, 0.02))


def test_f_is_zero_when_no_event_is_predicted():
    assert ti.f_meas_vec([1, 0, 0], [0, 0, 0]) == 0


def test_kappa_between_two_models_and_with_another_event():
    other = BINARY.with_columns(
        rival=pl.when(pl.col(".pred_yes") > 0.3).then(pl.lit("yes")).otherwise(pl.lit("no"))
    )
    expected = peer.cohen_kappa_score(other[".pred_class"].to_list(), other["rival"].to_list())
    assert score(ti.kap(other, ".pred_class", "rival")) == pytest.approx(expected)
    by_order = [score(ti.kap(THREE, "truth", weighting="linear", event=event)) for event in "cab"]
    assert by_order == pytest.approx([by_order[0]] * 3)


def test_decision_cost():
    truth, guess = [1, 1, 0, 0, 0], [0, 1, 1, 1, 0]
    for costs in (
        {"fn": 10},
        {(1, 0): 10, (0, 1): 1},
        pl.DataFrame({"truth": [1, 0], "estimate": [0, 1], "cost": [10, 1]}),
    ):
        assert ti.decision_cost_vec(truth, guess, costs=costs) == pytest.approx((10 + 2) / 5)
    with pytest.raises(ti.ArgumentError, match="Did you mean 'fn'"):
        ti.decision_cost_vec(truth, guess, costs={"FN": 10})


class TestGroups:
    frame = pl.DataFrame(
        {"g": ["b", "B", None, "b", "B", None, "b"], "y": list("rrrccrc"), "guess": list("rcrccrr")}
    )

    def test_groups_are_sorted_and_share_the_event(self):
        frame = pl.concat([self.frame, pl.DataFrame({"g": "b", "y": ["c"] * 3, "guess": "c"})])
        expected = [("b", "recall", "binary", 1), ("B", "recall", "binary", 0), (None, "recall", "binary", 1)]
        assert ti.recall(frame, "y", "guess", by="g").rows() == expected
        assert ti.recall(frame.group_by("g"), "y", "guess").rows() == expected

    def test_each_group_equals_its_own_call(self):
        metrics = ti.metric_set(ti.f_meas, ti.roc_auc)
        expected = pl.concat(
            metrics(BINARY.filter(w=w), "truth").insert_column(0, pl.lit(w).alias("w")) for w in range(1, 5)
        )
        assert_same_values(metrics(BINARY, "truth", by=["w"]), expected.sort(".metric", maintain_order=True))

    def test_undefined_groups_give_one_warning(self):
        with pytest.warns(ti.TidyimbWarning, match="7 groups gave 4 warnings.*recall is null") as caught:
            ti.recall(self.frame.with_row_index(), "y", "guess", by="index", event="c")
        assert len(caught) == 1


def test_a_set_sorts_once_and_counts_once(monkeypatch):
    calls = []
    sort, count = scored.ScoreTable.of, scored.ScoredClasses.confusion_cells
    monkeypatch.setattr(scored.ScoreTable, "of", lambda *a: calls.append("sort") or sort(*a))
    monkeypatch.setattr(
        scored.ScoredClasses, "confusion_cells", lambda *a: calls.append("count") or count(*a)
    )
    assert ti.metric_set(*OF_CLASSES)(BINARY, "truth").height == len(OF_CLASSES)
    assert calls == ["count", "sort"]


def test_tweaks_live_beside_their_originals():
    f2, micro = (
        ti.metric_tweak("f2", ti.f_meas, beta=2),
        ti.metric_tweak("micro", ti.f_meas, estimator="micro"),
    )
    truth, guess = THREE["truth"].to_list(), THREE[".pred_class"].to_list()
    expected = [
        peer.fbeta_score(truth, guess, beta=b, average=how)
        for b, how in [(1, "macro"), (2, "macro"), (1, "micro")]
    ]
    metrics = pickle.loads(pickle.dumps(ti.metric_set(ti.f_meas, f2, micro)))
    assert metrics(THREE, "truth")[".estimate"].to_list() == pytest.approx(expected)
    with pytest.raises(ti.ArgumentError, match="Did you mean 'beta'"):
        ti.metric_tweak("f2", ti.f_meas, betta=2)
    with pytest.raises(ti.ArgumentError, match="both called 'f_meas'"):
        ti.metric_set(ti.f_meas, ti.metric_tweak("f_meas", ti.f_meas, beta=2))


@pytest.mark.parametrize("frame", [BINARY, THREE], ids=["binary", "three"])
def test_custom_metrics_get_weights_and_averages(frame):
    jaccard = ti.new_class_metric(lambda c: c.tp / (c.tp + c.fp + c.fn), "maximize", "jaccard")
    auc = ti.new_prob_metric(lambda y, p, w: peer.roc_auc_score(y, p, sample_weight=w), "maximize", "auc")
    found = ti.metric_set(jaccard, auc, ti.roc_auc)(frame, "truth", case_weights="w")[".estimate"]
    how = {"pos_label": "yes"} if frame is BINARY else {"average": "macro"}
    assert found[0] == pytest.approx(
        peer.jaccard_score(
            frame["truth"].to_list(), frame[".pred_class"].to_list(), sample_weight=frame["w"], **how
        )
    )
    assert found[1] == pytest.approx(found[2])


def test_a_custom_numeric_metric_takes_options():
    def quantile_error(truth, estimate, weights, *, level=0.5):
        return np.quantile(np.abs(truth - estimate), level)

    metric = ti.new_numeric_metric(quantile_error, "minimize")
    assert (metric.name, metric.vec([0, 0, 0], [1, 2, 9]), metric.vec([0, 0, 0], [1, 2, 9], level=1)) == (
        "quantile_error",
        2,
        9,
    )


@pytest.mark.parametrize("name", ["binary", "three"])
def test_the_summary_of_a_confusion_matrix_equals_yardstick(name):
    assert_same_values(
        ti.summary(ti.conf_mat(unpack(R["frames"][name]), "truth")), unpack(R["summaries"][name])
    )


def test_the_report_equals_scikit_learns():
    report = ti.class_report(THREE, "truth")
    expected = peer.precision_recall_fscore_support(
        THREE["truth"].to_list(), THREE[".pred_class"].to_list(), labels=list("cab")
    )
    assert report["class"].to_list() == list("cab")
    assert (
        pytest.approx(np.array(expected)) == report.select("precision", "recall", "f_meas", "n").to_numpy().T
    )


@pytest.mark.parametrize("dtype", [pl.Int8, pl.UInt8, pl.UInt32, pl.UInt64, pl.Int128])
def test_labels_may_be_integers_of_any_width(dtype):
    rows = pl.DataFrame({"y": [1, 1, 0, 0], "guess": [1, 0, 0, 0]}).cast(dtype)
    assert score(ti.recall(rows, "y", "guess")) == 0.5
