"""Classes from outside tidyimb can be tuned, saved and loaded."""

import os
import subprocess
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.persist.cases import edit_records
from tests.persist.outside import code_blocks, restored_registry
from tidyimb.models.engine import RawPredictions
from tidyimb.models.predictor import Predictor
from tidyimb.testing import check_engine, check_step

DATA = ti.datasets.haberman()
STEP, ENGINE = code_blocks("own-steps")[0], code_blocks("own-engines")[0]

TUNE_AND_SAVE = """
import joblib, tidyimb as ti

data = ti.datasets.haberman()
recipe = ti.recipe("Survival ~ .").step_cap(quantile=ti.tune())
workflow = ti.workflow(recipe, ti.logistic_reg(engine="smoothed").set_args(smoothing=ti.tune()))
folds = ti.vfold_cv(data, v=2, seed=1)
grid = pl.DataFrame({"quantile": [0.8, 1], "smoothing": [0.0, 0.2]})

def extract(fit):
    import os, tempfile
    with tempfile.TemporaryDirectory() as folder:
        ti.save(fit, f"{folder}/fit.tidyimb")
    return os.getpid(), fit

def tuned(backend, jobs):
    with joblib.parallel_config(backend, n_jobs=jobs):
        return workflow.tune_grid(folds, grid=grid, control=ti.control_grid(extract=extract))

alone, threads, processes = tuned("sequential", 1), tuned("threading", 2), tuned("loky", 2)
assert alone.collect_metrics()["n"].min() == 2
assert alone.collect_metrics().equals(threads.collect_metrics())
assert alone.collect_metrics().equals(processes.collect_metrics())
pid, fit = processes.collect_extracts()[".extracts"][0]
assert pid != alone.collect_extracts()[".extracts"][0][0]
ti.save(fit, "fit.tidyimb")
fit.augment(data).write_parquet("expected.parquet")
"""

LOAD = """
import sys, polars as pl, tidyimb as ti

for name in ("cap", "smoothed"):
    try:
        ti.load("fit.tidyimb")
    except ti.DataError as error:
        print(error)
    assert name not in sys.modules and "mylab" not in sys.modules
    __import__(name)
fit, data = ti.load("fit.tidyimb"), ti.datasets.haberman()
assert fit.augment(data).equals(pl.read_parquet("expected.parquet"))
assert fit.workflow.fit(data).predict(data).height == data.height
"""


def run(code, folder):
    paths = os.pathsep.join([str(folder), str(Path(ti.__file__).parents[1])])
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def _registry():
    with restored_registry():
        yield


@pytest.mark.parametrize(
    "start",
    ["import cap, smoothed, polars as pl\n", (STEP + ENGINE) * 2],
    ids=["modules", "a cell run twice"],
)
def test_a_step_and_an_engine_in_one_file_each(start, tmp_path):
    for name, code in {"cap": STEP, "smoothed": ENGINE, "mylab": ""}.items():
        (tmp_path / f"{name}.py").write_text(code, encoding="utf-8")
    run(start + TUNE_AND_SAVE, tmp_path)
    step_error, engine_error = run(LOAD, tmp_path).splitlines()
    assert (
        "holds a 'mylab:cap', which is not part of tidyimb. Import the module that defines it" in step_error
    )
    assert "holds a 'mylab:smoothed'" in engine_error


def cell(code=STEP + ENGINE):
    exec(code, variables := {"__name__": "notebook"})
    return variables


def test_parts_that_were_passed_as_objects_before_the_cell_ran_again(path):
    old = cell()
    recipe = ti.recipe("Survival ~ .").add_step(old["Cap"](columns="Age"))
    fit = ti.workflow(recipe, ti.logistic_reg().set_engine(old["Smoothed"]())).fit(DATA)
    new = cell()
    ti.save(fit, path)
    loaded = ti.load(path)
    assert type(loaded.extract_fit_engine()) is new["SmoothedFit"]
    assert_frame_equal(loaded.augment(DATA), fit.augment(DATA), check_exact=True)
    assert repr(loaded) == repr(fit)


@pytest.mark.parametrize("name", ["step.log", "cap", "mylab.cap", ":cap", "mylab:", ti.Step])
def test_an_outside_name_has_an_owner(name):
    with pytest.raises(ti.ArgumentError, match="mylab:cap"):
        ti.saved_as(name)(type("Own", (), {}))


def test_a_file_cannot_name_a_module_to_import(path):
    ti.save(ti.recipe("Survival ~ .").step_log("Age").prep(DATA), path)
    edit_records(path, "fitted.log", lambda record: {"$": "this:s"})
    with pytest.raises(ti.DataError, match="Import the module"):
        ti.load(path)
    assert "this" not in sys.modules


def test_a_class_whose_fields_have_changed(path):
    cell()
    ti.save(prepped := ti.recipe("Survival ~ .").step_cap().prep(DATA), path)
    cell(STEP.replace("caps", "limits"))
    with pytest.raises(ti.DataError, match=r"fields \['caps'\], but FittedCap has \['limits'\]"):
        ti.load(path)
    with pytest.raises(ti.ArgumentError, match="fit again after changing a class"):
        ti.save(prepped, path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"mylab:smoothed_fit"', '"mylab:smoothed"', "Give each class its own name"),
        (
            '@ti.saved_as("mylab:fitted_cap")\n@attrs.frozen',
            '@attrs.frozen\n@ti.saved_as("mylab:fitted_cap")',
            "put @saved_as above @attrs.frozen",
        ),
        (
            "        x, smoothing =",
            "        self.rows = 1\n        x, smoothing =",
            "keeps `rows` outside its attrs",
        ),
        (
            "caps: dict[str, float]",
            "caps: dict[str, str]",
            "`caps` of FittedCap has the unexpected type dict",
        ),
    ],
)
def test_what_would_not_load_is_not_saved(old, new, message, path):
    cell((STEP + ENGINE).replace(old, new))
    fit = ti.workflow(ti.recipe("Survival ~ .").step_cap(), ti.logistic_reg(engine="smoothed")).fit(DATA)
    with pytest.raises(ti.ArgumentError, match=message):
        ti.save(fit, path)


def test_the_checks_notice_a_class_without_a_saved_name():
    cell(
        (STEP + ENGINE)
        .replace('@ti.saved_as("mylab:fitted_cap")', "")
        .replace('@ti.saved_as("mylab:smoothed")', "")
    )
    with pytest.raises(AssertionError, match="saving: .*FittedCap is a class of your own"):
        check_step(ti.Recipe.step_cap, DATA, "Survival")
    with pytest.raises(AssertionError, match="saving: .*Smoothed is a class of your own"):
        check_engine(ti.logistic_reg(engine="smoothed", penalty=0.01))


def test_any_saved_predictor_is_a_fit(path):
    @attrs.frozen(eq=False)
    class Average(Predictor):
        members: list[ti.ModelFit]
        labels: np.ndarray = attrs.field(factory=lambda: np.zeros(1))

        outcome = property(lambda self: self.members[0].outcome)
        _input_types = property(lambda self: self.members[0]._input_types)

        def _scores(self, frame):
            return RawPredictions(np.mean([member._scores(frame).values for member in self.members], axis=0))

    fit = Average([spec.fit("Survival ~ .", DATA) for spec in (ti.logistic_reg(), ti.rand_forest(trees=2))])
    with pytest.raises(ti.ArgumentError, match="Average is a class of your own"):
        ti.save(fit, path)
    ti.saved_as("mylab:average")(Average)
    with pytest.raises(ti.ArgumentError, match="`labels` of Average has the unexpected type array of <U1"):
        ti.save(attrs.evolve(fit, labels=np.array(["a"])), path)
    ti.save(fit, path)
    assert_frame_equal(ti.load(path).augment(DATA), fit.augment(DATA), check_exact=True)
    edit_records(path, "tree_arrays", lambda record: record | {"width": 4})
    with pytest.raises(ti.DataError, match="a tree has the wrong columns"):
        ti.load(path)
