"""A comparison's thresholds, intervals and further repeats, against the same worked out with scikit-learn."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn import metrics

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tidyimb.metrics.bootstrap.jackknife import without_each_block
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.tuning.compare.fold_scores import assign_blocks
from tidyimb.tuning.compare.paired import Difference, joint_alpha

pytestmark = ignore_warnings

DATA = simulated(540, 60, columns=4, shift=0.8)
FOLDS = ti.vfold_cv(DATA, v=5, strata="y", seed=1)
IS_EVENT = (DATA["y"] == "b").to_numpy()
BASE = ti.recipe("y ~ .")
GLM = {"glm": ti.logistic_reg()}


def held_out(recipe, folds=FOLDS):
    found = np.zeros(DATA.height)
    for split in folds:
        fit = ti.workflow(recipe, GLM["glm"]).fit(split.analysis())
        found[split.assessment_rows] = fit.predict(split.assessment(), "prob")[".pred_b"]
    return found


def test_a_folds_threshold_is_the_best_for_the_other_folds_predictions():
    probability, thresholds, scores = held_out(BASE), [], []
    for split in FOLDS:
        others, own = split.analysis_rows, split.assessment_rows
        precision, recall, cuts = metrics.precision_recall_curve(IS_EVENT[others], probability[others])
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
        thresholds.append(cuts[np.flatnonzero(f1 > f1.max() - 1e-12)[-1]])
        scores.append(metrics.f1_score(IS_EVENT[own], probability[own] >= thresholds[-1]))
    found = ti.compare_strategies(BASE, FOLDS, GLM, "weights", seed=1)
    row = found.table.filter(strategy="none").select("threshold", "f_meas").row(0)
    assert row == pytest.approx((np.mean(thresholds), np.mean(scores)))
    saved = found.results_of("glm", "none").collect_predictions()
    assert ti.f_meas(saved, "y", by="id")[".estimate"].to_list() == pytest.approx(scores)


def test_the_interval_is_the_jackknife_and_what_it_leaves_of_the_folds_spread():
    tailor = ti.tailor().adjust_probability_threshold(
        0.5
    )  # so that there is one comparison, with no correction
    found = ti.compare_strategies(BASE, FOLDS, GLM, "weights", threshold=tailor, max_repeats=1, seed=1)
    plain, weighted = held_out(BASE), held_out(BASE.add_case_weights())

    def gain(rows):
        return np.subtract(
            *(metrics.average_precision_score(IS_EVENT[rows], p[rows]) for p in (weighted, plain))
        )

    ti.set_seed(1)
    seed = ti.sample_int(2**31 - 1, 2, replace=True)[1] - 1
    blocks = assign_blocks([found.results_of()._table], None, seed)
    folds = [split.assessment_rows for split in FOLDS]
    by_fold = np.array([gain(rows) for rows in folds])
    without = np.array([[gain(rows[blocks[rows] != block]) for block in range(30)] for rows in folds])
    of_rows = 1.25 * 29 * without.mean(axis=0).var()
    of_folds = max(by_fold.var(ddof=1) - 29 * without.var(axis=1).mean(), 0) * (1 / 5 + 1 / 4)
    freedom = (of_rows + of_folds) ** 2 / (of_rows**2 / 29 + of_folds**2 / 4)
    expected = stats.t.interval(0.95, freedom, by_fold.mean(), np.sqrt(of_rows + of_folds))
    assert found.table.filter(strategy="weights").select(".lower", ".upper").row(0) == pytest.approx(expected)


def test_other_resamples_get_nadeau_and_bengios_interval_and_no_repeats():
    by_hand = ti.manual_rset(list(FOLDS), list("abcde"))
    tailor = ti.tailor().adjust_probability_threshold(0.5)
    found = ti.compare_strategies(BASE, by_hand, GLM, "weights", threshold=tailor, smallest_gain=0.001)
    plain, weighted = held_out(BASE), held_out(BASE.add_case_weights())
    gains = np.array(
        [
            np.subtract(
                *(metrics.average_precision_score(IS_EVENT[rows], p[rows]) for p in (weighted, plain))
            )
            for rows in (split.assessment_rows for split in FOLDS)
        ]
    )
    expected = stats.t.interval(0.95, 4, gains.mean(), np.sqrt(gains.var(ddof=1) * (1 / 5 + 1 / 4)))
    assert found.table.filter(strategy="weights").select(".lower", ".upper").row(0) == pytest.approx(expected)
    assert found.collect_metrics()[".pairs"].max() == 5


PEERS = {
    ti.average_precision: lambda y, p, w: metrics.average_precision_score(y, p, sample_weight=w),
    ti.roc_auc: lambda y, p, w: metrics.roc_auc_score(y, p, sample_weight=w),
    ti.brier_class: lambda y, p, w: metrics.brier_score_loss(y, p, sample_weight=w),
    ti.f_meas: lambda y, p, w: metrics.f1_score(y, p >= 0.5, sample_weight=w),
}


@pytest.mark.parametrize("metric", PEERS)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_jackknife_equals_scoring_the_rest(metric, is_weighted):
    random = np.random.default_rng(2)
    is_event, blocks = np.arange(80) < 20, np.arange(80) % 4
    probability = (0.3 * is_event + 0.7 * random.random(80)).round(1)  # with ties
    weights = random.integers(0, 4, 80).astype(float) if is_weighted else None
    codes = [np.where(each, 0, 1) for each in (is_event, probability >= 0.5)]
    scored = ScoredClasses(("b", "a"), ("a", "b"), *codes, [probability], True, weights=weights)
    expected = [
        PEERS[metric](is_event[rest], probability[rest], None if weights is None else weights[rest])
        for rest in (blocks != block for block in range(4))
    ]
    assert without_each_block(metric, "binary", scored, blocks, 4) == pytest.approx(expected)


def test_blocks_keep_groups_whole_and_share_out_the_events():
    data = DATA.with_columns(patient=np.random.default_rng(0).integers(0, 150, DATA.height))
    folds = ti.group_vfold_cv(data, "patient", v=3, strata="y", seed=1)
    found = ti.compare_strategies(ti.recipe("y ~ . - patient"), folds, GLM, "weights", max_repeats=1)
    data = data.with_columns(block=assign_blocks([found.results_of()._table], "patient", 1))
    assert data.group_by("patient").agg(pl.n_unique("block"))["block"].max() == 1
    assert data.filter(y="b")["block"].n_unique() == 30


def as_differences(columns):
    return [Difference(column, None, 1) for column in columns]


def test_the_correction_is_sidaks_for_unlike_comparisons_and_far_less_for_like_ones():
    columns = np.random.default_rng(0).normal(size=(10, 2000))
    assert joint_alpha(as_differences(columns), [1], 0.95) == pytest.approx(1 - 0.95**0.1, rel=0.2)
    assert joint_alpha(as_differences([columns[0]] * 10), [1], 0.95) > 0.04


def test_two_looks_get_about_pococks_boundary():
    both = stats.multivariate_normal(cov=[[1, 0.5**0.5], [0.5**0.5, 1]], seed=0)
    z = optimize.brentq(lambda z: both.cdf([z, z], lower_limit=[-z, -z]) - 0.95, 1, 4)
    column = np.random.default_rng(0).normal(size=30)
    assert joint_alpha(as_differences([column]), [1, 2], 0.95) == pytest.approx(
        2 * stats.norm.sf(z), rel=0.15
    )


@given(st.integers(0, 1000), st.integers(2, 8), st.integers(1, 6), st.sampled_from([0.8, 0.95, 0.999]))
def test_the_correction_lies_between_bonferronis_and_none(seed, folds, count, level):
    columns = np.random.default_rng(seed).integers(0, 3, (count, folds)).astype(float)
    assert (1 - level) / (2 * count) <= joint_alpha(as_differences(columns), [1, 3], level) <= 1 - level


def compare_counting_fits(folds=FOLDS, **options):
    fits = []
    strategies = {"same": BASE.step_normalize(), "close": "downsample"}
    control = ti.control_grid(extract=fits.append, workers=1)
    found = ti.compare_strategies(BASE, folds, GLM, strategies, control=control, seed=1, **options)
    pairs = found.collect_metrics().filter(pl.col(".metric") == "average_precision").drop_nulls()
    return found, dict(pairs.select("strategy", ".pairs").rows()), len(fits)


def gain_that_is_close(folds=FOLDS):
    once = compare_counting_fits(folds, max_repeats=1)[0].table
    return (
        once.filter(strategy="close")[".upper"].item()
        / once.filter(strategy="none")["average_precision"].item()
    )


def test_only_a_close_comparison_is_repeated_with_its_untreated_model():
    once, pairs, fits = compare_counting_fits(max_repeats=1)
    assert (pairs, fits) == ({"same": 5, "close": 5}, 15)
    found, pairs, fits = compare_counting_fits(max_repeats=4, smallest_gain=gain_that_is_close())
    assert (pairs, fits) == ({"same": 5, "close": 20}, 15 + 2 * 15)
    assert "repeated 4 times for 1 close comparison." in found.verdict
    assert found.table["average_precision"].equals(once.table["average_precision"])


def test_a_comparison_that_repeats_could_not_settle_gets_none():
    found, pairs, _ = compare_counting_fits(smallest_gain=0.001)
    assert found.table.filter(strategy="close")["finding"].item() == "unclear"
    assert pairs["close"] == 5


def test_the_users_own_repeats_count_towards_the_budget():
    twice = ti.vfold_cv(DATA, v=5, repeats=2, strata="y", seed=1)
    assert compare_counting_fits(twice, smallest_gain=gain_that_is_close(twice))[1]["close"] == 15


def test_further_repeats_keep_groups_whole():
    data = DATA.with_columns(patient=np.arange(DATA.height) % 200)
    folds = ti.group_vfold_cv(data, "patient", v=4, strata="y", seed=1)
    for split in folds._scheme.draw(data, repeats=2, seed=2):
        assert not set(split.analysis()["patient"]) & set(split.assessment()["patient"])
    assert not ti.group_vfold_cv(data.with_columns(pl.col("patient") % 4), "patient")._scheme.can_repeat


def test_an_untreated_model_scores_the_same_whatever_it_is_compared_with():
    def untreated(strategies):
        found = ti.compare_strategies(
            BASE, FOLDS, ti.rand_forest(trees=10), strategies, max_repeats=1, seed=1
        )
        return found.table.filter(strategy="none").drop("rank")

    assert untreated(["smote"]).equals(untreated(["weights", "upsample", "downsample"]))


def test_a_gap_between_groups_can_be_judged():
    data = DATA.with_columns(site=pl.Series(["north", "south"] * 300))
    scores = ti.metric_set(ti.equal_opportunity("site"), ti.roc_auc)
    found = ti.compare_strategies(
        ti.recipe("y ~ . - site"), ti.vfold_cv(data, v=3, strata="y"), GLM, "smote", scores
    )
    row = found.table.filter(strategy="smote").row(0, named=True)
    assert row[".lower"] < row[".difference"] < row[".upper"]
