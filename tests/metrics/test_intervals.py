import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as peer

import tidyimb as ti
from tests.helpers import assert_same_values, ignore_warnings
from tidyimb.metrics.bootstrap.cells import Cells
from tidyimb.metrics.bootstrap.resamplers import ScoreResampler
from tidyimb.metrics.scored import ScoredClasses

MIXED = ti.metric_set(ti.f_meas, ti.roc_auc, ti.average_precision, ti.brier_class)


def scored(y, x):
    return pl.DataFrame({"y": y, ".pred_1": stats.norm.cdf(x - 1), ".pred_class": (x > 1).astype(int)})


def binormal(events, others, seed=0):
    y = np.repeat([1, 0], [events, others])
    return y, np.random.default_rng(seed).normal(size=len(y)) + y


def bounds(result):
    return result[".lower", ".upper"].to_numpy()


def peer_scores(frame, rows, weights=None):
    y, p, guess = (column.to_numpy()[rows] for column in frame[:, :3])
    options = {"sample_weight": None if weights is None else weights[rows]}
    return [peer.f1_score(y, guess, **options), peer.roc_auc_score(y, p, **options)]


def test_intervals_and_paired_differences_agree_with_a_scikit_learn_loop():
    (y, x), rng = binormal(900, 2100), np.random.default_rng(1)
    weights = rng.uniform(0.2, 3, 3000)
    first, second = (scored(y, z).with_columns(w=weights) for z in (x, x + rng.normal(size=3000) / 2))
    resamples = rng.integers(3000, size=(120, 3000))
    one, other = (
        np.array([peer_scores(frame, rows, weights) for rows in resamples]) for frame in (first, second)
    )
    options = {"metrics": [ti.f_meas, ti.roc_auc], "case_weights": "w", "level": 0.8, "seed": 1}
    for found, draws in (
        (ti.metric_intervals(first, "y", **options), one),
        (ti.compare_metrics(first, second, "y", **options), one - other),
    ):
        errors = (bounds(found) - np.quantile(draws, [0.1, 0.9], axis=0).T) / draws.std(axis=0)[:, None]
        assert np.abs(errors).max() < 0.45  # three standard errors of a decile of 120 draws
    assert found[".difference"].to_list() == pytest.approx(
        np.subtract(*(peer_scores(frame, slice(None), weights) for frame in (first, second)))
    )


@settings(max_examples=20)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 12)), max_size=40))
def test_pooled_cells_give_scikit_learns_areas_for_any_resample(rows):
    is_event, scores = map(np.array, zip((True, 5), (False, 7), *rows, strict=True))
    truth, levels = (~is_event).astype(np.int64), ("a", "b")
    resampler = ScoreResampler(ScoredClasses(levels, levels, truth, truth, [scores / 12], True, weights=None))
    repeats = np.append([1, 1], np.random.default_rng(len(rows)).integers(3, size=len(rows)))
    cells = Cells.of(truth, resampler.keys, repeats, None)
    table = resampler.prepare(cells)(cells.sizes[None])
    y, p = is_event.repeat(repeats), scores.repeat(repeats)
    assert table.roc_area().item() == pytest.approx(peer.roc_auc_score(y, p))
    assert table.average_precision().item() == pytest.approx(peer.average_precision_score(y, p))


def observed_to_expected(event, p, weights):
    return event.sum() / p.sum()


@pytest.mark.parametrize(("rows", "share"), [(1000, 0.1), (150, 0.04)])
def test_default_intervals_cover_the_truth_in_random_samples(rows, share):
    recall, alarms, mean_scores = 0.5, stats.norm.sf(1), (0.5, stats.norm.cdf(-1 / np.sqrt(2)))
    flagged = share * recall + (1 - share) * alarms
    truths = {
        ti.precision: share * recall / flagged,
        ti.f_meas: 2 * share * recall / (share + flagged),
        ti.roc_auc: stats.norm.cdf(1 / np.sqrt(2)),
        ti.new_prob_metric(observed_to_expected, "minimize"): share / np.dot([share, 1 - share], mean_scores),
    }
    covered, expected = [], np.array([*truths.values()])
    for seed, events in enumerate(np.random.default_rng(0).binomial(rows, share, 60).clip(1)):
        sample = scored(*binormal(events, rows - events, seed))
        lower, upper = bounds(ti.metric_intervals(sample, "y", [*truths], times=100, seed=seed)).T
        covered.append((lower <= expected) & (expected <= upper))
    assert np.mean(covered, axis=0).min() >= 0.92


def test_a_comparison_of_equally_good_models_covers_0():
    covered = []
    for seed in range(40):
        y, x = binormal(10, 150, seed)
        noises = np.random.default_rng([seed, 1]).normal(size=(2, 160)) / 2
        first, second = (scored(y, x + noise) for noise in noises)
        metrics = [ti.recall, ti.roc_auc, ti.average_precision]
        lower, upper = bounds(ti.compare_metrics(first, second, "y", metrics, times=200, seed=seed)).T
        covered.append((lower <= 0) & (upper >= 0))
    assert np.mean(covered, axis=0).min() >= 0.92


def test_a_small_steady_gain_in_the_ranking_is_found():
    y, x = binormal(2000, 2000)
    found = ti.compare_metrics(scored(y, x + y / 100), scored(y, x), "y", ti.roc_auc, seed=1)
    gain = stats.norm.cdf(1.01 / np.sqrt(2)) - stats.norm.cdf(1 / np.sqrt(2))
    assert 0.9 * gain < found[".lower"].item() < gain < found[".upper"].item() < 1.1 * gain


@pytest.mark.parametrize(
    ("tp", "fn", "fp", "tn"), [(2, 9, 0, 80), (1, 3, 4, 2), (45, 5, 300, 650), (0, 0, 5, 20)]
)
def test_every_proportion_gets_the_clopper_pearson_interval(tp, fn, fp, tn):
    rows = pl.DataFrame({"y": [1, 1, 0, 0], ".pred_class": [1, 0, 1, 0], "n": [tp, fn, fp, tn]})
    hits = {ti.precision: (tp, fp), ti.spec: (tn, fp), ti.npv: (tn, fn), ti.accuracy: (tp + tn, fp + fn)}
    found = ti.metric_intervals(
        rows, "y", [*hits], case_weights=ti.frequency_weights("n"), times=50_000, seed=1
    )
    exact = np.array([stats.binomtest(k, k + rest).proportion_ci() for k, rest in hits.values()])
    assert (np.abs(bounds(found) - exact) < 0.02 * np.diff(exact)).all()


def test_a_users_metric_always_sees_both_classes():
    lowest = ti.new_prob_metric(lambda event, p, weights: p[event].min(), "maximize", "lowest")
    found = ti.metric_intervals(scored(*binormal(2, 50)), "y", lowest, times=100, seed=1)
    assert 0 <= found[".lower"].item() < found[".estimate"].item() < found[".upper"].item()


def test_an_absolute_bias_of_0_is_covered():
    bias = ti.new_numeric_metric(lambda truth, estimate, weights: abs((truth - estimate).mean()), "minimize")
    samples = (pl.DataFrame({"y": y, ".pred": 0.0}) for y in np.random.default_rng(0).normal(size=(40, 200)))
    lowest = [ti.metric_intervals(rows, "y", bias, times=100, seed=1)[".lower"].item() for rows in samples]
    assert np.mean(np.array(lowest) <= 0) >= 0.92


def test_a_heavy_tail_of_errors_is_allowed_for():
    samples = (
        pl.DataFrame({"y": y, ".pred": 0.0}) for y in np.random.default_rng(0).lognormal(size=(50, 200))
    )
    found = np.vstack(
        [bounds(ti.metric_intervals(rows, "y", ti.rmse, times=100, seed=1)) for rows in samples]
    )
    assert np.mean((found[:, 0] <= np.e) & (np.e <= found[:, 1])) >= 0.92  # the mean square is exp(2)


def test_the_scale_of_importance_weights_does_not_matter():
    rows = scored(*binormal(15, 85)).with_columns(w=np.random.default_rng(0).lognormal(size=100))
    one, other = (
        bounds(
            ti.metric_intervals(
                rows.with_columns(pl.col("w") * k), "y", MIXED, case_weights="w", times=50, seed=1
            )
        )
        for k in (1, 1e-6)
    )
    assert one == pytest.approx(other)


def test_an_unused_level_does_not_widen_an_interval():
    y, guess = np.random.default_rng(0).choice(list("abc"), (2, 600))
    rows = pl.DataFrame({"y": y, ".pred_class": guess})
    with pytest.warns(ti.TidyimbWarning, match="undefined for class 'd'"):
        found = ti.metric_intervals(rows.cast(pl.Enum(list("abcd"))), "y", ti.recall, seed=1)
    assert bounds(found) == pytest.approx(
        bounds(ti.metric_intervals(rows, "y", ti.recall, seed=1)), abs=0.005
    )


@pytest.mark.parametrize(("found", "events"), [(1, 1), (0, 12), (30, 30)])
def test_recall_of_all_or_none_gets_the_exact_binomial_interval(found, events):
    rows = pl.DataFrame(
        {"y": [1] * events + [0] * 50, ".pred_class": [1] * found + [0] * (events + 50 - found)}
    )
    result = ti.metric_intervals(rows, "y", ti.recall)
    assert bounds(result)[0] == pytest.approx(tuple(stats.binomtest(found, events).proportion_ci()))
    assert result[".method"].item() == "widened"


def test_a_perfect_ranking_and_a_tie_between_models_are_not_certain():
    rows, unseen = scored(np.repeat([1, 0], [5, 50]), -np.arange(55) / 50), 1 - 0.025 ** (1 / 5)
    missed = np.log(40) / (
        5 + np.log(40)
    )  # the 97.5% point of the number of unseen events, as a share of all
    assert bounds(ti.metric_intervals(rows, "y", ti.roc_auc, seed=1))[0] == pytest.approx(
        [1 - missed, 1], abs=0.01
    )
    tie = ti.compare_metrics(rows, rows, "y", [ti.recall, ti.roc_auc], seed=1)
    assert bounds(tie).ravel() == pytest.approx([-unseen, unseen, -missed, missed], abs=0.01)


def test_an_interval_that_cannot_be_widened_is_null():
    rows = pl.DataFrame({"y": np.arange(20.0), ".pred": np.arange(20.0)})
    with pytest.warns(ti.TidyimbWarning, match="rmse has no interval"):
        found = ti.metric_intervals(rows, "y", ti.rmse, times=50, seed=1)
    assert found[".lower", ".estimate", ".upper"].row(0) == (None, 0, None)


def test_the_interval_of_a_mean_loss_counts_the_luck_in_the_number_of_events():
    rows = pl.DataFrame(
        {"y": [1] * 200 + [0] * 800, ".pred_1": 0.0}
    )  # the Brier score is the share of events
    found = ti.metric_intervals(rows, "y", ti.brier_class, seed=1)
    assert bounds(found)[0] == pytest.approx(tuple(stats.binomtest(200, 1000).proportion_ci()), abs=0.003)


def test_strata_leave_out_the_luck_in_the_number_of_events():
    rows = pl.DataFrame({"y": [1] * 200 + [0] * 800, ".pred_class": 0})
    found = ti.metric_intervals(rows, "y", ti.accuracy, stratify=True, seed=1)
    # Only the unseen mistakes of one class, or the unseen hits of the other, are left.
    unseen = 1 - 0.025 ** (1 / np.array([800, 200]))
    assert bounds(found)[0] == pytest.approx(0.8 + np.array([-0.8, 0.2]) * unseen)


@ignore_warnings
@settings(max_examples=8)
@given(st.lists(st.integers(0, 30), min_size=20, max_size=20).filter(any), st.booleans())
def test_frequency_weights_equal_repeated_rows_in_any_order(counts, stratify):
    rows = scored(*binormal(6, 14)).with_columns(n=pl.Series(counts))
    repeated = rows[np.repeat(np.arange(20), counts)].reverse()
    options = {"times": 40, "seed": 3, "stratify": stratify, "event": 1}
    assert_same_values(
        ti.metric_intervals(rows, "y", MIXED, case_weights=ti.frequency_weights("n"), **options),
        ti.metric_intervals(repeated, "y", MIXED, **options),
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_every_class_and_probability_metric_has_an_interval_around_its_estimate(classes):
    rng, names = np.random.default_rng(0), np.array(["a", "b", "c"])
    y = rng.integers(classes, size=200)
    p = np.exp(rng.normal(size=(200, classes)) + np.eye(classes)[y])
    rows = pl.DataFrame(p / p.sum(axis=1, keepdims=True), [f".pred_{name}" for name in names[:classes]])
    rows = rows.with_columns(pl.Series("y", names[y]), pl.Series(".pred_class", names[p.argmax(axis=1)]))
    own = [
        ti.new_class_metric(lambda counts: counts.fn / (counts.tp + counts.fn), "minimize", "misses"),
        ti.new_prob_metric(lambda event, p, weights: np.median(p[event]), "maximize", "middle"),
    ]
    built_in = [
        m for m in (getattr(ti, name) for name in dir(ti)) if isinstance(m, ti.Metric) and not m.needs.numbers
    ]
    built_in = [m for m in built_in if not m._reads_rows and m is not ti.money_saved]
    metrics = ti.metric_set(*(m for m in built_in if classes == 2 or m is not ti.detection_prevalence), *own)
    found = ti.metric_intervals(rows, "y", metrics, times=40, beta=2, seed=1)
    assert found[".metric", ".estimator", ".estimate"].equals(metrics(rows, "y", beta=2))
    lower, estimate, upper = found[".lower"], found[".estimate"], found[".upper"]
    is_perfect = (estimate == 1) & (upper == 1)
    assert ((lower < estimate) & ((estimate < upper) | is_perfect)).to_list() == [True] * len(found)


def test_a_regression_metric_has_the_normal_interval():
    errors = np.random.default_rng(0).normal(size=5000)
    found = ti.metric_intervals(
        pl.DataFrame({"y": 2 + errors, ".pred": 2.0}), "y", ti.mae, times=1000, seed=1
    )
    assert bounds(found)[0] == pytest.approx(
        stats.norm.interval(0.95, abs(errors).mean(), stats.sem(abs(errors))), abs=0.003
    )


def test_a_seed_repeats_and_a_metric_does_not_depend_on_its_company():
    rows = scored(*binormal(30, 70))
    alone = ti.metric_intervals(rows, "y", ti.roc_auc, times=50, seed=2)
    assert ti.metric_intervals(rows.lazy(), "y", MIXED, times=50, seed=2)[1].equals(alone)
    assert not ti.metric_intervals(rows, "y", ti.roc_auc, times=50, seed=3).equals(alone)


def test_a_row_that_one_model_has_not_scored_is_left_out_of_both():
    rows = scored(*binormal(30, 70)).with_columns(g=pl.int_range(100) % 2)
    incomplete = rows.with_columns(rows[".pred_1"].clone().scatter(0, None))
    with pytest.warns(ti.TidyimbWarning, match="Dropped 1 row"):
        found = ti.compare_metrics(rows, incomplete, "y", ti.roc_auc, by="g", times=50)
    assert found["g", ".difference"].rows() == [(0, 0), (1, 0)]
    assert ti.metric_intervals(incomplete, "y", ti.roc_auc, na_rm=False)[".lower", ".estimate"].row(0) == (
        None,
        None,
    )


ROWS = scored(*binormal(30, 70))
OTHER_EVENT = ROWS.with_columns(pl.col(".pred_class").cast(str).cast(pl.Enum(["0", "1"])))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ti.compare_metrics(ROWS, ROWS.reverse(), "y", ti.recall),
            "'y' differs in 60 rows: row 0 has 1",
        ),
        (lambda: ti.compare_metrics(ROWS, ROWS.head(9), "y", ti.recall), "100 rows but `second` has 9"),
        (lambda: ti.compare_metrics(ROWS, OTHER_EVENT, "y", ti.recall), "pass event="),
        (lambda: ti.metric_intervals(ROWS, "y", "recall"), "a metric, a metric_set"),
        (lambda: ti.metric_intervals(ROWS, "y", ti.recall, level=95), "`level`"),
        (lambda: ti.metric_intervals(ROWS, "y", ti.recall, times=10**10), "`times`"),
        (lambda: ti.metric_intervals(ROWS, "y", ti.recall, times=10), "at least 40"),
        (lambda: ti.metric_intervals(ROWS, "y", ti.recall, time=10), "Did you mean 'times'"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
