import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import FIXTURES, assert_same_values, class_counts, sampled, simulated


@pytest.mark.parametrize(
    ("file", "step", "arguments"),
    [
        ("upsample-ratio1-seed101", "upsample", {"over_ratio": 1, "seed": 101}),
        ("downsample-ratio2-seed102", "downsample", {"under_ratio": 2, "seed": 102}),
        ("smote-ratio1-k5-seed103", "smote", {"over_ratio": 1, "neighbors": 5, "seed": 103}),
        ("smote-ratio0.5-k3-seed104", "smote", {"over_ratio": 0.5, "neighbors": 3, "seed": 104}),
    ],
)
def test_rows_equal_themis(file, step, arguments):
    data = pl.read_csv(FIXTURES / "themis" / "input.csv")
    assert_same_values(sampled(data, step, **arguments), pl.read_csv(FIXTURES / "themis" / f"{file}.csv"))


def test_upsampling_below_one_keeps_every_majority_row():
    data = simulated(100, 10)
    result = sampled(data, "upsample", over_ratio=0.5)
    assert result.filter(y="a").equals(data.filter(y="a"))
    assert class_counts(result) == {"a": 100, "b": 50}


def test_keep_original_appends_copies():
    data = simulated(22, 20)
    result = sampled(data, "upsample", keep_original=True).filter(y="b")
    assert result.head(20).equals(data.filter(y="b"))
    assert (result.height, result.n_unique()) == (22, 20)


@pytest.mark.parametrize("step", ["upsample", "smote"])
def test_the_target_is_the_floor_of_the_exact_product(step):
    assert class_counts(sampled(simulated(100, 10), step, over_ratio=0.29)) == {"a": 100, "b": 29}


def test_a_level_without_rows_is_ignored():
    data = ti.factor(simulated(40, 10), "y", levels=["b", "unused", "a"])
    assert class_counts(sampled(data, "downsample")) == {"a": 10, "b": 10}


@pytest.mark.parametrize("dtype", [pl.UInt8, pl.Int64, pl.Boolean])
def test_smote_on_a_zero_one_column_gives_fractions(dtype):
    data = simulated(40, 10).with_columns(x2=(pl.col("x2") > 1).cast(dtype))
    new = sampled(data, "smote")["x2"].tail(30)
    assert new.is_between(0, 1).all()
    assert new.is_between(0, 1, closed="none").any()


def test_smote_carries_weights_and_keeps_identifiers_out():
    plain = simulated(20, 8)
    data = plain.with_columns(id=np.arange(28) * 1000, w=np.arange(1, 29))
    recipe = ti.recipe("y ~ .", data).update_role("id", new_role="id").add_case_weights("w")
    result = recipe.step_smote(neighbors=1, seed=5).prep().juice()
    assert result.select(plain.columns).equals(sampled(plain, "smote", neighbors=1, seed=5))
    assert result["id"].to_list() == [*data["id"], *[None] * 12]

    minority = data.filter(y="b")
    points = dict(zip(minority["w"], minority.select("x1", "x2").to_numpy(), strict=True))
    for x1, x2, weight in result.tail(12).select("x1", "x2", "w").rows():
        seed, new = points[weight], np.array([x1, x2])
        partner = sorted(points.values(), key=lambda point: np.linalg.norm(point - seed))[1]
        assert np.linalg.norm(new - seed) + np.linalg.norm(partner - new) == pytest.approx(
            np.linalg.norm(partner - seed)
        )


@pytest.mark.parametrize(
    ("data", "step", "arguments", "message"),
    [
        (simulated(30, 4), "smote", {}, r"step_smote\(\): Class 'b' has 4 rows.*neighbors=3 or less"),
        (simulated(30, 8).cast({"x2": pl.String}), "smote", {}, r"'x2'.*step_dummy\(\)"),
        (
            simulated(30, 8).with_columns(pl.col("x2").shift()),
            "smote",
            {},
            "missing values in 'x2'.*step_impute_median",
        ),
        (simulated(30, 8).with_columns(x2=np.inf), "smote", {}, "'x2' holds inf"),
        (simulated(30, 8).with_columns(pl.col("y").shift()), "upsample", {}, "'y' is missing in 1 row"),
        (simulated(30, 8).with_columns(y="x1"), "upsample", {}, "'y' holds fractions"),
        (simulated(30), "upsample", {}, "only the class 'a'"),
        (simulated(30, 8), "upsample", {"over_ratio": 1e12}, "over the limit.*over_ratio"),
        (simulated(30, 8), "downsample", {"under_ratio": 0.1}, "keeps no rows"),
        (simulated(30, 8), "downsample", {"skip": False}, "`skip` must be True"),
    ],
)
def test_errors_name_the_cause_and_the_remedy(data, step, arguments, message):
    with pytest.raises(ti.TidyimbError, match=message):
        sampled(data, step, **arguments)


def test_tidy_shows_the_counts():
    prepped = ti.recipe("y ~ .", simulated(30, 8)).step_smote(over_ratio=0.5, id="mine").prep()
    assert prepped.tidy(id="mine").rows() == [("y", "a", 30, 30, "mine"), ("y", "b", 8, 15, "mine")]
