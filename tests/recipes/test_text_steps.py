"""Tokens and their counts are textrecipes'. Bagged imputation is random, so it is held to a known signal."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, simulated, unpack

R = from_r("text_steps")
NOTES = unpack(R["notes"])
WORDS = ti.recipe("y ~ note").step_tokenize("note")
RECIPES = {
    "tf": WORDS.step_tf("note"),
    "binary": WORDS.step_tf("note", weight_scheme="binary"),
    "shares": WORDS.step_tf("note", weight_scheme="term frequency"),
    "logs": WORDS.step_tf("note", weight_scheme="log normalization"),
    "tfidf": WORDS.step_stopwords("note").step_tokenfilter("note", max_tokens=6).step_tfidf("note"),
    "options": WORDS.step_tfidf("note", smooth_idf=False, norm="l2", sublinear_tf=True),
    "common": WORDS.step_tokenfilter("note", min_times=2, max_times=4, max_tokens=3).step_tf("note"),
    "pairs": WORDS.step_stopwords("note").step_ngram("note", num_tokens=2, min_num_tokens=1).step_tf("note"),
    "letters": ti.recipe("y ~ note").step_tokenize("note", token="characters").step_tf("note"),
}


@pytest.mark.parametrize("name", RECIPES)
def test_columns_are_rs(name):
    found, expected = RECIPES[name].prep(NOTES.head(6)).bake(NOTES).drop("y"), unpack(R[name])
    if name in ("pairs", "letters"):  # R's locale puts accents and "_" elsewhere in the order
        found, expected = (frame.select(sorted(frame.columns)) for frame in (found, expected))
    assert_same_values(found, expected)


def test_a_text_model_is_tuned_and_saved(tmp_path):
    rng = np.random.default_rng(0)
    notes = [" ".join(rng.choice(["card", "fee", "bank", "late"], 5)) for _ in range(60)]
    data = pl.DataFrame({"note": notes, "y": ["late" in note for note in notes]})
    recipe = WORDS.step_tokenfilter("note", max_tokens=ti.tune()).step_tf("note", weight_scheme="binary")
    results = ti.workflow(recipe, ti.logistic_reg(penalty=0.01, engine="glmnet")).tune_grid(
        ti.vfold_cv(data, 2, strata="y", seed=1), grid=pl.DataFrame({"max_tokens": [1, 4]})
    )
    ti.save(results.fit_best(), tmp_path / "fit")
    new = pl.DataFrame({"note": ["So LATE!", "a new card", None]})
    assert ti.load(tmp_path / "fit").predict(new)[".pred_class"].to_list() == ["True", "False", "False"]


def test_text_steps_refuse_numbers_and_no_selection():
    with pytest.raises(ti.DataError, match="text or tokens, unlike 'y'"):
        ti.recipe("y ~ .").step_tf("y").prep(NOTES)
    with pytest.raises(ti.ArgumentError, match="Name the columns"):
        ti.recipe("y ~ .").step_tokenize()


def test_bagged_trees_recover_hidden_values():
    full = simulated(150, 150, columns=3, shift=4).rename({"y": "kind"}).with_columns(y=0)
    row = pl.int_range(pl.len())
    gappy = full.with_columns(x1=pl.when(row % 10 != 0).then("x1"), kind=pl.when(row % 10 != 1).then("kind"))
    filled = ti.recipe("y ~ .").step_impute_bag("x1", "kind").prep(gappy).bake(gappy)
    assert (filled["kind"] == full["kind"]).mean() > 0.99
    assert (filled["x1"] - full["x1"]).gather_every(10).pow(
        2
    ).mean() < 2  # the mean would give 5, and the best 1
