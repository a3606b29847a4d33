"""A loaded fit does what the fit did."""

import datetime
import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tests.persist.cases import CASES, NEW_ROWS, TRAINING, fit_of, members_of, output_of, records_in
from tidyimb.persist.lookup import built_in_modules
from tidyimb.testing.steps import ODD_NAMES

pytestmark = ignore_warnings


def reloaded(fit, path):
    ti.save(fit, path)
    return ti.load(path)


def assert_identical(found, expected):
    assert_frame_equal(found, expected, check_exact=True)


def tables_of(fit):
    """Each table that it gives, or the message with which it declines."""
    makers = [ti.tidy, ti.glance, ti.vi, lambda x: x.history()]
    if isinstance(fit, ti.FittedRecipe):
        makers = [ti.tidy, ti.summary, lambda x: x.tidy(1)]
    elif not isinstance(fit, ti.ModelFit | ti.WorkflowFit):
        makers = []
    for make in makers:
        try:
            yield make(fit).write_json()
        except ti.ArgumentError as error:
            yield str(error)


@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_fit(name, path):
    fit = fit_of(name)
    loaded, written = reloaded(fit, path), path.read_bytes()
    assert type(loaded) is type(fit)
    assert_identical(output_of(loaded, NEW_ROWS), output_of(fit, NEW_ROWS))
    assert repr(loaded) == repr(fit)
    assert list(tables_of(loaded)) == list(tables_of(fit))

    kinds = {record["$"] for record in records_in(json.loads(members_of(path)["fit.json"]))}
    holds_code = name.endswith(("described", "step_sampler"))
    assert any(kind.startswith("described.") for kind in kinds) == holds_code
    if isinstance(fit, ti.WorkflowFit) and not holds_code:
        assert loaded.workflow.remove_tailor() == fit.workflow.remove_tailor()  # metrics compare by identity
        assert repr(loaded.workflow) == repr(fit.workflow)

    for each in (fit, loaded):
        ti.save(each, path)
        assert path.read_bytes() == written


def test_a_loaded_workflow_can_be_refitted_and_profiled(path):
    fit = fit_of("workflow-tailor-every-metric")
    loaded = reloaded(fit, path)
    assert_identical(loaded.tidy(conf_int=True, data=TRAINING), fit.tidy(conf_int=True))
    refits = []
    for each in (fit, loaded):
        ti.set_seed(2)
        refits.append(each.workflow.fit(TRAINING[:90]).augment(NEW_ROWS))
    assert_identical(*refits)


def test_a_loaded_fit_streams_and_can_be_permuted(path):
    fit = fit_of("workflow-described")
    loaded = reloaded(fit, path)
    assert loaded.predictors == ["positive", "normal", "text", "level"]
    assert_identical(loaded.augment(NEW_ROWS.lazy()).collect(), fit.augment(NEW_ROWS))
    assert_identical(*(ti.vi(each, data=TRAINING, nsim=1, seed=1) for each in (loaded, fit)))


def test_a_fit_from_last_fit(path):
    workflow = ti.workflow(ti.recipe("y ~ normal", TRAINING), ti.logistic_reg())
    fit = workflow.last_fit(ti.initial_split(TRAINING, seed=1)).extract_workflow()
    assert_identical(reloaded(fit, path).augment(NEW_ROWS), fit.augment(NEW_ROWS))


def test_odd_names_and_levels(path):
    levels = ["$", "", "NaN", 'a"\\\n\0', "日本🙂", "<script>"]
    data = simulated(60, 30, columns=5).rename({f"x{j}": name for j, name in enumerate([*ODD_NAMES, "$"], 1)})
    data = data.with_columns(
        pl.Series("=1+1", levels * 15, pl.Enum(levels)), pl.col("y").replace({"a": "null", "b": "$"})
    )
    fit = ti.workflow(ti.recipe("y ~ .", data).step_dummy().step_normalize(), ti.logistic_reg()).fit(data)
    loaded = reloaded(fit, path)
    assert loaded.recipe.inputs == dict(data.schema)
    assert_identical(loaded.augment(data), fit.augment(data))


def test_every_type_of_column(path):
    types = [
        *(pl.Int8, pl.UInt64, pl.Int128, pl.Float16, pl.Float32, pl.Boolean, pl.Binary, pl.Date, pl.Time),
        *(pl.Categorical(), pl.Decimal(9, 2), pl.Datetime("ns", "Asia/Tokyo"), pl.Duration("ms"), pl.Null),
        *(pl.List(pl.Enum(["b", "a"])), pl.Array(pl.Int8, (2, 3)), pl.Struct({"$": pl.Date, "b": pl.String})),
    ]
    data = pl.DataFrame(schema={f"c{number}": dtype for number, dtype in enumerate(types)}).clear(2)
    data = data.with_columns(y=pl.Series([1.0, 2.0]), when=datetime.datetime(2020, 2, 29))
    prepped = ti.recipe("y ~ .").step_date("when").prep(data)
    loaded = reloaded(prepped, path)
    assert loaded.inputs == dict(prepped.inputs)
    assert_identical(loaded.bake(data), prepped.bake(data))


def test_numbers_that_json_lacks(path):
    data = TRAINING.with_columns(copy=pl.col("normal"))
    recipe = ti.recipe("amount ~ normal + copy + positive").step_discretize(
        "positive"
    )  # its ends are infinite
    fit = ti.workflow(recipe, ti.linear_reg()).fit(data)
    loaded = reloaded(fit, path)
    assert loaded.recipe.tidy(1)["value"].gather([0, -1]).to_list() == [-np.inf, np.inf]
    assert loaded.tidy()["estimate"].null_count() == 1  # the copy's coefficient is NaN
    json.loads(members_of(path)["fit.json"], parse_constant=pytest.fail)


def test_arguments_from_numpy(path):
    recipe = ti.recipe("y ~ normal").step_ns("normal", options={"knots": [np.float32(0.5)]})
    fit = ti.workflow(recipe, ti.rand_forest(trees=np.int64(2), min_n=30.0)).fit(TRAINING)
    assert_identical(reloaded(fit, path).augment(NEW_ROWS), fit.augment(NEW_ROWS))


def test_a_forest_keeps_its_out_of_bag_error_but_not_its_rows(path):
    data = simulated(150, 100, 50).with_columns(pl.when(pl.col("x1") < 1.5).then("x2").alias("x2"))
    loaded = reloaded(fit := ti.rand_forest(trees=5).fit("y ~ .", data), path)
    assert_identical(loaded.augment(data), fit.augment(data))
    assert "Out-of-bag Brier score" in repr(fit) == repr(loaded)
    with pytest.raises(ti.ArgumentError, match="until it is saved"):
        loaded.oob_predictions()


@pytest.mark.parametrize(
    "spec", [ti.logistic_reg(), ti.boost_tree(trees=3, tree_depth=1)], ids=lambda s: s.name
)
def test_the_size_does_not_follow_the_rows(spec, path):
    sizes = []
    for rows in (1_200, 12_000):
        data = simulated(rows * 5 // 6, rows // 6)
        recipe = ti.recipe("y ~ .", data).step_normalize().step_smote()
        post = (
            ti.tailor(folds=2).adjust_probability_calibration().adjust_probability_threshold(maximize=ti.kap)
        )
        ti.save(ti.workflow(recipe, spec, post).fit(data), path)
        sizes.append(path.stat().st_size)
    assert sizes[1] == pytest.approx(sizes[0], rel=0.05)


def test_no_training_row_is_in_the_file(path):
    data = simulated(50, 20).with_columns(name=pl.format("patient {}", pl.int_range(70)))
    recipe = ti.recipe("y ~ .", data).update_role("name", new_role="id").step_normalize().step_upsample()
    for fit in (ti.workflow(recipe, ti.logistic_reg()).fit(data), recipe.prep()):
        ti.save(fit, path)
        content = b"".join(members_of(path).values())
        assert b"patient" not in content
        assert not any(repr(x).encode() in content or np.float64(x).tobytes() in content for x in data["x1"])
    with pytest.raises(ti.ArgumentError, match="kept no training rows"):
        ti.load(path).juice()


def test_loading_imports_only_what_the_file_needs(path):
    ti.save(fit_of("model-mlp-nnet"), path)
    code = (
        "import sys, polars as pl, tidyimb as ti\n"
        "fit = ti.load(sys.argv[1])\n"
        "assert fit.predict(pl.DataFrame({'positive': 1, 'normal': 0, 'text': 'u'})).null_count().item() == 0\n"
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True)
    imported = set(done.stdout.split())
    assert imported & {"torch", "sklearn", "xgboost", "scipy", "pandas"} == set()
    # The fit has a network and no steps, so the modules of other models and of steps can wait.
    needless = {"step.normalize", "step.smote", "model.svm_rbf", "model.rand_forest", "fitted_quantifier"}
    assert imported & {built_in_modules()[name] for name in needless} == set()
    assert built_in_modules()["model.mlp"] in imported
