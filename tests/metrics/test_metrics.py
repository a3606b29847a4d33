import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, score, unpack

R = from_r("metrics")
FRAMES = {name: unpack(frame) for name, frame in R["frames"].items()}
ALL = ti.metric_set(ti.roc_auc, ti.accuracy, ti.precision, ti.recall, ti.brier_class, ti.mn_log_loss)
SMALL = pl.DataFrame({"y": [0, 0, 0, 1], ".pred_1": [0.1, 0.2, 0.3, 0.9], ".pred_class": [0, 0, 0, 0]})


@pytest.mark.parametrize("case", R["cases"], ids=lambda c: "-".join(map(str, list(c.values())[:4])))
def test_metric_equals_yardstick(case):
    options = {name: unpack(v) if name == "costs" else v for name, v in (case["options"] or {}).items()}
    options |= {"estimator": case["estimator"], "case_weights": "w" if case["weighted"] else None}
    result = getattr(ti, case["metric"])(FRAMES[case["frame"]], "truth", **options)
    assert result.rows() == [(case["metric"], case["reported"], pytest.approx(case["estimate"], abs=1e-10))]


@given(st.integers(0, 1000), st.integers(1, 3))
def test_binary_metrics_equal_scikit_learn(seed, digits):
    rng = np.random.default_rng(seed)
    y, w = np.append(rng.random(40) < 0.3, [True, False]), rng.uniform(0.1, 3, 42)
    p = np.append(rng.uniform(0.06, 0.94, 41), 0.7).round(digits)
    frame = pl.DataFrame({"y": y, "p": p, "guess": p >= 0.5, "w": w})
    expected = [
        f(y, p >= 0.5, sample_weight=w)
        for f in (peer.accuracy_score, peer.precision_score, peer.recall_score)
    ]
    expected += [f(y, p, sample_weight=w) for f in (peer.roc_auc_score, peer.brier_score_loss, peer.log_loss)]
    assert ALL(frame, "y", "p", estimate="guess", case_weights="w")[".estimate"].to_list() == pytest.approx(
        expected
    )


def test_zero_one_labels_score_the_ones():
    result = ti.metric_set(ti.recall, ti.roc_auc, ti.brier_class)(SMALL, "y")
    assert result[".estimate"].to_list() == pytest.approx([0, 1, 0.0375])


def test_weights_equal_repeated_rows():
    frame = pl.DataFrame({"y": list("enn"), ".pred_e": [0.2, 0.1, 0.1], "w": [1, 10, 10]})
    assert score(ti.brier_class(frame, "y", case_weights=ti.frequency_weights("w"))) == pytest.approx(0.04)


def test_the_named_level_is_scored_by_every_metric_of_a_set():
    frame, metrics = FRAMES["binary"], ti.metric_set(ti.recall, ti.roc_auc)
    named = metrics(frame, "truth", ".pred_no")
    negatives = frame.filter(truth="no")
    assert named[".estimate"][0] == pytest.approx((negatives[".pred_class"] == "no").mean())
    assert named[".estimate"][1] == pytest.approx(score(ti.roc_auc(frame, "truth", ".pred_yes")))
    assert named.equals(metrics(frame, "truth", event_level="second"))
    assert_same_values(metrics(frame.drop(".pred_no"), "truth", ".pred_yes", event="no"), named)


def test_one_class_of_several_is_scored_against_the_rest():
    frame = FRAMES["three"]
    is_a = (frame["truth"] == "a").to_numpy()
    expected = [
        peer.recall_score(is_a, frame[".pred_class"] == "a"),
        peer.roc_auc_score(is_a, frame[".pred_a"]),
    ]
    result = ti.metric_set(ti.recall, ti.roc_auc)(frame, "truth", ".pred_a")
    assert result[".estimate"].to_list() == pytest.approx(expected)


def test_probability_columns_are_matched_by_name_not_position():
    frame = FRAMES["three"]
    expected = ALL(frame, "truth")
    assert ALL(frame, "truth", ".pred_b", ".pred_c", ".pred_a").equals(expected)
    assert ALL(frame, "truth", ti.starts_with(".pred")).equals(expected)
    assert ALL(frame.to_pandas(), truth="truth", estimate=".pred_class").equals(expected)


def test_columns_named_after_the_classes_are_matched_by_name_too():
    frame = FRAMES["three"].cast({"truth": pl.String})
    bare = frame.rename({".pred_a": "a", ".pred_b": "b", ".pred_c": "c"})
    assert ALL(bare, "truth", "c", "a", "b").equals(ALL(frame, "truth"))
    logical = pl.DataFrame({"y": [True, False], ".pred_TRUE": [0.9, 0.2], ".pred_FALSE": [0.1, 0.8]})
    assert score(ti.roc_auc(logical, "y", ".pred_TRUE", ".pred_FALSE")) == 1
    with pytest.raises(ti.DataError, match="Cannot tell which"):
        ALL(frame.rename({".pred_a": "p", ".pred_b": "q", ".pred_c": "r"}), "truth", "r", "p", "q")


def test_a_whole_number_score_in_a_mixed_set_is_used():
    frame = SMALL.with_columns(age=pl.Series([30, 80, 50, 70]))
    assert ti.metric_set(ti.accuracy, ti.roc_auc)(frame, "y", "age")[".estimate"][1] == pytest.approx(2 / 3)


def test_labels_are_matched_by_value_not_code():
    frame = ti.factor(FRAMES["binary"], "truth", levels=["no", "yes"])
    assert ALL(frame, "truth").equals(ALL(FRAMES["binary"], "truth"))


def test_missing_rows_are_counted():
    incomplete = pl.concat([SMALL, SMALL.head(2).with_columns(pl.lit(np.nan).alias(".pred_1"))])
    with pytest.warns(ti.TidyimbWarning, match="Dropped 2 rows with no value in '.pred_1'"):
        assert score(ti.brier_class(incomplete, "y")) == pytest.approx(0.0375)
    assert score(ti.brier_class(incomplete, "y", na_rm=False)) is None


@pytest.mark.parametrize(
    ("metric", "frame", "reason"),
    [
        (ti.precision, SMALL, "no row is predicted"),
        (ti.recall, SMALL.head(3), "no row is an event"),
        (ti.roc_auc, SMALL.head(3), "all of one class"),
    ],
)
def test_an_undefined_metric_is_null_with_the_reason(metric, frame, reason):
    with pytest.warns(ti.TidyimbWarning, match=reason):
        assert score(metric(frame, "y")) is None


def test_a_macro_average_says_which_class_it_leaves_out():
    frame = pl.DataFrame({"y": list("aaaabbc"), ".pred_class": list("aaabbaa")})
    with pytest.warns(ti.TidyimbWarning, match="undefined for class 'c'"):
        assert score(ti.precision(frame, "y")) == pytest.approx((3 / 5 + 1 / 2) / 2)
    assert score(ti.recall(frame, "y")) == pytest.approx((3 / 4 + 1 / 2 + 0) / 3)
    assert score(ti.f_meas(frame, "y")) == pytest.approx(0.389, abs=5e-4)


def test_log_loss_can_be_summed():
    assert score(ti.mn_log_loss(SMALL, "y", sum=True)) == pytest.approx(-math.log(0.9 * 0.8 * 0.7 * 0.9))


def test_any_score_can_be_ranked():
    assert score(
        ti.roc_auc(SMALL.with_columns(age=pl.Series([30, 80, 50, 70])), "y", "age")
    ) == pytest.approx(2 / 3)


TOO_HIGH = SMALL.with_columns(pl.lit(1.5).alias(".pred_1"), p=1.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.roc_auc(TOO_HIGH, "y"), "'.pred_1' holds 1.5"),
        (lambda: ti.brier_class(TOO_HIGH, "y", "p"), "'p' holds 1.5"),
        (
            lambda: ti.brier_class(FRAMES["three"].with_columns(pl.lit(0.9).alias(".pred_a")), "truth"),
            "add up to 1",
        ),
        (lambda: ti.accuracy(SMALL, "y", ".pred_1"), "needs predicted classes"),
        (lambda: ti.roc_auc(SMALL, "y", ".pred_class"), "needs probabilities"),
        (lambda: ti.accuracy(SMALL.drop(".pred_class"), "y"), r"Use augment\(\)"),
        (lambda: ti.roc_auc(SMALL.drop(".pred_1"), "y"), "No probabilities were found in '.pred_1'"),
        (lambda: ti.accuracy(SMALL, "Y"), "Did you mean 'y'"),
        (lambda: ti.accuracy(SMALL.head(0), "y"), "no values"),
        (lambda: ti.accuracy(FRAMES["binary"].with_columns(truth="w"), "truth"), "same labels"),
        (lambda: ti.recall(FRAMES["three"], "truth", estimator="binary"), "two classes or an `event`"),
        (lambda: ti.recall(FRAMES["three"], "truth", estimator="makro"), "Did you mean 'macro'"),
        (
            lambda: ti.accuracy(FRAMES["binary"].with_columns(g=pl.lit("Yes")), "truth", "g"),
            "Did you mean 'yes'",
        ),
        (lambda: ti.accuracy(SMALL.with_columns(g=pl.col("y") + 1), "y", "g"), "same labels"),
        (lambda: ti.roc_auc(SMALL.rename({".pred_1": ".pred_yes"}), "y", ".pred_yes"), "names no class"),
        (lambda: ti.metric_set("accuracy"), "metrics such as accuracy"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


def test_confusion_matrix_equals_yardstick():
    assert_same_values(
        ti.tidy(FRAMES["three"].pipe(ti.conf_mat, truth="truth", estimate=".pred_class")),
        unpack(R["confusion"]),
    )


def test_labels_stay_text_in_html():
    html = ti.conf_mat(pl.DataFrame({"y": ["<script>", "b"]}), "y", "y")._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


def test_regression_metrics_equal_yardstick():
    data, errors = unpack(R["regression"]["data"]), ti.metric_set(ti.rmse, ti.rsq, ti.mae)
    assert_same_values(errors(data, "truth"), unpack(R["regression"]["plain"]), rtol=1e-12)
    assert_same_values(
        errors(data, "truth", ".pred", case_weights="w"), unpack(R["regression"]["weighted"]), rtol=1e-12
    )


@pytest.mark.parametrize("weights", [None, "w"])
def test_errors_of_many_rows(weights):
    y, predicted, w = np.random.default_rng(0).random((3, 600_001)) + np.array([[1e9], [1e9], [0]])
    rows = pl.DataFrame({"y": y, ".pred": predicted, "w": w})
    squared, absolute = (np.average(abs(y - predicted) ** p, weights=w if weights else None) for p in (2, 1))
    found = ti.metric_set(ti.rmse, ti.mae)(rows, "y", case_weights=weights)[".estimate"]
    assert found.to_list() == pytest.approx([squared**0.5, absolute], rel=1e-12)


@pytest.mark.parametrize(("y", "predicted", "name"), [(np.inf, np.inf, "y"), (1.0, -np.inf, ".pred")])
def test_an_infinite_number_is_named_even_without_weight(y, predicted, name):
    rows = pl.DataFrame({"y": [1.0, y], ".pred": [2.0, predicted], "w": [1, 0]})
    with pytest.raises(ti.DataError, match=f"'{name}'.*finite numbers"):
        ti.mae(rows, "y", case_weights="w")


def test_a_group_may_first_appear_late():
    rows = pl.DataFrame({"g": ["b"] * 20_000 + [None, "a"], "y": 0.0, ".pred": [1.0] * 20_000 + [2.0, 3.0]})
    assert ti.mae(rows, "y", by="g")["g", ".estimate"].rows() == [("a", 3), ("b", 1), (None, 2)]


def test_regression_mistakes():
    with pytest.warns(ti.TidyimbWarning, match="constant"):
        assert score(ti.rsq(SMALL.with_columns(p=0.1), "y", "p")) is None
    with pytest.raises(ti.ArgumentError, match="cannot mix"):
        ti.metric_set(ti.rmse, ti.accuracy)
    with pytest.raises(ti.DataError, match="'truth'.*finite numbers"):
        ti.rmse(FRAMES["binary"], "truth", ".pred_yes")
