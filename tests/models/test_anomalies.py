import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.ensemble import IsolationForest

import tidyimb as ti
from tests.helpers import score, simulated
from tidyimb.data.outcome import Classes
from tidyimb.models.anomaly.detector import Alarm
from tidyimb.models.anomaly.isolation import IsolationTrees

SPECS = [ti.isolation_forest(trees=20, seed=1), ti.aakr(seed=1), ti.aann(epochs=10, seed=1)]
each_detector = pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
each_rebuilder = pytest.mark.parametrize("spec", SPECS[1:], ids=lambda spec: spec.name)

DATA = simulated(200, 20, columns=3, shift=3)
NORMAL = DATA.filter(y="a")


def sensors(rows, seed=0):
    """Five readings of one quantity, in different units."""
    rng = np.random.default_rng(seed)
    readings = rng.uniform(-1, 1, (rows, 1)) + rng.normal(0, 0.03, (rows, 5))
    return pl.DataFrame(readings * [1, 10, 100, 1e3, 1e4], list("abcde")).with_columns(y=False)


@each_detector
class TestEveryDetector:
    def test_the_false_alarm_rate_holds_on_new_rows(self, spec):
        # With many columns, a row that a detector has learned from looks far more normal than a new one.
        train, test = (simulated(4_000, 40, columns=12, seed=seed) for seed in (0, 1))
        for given_rate, rate in ((None, 0.05), (0.2, 0.2)):
            fit = spec.set_args(false_alarm_rate=given_rate).fit("y ~ .", train)
            assert (fit.predict(test.filter(y="a"))[".pred_class"] == "b").mean() == pytest.approx(
                rate, abs=0.03
            )

    def test_the_probability_rises_strictly_with_the_score(self, spec):
        far = DATA.head(6).with_columns(x1=10.0 ** np.arange(1, 7))
        rows = spec.fit("y ~ .", DATA).augment(pl.concat([DATA, far]))
        assert rows[".pred_score"].rank().equals(rows[".pred_b"].rank())
        assert score(ti.roc_auc(rows, "y", ".pred_score")) == score(ti.roc_auc(rows, "y")) > 0.9

    def test_the_predictors_of_events_are_never_used(self, spec):
        moved = DATA.with_columns(x1=pl.when(y="b").then(1e6).otherwise("x1"))
        assert spec.fit("y ~ .", moved).augment(DATA).equals(spec.fit("y ~ .", DATA).augment(DATA))

    def test_equal_rows_are_not_all_flagged(self, spec):
        same = NORMAL.with_columns(x1=1.0, x2=0.1, x3=0.0)
        assert (spec.fit("y ~ .", same, event="b").predict(same)[".pred_class"] == "a").all()

    def test_an_absurd_value_is_scored_and_a_missing_one_is_not(self, spec):
        with pytest.warns(ti.TidyimbWarning, match="1 of 2 rows"):
            rows = spec.fit("y ~ .", DATA).augment(DATA.head(2).with_columns(x1=pl.Series([1e308, None])))
        assert rows[".pred_score"].is_finite().to_list() == [True, None]


class TestTheAlarm:
    def test_by_hand(self):
        alarm = Alarm.learn(np.arange(1.0, 20), 0.1)  # a new score exceeds the 18th of 19 with chance 2 / 20
        assert alarm.probability(np.array([10, 18, 26])) == pytest.approx([0.1, 0.5, 0.9])

    @given(st.lists(st.integers(0, 1000), min_size=1), st.floats(0.001, 0.499))
    def test_it_is_a_rising_probability_whatever_the_normal_scores(self, scores, rate):
        p = Alarm.learn(np.array(scores) / 100, rate).probability(np.arange(2000) / 100)
        assert 0 < p[0] < 0.5 < p[-1] < 1
        assert (np.diff(p) > 0).all()

    def test_a_sampler_does_not_move_it(self):
        train, test = (simulated(3_000, 300, columns=6, seed=seed) for seed in (0, 1))
        fit = ti.workflow(ti.recipe("y ~ .").step_nearmiss(), ti.aakr(seed=1)).fit(train)
        assert (fit.predict(test.filter(y="a"))[".pred_class"] == "b").mean() == pytest.approx(0.05, abs=0.03)

    def test_an_engine_that_is_given_no_holdout_cuts_its_own(self):
        x, new = np.random.default_rng(0).normal(size=(2, 2_000, 8))
        problem = ti.Problem(x, np.zeros(2_000), list("abcdefgh"), Classes("y", ("a", "b"), "b"), (0,) * 8)
        p = ti.aakr()._backend.fit(problem, ti.aakr()._all_arguments).predict(new)[:, 1]
        assert (p >= 0.5).mean() == pytest.approx(0.05, abs=0.03)

    def test_too_few_rows_for_the_rate(self):
        with pytest.warns(ti.TidyimbWarning, match="only 50 normal rows.*near 0.02 rather than 0.001"):
            ti.aakr(false_alarm_rate=0.001).fit("y ~ .", DATA)


class TestWithoutEvents:
    @pytest.mark.parametrize(
        ("label", "options", "event", "normal"),
        [
            (pl.lit(0), {}, "1", "0"),
            (pl.lit(0.0), {"event": -1}, "-1", "0"),
            (pl.lit(1), {"event": 0}, "0", "1"),
            (pl.lit(False), {}, "True", "False"),
            (pl.lit("ok"), {"event": "fault"}, "fault", "ok"),
            (pl.lit("ok", pl.Enum(["fault", "ok"])), {}, "fault", "ok"),
            (pl.lit("ok", pl.Enum(["ok", "fault"])), {"event_level": "second"}, "fault", "ok"),
        ],
    )
    def test_the_event_is_known(self, label, options, event, normal):
        flow = ti.workflow(ti.recipe("y ~ .").step_normalize(), ti.aakr(), **options)
        rows = flow.fit(NORMAL.with_columns(y=label)).augment(DATA)
        assert rows.columns[1:3] == [f".pred_{event}", f".pred_{normal}"]
        assert (rows.filter(y="b")[".pred_class"] == event).all()

    @pytest.mark.parametrize(
        ("label", "options", "message"),
        [
            (pl.lit("ok"), {}, "Every row of 'y' is 'ok'. Name the class to flag"),
            (pl.lit("ok"), {"event": "OK"}, "differ only in case"),
            (pl.lit("ok"), {"event": "ok"}, "none is normal"),
            (pl.lit(1), {}, "none is normal"),
            (pl.lit("ok", pl.Enum(["ok", "fault"])), {}, "none is normal"),
            (pl.lit("ok", pl.Enum(["ok", "fault"])), {"event": "falt"}, "Did you mean 'fault'"),
        ],
    )
    def test_the_event_is_unclear(self, label, options, message):
        with pytest.raises(ti.DataError, match=message):
            ti.aakr().fit("y ~ .", NORMAL.with_columns(y=label), **options)

    def test_other_models_still_need_events(self):
        with pytest.raises(ti.DataError, match="at least two classes"):
            ti.logistic_reg().fit("y ~ .", NORMAL, event="b")


@each_rebuilder
class TestResiduals:
    def test_they_point_at_the_reading_that_disagrees(self, spec):
        fit = spec.set_args(**{"hidden_units": 1, "epochs": 30} if spec.name == "aann" else {}).fit(
            "y ~ .", sensors(600)
        )
        drifted = sensors(50, seed=1).with_columns(pl.col("c") - 60)
        residuals, rows = fit.predict(drifted, "residuals"), fit.augment(drifted)
        assert residuals.columns == [f".resid_{name}" for name in "abcde"]
        assert (np.abs(residuals.to_numpy()).argmax(axis=1) == 2).all()
        assert (residuals[".resid_c"] < 0).all()
        assert (rows[".pred_class"] == "True").all()
        assert rows[".pred_score"].to_numpy() == pytest.approx(
            np.sqrt((residuals.to_numpy() ** 2).mean(axis=1))
        )

    def test_a_change_in_a_column_that_never_varied_is_flagged(self, spec):
        fit = spec.fit("y ~ .", DATA.with_columns(valve=0.0))
        assert (fit.predict(NORMAL.with_columns(valve=1.0))[".pred_class"] == "b").all()


@pytest.mark.parametrize("sample_size", [2, 3, 256])
def test_isolation_scores_are_scikit_learns(sample_size):
    x, new = np.random.default_rng(0).normal(size=(2, 4_000, 4)).round(1)
    forest = IsolationForest(n_estimators=20, max_samples=sample_size, random_state=0).fit(x)
    trees = IsolationTrees.of([estimator.tree_ for estimator in forest.estimators_])
    assert trees.scores(new) == pytest.approx(-forest.score_samples(new), rel=1e-12)


@pytest.mark.parametrize("sample_size", [3, 100, 1_000])
def test_isolation_trees_grow_as_scikit_learns(sample_size):
    x, new = np.random.default_rng(0).normal(size=(2, 1_500, 4))
    x[:, 0], x[:, 1] = 0, x[:, 1] > 1
    peer = IsolationForest(n_estimators=200, max_samples=sample_size, random_state=0).fit(x)
    trees = ti.isolation_forest()._backend.learn(x, {"trees": 200, "sample_size": sample_size}, 0)
    assert trees.depth == max(estimator.tree_.max_depth for estimator in peer.estimators_)
    assert np.abs(trees.scores(new) + peer.score_samples(new)).mean() < 0.015


@pytest.mark.parametrize("bandwidth", [0.7, 0.03])  # with the second, few rows count
def test_aakr_is_the_kernel_weighted_mean(bandwidth):
    x, new = np.random.default_rng(0).normal(size=(2, 1_200, 3))
    x[:50], new[0] = x[0], 1e4
    weights = softmax(-cdist(new, x, "sqeuclidean") / (2 * bandwidth**2), axis=1)
    found = ti.aakr()._backend.learn(x, {"bandwidth": bandwidth}, 0).reconstruct(new)
    assert found == pytest.approx(weights @ x)


@pytest.mark.parametrize("spec", [SPECS[0], ti.aakr(sample_size=300), SPECS[2]], ids=lambda spec: spec.name)
def test_a_fit_does_not_grow_with_the_rows(spec):
    small, large = (len(pickle.dumps(spec.fit("y ~ .", simulated(n, 20)))) for n in (500, 12_000))
    assert large < 1.3 * small


def test_a_network_without_a_narrow_layer_is_warned_of():
    with pytest.warns(ti.TidyimbWarning, match="No hidden layer is narrower than the 3 columns"):
        ti.aann(hidden_units=[8, 3, 8], epochs=1).fit("y ~ .", DATA)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (simulated(50, 20, 10), "3 classes.*Merge them"),
        (simulated(3, 2), "'a' has 2 usable rows to learn from"),
        (DATA.with_columns(pl.col("y").replace("b", "score")), "would clash with '.pred_score'"),
    ],
)
def test_unsuitable_outcomes(data, message):
    with pytest.raises(ti.DataError, match=message):
        ti.aakr().fit("y ~ .", data)
