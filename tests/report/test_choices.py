import ast

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tidyimb.report.calls import call, run_call, statement
from tidyimb.report.compare.analysis import CompareAnalysis, CompareChoices
from tidyimb.report.table.columns import unfit_columns
from tidyimb.report.table.defaults import default_recipe

RANDOM = np.random.default_rng(0)
SPARSE = RANDOM.choice(10**6, 100, replace=False)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("id", SPARSE, "an identifier"),
        ("PassengerId", SPARSE, "an identifier"),
        ("Unnamed: 0", SPARSE, "an identifier"),
        ("patient_id", np.repeat(SPARSE[:50], 2), "an identifier"),
        ("store_id", SPARSE % 36, None),
        ("wait", [f"{n % 24}:{n % 60:02}" for n in SPARSE], None),
        ("name", SPARSE.astype(str), "free text"),
        ("record", RANDOM.permutation(100) + 5000, "a row number"),
        ("blank", [None] * 100, "empty"),
        ("tags", [[1], [2]] * 50, "List"),
        ("rare", [1.0, 2.0] + [None] * 98, "nearly empty"),
        ("ticked", ["Y", None] * 50, None),
        ("paid", SPARSE, None),
        ("income", SPARSE, None),
        ("price_index", SPARSE, None),
        ("收入", SPARSE, None),
        ("2020", SPARSE, None),
        ("type_id", SPARSE % 4, None),
        ("id", RANDOM.normal(size=100), None),
        ("city", (SPARSE % 30).astype(str), None),
    ],
)
def test_which_columns_are_set_aside(name, values, reason):
    found = unfit_columns(pl.DataFrame({name: values}), [name])
    assert reason in found[name] if reason else not found


@given(
    st.lists(
        st.text(min_size=1, max_size=8).filter(lambda name: name != "."), min_size=3, max_size=3, unique=True
    )
)
def test_any_name_stays_that_name_in_the_formula_and_in_the_script(names):
    outcome, predictor, identifier = names
    data = pl.DataFrame({name: [1.0, 2.0] for name in names})
    recipe = default_recipe(data, outcome, [identifier])
    assert run_call(recipe, {})._roles(data) == {predictor: "predictor", outcome: "outcome"}
    (assignment,) = ast.parse(statement("data", call("read_data", outcome, col_names=names))).body
    assert ast.literal_eval(assignment.value.keywords[0].value) == names


def analysis_of(data, tmp_path, **choices):
    data.write_parquet(tmp_path / "data.parquet")
    source = call("read_data", str(tmp_path / "data.parquet"))
    return CompareAnalysis(
        "data", source, CompareChoices(outcome="y", folds=4, strategies=["weights"], **choices)
    )


@ignore_warnings
def test_rows_of_one_patient_stay_in_one_fold(tmp_path):
    """On noise, a forest can score well only by having seen the same patient."""
    visits = pl.concat([simulated(90, 30, columns=4, shift=0).with_row_index("patient_id")] * 3)
    analysis = analysis_of(visits, tmp_path, models=["boosting"])
    assert "Rows with the same 'patient_id' stay in one fold." in analysis.remarks
    assert analysis.comparison.table["roc_auc"].max() < 0.7
    leaking = analysis_of(visits, tmp_path, models=["boosting"], independent=True)
    assert leaking.comparison.table["roc_auc"].min() > 0.85


@ignore_warnings
@pytest.mark.parametrize("tick", ["Y", 1, True])
def test_a_column_that_is_ticked_or_blank_predicts(tmp_path, tick):
    data = simulated(90, 30, shift=0).with_columns(ticked=pl.when(y="b").then(pl.lit(tick)))
    assert analysis_of(data, tmp_path, models=["logistic"]).comparison.table["roc_auc"].min() == 1


@ignore_warnings
@pytest.mark.parametrize("name", ["ratio", 'a "b"', "class", "ﬁ"])
def test_infinite_values_count_as_missing(tmp_path, name):
    data = simulated(90, 30).rename({"x1": name})
    gappy, infinite = (data.with_columns(data[name].scatter([3, 7], x)) for x in (None, [np.inf, -np.inf]))
    expected = analysis_of(gappy, tmp_path, models=["logistic"]).fit.predict(gappy, "prob")
    analysis = analysis_of(infinite, tmp_path, models=["logistic"])
    assert f"Infinite values in {name!r} count as missing." in analysis.remarks
    exec(analysis.script, variables := {})
    ti.save(variables["fit"], tmp_path / "model")
    assert np.allclose(ti.load(tmp_path / "model").predict(infinite, "prob"), expected)


@pytest.mark.parametrize(
    ("dtype", "event", "label"), [(pl.Boolean, "FALSE", "False"), (pl.Float64, "0.0", "0")]
)
def test_the_event_may_be_spelt_as_in_the_file(tmp_path, dtype, event, label):
    data = simulated(90, 30).with_columns((pl.col("y") == "b").cast(dtype))
    assert analysis_of(data, tmp_path, event=event).classes.event == label


def test_the_data_may_have_the_levels_that_the_recipe_adds():
    data = simulated(90, 30).with_columns(kind=pl.Series(["(new)", "(missing)", "(other)", None] * 30))
    assert run_call(default_recipe(data, "y", []), {}).prep(data).juice().width == data.width + 2


def test_keep_and_ignore(tmp_path):
    data = simulated(90, 30).with_row_index("id")
    assert analysis_of(data, tmp_path, keep=["id"], ignore=["x2"]).set_aside == {"x2": "as asked"}
    with pytest.raises(ti.DataError, match="No predictors are left"):
        _ = analysis_of(data, tmp_path, ignore=["x1", "x2"]).remarks
