"""Random forests. Their agreement with R is in test_trees.py."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import arrays, score, simulated


def chance_of_b(spec, train, new, **arguments):
    return spec.fit("y ~ .", train, **arguments).predict(new, "prob")[".pred_b"].to_numpy()


def trees_of(spec, data):
    return spec.fit("y ~ .", data).extract_fit_engine().trees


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


@pytest.mark.parametrize(("min_n", "nodes"), [(19, 3), (20, 1)])
@pytest.mark.filterwarnings("ignore:No tree could make a split")
def test_a_node_is_split_only_if_larger_than_min_n(min_n, nodes):
    spec = ti.rand_forest(trees=1, min_n=min_n).set_engine("ranger", replace=False, sample_fraction=1)
    assert trees_of(spec, simulated(12, 8, shift=20))[0].node_count == nodes


def test_a_small_tree_counts_a_row_as_often_as_it_was_drawn():
    for tree in trees_of(ti.rand_forest(trees=20, min_n=10).set_args(min_bucket=3), simulated(150, 50)):
        assert tree.weighted_n_node_samples[0] == 200
        assert tree.weighted_n_node_samples[tree.feature >= 0].min() > 10
        assert tree.weighted_n_node_samples.min() >= 3


@pytest.mark.parametrize("rows", [2, 1_500, 20_000])
def test_the_forest_is_the_mean_of_its_trees_row_by_row(rows):
    x, _ = arrays(new := simulated(rows - 1, 1, seed=1))
    x = np.array(x, np.float32, order="C")
    x[::7, 0] = np.nan
    fit = ti.rand_forest(trees=12).fit("y ~ .", simulated(150, 50))
    wanted = np.mean([tree.predict(x)[:, 0] for tree in fit.extract_fit_engine().trees], axis=0).ravel()
    found = fit.predict(new.with_columns(x1=x[:, 0]), "prob")[f".pred_{fit.classes[1]}"]
    assert found.to_numpy() == pytest.approx(wanted)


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


def test_a_balanced_tree_sees_equally_many_rows_of_each_class():
    for tree in trees_of(ti.balanced_rand_forest(trees=5), simulated(200, 12, 50)):
        assert tree.weighted_n_node_samples[0] == 36
        assert tree.value[0, :, 0] == pytest.approx(1 / 3)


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
        ({"num_threads": 0}, "`num_threads` must be"),
        ({"replace": False, "sample_fraction": 1}, "Case weights.*do nothing"),
    ],
)
def test_bad_engine_arguments_are_refused(arguments, message):
    with pytest.raises(ti.ArgumentError, match=message):
        ti.rand_forest().set_engine("ranger", **arguments).fit(
            "y ~ .", simulated(20, 10), case_weights={"b": 2}
        )


@pytest.mark.parametrize("case_weights", [None, {"b": 3}])
def test_merging_copies_leaves_the_forest_as_it_was(monkeypatch, case_weights):
    data = simulated(2000, 1000).with_columns(pl.col("x1", "x2").round())
    spec = ti.rand_forest(trees=10, mtry=2, seed=1).set_args(min_bucket=3)
    merged = chance_of_b(spec, data, data, case_weights=case_weights)
    assert trees_of(spec, data)[0].n_node_samples[0] < 1000
    assert trees_of(spec, data)[0].weighted_n_node_samples[0] == 3000
    monkeypatch.setattr("tidyimb.models.trees.forest.has_duplicate_rows", lambda *_: False)
    assert merged == pytest.approx(chance_of_b(spec, data, data, case_weights=case_weights))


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
