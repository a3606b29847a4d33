"""What all the tree models share."""

import pickle
from functools import cache

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import from_r, ignore_warnings, score, simulated, with_xgboost_3_2

EVERY_TREE_MODEL = {
    "decision_tree": ti.decision_tree(),
    "bag_tree": ti.bag_tree(seed=1),
    **{
        engine: ti.rand_forest(engine=engine, trees=10, seed=1)
        for engine in ("ranger", "randomForest", "xgboost")
    },
    "boost_tree": ti.boost_tree(seed=1),
}
every_tree_model = pytest.mark.parametrize("spec", EVERY_TREE_MODEL.values(), ids=EVERY_TREE_MODEL)


@cache
def bundled(name):
    outcome = {"two_class_dat": "Class", "credit_data": "Status", "hpc_data": "class"}[name]
    return getattr(ti.datasets, name)().rename({outcome: "y"}).drop_nulls()


def mean_auc(spec, name, seeds):
    data = bundled(name)
    is_test = np.arange(1, data.height + 1) % 4 == 0
    fits = (
        spec.set_args(seed=seed).fit("y ~ .", data.filter(~is_test), event_level="first") for seed in seeds
    )
    return np.mean([score(ti.roc_auc(fit.augment(data.filter(is_test)), "y")) for fit in fits])


def first_rows(spec, formula="y ~ .", data=None, *, weighted=False):
    data = bundled("two_class_dat") if data is None else data
    rows = data.with_columns(w=pl.int_range(1, pl.len() + 1) % 3 + 1) if weighted else data
    fit = spec.fit(formula, rows, case_weights="w" if weighted else None)
    return fit.predict(data.head(150), "prob" if fit.classes else "numeric").to_series().to_numpy()


def event_chance(spec, train, new, **arguments):
    return spec.fit("y ~ .", train, **arguments).predict(new, "prob").to_series().to_numpy()


def leaves(fit):
    return fit.glance()["leaves"].item()


@ignore_warnings
@pytest.mark.parametrize("name", ["two_class_dat", "credit_data"])
@pytest.mark.parametrize(
    ("model", "spec", "seeds"),
    [
        ("ranger_40", ti.rand_forest(trees=40), 3),
        ("ranger_40", ti.rand_forest(engine="xgboost", trees=40), 3),
        ("randomForest_40", ti.rand_forest(engine="randomForest", trees=40), 3),
        ("boost_tree", ti.boost_tree(), 1),
        ("decision_tree", ti.decision_tree(), 1),
    ],
    ids=["ranger", "xgboost", "randomForest", "boost_tree", "decision_tree"],
)
def test_auc_is_near_rs(name, model, spec, seeds):
    assert mean_auc(spec, name, range(seeds)) == pytest.approx(from_r("trees")["auc"][name][model], abs=0.02)


@ignore_warnings
@pytest.mark.parametrize(
    ("case", "spec", "how"),
    [
        ("default", ti.boost_tree(), {}),
        ("tuned", ti.boost_tree(trees=25, min_n=4, tree_depth=3, learn_rate=0.1, loss_reduction=0.5), {}),
        ("scale_pos_weight", ti.boost_tree().set_engine("xgboost", scale_pos_weight=5, lambda_=3), {}),
        ("weighted", ti.boost_tree(), {"weighted": True}),
        ("regression", ti.boost_tree(), {"formula": "A ~ B + y"}),
        ("multiclass", ti.boost_tree().set_args(nthread=1), {"data": bundled("hpc_data")}),
    ],
)
@with_xgboost_3_2
def test_boosting_predicts_as_r_does(case, spec, how):
    assert first_rows(spec, **how) == pytest.approx(from_r("trees")["xgboost"][case], abs=1e-5)


def test_a_forest_has_rangers_size_and_importances():
    expected, data = from_r("trees")["ranger"], bundled("two_class_dat")
    for kind in ("impurity", "permutation"):
        fit = ti.rand_forest(trees=100).set_engine("ranger", importance=kind).fit("y ~ .", data)
        assert fit.extract_fit_engine().importance() == pytest.approx(expected[kind], rel=0.15)
    assert 2 * leaves(fit) / 100 - 1 == pytest.approx(expected["nodes"], rel=0.1)


@every_tree_model
@pytest.mark.parametrize(("shift", "scale"), [(1.7e9, 1), (0, 1e-12), (0, 1e200)])
def test_a_column_that_float32_cannot_hold_still_predicts(spec, shift, scale):
    data = simulated(60, 40, columns=1, shift=8).with_columns(pl.col("x1") * scale + shift)
    assert score(ti.accuracy(spec.fit("y ~ .", data).augment(data), "y")) > 0.95


@every_tree_model
def test_importance_finds_the_column_that_matters(spec):
    data = simulated(150, 50, columns=1, shift=4).with_columns(noise=np.random.default_rng(5).random(200))
    signal, noise = spec.fit("y ~ .", data).extract_fit_engine().importance()
    assert signal > 3 * noise >= 0


@every_tree_model
def test_a_fit_does_not_grow_with_the_rows(spec):
    small, large = (len(pickle.dumps(spec.fit("y ~ .", simulated(n, n, shift=20)))) for n in (120, 3000))
    assert large < 2 * small


@ignore_warnings
@every_tree_model
def test_awkward_values_raise_nothing(spec):
    data = simulated(30, 20).with_columns(x2=pl.Series([1e300, -1e300] * 2 + [*range(46)], dtype=pl.Float64))
    if spec._backend.missing == "allow":
        data = data.with_columns(
            empty=pl.lit(None, pl.Float64), g=pl.Series(["u", "v", "w", None, None] * 10)
        )
    assert np.isfinite(event_chance(spec, data, data)).all()
    constant = spec.set_mode("regression").fit("y ~ .", data.with_columns(y=2.5))
    assert constant.predict(data)[".pred"].to_numpy() == pytest.approx(2.5)
