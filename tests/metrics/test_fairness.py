import pickle

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, score, unpack

ROWS = unpack(from_r("fairness")["rows"]).with_columns(pl.col("y_hat").alias(".pred_class"))
FAIRLEARN = from_r("fairlearn")
FACTORIES = (ti.demographic_parity, ti.equal_opportunity, ti.equalized_odds)


def gaps(by, **options):
    return ti.metric_set(*(factory(by, **options) for factory in FACTORIES))


def groups(**cells):
    """From each group's true positives, false negatives, false positives and true negatives."""
    pairs = [(1, 1), (1, 0), (0, 1), (0, 0)]
    rows = [
        (g, *pair)
        for g, counts in cells.items()
        for pair, n in zip(pairs, counts, strict=True)
        for _ in range(n)
    ]
    return pl.DataFrame(rows, ["g", "y", ".pred_class"], orient="row")


@pytest.mark.parametrize(
    ("case", "metrics", "options"),
    [
        ("plain", gaps("site"), {}),
        ("second", gaps("site"), {"event_level": "second"}),
        ("weighted", gaps("site"), {"case_weights": "w"}),
        ("grouped", gaps("site"), {"by": "sex"}),
        ("gappy", gaps("gappy"), {}),
        ("banded", gaps("age", breaks=[40, 65]), {}),
    ],
)
def test_gaps_equal_yardstick(case, metrics, options):
    found = metrics(ROWS, "y", **options)
    found = found.sort("sex", maintain_order=True) if case == "grouped" else found  # as fairness.R sorts R's
    assert_same_values(found, unpack(from_r("fairness")[case]), rtol=1e-10)


@pytest.mark.parametrize("estimator", ["macro", "micro"])
def test_averaged_gaps_equal_yardstick_and_say_that_parity_is_then_empty(estimator):
    with pytest.warns(ti.TidyimbWarning, match="always 0. Pass event="):
        found = gaps("site")(ROWS, "grade", estimate="grade_hat", estimator=estimator)
    assert_same_values(found, unpack(from_r("fairness")[estimator]), rtol=1e-10)


def test_parity_among_three_classes_is_the_widest_gap_of_any():
    guesses = np.repeat(list("abcabc"), [500, 400, 100, 400, 200, 400])
    rows = pl.DataFrame({"y": guesses, ".pred_class": guesses, "g": np.repeat(["u", "v"], 1000)})
    found = ti.metric_intervals(rows, "y", ti.demographic_parity("g"), seed=1)
    margin = 1.96 * np.sqrt(0.1 * 0.9 / 1000 + 0.4 * 0.6 / 1000)
    assert found[".estimator", ".estimate"].row(0) == ("multiclass", pytest.approx(0.4 - 0.1))
    assert found[".lower", ".upper"].row(0) == pytest.approx((0.3 - margin, 0.3 + margin), abs=0.015)


@pytest.mark.parametrize(
    ("case", "by", "weights"),
    [("plain", "site", None), ("weighted", "site", "w"), ("crossed", ["site", "sex"], None)],
)
def test_gaps_equal_fairlearn(case, by, weights):
    assert gaps(by)(ROWS, "y", case_weights=weights)[".estimate"].to_list() == pytest.approx(
        FAIRLEARN[case], 1e-10
    )


def test_rates_by_group_equal_fairlearn():
    found = ti.metrics_by_group(ROWS, "y", "site", times=100)
    for name, values in FAIRLEARN["by_site"].items():
        assert found.filter(pl.col(".metric") == name)[".estimate"].to_list() == pytest.approx(values, 1e-10)


def test_a_set_mixes_plain_metrics_with_gaps_by_different_columns():
    metrics = ti.metric_set(ti.accuracy, ti.equal_opportunity("site"), ti.equal_opportunity("sex"))
    found = pickle.loads(pickle.dumps(metrics))(ROWS, "y")
    assert found[".by"].to_list() == [None, "site", "sex"]
    assert found[".estimate"][:2].to_list() == pytest.approx(
        [(ROWS["y"] == ROWS["y_hat"]).mean(), FAIRLEARN["plain"][1]]
    )


def test_dropped_and_weightless_rows_leave_the_others_in_their_groups():
    rows = groups(c=(1, 0, 0, 0), a=(10, 10, 0, 20), b=(15, 5, 0, 20))
    with pytest.warns(ti.TidyimbWarning, match="Dropped 1 row"):
        assert (
            score(ti.equal_opportunity("g")(rows.with_columns(rows["y"].clone().scatter(0, None)), "y"))
            == 0.25
        )
    weighted = rows.with_columns(w=(pl.col("g") != "c").cast(int))
    assert score(ti.equal_opportunity("g")(weighted, "y", case_weights="w")) == 0.25


def test_a_small_group_is_named_and_still_counts():
    with pytest.warns(ti.TidyimbWarning, match="'b' had fewer than 10 events"):
        assert score(ti.equal_opportunity("g")(groups(a=(10, 10, 5, 50), b=(2, 0, 5, 50)), "y")) == 0.5


def test_a_group_without_events_is_named_and_makes_the_gap_null():
    rows = groups(a=(10, 10, 0, 20), b=(0, 0, 0, 20))
    with pytest.warns(ti.TidyimbWarning) as caught:
        assert score(ti.equalized_odds("g")(rows, "y")) is None
    assert "'b', with no events" in str(caught[0].message)
    assert score(ti.demographic_parity("g")(rows, "y")) == 0.25


@pytest.mark.parametrize("argument", ["minimize", "at_most"])
def test_a_threshold_search_refuses_a_gap(argument):
    gap = ti.equal_opportunity("g")
    goal = {"minimize": gap} if argument == "minimize" else {"maximize": ti.f_meas, "at_most": {gap: 0.1}}
    with pytest.raises(ti.ArgumentError, match="compares groups"):
        ti.tailor().adjust_probability_threshold(**goal)


@ignore_warnings
def test_the_interval_of_a_gap_covers_0_for_a_fair_model():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        rows = groups(**{name: rng.multinomial(200, [0.15, 0.1, 0.15, 0.6]) for name in "abcd"})
        covered.append(
            ti.metric_intervals(rows, "y", ti.equalized_odds("g"), times=200, seed=1)[".lower"].item() == 0
        )
    assert np.mean(covered) >= 0.9


@ignore_warnings
def test_the_difference_between_a_fair_and_an_unfair_models_gaps_is_covered():
    rng, covered = np.random.default_rng(0), []
    for seed in range(30):
        rows, luck = pl.DataFrame({"g": np.arange(120) % 6, "y": 1}), rng.random((2, 120))
        recalls = np.array([np.full(120, 0.5), np.where(rows["g"] == 0, 0.9, 0.5)])
        fair, unfair = (rows.with_columns(pl.Series(".pred_class", hits * 1)) for hits in luck < recalls)
        found = ti.compare_metrics(fair, unfair, "y", ti.equal_opportunity("g"), times=200, seed=seed)
        covered.append(found[".lower"].item() <= 0 - 0.4 <= found[".upper"].item())
    assert np.mean(covered) >= 0.92


@ignore_warnings
def test_groups_of_a_few_events_prove_no_gap():
    found = ti.metric_intervals(
        groups(a=(2, 0, 5, 50), b=(0, 2, 5, 50)), "y", ti.equal_opportunity("g"), seed=1
    )
    assert found[".lower", ".estimate", ".upper"].row(0) == (0, 1, 1)  # Fisher's exact test gives p = 1/3


def test_the_interval_of_a_gap_between_two_large_groups_is_the_normal_one():
    found = ti.metric_intervals(
        groups(a=(800, 200, 0, 50), b=(500, 500, 0, 50)), "y", ti.equal_opportunity("g"), seed=1
    )
    margin = 1.96 * np.sqrt(0.8 * 0.2 / 1000 + 0.5 * 0.5 / 1000)
    assert found[".lower", ".upper"].row(0) == pytest.approx((0.3 - margin, 0.3 + margin), abs=0.003)


def test_bands_are_closed_on_the_left_and_missing_values_are_a_group():
    rows = pl.DataFrame(
        {"^a.*$": [39.9, 40, 64, 65, None, np.nan], "y": [1, 0, 1, 0, 1, 1], ".pred_class": 1}
    )
    found = ti.metrics_by_group(rows, "y", "^a.*$", ti.recall, breaks=[40, 65, np.inf], times=50)
    assert found.select(pl.first(), ".n", ".events", ".estimate").rows() == [
        ("<40", 1, 1, 1),
        ("40 to <65", 2, 1, 1),
        ("65+", 1, 0, None),
        (None, 2, 2, 1),
    ]


def test_groups_are_marked_by_their_rarer_class_and_count_frequencies():
    rows = groups(a=(5, 5, 5, 5), b=(5, 4, 50, 50), c=(50, 50, 5, 4))
    found = ti.metrics_by_group(rows, "y", "g", ti.recall, seed=1)
    assert found[".n", ".events", ".too_small"].rows() == [(20, 10, False), (109, 9, True), (109, 100, True)]
    tallied = rows.group_by(pl.all()).len()
    assert ti.metrics_by_group(
        tallied, "y", "g", ti.recall, case_weights=ti.frequency_weights("len"), seed=1
    ).equals(found)


def test_a_regression_has_rows_but_no_events():
    rows = ROWS.with_columns((pl.col("w") + pl.col("age") / 90).alias(".pred"))
    found = ti.metrics_by_group(rows, "w", ["sex", "age"], ti.mae, breaks={"age": [50]}, times=50)
    assert (found.height, found[".n"].sum(), found[".events"].count()) == (4, 600, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.metrics_by_group(ROWS, "y"), "Name the columns"),
        (lambda: ti.metrics_by_group(ROWS, "y", "age"), "'age' has .* breaks="),
        (lambda: ti.metrics_by_group(ROWS, "y", "age", breaks=[65, 40]), "increasing"),
        (lambda: ti.metrics_by_group(ROWS, "y", "age", breaks=3), "a list such as"),
        (lambda: ti.metrics_by_group(ROWS, "y", ["age", "w"], breaks=[40]), "Say which"),
        (lambda: ti.metrics_by_group(ROWS, "y", "age", breaks={"Age": [40]}), "Did you mean 'age'"),
        (lambda: ti.metrics_by_group(ROWS, "y", "sex", breaks={"sex": [1]}), "only numbers"),
        (lambda: ti.equalized_odds("cite")(ROWS, "y"), "Did you mean 'site'"),
        (lambda: ti.equalized_odds("site")(ROWS, "y", by="site"), "do not group by it too"),
        (lambda: ti.equalized_odds(ROWS), "name of the column"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
