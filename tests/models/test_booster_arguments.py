"""Constraints and the libraries' own arguments for both boosters, and xgboost's categories and devices."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated, with_levels_and_gaps
from tests.persist.cases import edit_records
from tidyimb.port import port_script
from tidyimb.testing import check_engine

BOOSTERS = {
    "xgboost": ti.boost_tree(trees=8, seed=1),
    "categories": ti.boost_tree(trees=8, seed=1).set_args(enable_categorical=True),
    "lightgbm": ti.boost_tree(engine="lightgbm", trees=8, min_n=5, seed=1),
}
every_booster = pytest.mark.parametrize("spec", BOOSTERS.values(), ids=BOOSTERS)


def values(fit, rows):
    return fit.predict(rows, "prob" if fit.classes else "numeric").to_series().to_numpy()


@every_booster
@pytest.mark.parametrize(("event", "levels"), [("a", 4), ("b", 120), (None, 4)])  # 120 dummies are sparse
def test_a_monotone_constraint_moves_the_event_one_way(spec, event, levels):
    data = with_levels_and_gaps(500, levels, 2 if event else 0).select("g", "x1", "y", **{"my x": "x2"})
    grid = data.head(15).drop("my x").join(pl.DataFrame({"my x": np.linspace(-3, 3, 40)}), how="cross")

    def steps(sign):
        fit = spec.set_args(monotone_constraints={"my x": sign}).fit("y ~ .", data, event=event)
        return np.diff(values(fit, grid).reshape(15, 40))

    assert steps(0).min() < 0 < steps(0).max()
    assert steps(1).min() == 0 < steps(1).max()
    assert steps(-1).min() < 0 == steps(-1).max()


@every_booster
def test_a_boolean_can_be_constrained_after_a_recipe(spec):
    data = with_levels_and_gaps(300, 3, 0).select("y", "x2", flag=pl.col("x1").fill_null(0) > 0)
    recipe = ti.recipe("y ~ .").step_normalize("x2")
    for sign in (1, -1):
        fit = ti.workflow(recipe, spec.set_args(monotone_constraints={"flag": sign})).fit(data)
        rise = values(fit, data.with_columns(flag=True)) - values(fit, data.with_columns(flag=False))
        assert rise.min() >= 0 and rise.mean() > 0.1 if sign == 1 else rise.max() <= 0


@every_booster
def test_predictors_outside_a_group_act_alone(spec):
    data = simulated(400, columns=3).with_columns(
        y=pl.col("x1") * (pl.col("x2") + pl.col("x3")) + pl.col("x3")
    )

    def contrast(fit, other):
        at = [values(fit, data.with_columns(x1=a, **{other: b})) for a in (-1, 1) for b in (-1, 1)]
        return np.abs(at[0] - at[1] - at[2] + at[3]).max()

    fit = spec.set_args(interaction_constraints=[["x1", "x2"]], learn_rate=0.6).fit("y ~ .", data)
    assert contrast(fit, "x3") < 1e-5 < 0.1 < contrast(fit, "x2")
    assert np.ptp(values(fit, data.with_columns(x1=0, x2=0))) > 0.1


@every_booster
@pytest.mark.parametrize(
    ("arguments", "classes", "message"),
    [
        ({"monotone_constraints": {"x11": 1}}, 2, "names 'x11'.*Did you mean 'x1'"),
        ({"monotone_constraints": {"g": 1}}, 2, "names 'g'.*(nominal|dummies)"),
        ({"monotone_constraints": [1, 0, 0]}, 2, "by name"),
        ({"monotone_constraints": {"x1": 2}}, 2, "1 to rise"),
        ({"monotone_constraints": {"x1": 1}}, 3, "needs two classes or a number"),
        ({"interaction_constraints": ["x1", "x2"]}, 2, "must be lists"),
        ({"max_leafs": 3}, 2, "Did you mean 'max_leaves'"),
        ({"learning_rate": 0.1}, 2, r"boost_tree\(learn_rate="),
        ({"model_out": "model.txt"}, 2, "read or write a file"),
        ({"is_unbalance": True}, 2, "add_case_weights"),
    ],
)
def test_bad_arguments_are_refused(spec, arguments, classes, message):
    with pytest.raises(ti.ArgumentError, match=message):
        spec.set_args(**arguments).fit("y ~ .", with_levels_and_gaps(60, 3, classes))


def test_set_engine_refuses_at_once_and_nothing_is_both_taken_and_refused():
    with pytest.raises(ti.ArgumentError, match="over a network"):
        ti.boost_tree().set_engine("lightgbm", num_machines=2)
    for engine in type(ti.boost_tree()).engines.values():
        assert not {*engine.arguments, *ti.boost_tree()._arguments} & set(engine.refusals)


@ignore_warnings
@pytest.mark.parametrize("name", ["categories", "lightgbm"])
def test_the_ends_of_each_default_range_can_be_fitted(name):
    data, spec = with_levels_and_gaps(100, 6, 2), BOOSTERS[name].set_args(trees=2)
    for argument, parameter in spec._backend.parameters({}, "classification").items():
        for value in parameter.finalize(3).from_unit(np.array([0, 1])):
            assert np.isfinite(values(spec.set_args(**{argument: value}).fit("y ~ .", data), data)).all()


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.sampled_from([0, 2, 3]), st.sampled_from([3, 40]), st.sampled_from([1, 2]), st.integers(0, 99))
def test_xgboosts_categories_predict_as_xgboost_does(classes, levels, parallel, seed):
    data = with_levels_and_gaps(600, levels, classes, seed)
    own = {"num_parallel_tree": parallel, "max_leaves": 9, "grow_policy": "lossguide", "reg_lambda": 2}
    fit = BOOSTERS["categories"].set_args(**own).fit("y ~ .", data, event="b" if classes else None)
    x, y = np.split(data.select(pl.all().to_physical().cast(pl.Float64)).to_numpy(), [3], axis=1)
    matrix = xgboost.QuantileDMatrix(x, y, feature_types=["q", "q", "c"], enable_categorical=True, nthread=1)
    objective = {0: "reg:squarederror", 2: "binary:logistic", 3: "multi:softprob"}[classes]
    theirs = own | {"objective": objective, "nthread": 1} | ({"num_class": 3} if classes == 3 else {})
    booster = xgboost.train(theirs, matrix, 8)
    for rounds in (8, 3):
        found = fit._submodel(rounds).predict(data, "prob" if classes else "numeric")
        found = found.select(sorted(found.columns)[classes == 2 :]).to_numpy().squeeze()
        assert found == pytest.approx(booster[:rounds].inplace_predict(x), abs=1e-5)
    assert sorted(ti.vi(fit)["Variable"]) == ["g", "x1", "x2"]


def test_xgboost_on_categories_keeps_the_rules_for_engines():
    check_engine(BOOSTERS["categories"])


@pytest.mark.parametrize("method", ["uniform", "gradient_based"])
def test_threads_do_not_change_xgboosts_draws(method):
    data = with_levels_and_gaps(18_000, 30, 2)
    spec = BOOSTERS["categories"].set_args(trees=3, sample_size=0.5, sampling_method=method)
    one, three = (values(spec.set_args(nthread=n).fit("y ~ .", data, event="b"), data) for n in (1, 3))
    assert (one == three).all()


def has_gpu():
    matrix = xgboost.DMatrix(np.zeros((1, 1)))
    booster = xgboost.Booster({"device": "cuda"}, [matrix])
    return json.loads(booster.save_config())["learner"]["generic_param"]["device"] != "cpu"


@pytest.mark.filterwarnings("ignore:.*(GPU|CUDA)")
def test_cuda_without_a_gpu_is_an_error():
    if has_gpu():
        pytest.skip("this machine has a GPU")
    spec, data = ti.boost_tree().set_engine("xgboost", device="cuda"), simulated(40, 20)
    for run in (lambda: spec.fit("y ~ .", data), lambda: spec.fit_resamples("y ~ .", ti.vfold_cv(data, v=2))):
        with pytest.raises(ti.ArgumentError, match="device='cuda' needs an NVIDIA GPU"):
            run()
    with pytest.raises(ti.ArgumentError, match='must be "cpu", "cuda"'):
        spec.set_args(device="tpu").fit("y ~ .", data)


@pytest.mark.filterwarnings("ignore:.*(GPU|CUDA)")
@pytest.mark.parametrize("name", ["xgboost", "categories"])
def test_a_fit_for_cuda_predicts_without_asking_for_a_gpu(name, monkeypatch, tmp_path):
    """Without a GPU, the probe is told that there is one, and xgboost trains on the CPU."""
    data, asked, start = simulated(60, 30), [], xgboost.Booster.__init__
    with monkeypatch.context() as patch:
        patch.setattr(xgboost.Booster, "__init__", lambda *given: asked.extend(given[1:2]) or start(*given))
        patch.setattr("tidyimb.models.boosting.runtime._device_given", lambda _: "cuda:0")
        fit = BOOSTERS[name].set_args(device="cuda").fit("y ~ .", data)
    assert asked[0]["device"] == "cuda"
    monkeypatch.setattr("tidyimb.models.boosting.runtime._device_given", lambda _: pytest.fail("It asked."))
    ti.save(fit, tmp_path / "fit")
    for copy in (ti.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert (values(copy, data) == values(fit, data)).all()


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("engine.tree_sums", lambda record: record | {"classes": 3}, "wrong classes"),
        (
            "engine.tree_sum",
            lambda r: r | {"gains": r["leaf_covers"], "leaf_covers": r["gains"]},
            "gain or cover",
        ),
        ("engine.tree_sum", lambda record: record | {"start": {"$": "float", "text": "nan"}}, "no value"),
        ("tree_arrays", lambda record: record | {"width": 1}, "no such column"),
        ("tree_arrays", lambda record: record | {"width": 9}, "wrong columns"),
    ],
)
def test_a_damaged_file_is_refused(kind, change, message, tmp_path):
    ti.save(BOOSTERS["lightgbm"].fit("y ~ .", with_levels_and_gaps(200, 3, 2)), tmp_path / "fit")
    with pytest.raises(ti.TidyimbError, match=message):
        ti.load(edit_records(tmp_path / "fit", kind, change))


def test_bonsai_code_is_ported():
    r = """
    library(bonsai)
    data(two_class_dat)
    spec <- boost_tree(trees = 3) |>
      set_engine("lightgbm", num_leaves = 2, lambda = 1, verbose = -1) |>
      set_mode("classification")
    model <- fit(spec, Class ~ ., data = two_class_dat)
    tuned <- boost_tree() |> set_engine("lightgbm", num_leaves = tune())
    space <- extract_parameter_set_dials(tuned) |> update(num_leaves = num_leaves(c(4, 8)))
    """
    exec(port_script(r).text, names := {})
    assert len(names["model"].engine_fit.sums[0].trees.values) == 3 * 2


@pytest.mark.parametrize(
    ("argument", "reason"),
    [("scale_pos_weight = 9", "second level"), ("is_unbalance = TRUE", "add_case_weights")],
)
def test_bonsai_code_that_would_act_otherwise_is_not_ported(argument, reason):
    assert reason in port_script(f"boost_tree() |> set_engine('lightgbm', {argument})").summary
