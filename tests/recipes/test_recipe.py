import attrs
import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import from_r
from tidyimb.recipes.steps.encode.dummy import r_names

DATA = pl.DataFrame(
    {
        "y": ["a", "b", "a", "b"],
        "work": ["Self-employed", "children", "Govt_job", "children"],
        "x": [1, 2, 3, 6],
        "id": [11, 12, 13, 14],
    }
)


def base():
    return ti.recipe("y ~ .", DATA).update_role("id", new_role="id")


def test_normalize_divides_by_n_minus_one():
    prepped = base().step_normalize().prep()
    sd = (14 / 3) ** 0.5
    assert prepped.juice()["x"].to_list() == pytest.approx([-2 / sd, -1 / sd, 0, 3 / sd])
    assert prepped.bake(DATA.with_columns(x=10))["x"][0] == pytest.approx(7 / sd)
    assert prepped.tidy(1).drop("id").rows() == [("x", "mean", 3), ("x", "sd", pytest.approx(sd))]


def test_a_constant_column_is_centred_but_not_blown_up():
    with pytest.warns(ti.TidyimbWarning, match="cannot scale 'x'"):
        prepped = ti.recipe("~ x").step_normalize().prep(pl.DataFrame({"x": [0.1] * 7}))
    assert prepped.bake(pl.DataFrame({"x": [0.1, 1.1]}))["x"].to_list() == pytest.approx([0, 1])


@pytest.mark.parametrize(("value", "message"), [(np.inf, "'x' holds inf"), (np.nan, "'x' has no values")])
def test_normalize_names_a_column_it_cannot_learn_from(value, message):
    with pytest.raises(ti.DataError, match=rf"step_normalize\(\): Column {message}"):
        base().step_normalize().prep(DATA.with_columns(x=value))


def test_dummies_have_rs_names_and_order():
    baked = base().step_dummy().prep().bake(DATA.head(2))
    assert baked.columns == ["x", "id", "y", "work_Govt_job", "work_Self.employed"]
    assert baked.select(baked.columns[3:]).rows() == [(0, 1), (0, 0)]
    one_hot = base().step_dummy(one_hot=True, keep_original_cols=True).prep().juice()
    assert one_hot.columns == ["work", "x", "id", "y", "work_children", "work_Govt_job", "work_Self.employed"]


def test_labels_become_names_as_in_r():
    assert [r_names([label])[0] for label in from_r("random")["labels"]] == from_r("random")["r_names"]


def test_levels_match_by_label_not_by_code():
    prepped = ti.recipe("y ~ work", ti.factor(DATA, "work")).step_dummy().prep()
    reordered = ti.factor(DATA, "work", levels=["Self-employed", "Govt_job", "children"])
    assert prepped.bake(reordered).equals(prepped.juice())
    assert prepped.bake(DATA.cast({"work": pl.Categorical})).equals(prepped.juice())


def test_a_new_level_gives_nulls_and_a_warning_that_names_it():
    with pytest.warns(ti.TidyimbWarning, match="'work' has the new level 'pilot'"):
        baked = base().step_dummy().prep().bake(DATA.with_columns(work=pl.lit("pilot")))
    assert baked["work_Govt_job"].null_count() == 4


def test_a_level_that_a_sampler_lost_is_still_known():
    data = pl.DataFrame({"y": ["a"] * 50 + ["b"] * 2, "g": ["rare"] + ["common"] * 51})
    prepped = ti.recipe("y ~ .", data).step_downsample(seed=1).step_dummy().prep()
    assert prepped.juice()["g_rare"].sum() == 0
    assert prepped.bake(data)["g_rare"].sum() == 1


def test_bake_needs_only_the_predictors_in_any_order():
    prepped = base().step_normalize(ti.all_numeric()).step_dummy().prep()
    baked = ti.bake(prepped, DATA.select("x", "work", extra=0))
    assert baked.equals(ti.juice(prepped).drop("id", "y"))
    assert ti.bake(prepped, None, ti.all_outcomes()).columns == ["y"]


def test_a_column_of_another_kind_is_refused():
    with pytest.raises(ti.DataError, match="'x' was Int64 in training, but is String here"):
        base().prep().bake(DATA.cast({"x": pl.String}))


def test_summary_and_tidy():
    recipe = base().step_dummy(id="d").step_upsample(id="u")
    assert ti.summary(recipe).rows() == [
        ("work", "nominal", "predictor", "original"),
        ("x", "numeric", "predictor", "original"),
        ("id", "numeric", "id", "original"),
        ("y", "nominal", "outcome", "original"),
    ]
    assert ti.summary(ti.prep(recipe)).row(-1) == ("work_Self.employed", "numeric", "predictor", "derived")
    assert ti.tidy(recipe).rows() == [
        (1, "step", "dummy", False, False, "d"),
        (2, "step", "upsample", False, True, "u"),
    ]
    assert recipe.tidy(1).rows() == [("all_nominal_predictors()", "d")]
    assert recipe.prep().tidy(id="d")["columns"].to_list() == ["Govt_job", "Self-employed"]


def test_other_ways_to_start():
    expected = base().summary()
    assert DATA.pipe(ti.recipe, "y ~ .").update_role("id", new_role="id").summary().equals(expected)
    by_role = ti.recipe(DATA).update_role("work", "x").update_role("y", new_role="outcome")
    assert by_role.summary()["role"].to_list() == ["outcome", "predictor", "predictor", None]
    assert ti.recipe("y ~ . - id").prep(DATA).juice().columns == ["work", "x", "y"]


def test_adding_a_step_or_prepping_changes_nothing():
    recipe = base()
    recipe.step_dummy().prep()
    assert recipe.steps == ()
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        recipe.steps = ()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.recipe("y ~ log(x) + x:id"), r"plain column names, unlike 'log\(x\)', 'x:id'"),
        (lambda: ti.recipe("y ~ .").prep(), "needs data"),
        (lambda: base().prep(DATA.head(0)), "no rows"),
        (lambda: base().prep(retain=False).juice(), "kept no training rows"),
        (lambda: base().update_role("idd"), "Did you mean 'id'"),
        (lambda: base().step_normalize("work").prep(), r"step_normalize\(\).*numeric columns, unlike 'work'"),
        (lambda: base().step_dummy("x").prep(), r"nominal columns, unlike 'x'.*factor\(\)"),
        (lambda: base().step_dummy().prep(DATA.head(1)), "'work' has fewer than two levels"),
        (lambda: ti.recipe("y ~ .").step_dummy().prep(DATA.with_columns(work_Govt_job=0)), "would overwrite"),
        (lambda: base().step_dummy(id="a").step_normalize(id="a"), "already has a step with the id 'a'"),
        (lambda: base().step_dummy().tidy(0), "at least 1"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


def test_dummy_coding_an_identifier_is_refused_before_allocating():
    data = pl.DataFrame({"id": np.arange(100_000)}).cast(pl.String)
    with pytest.raises(ti.DataError, match="over the limit.*'id' is an identifier"):
        ti.recipe("~ .", data).step_dummy().prep()
