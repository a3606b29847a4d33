"""Thinned rows must stand for the whole table, through later steps, samplers, weights and models."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti


def table(*counts):
    random, codes = np.random.default_rng(0), np.repeat(np.arange(len(counts)), counts)
    x = random.normal(size=(len(codes), 2)) + codes[:, None]
    data = pl.DataFrame(x, ["u", "v"]).with_columns(y=pl.Series(list("abcd"))[codes])
    return data.sample(fraction=1, shuffle=True, seed=0)


def thinned(max_rows):
    return ti.recipe("y ~ .").step_thin(max_rows=max_rows, seed=1)


def by_class(rows, value):
    return rows.group_by("y").agg(value.alias("value")).sort("y")["value"].to_list()


@pytest.mark.parametrize(
    ("counts", "kept"),
    [((1000, 30), [100, 30]), ((1000, 300), [100, 50]), ((800, 1000, 70, 9), [80, 100, 50, 9])],
)
def test_kept_rows_count_the_whole_table(counts, kept):
    data = table(*counts).with_row_index()
    prepped = thinned(100).prep(data)
    rows = prepped.juice()
    assert by_class(rows, pl.len()) == kept == prepped.tidy(1)["after"].to_list()
    assert by_class(rows, pl.col(".cases").sum()) == list(counts)
    assert rows["index"].is_sorted()
    assert rows.drop(".cases").equals(data[rows["index"]])
    assert prepped.bake(data).equals(data)


def test_a_small_table_is_left_alone():
    assert thinned(100).prep(data := table(100, 90)).juice().equals(data)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("step", ["step_upsample", "step_downsample", "step_smote", "step_adasyn"])
def test_a_sampler_gives_the_cases_that_it_would_on_all_rows(step, seed):
    random = np.random.default_rng(seed)
    data = table(
        *(10 ** random.uniform(1.3, 3, random.integers(2, 5))).astype(int),
    )
    ratio = {"under_ratio": (1, 2.5)[seed % 2]} if "down" in step else {"over_ratio": (1, 1.2)[seed % 2]}
    whole = getattr(ti.recipe("y ~ ."), step)(**ratio).prep(data).juice()
    rows = getattr(thinned(18), step)(**ratio).prep(data).juice()
    assert by_class(rows, pl.col(".cases").sum()) == by_class(whole, pl.len())


def test_real_rows_keep_their_small_part_after_smote():
    rows = thinned(100).step_smote(indicator_column="new").prep(table(1000, 20)).juice().filter(y="b")
    assert rows.filter(~pl.col("new"))[".cases"].to_list() == [1] * 20
    assert set(rows.filter("new")[".cases"]) == {12, 13}  # 80 rows for 980 cases


def test_cleaned_rows_take_their_cases_with_them():
    rows = thinned(100).step_smote_enn().prep(table(1000, 20)).juice().filter(y="a")
    assert rows.height < 100
    assert set(rows[".cases"]) == {10}


def test_class_weights_balance_the_true_counts():
    rows = thinned(100).add_case_weights().prep(table(1000, 20)).juice()
    assert by_class(rows, (pl.col(".cases") * pl.col(".case_weights")).sum()) == pytest.approx([510, 510])


@pytest.mark.parametrize("count", [300, 301])
def test_later_steps_learn_as_from_repeated_rows(count):
    data = table(count, 40).with_columns(pl.when(pl.col("v") < 1).then("u").alias("u"))
    rows = thinned(70).prep(data).juice()
    repeated = rows[np.repeat(np.arange(rows.height), rows[".cases"])]
    learned = thinned(70).step_impute_median().prep(data).tidy(2)["value"]
    assert learned.to_list() == pytest.approx([repeated["u"].median(), repeated["v"].median()])


@pytest.mark.parametrize(
    "model",
    [
        ti.logistic_reg(engine="glmnet", penalty=1e-4, mixture=0),
        ti.boost_tree(trees=30, tree_depth=2),
        ti.rand_forest(trees=30),
    ],
)
def test_probabilities_are_those_of_the_true_shares(model):
    data = table(9900, 100)
    fit = ti.workflow(thinned(1000), model.set_mode("classification")).fit(data)
    assert fit.predict(data, type="prob")[".pred_b"].mean() == pytest.approx(0.01, rel=0.35)  # not 0.09


def test_boosting_is_given_the_kept_rows_with_their_counts(monkeypatch):
    engine, seen = type(ti.boost_tree()._backend), []
    fit = engine.fit
    monkeypatch.setattr(engine, "fit", lambda self, rows, more: seen.append(rows) or fit(self, rows, more))
    ti.workflow(thinned(100), ti.boost_tree(trees=2)).fit(table(1000, 20))
    assert (len(seen[0].y), seen[0].scaled_weights.sum()) == (120, 1020)


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (thinned(100).step_tomek(), "cannot allow for thinned rows"),
        (thinned(100).step_smote(over_ratio=0.4), "Raise that, or `max_rows`"),
        (thinned(100).step_thin(), "already have the frequency weights"),
        (ti.recipe("y ~ .").step_upsample().step_thin(), "before it"),
    ],
)
def test_what_thinning_would_falsify_is_refused(recipe, message):
    with pytest.raises(ti.TidyimbError, match=message):
        recipe.prep(table(1000, 200))
