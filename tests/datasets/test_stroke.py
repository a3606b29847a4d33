import polars as pl
import pytest

import tidyimb as ti

SCHEMA = pl.Schema(
    {
        "gender": pl.String,
        "age": pl.Float64,
        "hypertension": pl.Int64,
        "heart_disease": pl.Int64,
        "ever_married": pl.String,
        "work_type": pl.String,
        "Residence_type": pl.String,
        "avg_glucose_level": pl.Float64,
        "bmi": pl.Float64,
        "smoking_status": pl.String,
        "stroke": pl.Int64,
    }
)


@pytest.fixture(scope="module")
def patients():
    return ti.datasets.simulate_stroke(100_000, seed=1)


@pytest.mark.parametrize("n", [1, 2, 500])
def test_the_columns_are_the_real_files(n):
    data = ti.datasets.simulate_stroke(n, seed=n)
    assert (data.height, data.schema) == (n, SCHEMA)


def test_strokes_are_rare_and_rise_with_age(patients):
    assert 0.015 < patients["stroke"].mean() < 0.02
    assert patients.group_by(pl.col("age") // 20).agg(pl.mean("stroke")).sort("age")["stroke"].is_sorted()


def test_the_shares_are_near_the_real_files(patients):
    shares = patients.select(
        "hypertension", "heart_disease", pl.col("ever_married") == "Yes", pl.col("work_type") == "children"
    ).mean()
    assert shares.row(0) == pytest.approx((0.088, 0.043, 0.639, 0.144), rel=0.15)


def test_only_bmi_and_smoking_have_gaps(patients):
    gaps = {column.name: column.null_count() / len(column) for column in patients if column.has_nulls()}
    assert gaps == pytest.approx({"bmi": 0.034, "smoking_status": 0.3}, rel=0.1)


def test_a_seed_fixes_the_rows():
    first = ti.datasets.simulate_stroke(200, seed=3)
    ti.set_seed(3)
    assert first.equals(ti.datasets.simulate_stroke(200))
    assert not first.equals(ti.datasets.simulate_stroke(200, seed=4))


@pytest.mark.parametrize("n", [0, 2.5, "100"])
def test_a_bad_size_is_refused(n):
    with pytest.raises(ti.ArgumentError, match="`n`"):
        ti.datasets.simulate_stroke(n)
