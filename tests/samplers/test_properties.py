"""What holds for every sampler."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE

import tidyimb as ti
from tests.helpers import class_counts, ignore_warnings, sampled, simulated
from tidyimb.core.placeholders import find_placeholders

OVER = ["upsample", "smote", "smotenc", "smoten", "bsmote", "adasyn", "svmsmote", "kmeans_smote"]
UNDER = ["downsample", "nearmiss", "instance_hardness"]
CLEANING = ["tomek", "enn", "ncl", "cnn", "oss"]
ALL = [*OVER, *UNDER, *CLEANING, "rose", "dmwr_smote", "smote_enn", "smote_tomek", "sampler"]
BY_DISTANCE = [step for step in ALL if step not in ("upsample", "downsample")]

pytestmark = ignore_warnings
quick = settings(max_examples=8)
class_sizes = st.lists(st.integers(12, 70), min_size=2, max_size=3)


def data_for(step, *counts, **arguments):
    data = simulated(*counts, **arguments)
    return data.with_columns(pl.col("x1", "x2").round().cast(pl.String)) if step == "smoten" else data


def add(recipe, step, **arguments):
    return getattr(recipe, f"step_{step}")(*([SMOTE()] if step == "sampler" else []), **arguments)


def test_every_sampler_is_covered():
    steps = {name: getattr(ti.Recipe, name) for name in dir(ti.Recipe) if name.startswith("step_")}
    samplers = {
        name
        for name, member in steps.items()
        if "indicator_column" in (member.__wrapped__.__kwdefaults__ or {})
    }
    assert samplers == {f"step_{step}" for step in ALL}


@pytest.mark.parametrize("step", OVER)
@quick
@given(class_sizes, st.integers(10, 150), st.integers(0, 999), st.sampled_from([0, 1, 50]))
def test_oversamplers_reach_the_target_exactly(step, counts, percent, seed, shift):
    result = sampled(data_for(step, *counts, seed=seed, shift=shift), step, over_ratio=percent / 100)
    assert list(class_counts(result).values()) == [
        max(count, max(counts) * percent // 100) for count in counts
    ]


@pytest.mark.parametrize("step", UNDER)
@settings(max_examples=5)
@given(class_sizes, st.integers(100, 300), st.integers(0, 999), st.sampled_from([0, 1, 50]))
def test_undersamplers_reach_the_target_exactly(step, counts, percent, seed, shift):
    data = simulated(*counts, seed=seed, shift=shift)
    result = sampled(data, step, under_ratio=percent / 100)
    assert list(class_counts(result).values()) == [
        min(count, min(counts) * percent // 100) for count in counts
    ]
    assert len(set(result.rows()) & set(data.rows())) == result.height


@pytest.mark.parametrize("step", CLEANING)
@quick
@given(st.integers(40, 90), st.integers(0, 999))
def test_cleaning_spares_the_rarest_class_and_keeps_the_order(step, count, seed):
    data = simulated(count, 15, 35, seed=seed, shift=1.5)
    result = sampled(data, step)
    assert result.filter(y="b").equals(data.filter(y="b"))
    assert result.equals(data.filter(pl.col("x1").is_in(result["x1"].implode())))


@pytest.mark.parametrize("step", ALL)
@settings(max_examples=3)
@given(st.integers(0, 999))
def test_the_seed_fixes_the_rows_and_the_input_is_unchanged(step, seed):
    data = data_for(step, 60, 20, 30, seed=seed)
    first = add(ti.recipe("y ~ .", data), step, seed=seed).prep().juice()
    assert add(ti.recipe("y ~ .", data), step, seed=seed).prep().juice().equals(first)
    assert data.equals(data_for(step, 60, 20, 30, seed=seed))


@pytest.mark.parametrize("step", ALL)
class TestEverySampler:
    def test_nothing_is_sampled_at_predict_time(self, step):
        data = data_for(step, 80, 25)
        fit = ti.workflow(add(ti.recipe("y ~ ."), step, indicator_column="new"), ti.logistic_reg()).fit(data)
        assert fit.extract_recipe().bake(data).equals(data)
        assert fit.augment(data).select(data.columns).equals(data)
        assert not fit.tidy()["term"].str.contains("new").any()
        assert fit.event == "b"

    def test_weights_follow_and_only_added_rows_are_marked(self, step):
        data = data_for(step, 80, 25).with_row_index("id").with_columns(w=pl.col("id") + 1)
        recipe = ti.recipe("y ~ .", data).update_role("id", new_role="id").add_case_weights("w")
        prepped = add(recipe, step, indicator_column="new").add_case_weights().prep()
        result = prepped.juice()
        assert result["y"].equals(data["y"].gather(result["w"] - 1))
        old, new = result.filter(~pl.col("new")), result.filter("new")
        assert old.select(data.columns).equals(data[old["id"]])
        assert old["id"].is_unique().all()
        assert new["id"].drop_nulls().is_in(old["id"].implode()).all()
        totals = result.group_by("y").agg(pl.col(".case_weights").sum())[".case_weights"]
        assert totals.to_list() == pytest.approx([result.height / 2] * 2)
        assert prepped.tidy(1).select("class", "before", "after").rows() == [
            ("a", 80, class_counts(result)["a"]),
            ("b", 25, class_counts(result)["b"]),
        ]

    def test_many_copies_of_a_few_rows(self, step):
        data = pl.concat([data_for(step, 8, 3, shift=3)] * 12)
        result = add(ti.recipe("y ~ .", data), step).prep().juice()
        assert set(result["y"]) == {"a", "b"}
        assert result.null_count().sum_horizontal().item() == 0


@pytest.mark.parametrize(
    "step", [s for s in BY_DISTANCE if s not in ("smoten", "smotenc", "rose", "dmwr_smote")]
)
def test_nominal_predictors_are_named_with_the_step_that_fixes_them(step):
    with pytest.raises(ti.DataError, match=rf"step_{step}\(\).*'g'.*step_dummy\(\)"):
        add(ti.recipe("y ~ .", simulated(40, 15).with_columns(g=pl.lit("u"))), step).prep()


def test_arguments_can_be_tuned():
    recipe = ti.recipe("y ~ .").step_smote_enn(over_ratio=ti.tune(), enn_neighbors=ti.tune(), seed=1)
    workflow = ti.workflow(recipe.step_sampler(SMOTE(), k_neighbors=ti.tune(), seed=1), ti.logistic_reg())
    assert [p.id for p in find_placeholders(workflow)] == ["over_ratio", "enn_neighbors", "k_neighbors"]
    final = workflow.finalize_workflow({"over_ratio": 0.5, "enn_neighbors": np.int64(5), "k_neighbors": 2})
    direct = ti.recipe("y ~ .").step_smote_enn(over_ratio=0.5, enn_neighbors=5, seed=1)
    data = simulated(80, 15)
    expected = direct.step_sampler(SMOTE(k_neighbors=2), seed=1).prep(data).juice()
    assert final.extract_preprocessor().prep(data).juice().equals(expected)
