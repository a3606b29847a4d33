"""Random forests. Their agreement with R is in test_trees.py."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import arrays, score, simulated
from tidyimb.data.outcome import Classes, NumericOutcome
from tidyimb.models.trees.growing import RankedRows


def chance_of_b(spec, train, new, **arguments):
    return spec.fit("y ~ .", train, **arguments).predict(new, "prob")[".pred_b"].to_numpy()


def trees_of(spec, data):
    return spec.fit("y ~ .", data).extract_fit_engine().trees


def on_every_row(**arguments):
    """One tree that sees each row once, and tries each column."""
    return ti.rand_forest(trees=1, mtry=2, seed=1).set_args(replace=False, sample_fraction=1, **arguments)


@pytest.mark.parametrize(
    ("spec", "argument"),
    [
        (ti.rand_forest(trees=8), "num_threads"),
        (ti.rand_forest(engine="xgboost", trees=2).set_args(max_depth=3), "nthread"),
        (ti.boost_tree(trees=2, tree_depth=3, mtry=1, sample_size=0.7), "nthread"),
    ],
)
def test_threads_change_no_bit(spec, argument):
    data = simulated(2500, 500)
    one, two = (
        chance_of_b(spec.set_args(seed=1, **{argument: n}), data, data, case_weights={"b": 1.7})
        for n in (1, 2)
    )
    assert one.tolist() == two.tolist()


@pytest.mark.parametrize("engine", ["ranger", "xgboost"])
def test_a_row_gets_the_same_score_in_any_batch(engine):
    data = simulated(150, 50)
    fit = ti.rand_forest(engine=engine, trees=20).fit("y ~ .", data)
    assert fit.predict(pl.concat([data] * 200), "prob").equals(pl.concat([fit.predict(data, "prob")] * 200))


def test_there_are_500_trees_by_default():
    assert len(trees_of(ti.rand_forest(), simulated(8, 4))) == 500


@pytest.mark.parametrize(("min_n", "leaves"), [(19, 2), (20, 1)])
@pytest.mark.filterwarnings("ignore:No tree could make a split")
def test_a_node_is_split_only_if_larger_than_min_n(min_n, leaves):
    assert len(trees_of(on_every_row(min_n=min_n), simulated(12, 8, shift=20)).values) == leaves


def one_tree(x, y, drawn, classes, **rules):
    from tidyimb.numerics.trees.grower import Rules

    outcome = Classes("y", tuple("abcde"[:classes]), "a") if classes else NumericOutcome("y")
    rows = RankedRows.of(ti.Problem(np.asfortranarray(x), y, [], outcome, (0,) * x.shape[1]), "ignore")
    rules = {
        "mtry": x.shape[1],
        "largest_leaf": 1,
        "smallest_leaf": 1,
        "depth": 99,
        "random_cuts": False,
    } | rules
    grown = rows.grow(Rules(classes=classes, **rules), lambda _: drawn, 1, seed=1)
    return lambda new: rows.targets.decode(grown.trees.mean(new)), grown.importances[0]


@given(st.integers(0, 1000), st.sampled_from([0, 2, 4]), st.booleans(), st.integers(1, 12))
def test_a_stump_is_scikit_learns_on_the_repeated_rows(seed, classes, has_gaps, smallest_leaf):
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    random = np.random.default_rng(seed)
    x = random.normal(size=(150, 3)).round(seed % 3).astype(np.float32).astype(np.float64)
    y = x[:, 0] + random.normal(size=150)
    y = np.digitize(y, [-1, 0, 1][: classes - 1]) * 1.0 if classes else y
    x[(random.random(x.shape) < 0.2) & has_gaps] = np.nan
    drawn = random.integers(150, size=150)
    predict, gains = one_tree(x, y, drawn, classes, depth=1, smallest_leaf=smallest_leaf)
    learner = DecisionTreeClassifier if classes else DecisionTreeRegressor
    peer = learner(max_depth=1, min_samples_leaf=smallest_leaf).fit(x[drawn], y[drawn]).tree_
    impurity = peer.impurity * peer.n_node_samples
    assert gains.sum() == pytest.approx(impurity[0] - impurity[1:].sum())  # cuts may tie, and gains cannot
    truth = np.eye(classes)[y[drawn].astype(int)] if classes else y[drawn]
    assert ((predict(x[drawn]) - truth) ** 2).sum() == pytest.approx(impurity[1:].sum())


@pytest.mark.parametrize("largest_leaf", [1, 10, 40])
def test_a_deep_tree_is_scikit_learns_on_the_repeated_rows(largest_leaf):
    from sklearn.tree import DecisionTreeRegressor

    random = np.random.default_rng(0)
    x, drawn = (
        random.normal(size=(900, 3)).astype(np.float32).astype(np.float64),
        random.integers(900, size=900),
    )
    y = x[:, 0] * x[:, 1] + random.normal(size=900)
    peer = DecisionTreeRegressor(min_samples_split=largest_leaf + 1).fit(x[drawn], y[drawn])
    assert one_tree(x, y, drawn, 0, largest_leaf=largest_leaf)[0](x[drawn]) == pytest.approx(
        peer.predict(x[drawn])
    )


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("random_cuts", [False, True])
def test_values_that_share_a_bin_are_told_apart_further_down(classes, random_cuts):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(20_000, 1)), random.integers(classes or 9, size=20_000) * 1.0
    x[:5], y[:5] = np.nan, 1
    predict, _ = one_tree(x, y, np.arange(20_000), classes, depth=20_000, random_cuts=random_cuts)
    assert (predict(x).argmax(axis=1) if classes else predict(x)) == pytest.approx(y, abs=1e-9)


@pytest.mark.parametrize("outlier", [1e20, 1e200])
def test_an_outlier_spoils_only_its_own_leaf(outlier):
    data = pl.DataFrame({"x": np.arange(200.0), "z": 0, "y": [*np.arange(199) / 20, outlier]})
    fit = on_every_row(min_n=1, importance="permutation").fit("y ~ .", data)
    assert fit.predict(data)[".pred"].to_numpy() == pytest.approx(data["y"].to_numpy())


def test_a_cut_is_midway_and_a_gap_follows_the_larger_side():
    data = pl.DataFrame({"x": [2.0] * 10 + [4.0] * 20, "z": 0, "y": ["a"] * 10 + ["b"] * 20})
    new = pl.DataFrame({"x": [3.0, 3.0001, None], "z": 0})
    assert chance_of_b(on_every_row(), data, new).tolist() == [0, 1, 1]


def test_a_node_stops_if_the_columns_that_it_tries_are_constant():
    data = pl.DataFrame(np.zeros((40, 3))).with_columns(x=np.arange(40), y=np.repeat(["a", "b"], 20))
    trees = trees_of(ti.rand_forest(trees=400, mtry=1, seed=1), data)
    assert len(trees.splits) / 400 == pytest.approx(1 / 4, abs=0.07)


def test_extra_trees_cut_evenly_between_the_least_and_the_greatest_value():
    data = pl.DataFrame({"x": [0.0, 1.0, 10.0] * 20, "y": list("aab") * 20})
    spec = ti.rand_forest(trees=500, seed=1).set_args(splitrule="extratrees", max_depth=1)
    assert np.quantile(trees_of(spec, data).thresholds, [0.1, 0.5, 0.9]) == pytest.approx([1, 5, 9], abs=0.6)


def test_extra_trees_draw_sets_of_levels():
    """Of the seven ways to part four levels, one sets p and r against the others. No cut in their order does."""
    data = pl.DataFrame({"g": list("pqrs") * 30, "y": list("abab") * 30})
    spec = on_every_row(splitrule="extratrees", max_depth=1).set_args(trees=1400, mtry=1)
    for rule, share in (("partition", 1 / 7), ("ignore", 0)):
        leaves = trees_of(spec.set_args(respect_unordered_factors=rule), data).values.reshape(-1, 2)
        assert np.mean(np.ptp(leaves, axis=1) == 1) == pytest.approx(share, abs=0.03)


def test_sets_of_levels_send_each_row_where_it_was_grown(tmp_path):
    random = np.random.default_rng(0)
    g, h, y = random.integers(53, size=900), random.integers(5, size=900), random.integers(3, size=(53, 5))
    data = (
        pl.DataFrame({"g": g, "h": h, "y": y[g, h]})
        .cast(pl.String)
        .with_columns(pl.col("h").replace("0", None))
    )
    spec = on_every_row(splitrule="extratrees", min_n=1, importance="permutation").set_args(trees=20)
    ti.save(spec.fit("y ~ .", data), tmp_path / "fit")
    assert ti.load(tmp_path / "fit").predict(data, "prob")[".pred_1"].to_numpy() == pytest.approx(
        1.0 * (y[g, h] == 1)
    )


@pytest.mark.filterwarnings("ignore:No tree could make a split")
def test_weights_are_chances_of_being_drawn():
    data = simulated(180, 20).with_columns(x1=0, x2=0)
    found = chance_of_b(ti.rand_forest(trees=50), data, data.head(1), case_weights={"b": 9})
    assert found == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("counts", [(70, 30), (60, 20, 20)])
@pytest.mark.filterwarnings("ignore:No tree could make a split")
def test_random_forest_gives_shares_of_votes(counts):
    data = simulated(*counts).with_columns(x1=0, x2=0)
    assert chance_of_b(ti.rand_forest(engine="randomForest", trees=10), data, data.head(1)) == pytest.approx(
        0
    )


def test_ordering_the_levels_lets_one_cut_find_a_set_of_them():
    data = pl.DataFrame({"g": list("pqrs") * 30, "y": list("abab") * 30})
    spec = ti.rand_forest(trees=5).set_engine("ranger", max_depth=1)
    assert chance_of_b(spec.set_args(respect_unordered_factors="order"), data, data[:4]).tolist() == [
        0,
        1,
        0,
        1,
    ]
    assert chance_of_b(spec, data, data[:4]).tolist() != [0, 1, 0, 1]


@pytest.mark.filterwarnings("ignore:No tree could make a split")
def test_a_balanced_tree_sees_equally_many_rows_of_each_class():
    data = simulated(200, 12, 50)
    assert trees_of(ti.balanced_rand_forest(trees=5, min_n=36), data).values == pytest.approx(1 / 3)
    assert len(trees_of(ti.balanced_rand_forest(trees=5, min_n=35), data).splits) == 5


def test_the_balanced_forest_agrees_with_imbalanced_learns():
    from imblearn.ensemble import BalancedRandomForestClassifier

    train, new = simulated(570, 30, columns=4), simulated(380, 20, columns=4, seed=1)
    peer = BalancedRandomForestClassifier(100, random_state=1).fit(*arrays(train))
    expected = peer.predict_proba(arrays(new)[0])[:, 1]
    found = chance_of_b(ti.balanced_rand_forest(trees=100), train, new)
    assert found.mean() == pytest.approx(expected.mean(), abs=0.02)
    assert np.abs(found - expected).mean() < 0.05


def test_smote_on_pure_noise_gives_a_forest_no_skill():
    workflow = ti.workflow(ti.recipe("y ~ .").step_smote(), ti.rand_forest(trees=20))
    data, fold = simulated(285, 15, columns=5, shift=0).sort("y"), np.arange(300) % 3
    rows = pl.concat(workflow.fit(data.filter(fold != k)).augment(data.filter(fold == k)) for k in range(3))
    assert score(ti.roc_auc(rows, "y")) == pytest.approx(0.5, abs=0.15)


def test_too_large_an_mtry_is_lowered_with_a_warning():
    with pytest.warns(ti.TidyimbWarning, match="mtry=5 is more than the 2 predictors"):
        ti.rand_forest(mtry=5, trees=2).fit("y ~ .", simulated(20, 10))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"importance": "impurty"}, "Did you mean 'impurity'"),
        ({"respect_unordered_factors": "partition"}, "only for extra trees"),
        ({"num_threads": 0}, "`num_threads` must be"),
        ({"replace": False, "sample_fraction": 1}, "Case weights.*do nothing"),
    ],
)
def test_bad_engine_arguments_are_refused(arguments, message):
    with pytest.raises(ti.ArgumentError, match=message):
        ti.rand_forest().set_engine("ranger", **arguments).fit(
            "y ~ .", simulated(20, 10), case_weights={"b": 2}
        )


@pytest.mark.parametrize("spec", [ti.rand_forest(trees=1000), ti.bag_tree().set_args(times=1000)])
def test_trees_that_would_not_fit_in_memory_are_refused_after_the_first(monkeypatch, spec):
    monkeypatch.setattr("tidyimb.core.limits.MAX_CELLS", 50_000)
    with pytest.raises(ti.TidyimbError, match="fewer trees"):
        spec.fit("y ~ .", simulated(200, 100))


@pytest.mark.parametrize("spec", [ti.rand_forest(), ti.decision_tree(), ti.boost_tree()])
def test_an_identifier_as_the_outcome_is_refused(monkeypatch, spec):
    monkeypatch.setattr("tidyimb.core.limits.MAX_CELLS", 50_000)
    data = simulated(200, 100).with_columns(y=pl.int_range(300).cast(pl.String))
    with pytest.raises(ti.TidyimbError, match="really a class"):
        spec.fit("y ~ .", data)
