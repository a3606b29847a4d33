import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

import tidyimb as ti
from tests.helpers import ignore_warnings

GOALS = {
    "f_meas": (
        {"maximize": ti.f_meas},
        lambda y, g, w: peer.f1_score(y, g, sample_weight=w, zero_division=0),
    ),
    "f2": (
        {"maximize": ti.metric_tweak("f2", ti.f_meas, beta=2)},
        lambda y, g, w: peer.fbeta_score(y, g, beta=2, sample_weight=w, zero_division=0),
    ),
    "accuracy": ({"maximize": ti.accuracy}, lambda y, g, w: np.average(y == g, weights=w)),
    "j_index": (
        {"maximize": ti.j_index},
        lambda y, g, w: w[y & g].sum() / w[y].sum() - w[~y & g].sum() / w[~y].sum(),
    ),
    "cost": ({"minimize": {"fn": 5}}, lambda y, g, w: -(5 * w[y & ~g].sum() + w[~y & g].sum())),
    "limited": (
        {"maximize": ti.precision, "at_least": {ti.recall: 0.8}},
        lambda y, g, w: w[y & g].sum() / w[g].sum() if w[y & g].sum() / w[y].sum() >= 0.8 else -1,
    ),
    "capped": (
        {"maximize": ti.recall, "at_most": {ti.detection_prevalence: 0.3}},
        lambda y, g, w: w[y & g].sum() / w[y].sum() if w[g].sum() / w.sum() <= 0.3 else -1,
    ),
}


def predictions(y, p, **others):
    return pl.DataFrame({"y": y, ".pred_1": p, **others}).cast({"y": int})


@ignore_warnings
@pytest.mark.parametrize("goal", GOALS)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 8), st.integers(1, 3)), max_size=14))
def test_the_search_equals_brute_force(goal, rows):
    y, p, w = map(np.array, zip(*rows, (True, 5, 1), (False, 3, 2), strict=True))
    p, (arguments, oracle) = p / 8, GOALS[goal]
    candidates = [np.nextafter(p.max(), 2), *np.unique(p)[::-1]]
    values = np.array([oracle(y, p >= threshold, w) for threshold in candidates]).round(10)
    fitted = (
        ti.tailor()
        .adjust_probability_threshold(**arguments)
        .fit(predictions(y, p, w=w), "y", case_weights="w")
    )
    assert fitted.threshold == candidates[values.argmax()]


def test_a_threshold_applies_to_the_event_and_includes_its_own_value():
    frame = predictions([0, 1, 0], [0.1, 0.3, 0.2])
    adjusted = ti.tailor().adjust_probability_threshold(0.2).fit(frame, "y").predict(frame.lazy()).collect()
    assert adjusted[".pred_class"].to_list() == ["0", "1", "1"]


@pytest.mark.parametrize(
    ("metric", "effect"),
    [(ti.recall, "every row"), (ti.precision, "almost no row"), (ti.spec, "almost no row")],
)
def test_a_one_sided_metric_alone_gets_a_warning(metric, effect):
    with pytest.warns(ti.TidyimbWarning, match=effect):
        ti.tailor().adjust_probability_threshold(maximize=metric)


def test_a_search_that_ends_at_flagging_nothing_says_so():
    frame = predictions([0, 0, 1, 0], [0.4, 0.3, 0.2, 0.1])
    with pytest.warns(ti.TidyimbWarning, match="flags no row"):
        ti.tailor().adjust_probability_threshold(maximize=ti.accuracy).fit(frame, "y")


def test_a_limit_that_cannot_be_met_names_the_closest_value():
    post = ti.tailor().adjust_probability_threshold(maximize=ti.f_meas, at_least={ti.precision: 0.9})
    with pytest.raises(ti.DataError, match="precision to 0.9.*closest is 0.3333"):
        post.fit(predictions([0, 0, 1, 0], [0.4, 0.3, 0.2, 0.1]), "y")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"maximize": ti.roc_auc}, "same at every threshold"),
        ({"minimize": ti.classification_cost}, "costs themselves"),
        ({"minimize": ti.f_meas}, "worst threshold"),
        ({"maximize": "f_meas"}, "a metric such as"),
        ({"threshold": 0.2, "maximize": ti.f_meas}, "only one"),
        ({"minimize": 5}, "a metric such as"),
        ({"threshold": 20}, "at most 1"),
        ({"at_least": {ti.recall: 0.8}}, "need a goal"),
        ({"maximize": ti.precision, "at_least": {ti.recall: 80}}, r"at_least\[recall\]"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(ti.ArgumentError, match=message):
        ti.tailor().adjust_probability_threshold(**arguments)


def test_a_tailor_takes_rs_arguments():
    frame = pl.DataFrame({"y": [0, 1, 0], "guess": [0, 0, 0], "p": [0.1, 0.3, 0.2]})
    post = ti.tailor().adjust_probability_threshold(maximize=ti.f_meas)
    assert post.fit(frame, outcome="y", estimate="guess", probabilities="p").threshold == 0.3


def test_classes_by_hand():
    frame = pl.DataFrame({".pred_yes": [0.1, 0.45, 0.5, np.nan, 0.9]})
    plain = frame.select(ti.make_two_class_pred(".pred_yes", ["yes", "no"])).to_series()
    assert (plain.to_list(), plain.dtype) == (["no", "no", "yes", None, "yes"], pl.Enum(["yes", "no"]))
    assert ti.make_two_class_pred(frame[".pred_yes"], [1, 0], buffer=0.1).to_list() == [
        "0",
        None,
        None,
        None,
        "1",
    ]
    for estimate in (".pred_yes", pl.col(".pred_yes"), frame[".pred_yes"]):
        with pytest.raises(ti.ArgumentError, match="Put 'yes' first"):
            ti.make_two_class_pred(estimate, ["no", "yes"])
    with pytest.raises(ti.DataError, match="between 0 and 1"):
        frame.select(ti.make_two_class_pred(pl.col(".pred_yes") * 100, ["yes", "no"]))
