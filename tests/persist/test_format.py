"""The promise that a saved file opens in every later release."""

import importlib
import json
import pkgutil
from functools import cache
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_series_equal

import tidyimb as ti
from tests.helpers import FIXTURES, ignore_warnings
from tests.persist.cases import NEW_ROWS, edit_records, fit_of, members_of, output_of, records_in
from tidyimb.core.saved import CLASS_BY_NAME, is_built_in, is_outside_name
from tidyimb.persist import migrations
from tidyimb.persist.decoding import MEMBERS, VALUES
from tidyimb.persist.fields import saved_fields
from tidyimb.persist.lookup import built_in_modules
from tidyimb.persist.metrics import built_in

pytestmark = ignore_warnings

for _package in ("recipes", "models", "postprocess", "quantify", "weights", "workflows", "automl", "persist"):
    for _module in pkgutil.walk_packages(
        importlib.import_module(f"tidyimb.{_package}").__path__, f"tidyimb.{_package}."
    ):
        importlib.import_module(_module.name)
CLASSES = {kind: cls for kind, cls in CLASS_BY_NAME.items() if is_built_in(cls)}

SAVED = FIXTURES / "saved"
FILES = {
    f"{answers.parent.name}/{line['file']}": line["expected"]
    for answers in sorted(SAVED.glob("v*/expected.jsonl"))
    for line in map(json.loads, answers.read_text(encoding="utf-8").splitlines())
}
WRITE = "run `python -m tests.fixtures.saved.write`"

# What a fit is made of: each built-in subclass of these must be savable.
BASES = [
    "recipes.step.Step",
    "recipes.step.FittedStep",
    "selectors.Selector",
    "weights.schemes.WeightScheme",
    "models.spec.ModelSpec",
    "models.engine.EngineFit",
    "models.anomaly.detector.NormalModel",
    "models.losses.Loss",
    "postprocess.adjustment.Adjustment",
    "postprocess.adjustment.FittedAdjustment",
    "quantify.estimate.PrevalenceEstimator",
]
HOLD_CODE = {
    "Imported",
    "MutateAt",
    "Sklearn",
    "FittedSklearn",
    "SklearnModel",
    "EstimatorFit",
    "_FromPolars",
}


@cache
def stored_records():
    """Those of every stored file, brought up to date."""
    records = []
    for name in FILES:
        members = members_of(SAVED / name)
        version = json.loads(members["tidyimb.json"])["version"]
        records += records_in(migrations.migrate(json.loads(members["fit.json"]), version))
    return records


@pytest.mark.parametrize("name", FILES)
def test_a_stored_file_gives_its_stored_predictions(name):
    found = output_of(ti.load(SAVED / name), pl.read_parquet((SAVED / name).with_name("inputs.parquet")))
    assert found.columns == list(FILES[name])
    for column, expected in zip(found, FILES[name].values(), strict=True):
        values = pl.Series(column.name, map(str, column)) if column.dtype.is_temporal() else column
        assert_series_equal(
            values, pl.Series(column.name, expected, values.dtype), rel_tol=1e-6, abs_tol=1e-9
        )


def test_each_built_in_name_is_found_in_the_source_once():
    assert built_in_modules() == {name: cls.__module__ for name, cls in CLASSES.items()}
    sources = (path.read_text(encoding="utf-8") for path in Path(ti.__file__).parent.rglob("*.py"))
    assert sum(source.count("\n@saved_as(") for source in sources) == len(CLASSES), "A name is used twice."
    assert not any(map(is_outside_name, [*CLASSES, *VALUES, *MEMBERS]))


def test_every_version_has_files_and_a_migration():
    versions = range(1, migrations.FORMAT_VERSION + 1)
    assert {name.partition("/")[0] for name in FILES} == {f"v{number}" for number in versions}, (
        f"Now {WRITE}."
    )
    assert {path.relative_to(SAVED).as_posix() for path in SAVED.glob("v*/*.tidyimb")} == set(FILES)
    assert sorted(migrations.MIGRATIONS) == list(versions[:-1])


def test_no_saved_class_has_changed_its_fields():
    stored = {(record["$"], frozenset(record) - {"$"}) for record in stored_records()}
    for kind, fields in stored:
        if kind not in VALUES and kind not in MEMBERS:
            assert kind in CLASSES, f"Saved files hold a {kind!r}. Keep that name in its @saved_as."
            assert fields == set(saved_fields(kind, CLASSES[kind])), (
                f"The fields of {CLASSES[kind]} differ from those in saved files, which would no longer load. "
                "Add a migration, as the top of tidyimb/persist/migrations.py explains."
            )


def test_the_stored_files_hold_every_kind_and_metric():
    advice = f"See that tests/persist/cases.py has a fit with each of these, under a new name, and {WRITE}."
    assert {*CLASSES, *VALUES, *MEMBERS} - {record["$"] for record in stored_records()} == set(), advice
    assert set(built_in()) == {record["base"] for record in stored_records() if record["$"] == "metric"}, (
        advice
    )


def test_every_built_in_part_can_be_saved():
    def leaves(base):
        children = [each for each in base.__subclasses__() if each.__module__.startswith("tidyimb.")]
        return [leaf for child in children for leaf in leaves(child)] or [base]

    parts = [leaf for base in BASES for leaf in leaves(pkgutil.resolve_name(f"tidyimb.{base}"))]
    # attrs leaves behind a first copy of each class, without subclasses.
    parts = [part for part in parts if pkgutil.resolve_name(f"{part.__module__}:{part.__qualname__}") is part]
    saved = set(CLASSES.values())
    assert {part.__name__ for part in parts if part not in saved} == HOLD_CODE, (
        "Give each new class a name with @saved_as. Its fields must be plain values, arrays or "
        f"other saved classes. Then {WRITE}."
    )


def test_migrations_run_in_order(path, monkeypatch):
    fit = fit_of("recipe-step_log")
    ti.save(fit, path)
    edit_records(path, "fitted.log", lambda record: {"$": "fitted.ln", "columns": record["columns"]})

    def renamed(record):
        return record | {"$": "fitted.log"} if record["$"] == "fitted.ln" else record

    def with_defaults(record):
        added = {"base": 2.718281828459045, "offset": 0, "signed": False}
        return record | added if record["$"] == "fitted.log" else record

    version = migrations.FORMAT_VERSION
    monkeypatch.setattr(migrations, "FORMAT_VERSION", version + 2)
    monkeypatch.setattr(migrations, "MIGRATIONS", {version: renamed, version + 1: with_defaults})
    assert ti.load(path).bake(NEW_ROWS).equals(fit.bake(NEW_ROWS))


def test_a_formula_of_format_1_still_cuts_a_duration_where_it_did():
    """It is `y ~ I(stay > 259200000000)`, in microseconds. The event rate is 1/4 up to 3 days, and then 3/4."""
    fit = ti.load(SAVED / "duration-in-format-1.tidyimb")
    stays = pl.DataFrame({"stay": [71, 72, 73]}).select(stay=pl.duration(hours="stay"))
    assert fit.predict(stays, type="prob")[".pred_1"].to_list() == pytest.approx([0.25, 0.25, 0.75])
    assert fit.extract_preprocessor() == "y ~ I(stay > 3)"
