import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import score, simulated
from tidyimb.data.outcome import infer_mode

DATA = simulated(70, 30)  # x1 is higher in the rare class, b


def relabelled(common, rare, dtype=None):
    return DATA.with_columns(pl.col("y").replace_strict({"a": common, "b": rare}, return_dtype=dtype))


def fit(data, **event):
    return ti.logistic_reg().fit("y ~ x1", data, **event)


@pytest.mark.parametrize(
    ("data", "event"),
    [
        (relabelled("a", "b"), "b"),
        (relabelled("z", "b", pl.Categorical), "b"),
        (relabelled(1, 2), "2"),
        (relabelled(-1, 1), "1"),
        (relabelled(1, 0), "1"),
        (relabelled(1.0, 0.0), "1"),
        (relabelled(True, False), "True"),
        (relabelled("a", "b", pl.Enum(["b", "a"])), "b"),
        (relabelled("a", "b", pl.Enum(["unused", "b", "a"])), "b"),
        (relabelled("a", "b").to_pandas().astype({"y": "category"}), "b"),
    ],
)
def test_the_event_rule(data, event):
    fitted = fit(data)
    predictions = fitted.augment(data)
    assert fitted.event == event
    assert f"The event is {event!r}" in repr(fitted)
    assert predictions.columns[:2] == [".pred_class", f".pred_{event}"]
    assert predictions[".pred_class"].dtype.categories[0] == event


@pytest.mark.parametrize("labels", [(1, 2), (2, 1), ("Survived", "Died"), (0, 1), (False, True)])
def test_every_metric_uses_the_same_event_whatever_the_labels(labels):
    metrics = ti.metric_set(ti.precision, ti.recall, ti.roc_auc, ti.brier_class)
    data = relabelled(*labels)
    expected = metrics(fit(DATA).augment(DATA), "y", event="b")[".estimate"]
    assert metrics(fit(data).augment(data), "y")[".estimate"].to_list() == pytest.approx(expected.to_list())


def test_coefficients_are_log_odds_of_the_event_unless_the_outcome_is_an_enum():
    plain, declared = fit(DATA), fit(ti.factor(DATA, "y", levels=["b", "a"]))
    assert plain.tidy()["estimate"][1] > 0
    assert declared.tidy()["estimate"][1] == pytest.approx(-plain.tidy()["estimate"][1])
    assert "log-odds of 'b'" in repr(plain)
    assert "log-odds of 'a'" in repr(declared)


@pytest.mark.parametrize("choice", [{"event": "b"}, {"event_level": "second"}])
def test_a_chosen_event_beats_the_level_order_and_metrics_follow(choice):
    data = ti.factor(DATA, "y")
    predictions = ti.workflow("y ~ x1", ti.logistic_reg(), **choice).fit(data).augment(data)
    events = predictions.filter(y="b")
    assert score(ti.recall(predictions, "y")) == pytest.approx((events[".pred_b"] >= 0.5).mean())


def test_a_majority_first_level_warns_once():
    data = ti.factor(DATA, "y")
    with pytest.warns(ti.TidyimbWarning, match="70% of rows.*event='b'") as caught:
        ti.recall(fit(data).augment(data), "y")
    assert len(caught) == 1


@pytest.mark.parametrize("ratio", [1, 3])
def test_a_sampler_does_not_change_which_class_is_rare(ratio):
    recipe = ti.recipe("y ~ .").step_upsample(over_ratio=ratio).step_downsample()
    assert ti.workflow(recipe, ti.logistic_reg()).fit(DATA).event == "b"


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (DATA, {"event": "B"}, "Did you mean 'b'"),
        (DATA, {"event": "b", "event_level": "first"}, "not both"),
        (relabelled("a", "a"), {}, "at least two classes, but has only 'a'"),
        (relabelled("yes", "Yes "), {}, "differ only in case or padding"),
        (relabelled("class", "other"), {}, "would clash"),
        (simulated(10, 10, 10), {}, "3 classes"),
        (simulated(1000, 100).with_columns(y="x2"), {}, "1,100 different values"),
    ],
)
def test_unusable_outcomes(data, arguments, message):
    with pytest.raises(ti.TidyimbError, match=message):
        fit(data, **arguments)


def test_the_mode_follows_from_the_outcome():
    assert infer_mode("y", pl.Series(["a", "b", "c"])) == "classification"
    assert infer_mode("y", pl.Series([2.0, 4.0, None])) == "classification"
    assert infer_mode("y", pl.Series([0.5, 1.0, 2.0])) == "regression"
    with pytest.raises(ti.DataError, match="1, 2, 3.*set_mode"):
        infer_mode("y", pl.Series([1, 2, 3]))
