"""Which rows `compare` keeps in one fold. The tables are simulated, so the truth is known."""

import uuid

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.report.test_choices import analysis_of
from tidyimb.report.related.agreement import Pairs, RankedColumns
from tidyimb.report.related.search import find_related_rows
from tidyimb.report.table.columns import unfit_columns

ROWS = 2000


def visits(patients=120, each=6, columns=4, seed=0):
    """Near copies of each patient's row. The outcome is noise for each patient, so no model has skill."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), each)
    x = random.normal(size=(patients, columns))[who] + 0.02 * random.normal(size=(len(who), columns))
    return pl.DataFrame(x, orient="row").with_columns(who=who, y=(random.random(patients) < 0.25)[who] * 1)


def noise(rows, columns=3, seed=1):
    return pl.DataFrame(
        np.random.default_rng(seed).normal(size=(rows, columns)), [f"n{j}" for j in range(columns)]
    )


def related(data):
    return find_related_rows(data, "y", unfit_columns(data, data.drop("y").columns), (), None)


def test_agreement_is_1_if_pairs_never_differ_and_0_by_chance():
    random, pairs = np.random.default_rng(0), Pairs(np.arange(5000), np.arange(5000, 10000))
    shared, own = np.tile(random.normal(size=5000), 2), random.normal(size=10000)
    half_copied = np.where(np.tile(random.random(5000) < 0.5, 2), shared, own)
    columns = [shared, own, shared + own, (half_copied > 1).astype(str)]
    level = RankedColumns.of(list(map(pl.Series, columns))).agreement(pairs).level
    assert level == pytest.approx([1, 0, 6 / np.pi * np.arcsin(0.5 / 2), 0.5], abs=0.05)  # Spearman's rho


@pytest.mark.parametrize(
    "spell",
    [
        lambda who: who,
        lambda who: who * 7919 % 10007 * 1.0,
        lambda who: who * 0.37 + 0.1,
        lambda who: who.cast(pl.String).str.zfill(5),
        lambda who: who.cast(pl.String).cast(pl.Categorical),
        lambda who: pl.Series([str(uuid.uuid5(uuid.NAMESPACE_DNS, str(each))) for each in who]),
    ],
)
@pytest.mark.parametrize("name", ["patientid", "Fall-Nr", "*"])
def test_a_unit_is_found_whatever_its_name_and_type(name, spell):
    data = visits().sample(fraction=1, shuffle=True, seed=1)
    assert related(data.drop("who").hstack([spell(data["who"]).alias(name)])).group == name


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(50, 300), st.integers(2, 8), st.integers(2, 10), st.integers(0, 1000))
def test_repeat_visits_are_found_and_shuffled_labels_are_not(patients, each, columns, seed):
    data = visits(patients, each, columns, seed)
    assert related(data).group == "who"
    assert related(data.with_columns(pl.col("who").shuffle(seed))).group is None


def test_a_few_steady_columns_among_many_and_one_to_three_visits():
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(400), random.integers(1, 4, 400))
    age, sex, y = random.integers(20, 90, 400), random.choice(["f", "m"], 400), random.random(400) < 0.2
    data = noise(len(who), 30).with_columns(age=age[who], sex=sex[who], mrn=who, y=y[who])
    assert [unit.name for unit in related(data).units] == ["mrn"]
    assert related(data.with_columns(pl.col("y").shuffle(1))).group == "mrn"


def test_an_id_needs_some_link_but_the_outcome_is_enough():
    data = noise(720).hstack(visits().select("y", loan_id="who"))
    assert related(data).group == "loan_id"
    assert related(data.with_columns(pl.col("y").shuffle(1))).group is None


def test_a_patients_own_measurements_stay_predictors(tmp_path):
    random, data = np.random.default_rng(0), visits()
    own = {"income": random.integers(0, 10**6, 120), "weight": random.integers(0, 150, 120)}
    data = data.with_columns(**{name: values[data["who"]] for name, values in own.items()})
    assert analysis_of(data, tmp_path).set_aside == {"who": "it names the groups"}


@pytest.mark.parametrize(
    ("name", "values", "derive"),
    [
        ("age", 95, lambda x, table: {"born": 2024 - x, "band": (x // 10).astype(str)}),
        ("price", 500, lambda x, table: {"tier": x // 100, "rounded": x.round(-1), "tax": x * 0.2}),
        (
            "day",
            400,
            lambda x, table: {"weekday": (x % 7).astype(str), "weekend": x % 7 > 4, "month": x // 30},
        ),
        ("zip", 300, lambda x, table: {"state": (table[x, 0] > 0).astype(str), "income": table[x, 1]}),
        ("store_id", 36, lambda x, table: {"area": table[x, 0]}),
        ("pixel", 256, lambda x, table: {f"p{j}": x + (5 * table[:ROWS, j]).round() for j in range(3)}),
    ],
)
def test_a_column_that_fixes_others_is_not_always_a_unit(name, values, derive):
    random = np.random.default_rng(0)
    x, table = random.integers(0, values, ROWS), random.normal(size=(ROWS, 3))
    y = random.random(ROWS) < 0.6 * (x / values) ** 2
    found = related(noise(ROWS).with_columns(**{name: x}, **derive(x, table), y=y))
    assert found.fold_column is None


def test_of_several_units_the_one_that_keeps_most_together_wins():
    homes = visits(150).rename({"who": "home"})
    assert related(homes.with_columns(patient_id=pl.int_range(900) // 3)).group == "home"
    # Doctors have more rows each, but only a slight effect.
    data = visits(1000, 4).with_columns(doctor_id=np.random.default_rng(0).integers(0, 80, 4000))
    data = data.with_columns(fee=pl.col("doctor_id") * 37 % 80)
    assert [unit.name for unit in related(data).units] == ["who", "doctor_id"]


@ignore_warnings
@pytest.mark.parametrize(("name", "blank"), [("patientid", False), ("patient_id", True)])
def test_noise_with_repeat_visits_scores_as_noise(tmp_path, name, blank):
    data = visits()
    ids = pl.Series(name, [f"P{who:03}" for who in data["who"]])
    data = data.drop("who").with_columns(ids.scatter([0, 9], None) if blank else ids)
    analysis = analysis_of(data, tmp_path, models=["boosting"])
    assert f"Rows with the same {name!r} stay in one fold." in analysis.remarks
    assert analysis.comparison.table["roc_auc"].max() < 0.7


@ignore_warnings
def test_copies_stay_together_and_the_saved_model_needs_no_helper_column(tmp_path):
    rows = visits(each=1).drop("who")
    data = pl.concat([rows] * 6).with_columns(line=pl.int_range(720) * 7919, copy_group=0)
    analysis = analysis_of(data, tmp_path, models=["boosting"], ignore=["line"])
    assert any("600 rows equal an earlier one" in line for line in analysis.remarks)
    assert analysis.comparison.table["roc_auc"].max() < 0.7
    exec(analysis.script, variables := {})
    assert variables["comparison"].table.equals(analysis.comparison.table)
    ti.save(analysis.fit, tmp_path / "model")
    new = rows.drop("y")
    assert ti.load(tmp_path / "model").predict(new, "prob").equals(variables["fit"].predict(new, "prob"))
    assert related(data).copies.rows == 600  # although each has a number of its own


def test_copies_of_the_events_alone_are_found_and_no_amount_passes_for_a_unit():
    credit = ti.datasets.credit_data().rename({"Status": "y"})
    found = related(pl.concat([credit, *[credit.filter(y="bad")] * 2]))
    assert (found.group, found.copies is None) == (None, False)


def test_copies_join_the_groups_that_hold_them(tmp_path):
    data = visits()
    data = pl.concat([data, data.filter(pl.col("who") < 30).with_columns(pl.col("who") + 1000)])
    analysis = analysis_of(data, tmp_path)
    for split in analysis.plan.resamples(analysis._resampled_data):
        assert not set(split.analysis()["who"] % 1000) & set(split.assessment()["who"] % 1000)


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("titanic", "survived"),
        ("haberman", "Survival"),
        ("credit_data", "Status"),
        ("hpc_data", "class"),
        ("lending_club", "Class"),
        ("two_class_dat", "Class"),
    ],
)
def test_the_bundled_tables_have_independent_rows(name, outcome):
    assert related(getattr(ti.datasets, name)().rename({outcome: "y"})).fold_column is None


def test_the_options_overrule(tmp_path):
    data = visits().with_columns(ward=pl.int_range(720) % 9)

    def decided(**choices):
        analysis = analysis_of(data, tmp_path, **choices)
        return analysis.plan.group, list(analysis.set_aside)

    assert decided() == decided(ignore=["who"]) == ("who", ["who"])
    assert decided(keep=["who"]) == decided(independent=True) == (None, [])
    assert decided(group="ward") == ("ward", ["ward"])
    assert decided(group="who", keep=["who"]) == ("who", [])


def test_too_few_groups_with_events_are_named_as_the_cause(tmp_path):
    data = visits().with_columns(y=(pl.col("who") < 3) * 1)
    with pytest.raises(
        ti.DataError, match="Too few groups for 4 folds: '1' occurs in only 3 groups of 'who'"
    ):
        _ = analysis_of(data, tmp_path).plan
