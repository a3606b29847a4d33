"""Intervals that resample groups or blocks of time. All data are simulated."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter
from sklearn import metrics as peer

import tidyimb as ti
from tests.helpers import assert_same_values, ignore_warnings
from tests.metrics.test_intervals import MIXED, binormal, bounds, scored
from tidyimb.metrics.bootstrap.blocks import politis_white_length
from tidyimb.metrics.bootstrap.units import Partition, Signals, Units

FIRST_DAY = dt.date(2024, 1, 1)


def visits(patients=60, seed=0):
    """Uneven numbers of visits, which share their patient's risk and the model's error."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), rng.integers(1, 12, patients))
    risk, error = 0.9 * rng.normal(size=(2, patients))[:, who] + 0.4 * rng.normal(size=(2, len(who)))
    day = rng.integers(40, size=len(who))
    return scored((risk > 0.6) * 1, risk + error).with_columns(
        who=who, day=day, w=rng.uniform(0.2, 3, len(who))
    )


def autoregressive(rows, rho, seed):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], np.random.default_rng(seed).normal(size=rows))


def stretch(units):
    return stats.t.ppf(0.975, units - 1) / stats.norm.ppf(0.975) * np.sqrt(units / (units - 1))


def test_intervals_and_differences_agree_with_a_scikit_learn_loop_over_patients():
    first, rng = visits(1500), np.random.default_rng(1)
    y, who, w = (first[name].to_numpy() for name in ("y", "who", "w"))
    other_x = stats.norm.ppf(first[".pred_1"]) + 1 + rng.normal(size=1500)[who] / 2
    second = first.with_columns(scored(y, other_x))
    copies = rng.multinomial(1500, [1 / 1500] * 1500, 100)[:, who] * w

    def loop(frame):
        p, guess = frame[".pred_1"].to_numpy(), frame[".pred_class"].to_numpy()
        jobs = [(peer.f1_score, guess), (peer.roc_auc_score, p), (peer.brier_score_loss, p)]
        return np.array([[score(y, x, sample_weight=own) for score, x in jobs] for own in copies])

    metrics, one = [ti.f_meas, ti.roc_auc, ti.brier_class], loop(first)
    options = {"case_weights": "w", "group": "who", "level": 0.8, "times": 500, "seed": 1}
    for found, draws in (
        (ti.metric_intervals(first, "y", metrics, **options), one),
        (ti.compare_metrics(first, second, "y", metrics, **options), one - loop(second)),
    ):
        errors = (bounds(found) - np.quantile(draws, [0.1, 0.9], axis=0).T) / draws.std(axis=0)[:, None]
        assert np.abs(errors).max() < 0.75  # three standard errors of a decile, and the unseen rows
        assert set(found[".method"]) == {"widened, 1,500 groups of 'who'"}


@pytest.mark.parametrize("found", [0, 5, 12])
def test_copies_of_a_patient_give_the_exact_interval_for_patients(found):
    patients = pl.DataFrame({"y": [1] * 12 + [0] * 88, ".pred_class": [1] * found + [0] * (100 - found)})
    rows = pl.concat([patients.with_row_index("who")] * 7)
    result = ti.metric_intervals(rows, "y", ti.recall, group="who", times=20_000, seed=1)
    exact = np.array(stats.binomtest(found, 12).proportion_ci())
    assert bounds(result)[0] == pytest.approx(found / 12 + stretch(100) * (exact - found / 12), abs=0.01)


def test_copies_do_not_make_a_perfect_ranking_more_certain():
    patients = scored(np.repeat([1, 0], [5, 50]), -np.arange(55) / 50).with_row_index("who")
    found = ti.metric_intervals(pl.concat([patients] * 20), "y", ti.roc_auc, group="who", seed=1)
    missed = np.log(40) / (5 + np.log(40))  # as for 5 independent events
    assert bounds(found)[0] == pytest.approx([1 - stretch(55) * missed, 1], abs=0.03)


def test_design_effects_are_kishs():
    rng, ids = np.random.default_rng(0), np.arange(20_000) // 5
    values = 0.3**0.5 * rng.normal(size=4000)[ids] + 0.7**0.5 * rng.normal(size=20_000)
    units = Units([Partition(ids, "")], Signals([values], np.ones(20_000, int), np.ones(20_000)))
    assert units.design_effects(np.zeros(20_000, int), 1) == pytest.approx([1 + 4 * 0.3], rel=0.05)
    assert units.design_effects(ids % 2, 2) == pytest.approx([5, 5])


def test_few_groups_get_students_interval():
    means = stats.norm.ppf((np.arange(12) + 0.5) / 12)
    errors = (means[:, None] + 30 * stats.norm.ppf((np.arange(3000) + 0.5) / 3000)).ravel()
    rows = pl.DataFrame({"y": errors, ".pred": 0.0, "site": np.arange(36_000) // 3000})
    bias = ti.new_numeric_metric(lambda truth, estimate, weights: (truth - estimate).mean(), "minimize")
    found = ti.metric_intervals(rows, "y", bias, group="site", times=400, seed=1)
    ratios = bounds(found)[0] / stats.t.interval(0.95, 11, 0, stats.sem(means))
    assert ((ratios > 0.97) & (ratios < 1.3)).all()


@pytest.mark.parametrize(
    ("rho", "seed", "length"),
    [(0.3, 2, 2.710938), (0.5, 0, 8.085185), (0.7, 1, 6.059278), (0.9, 3, 18.229536), (0.99, 4, 25.045523)],
)
def test_the_block_length_is_that_of_the_arch_package(rho, seed, length):
    """From `arch.bootstrap.optimal_block_length(series)["circular"]`."""
    assert politis_white_length(autoregressive(200, rho, seed)) == pytest.approx(length)


@ignore_warnings
def test_blocks_cover_the_mean_loss_of_a_series_where_rows_do_not():
    covered = []
    for seed in range(40):
        rows = pl.DataFrame(
            {"y": (autoregressive(1500, 0.95, seed) > 1) * 1, ".pred_1": 0.0, "t": range(1500)}
        )
        found = (
            ti.metric_intervals(rows, "y", ti.brier_class, time=t, times=100, seed=1) for t in ("t", None)
        )
        covered.append([lower <= stats.norm.sf(1) <= upper for ((lower, upper),) in map(bounds, found)])
    blocks, single = np.mean(covered, axis=0)
    assert blocks >= 0.9
    assert single < 0.6


@ignore_warnings
def test_a_longer_memory_gets_longer_blocks():
    def method(rho):
        rows = pl.DataFrame({"y": autoregressive(2000, rho, 0), ".pred": 0.0, "t": range(2000)})
        return ti.metric_intervals(rows, "y", ti.mae, time="t", times=40)[".method"].item()

    assert [method(0), method(0.995)] == ["widened, 20 blocks of 't'", "widened, 10 blocks of 't'"]


@pytest.mark.parametrize(
    ("time", "length"),
    [
        (pl.col("day"), 3),
        (pl.col("day") / 10, 0.3),
        (pl.lit(FIRST_DAY) + pl.duration(days="day"), 3),
        (pl.lit(FIRST_DAY) + pl.duration(days="day"), dt.timedelta(days=3)),
        (pl.datetime(2024, 1, 1) + pl.duration(hours="day"), dt.timedelta(hours=3)),
    ],
)
def test_blocks_of_a_given_length_are_groups_of_consecutive_times(time, length):
    rows, options = visits().with_columns(t=time, block=pl.col("day") // 3), {"times": 40, "seed": 1}
    found = ti.metric_intervals(rows, "y", MIXED, time="t", block_length=length, **options)
    assert bounds(found) == pytest.approx(
        bounds(ti.metric_intervals(rows, "y", MIXED, group="block", **options))
    )
    assert set(found[".method"]) == {"widened, 14 blocks of 't'"}


def test_groups_and_time_together_allow_for_both_effects():
    rng, (who, day) = np.random.default_rng(0), np.divmod(np.arange(200 * 100), 100)
    patients, days = rng.normal(size=200) * 2**0.5, rng.normal(size=100)
    rows = pl.DataFrame({"y": 20 + patients[who] + days[day], ".pred": 0.0, "who": who, "day": day})
    found = ti.metric_intervals(rows, "y", ti.mae, group="who", time="day", block_length=1, times=500, seed=1)
    width = 2 * 1.96 * np.hypot(stats.sem(patients), stats.sem(days))  # either alone gives 0.71 of it
    assert 0.95 * width < np.diff(bounds(found)).item() < 1.6 * width
    assert found[".method"].item() == "widened, 200 groups of 'who' and 100 blocks of 'day'"


def test_groups_that_lie_within_blocks_add_nothing_to_them():
    rows, options = visits().with_columns(day=pl.col("who") // 3), {"time": "day", "times": 40, "seed": 1}
    found = ti.metric_intervals(rows, "y", MIXED, group="who", **options)
    assert found.equals(ti.metric_intervals(rows, "y", MIXED, **options))


def test_an_infinite_score_is_only_the_highest():
    rows = visits().with_columns(score=pl.col(".pred_1").rank() * 1.0)
    infinite = rows.with_columns(pl.col("score").replace(len(rows), np.inf))
    one, other = (
        ti.metric_intervals(own, "y", ti.roc_auc, "score", time="day", seed=1) for own in (rows, infinite)
    )
    assert bounds(one) == pytest.approx(bounds(other))


@ignore_warnings
@settings(max_examples=10)
@given(st.integers(0, 99), st.sampled_from([("who", None), (None, "day"), ("who", "day")]))
def test_frequency_weights_equal_repeated_rows_in_any_order_under_any_ids(seed, related):
    rng, rows = np.random.default_rng(seed), visits()
    rows = rows.with_columns(n=rng.integers(4, size=len(rows)))
    repeated = rows[rng.permutation(np.repeat(np.arange(len(rows)), rows["n"]))]
    options = {"group": related[0], "time": related[1], "times": 40, "seed": 3}
    assert_same_values(
        ti.metric_intervals(rows, "y", MIXED, case_weights=ti.frequency_weights("n"), **options),
        ti.metric_intervals(
            repeated.with_columns(who=pl.format("P{}", 99 - pl.col("who"))), "y", MIXED, **options
        ),
    )


def test_a_mean_loss_has_the_interval_of_the_same_custom_metric_whatever_the_scale_of_the_weights():
    own = ti.new_prob_metric(
        lambda event, p, weights: np.average((event - p) ** 2, weights=weights), "minimize"
    )
    options = {"group": "who", "case_weights": "w", "times": 1000, "seed": 1}
    one = ti.metric_intervals(visits(200), "y", ti.brier_class, **options)
    other = ti.metric_intervals(visits(200).with_columns(pl.col("w") * 1e-9), "y", own, **options)
    assert bounds(one) == pytest.approx(bounds(other), rel=0.03)


def test_a_blank_id_is_a_group_of_its_own():
    rows = scored(*binormal(15, 45)).with_columns(who=pl.Series([None, "", " ", "a", "b", "b"] * 10))
    assert (
        ti.metric_intervals(rows, "y", ti.recall, group="who")[".method"].item()
        == "widened, 32 groups of 'who'"
    )


def test_strata_of_groups_leave_out_the_luck_in_the_number_of_events():
    rows = pl.DataFrame({"y": [1] * 200 + [0] * 800, ".pred_class": 0, "who": np.arange(1000) // 4})
    found = ti.metric_intervals(rows, "y", ti.accuracy, group="who", stratify=True, seed=1)
    unseen = 1 - 0.025 ** (1 / np.array([200, 50]))
    assert bounds(found)[0] == pytest.approx(0.8 + stretch(250) * np.array([-0.8, 0.2]) * unseen)


@pytest.mark.parametrize("related", [{"group": "who"}, {"time": "who"}])
def test_several_classes_and_fairness_gaps_are_not_made_certain_by_copies(related):
    rng, names = np.random.default_rng(0), np.array(["a", "b", "c"])
    y = rng.integers(3, size=300)
    p = rng.dirichlet([1, 1, 1], 300) / 2 + np.eye(3)[y] / 8 + 1 / 8
    rows = pl.DataFrame(p, [f".pred_{name}" for name in names]).with_row_index("who")
    rows = rows.with_columns(
        y=names[y], sex=rng.integers(2, size=300), **{".pred_class": names[p.argmax(axis=1)]}
    )
    metrics = [ti.f_meas, ti.demographic_parity("sex"), ti.roc_auc, ti.mn_log_loss]
    once = ti.metric_intervals(rows, "y", metrics, times=200, seed=1)
    copied = ti.metric_intervals(pl.concat([rows] * 9), "y", metrics, times=200, seed=1, **related)
    ratios = np.diff(bounds(copied)) / np.diff(bounds(once))  # a third, if copies counted
    assert ((ratios > 0.7) & (ratios < 1.6)).all()


def test_a_subgroup_with_too_few_groups_has_no_interval_and_the_others_keep_theirs():
    rows = visits().with_columns(ward=pl.col("who") < 8)
    with pytest.warns(ti.TidyimbWarning, match="Too few groups to resample: 'who' has 8"):
        found = ti.metric_intervals(rows, "y", ti.accuracy, by="ward", group="who", times=40)
    assert found[".method"].to_list() == ["widened, 52 groups of 'who'", None]
    assert found[".estimate"].equals(ti.accuracy(rows, "y", by="ward")[".estimate"])


def test_metrics_by_group_counts_patients_to_judge_a_subgroups_size():
    patients = pl.DataFrame(
        {"y": [1] * 16 + [0] * 84, ".pred_class": 0, "sex": [0] * 4 + [1] * 46 + [0] * 50}
    )
    rows = pl.concat([patients.with_row_index("who")] * 5)
    found = ti.metrics_by_group(rows, "y", "sex", ti.recall, group="who")
    assert found[".events", ".too_small"].rows() == [(20, True), (60, False)]
    assert found[".upper"].to_list() == pytest.approx(
        [stretch(54) * (1 - 0.025 ** (1 / 4)), stretch(46) * (1 - 0.025 ** (1 / 12))]
    )


def test_a_drift_gets_a_warning():
    rows = pl.DataFrame(
        {"y": np.arange(500) / 100 + autoregressive(500, 0, 0), ".pred": 0.0, "t": range(500)}
    )
    with pytest.warns(ti.TidyimbWarning, match="drift over time: each of the 10 blocks of 't'"):
        ti.metric_intervals(rows, "y", ti.mae, time="t", times=40)


ROWS = scored(*binormal(30, 70)).with_columns(who=pl.int_range(100) % 20, t=pl.int_range(100))


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (pl.col("who") % 4, {"group": "who"}, "Too few groups to resample: 'who' has 4.* use `by`"),
        (pl.col("who").clip(0, 4), {"time": "who"}, "Too few periods to resample: 'who' has 5"),
        (
            pl.col("t") // 5 * (1 - pl.col("y")),
            {"group": "t"},
            r"Too few groups have events \('1'\): 1 of the 15",
        ),
        (
            pl.col("t") * (1 - pl.col("y")),
            {"time": "t"},
            r"Too few periods have events \('1'\): 1 of the \d+ blocks",
        ),
        (pl.col("t") * (pl.col("t") % 5 == 0), {"group": "t"}, "one of the 20 groups of 't' has 81%"),
        ("t", {"time": "t", "block_length": 25}, "cuts 't' into 4 blocks"),
        ("t", {"time": "t", "block_length": 0}, "`block_length` must be"),
        ("t", {"time": "t", "block_length": dt.timedelta(1)}, "needs a column of dates"),
        ("t", {"block_length": 2}, "needs `time`"),
        (pl.col("t").cast(str), {"time": "t"}, "must hold dates"),
        (pl.col("t").replace(3, None), {"time": "t"}, "missing in 1 row"),
        ("t", {"group": "whom"}, "Did you mean 'who'"),
        ("t", {"group": ["who"]}, "the name of one column"),
        ("t", {"group": "who", "by": "who"}, "both `by` and `group`"),
        ("t", {"group": "t", "time": "t"}, "both `group` and `time`"),
        ("t", {"group": "who", "stratify": True}, "'y' varies within 'who'"),
        ("t", {"time": "t", "stratify": True}, "cannot go with stratify"),
    ],
)
def test_bad_input_is_refused(change, arguments, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.metric_intervals(ROWS.with_columns(change), "y", ti.recall, **arguments)


def test_two_models_must_agree_on_the_groups():
    with pytest.raises(ti.DataError, match="'who' differs in 100 rows"):
        ti.compare_metrics(ROWS, ROWS.with_columns(pl.col("who") + 1), "y", ti.recall, group="who")


def test_two_models_may_hold_the_same_times_as_dates_and_as_date_times():
    first = visits().with_columns(day=pl.lit(FIRST_DAY) + pl.duration(days="day"))
    found = ti.compare_metrics(first, first.cast({"day": pl.Datetime}), "y", ti.recall, time="day")
    assert found[".difference"].item() == 0
