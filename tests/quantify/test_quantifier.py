import pickle
from contextlib import suppress

import attrs
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, simulated
from tidyimb.quantify.simplex import likeliest_mixture, nearest_mixture
from tidyimb.workflows import pipeline

METHODS = ["cc", "pcc", "acc", "pacc", "emq"]
QUAPY = from_r("quapy_estimates")["cases"]
PLAIN = ti.workflow("y ~ .", ti.logistic_reg())
SMOTED = ti.workflow(ti.recipe("y ~ .").step_smote(seed=1), ti.logistic_reg())
TRAIN, HELD, NEW = simulated(60, 540), simulated(60, 540, seed=1), simulated(50, 450, seed=2)


class Given(ti.Engine):
    """Its predictors are its probabilities."""

    name = "given"
    library = "NumPy"
    modes = ("classification",)

    def fit(self, problem, arguments):
        return GivenFit([problem.names.index(level) for level in problem.classes])


@attrs.frozen
class GivenFit(ti.EngineFit):
    columns: list

    def predict(self, x):
        return x[:, self.columns]


def scores(rows, truth=None):
    frame = pl.DataFrame(np.array(rows, float), schema=list("abc")[: len(rows[0])], orient="row")
    return frame if truth is None else frame.with_columns(y=np.array(list("abc"))[truth])


def fit_to_scores(held, method, threshold=None, **options):
    post = None if threshold is None else ti.tailor().adjust_probability_threshold(threshold)
    wf = ti.workflow("y ~ .", ti.multinom_reg().set_engine(Given()), post, event="a")
    ignored = held.with_columns(pl.col("a") + 1)  # this engine learns nothing from its training rows
    return ti.quantifier(wf, method, **{"calibration": None, **options}).fit(ignored, held)


def flags(flagged, rows):
    return [[0.9, 0.1]] * flagged + [[0.1, 0.9]] * (rows - flagged)


@ignore_warnings
@pytest.mark.parametrize(
    ("case", "name"), [(case, name) for case in QUAPY for name in QUAPY[case]["estimates"]]
)
def test_estimates_are_quapys(case, name):
    found = QUAPY[case]
    held, new = (np.divide(found[part], 10_000) for part in ("held", "new"))
    fit = fit_to_scores(scores(held, found["truth"]), name.split()[0], 0.5 if "0.5" in name else None)
    # QuaPy's optimiser and its EM stop early.
    tolerance = {"cc": 1e-12, "pcc": 1e-12, "emq converged": 1e-8, "emq": 5e-3}.get(name, 1e-4)
    assert fit.predict(scores(new))[".prevalence"].to_list() == pytest.approx(
        found["estimates"][name], abs=tolerance
    )


def test_acc_and_its_limits_by_hand():
    held = scores(flags(80, 100) + flags(90, 900), [0] * 100 + [1] * 900)
    _, share, count, lower, upper = fit_to_scores(held, "acc", 0.5).predict(scores(flags(310, 1000))).row(0)
    assert (share, count) == pytest.approx(((0.31 - 0.1) / (0.8 - 0.1), 300))
    for x in (lower, upper):
        of_events = (0.8 * 0.2 / 0.7**2 + 2 / 102) * (x / 1000 + x**2 / 100)
        of_others = (0.1 * 0.9 / 0.7**2 + 2 / 902) * ((1 - x) / 1000 + (1 - x) ** 2 / 900)
        assert abs(x - 0.3) == pytest.approx(1.959964 * np.sqrt(of_events + of_others))
    assert lower < 0.3 < upper


def test_pacc_allows_for_the_noise_in_a_variance_of_few_events():
    events = np.tile([0.1, 0.9], 5)
    held = scores([[p, 1 - p] for p in events] + [[0, 1]] * 100_000, [0] * 10 + [1] * 100_000)
    *_, lower, _ = fit_to_scores(held, "pacc").predict(scores([[0.1, 0.9]] * 100_000)).row(0)
    highest_rate = stats.t.interval(0.95, 9, events.mean(), stats.sem(events))[1]
    assert 0.1 / 0.9 < lower <= 0.1 / highest_rate


def test_pcc_limits_allow_for_new_and_held_out_rows():
    held = scores([[0.2, 0.8]] * 5000, [0] * 1000 + [1] * 4000)
    *_, lower, upper = fit_to_scores(held, "pcc", level=0.9).predict(scores([[0.2, 0.8]] * 10_000)).row(0)
    margin = 1.644854 * np.sqrt(0.2 * 0.8 * (1 / 10_000 + 1 / 5000))
    assert (lower, upper) == pytest.approx((0.2 - margin, 0.2 + margin), abs=3e-4)


@ignore_warnings
@pytest.mark.parametrize("method", METHODS)
def test_the_result_has_a_row_per_class_with_the_event_first(method):
    wf = ti.workflow("y ~ .", ti.multinom_reg(), event="b")
    fit = ti.quantifier(wf, method).fit(simulated(200, 100, 300, shift=2))
    new = simulated(100, 50, 150, shift=2, seed=1).drop("y")
    result = fit.predict(new)
    assert result.columns == [".class", ".prevalence", ".count", ".lower", ".upper"]
    assert result[".class"].to_list() == ["b", "a", "c"]
    assert result[".count"].to_list() == pytest.approx([50, 100, 150], abs=15)
    assert result[".count"].sum() == pytest.approx(300)
    assert (fit.predict(new, level=0.999)[".upper"] > result[".upper"]).all()
    one = fit.predict(new.head(1))
    assert all(0 <= lower <= share <= upper <= 1 for _, share, _, lower, upper in one.iter_rows())


@pytest.mark.parametrize(
    "wf",
    [
        SMOTED,
        PLAIN.add_case_weights(),
        SMOTED.update_model(ti.rand_forest(trees=15)),
        SMOTED.add_tailor(ti.tailor().adjust_probability_threshold(0.7)),
        SMOTED.add_tailor(ti.tailor().adjust_prior()),
    ],
)
def test_probabilities_are_put_right(wf):
    fit = ti.quantifier(wf).fit(simulated(50, 950), simulated(100, 1900, seed=1))
    assert fit.predict(simulated(100, 1900, seed=2))[".count"][0] == pytest.approx(100, abs=15)


def test_calibrated_probabilities_of_three_classes_add_up_to_the_held_out_counts():
    held = simulated(30, 100, 500, seed=1)
    fit = ti.quantifier(SMOTED.update_model(ti.multinom_reg())).fit(simulated(30, 100, 500), held)
    assert fit.predict(held)[".count"].to_list() == pytest.approx([30, 100, 500])


@pytest.mark.parametrize("classes", [(60, 540), (30, 100, 500)])
def test_an_adjusted_prior_is_calibrated_too(classes):
    wf = SMOTED.update_model(ti.discrim_linear()).add_tailor(ti.tailor().adjust_prior())
    held = simulated(*classes, shift=0.3, seed=1)  # harder than the training rows, so the model is wrong
    fit = ti.quantifier(wf).fit(simulated(*classes, shift=2), held)
    assert fit.predict(held)[".count"].to_list() == pytest.approx(classes, rel=0.02)


def test_raw_probabilities_come_with_a_warning():
    with pytest.warns(ti.TidyimbWarning, match=r"add up to \d+ where the count is 60"):
        ti.quantifier(SMOTED, calibration=None).fit(TRAIN, HELD)


def test_a_workflows_own_tailor_is_respected():
    wf = SMOTED.add_tailor(ti.tailor().adjust_prior(0.3).adjust_probability_threshold(0.4))
    predicted = wf.fit(TRAIN).augment(NEW)
    pcc, cc = (ti.quantifier(wf, method).fit(TRAIN, HELD) for method in ("pcc", "cc"))
    assert pcc.predict(NEW)[".count"][0] == pytest.approx(predicted[".pred_a"].sum())
    assert cc.predict(NEW, level=0.9999)[".count"][0] == pytest.approx(
        (predicted[".pred_class"] == "a").sum()
    )


def test_the_folds_are_fitted_once_and_as_the_tailor_asks(monkeypatch):
    wf = SMOTED.add_tailor(ti.tailor(folds=3, seed=1).adjust_probability_calibration())
    expected, sizes, original = wf.fit(TRAIN).augment(NEW), [], pipeline.preprocess_usable_rows
    monkeypatch.setattr(
        pipeline,
        "preprocess_usable_rows",
        lambda self, raw, *rest: sizes.append(len(raw.frame)) or original(self, raw, *rest),
    )
    fit = ti.quantifier(wf, "acc").fit(TRAIN)
    assert sizes == [600, 400, 400, 400]
    assert_same_values(fit.extract_workflow().augment(NEW), expected)


@ignore_warnings
@pytest.mark.parametrize("method", ["acc", "pacc", "emq"])
def test_a_model_that_only_remembers_its_training_rows_is_refused(method):
    wf = ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=1))
    with pytest.raises(ti.DataError, match="does not tell the classes apart"):
        ti.quantifier(wf, method).fit(simulated(40, 360, shift=0))


def test_rare_events_get_a_threshold_that_flags_some():
    train, new = simulated(40, 1960, shift=0.6), simulated(400, 1600, shift=0.6, seed=1)
    fit = ti.quantifier(PLAIN, "acc").fit(train)
    assert "Threshold: 0.02, the event's share" in repr(fit)
    *_, lower, upper = fit.predict(new).row(0)
    assert 0.05 < lower < 0.2 < upper < 0.6
    with pytest.raises(ti.DataError, match="true positive rate 0, .* the tailor's threshold"):
        ti.quantifier(PLAIN.add_tailor(ti.tailor().adjust_probability_threshold(0.5)), "acc").fit(train)
    with pytest.warns(ti.TidyimbWarning, match="Counting predictions is biased"):
        ti.quantifier(PLAIN, "cc").fit(train).predict(new)


def test_close_rates_give_wide_limits():
    held = scores(flags(62, 100) + flags(450, 900), [0] * 100 + [1] * 900)
    assert fit_to_scores(held, "acc", 0.5).predict(scores(flags(560, 1000))).row(0)[3:] == pytest.approx(
        (0.1, 1), abs=0.1
    )


def test_rows_that_no_mix_explains_come_with_a_warning():
    held = scores(flags(90, 100) + flags(270, 900), [0] * 100 + [1] * 900)
    with pytest.warns(ti.TidyimbWarning, match="the share of 'a' would be -0.5"):
        assert fit_to_scores(held, "acc", 0.5).predict(scores(flags(0, 1000)))[".count"][0] == 0


@pytest.mark.parametrize("method", ["acc", "emq"])
def test_limits_cover_a_shifted_prevalence(method):
    def drawn(rng, events, rows):
        truth = (np.arange(rows) >= events).astype(int)
        p = 1 / (1 + np.exp(-rng.normal(0.75 - 1.5 * truth)))
        return scores(np.column_stack([p, 1 - p]), truth)

    covered, widths = [], []
    for rng in np.random.default_rng(1).spawn(50):
        fit = fit_to_scores(drawn(rng, 80, 800), method, calibration="logistic")
        for events in (20, 300):
            *_, lower, upper = fit.predict(drawn(rng, events, 1000)).row(0)
            covered.append(lower <= events / 1000 <= upper)
            widths.append(upper - lower)
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < 0.2


def test_unscored_rows_are_counted_and_widen_the_limits():
    fit = ti.quantifier(PLAIN).fit(TRAIN, HELD)
    gaps = NEW.head(125).with_columns(x1=pl.lit(None, pl.Float64))
    _, share, count, lower, upper = fit.predict(NEW).row(0)
    with pytest.warns(ti.TidyimbWarning, match="125 of 625 rows could not be scored: .*'x1'"):
        found = fit.predict(pl.concat([NEW, gaps])).row(0)
    assert found[1:] == pytest.approx((share, count * 1.25, lower * 0.8, upper * 0.8 + 0.2))
    with pytest.raises(ti.DataError, match="No row .* could be scored"):
        fit.predict(gaps.lazy())
    with pytest.raises(ti.DataError, match="no rows"):
        fit.predict(NEW.clear())


@ignore_warnings
@pytest.mark.parametrize("method", METHODS)
def test_lazy_frames_are_read_in_batches(method, monkeypatch):
    fit, sizes, original = ti.quantifier(PLAIN, method).fit(TRAIN, HELD), [], ti.WorkflowFit._scores
    expected = fit.predict(NEW.to_pandas())
    monkeypatch.setattr("tidyimb.quantify.fitted._BATCH_ROWS", 200)
    monkeypatch.setattr(ti.WorkflowFit, "_scores", lambda self, f: sizes.append(len(f)) or original(self, f))
    assert_same_values(fit.predict(NEW.lazy()), expected)
    assert sizes == [200, 200, 100]


@ignore_warnings
@pytest.mark.parametrize("method", METHODS)
def test_frequency_weights_equal_repeated_rows(method):
    counted = [frame.with_columns(n=pl.int_range(pl.len()) % 3) for frame in (TRAIN, HELD, NEW)]
    repeated = [frame[np.repeat(np.arange(len(frame)), frame["n"])].drop("n") for frame in counted]
    weighted = ti.quantifier(PLAIN.add_case_weights(ti.frequency_weights("n")), method).fit(*counted[:2])
    plain = ti.quantifier(PLAIN, method).fit(*repeated[:2])
    assert_same_values(weighted.predict(counted[2]), plain.predict(repeated[2]), rtol=1e-5)


@pytest.mark.parametrize("method", ["pcc", "acc", "emq"])
def test_the_fit_keeps_no_rows(method):
    train = simulated(1000, 9000)
    wf = ti.workflow(ti.recipe("y ~ .", train), ti.logistic_reg())
    assert len(pickle.dumps(ti.quantifier(wf, method).fit(train, simulated(1000, 9000, seed=1)))) < 15_000


def test_bad_requests():
    for request, message in [
        (lambda: ti.quantifier(PLAIN, "emx"), "Did you mean 'emq'"),
        (lambda: ti.quantifier(PLAIN, ti.tune()), "tune"),
        (lambda: ti.quantifier(PLAIN, level=95), "`level` must be"),
        (lambda: ti.quantifier(PLAIN.fit(TRAIN)), "has not been fitted"),
        (lambda: ti.quantifier(PLAIN).predict(NEW), r"Call fit\(\)"),
        (lambda: ti.quantifier(PLAIN).fit(TRAIN, TRAIN), "has not seen"),
        (lambda: ti.quantifier(ti.workflow("x1 ~ x2", ti.linear_reg())).fit(TRAIN), "is an amount"),
        (lambda: ti.quantifier(PLAIN).fit(TRAIN, HELD).predict(NEW.drop("x1").lazy()), "'x1'"),
    ]:
        with pytest.raises(ti.TidyimbError, match=message):
            request()


@given(st.integers(0, 10_000), st.integers(2, 5), st.integers(1, 60))
def test_no_class_can_raise_the_likelihood(seed, classes, rows):
    likelihoods = np.random.default_rng(seed).dirichlet(np.full(classes, 0.3), rows).round(2)
    shares = likeliest_mixture(likelihoods, np.ones(rows))
    assert (likelihoods / (likelihoods @ shares)[:, None]).mean(axis=0).max() == pytest.approx(1, abs=1e-6)


@given(st.integers(0, 10_000), st.integers(2, 5))
def test_an_exact_mixture_is_recovered(seed, classes):
    rng = np.random.default_rng(seed)
    columns, shares = rng.dirichlet(np.ones(classes), classes).T, rng.dirichlet(np.ones(classes))
    assert nearest_mixture(columns, columns @ shares) == pytest.approx(shares, abs=1e-8)


@ignore_warnings
def test_limits_allow_for_a_final_tree_that_differs_from_those_of_the_folds():
    wf, new, covered = ti.workflow("y ~ .", ti.decision_tree()), simulated(400, 1600, shift=1.3, seed=99), []
    for seed in range(30):
        with suppress(ti.DataError):  # a few trees are refused as no better than chance
            fit = ti.quantifier(wf, "acc", seed=seed).fit(simulated(50, 950, shift=1.3, seed=seed))
            *_, lower, upper = fit.predict(new).row(0)
            covered.append(lower <= 0.2 <= upper)
    assert sum(covered) >= 0.85 * len(covered) > 20
