import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, from_r, ignore_warnings, unpack

pytestmark = ignore_warnings

R = from_r("coursework")
TRAIN, NEW = unpack(R["train"]), unpack(R["new"])
RECIPE = ti.recipe("y ~ .", TRAIN)

STEPS = {
    "cut": lambda r: r.step_cut("x", breaks=[4, 6.125]),
    "cut_wide": lambda r: r.step_cut("x", breaks=[-np.inf, 4, 12]),
    "cut_outside": lambda r: r.step_cut("x", breaks=4, include_outside_range=True),
    "factor": lambda r: (
        r.step_mutate_at("code", fn=ti.factor).step_other("code", threshold=0.1).step_dummy("code")
    ),
    "halved": lambda r: r.step_mutate_at("x", "amount", fn=lambda x: x / 2),
    "bin2factor": lambda r: r.step_bin2factor("flag"),
    "bin2factor_named": lambda r: r.step_bin2factor("flag", levels=["on", "off"], ref_first=False),
    "ordinalscore": lambda r: r.step_ordinalscore("grade"),
    "rename": lambda r: r.step_rename(width="x", store="shop"),
    "bs": lambda r: r.step_bs("x"),
    "bs_knots": lambda r: r.step_bs("x", "amount", deg_free=6, degree=2),
    "bs_options": lambda r: r.step_bs("x", options={"knots": [3, 6], "intercept": True}),
    "natural": lambda r: r.step_spline_natural("x"),
    "natural_2": lambda r: r.step_spline_natural("x", deg_free=2),
    "natural_3": lambda r: r.step_spline_natural("x", "amount", deg_free=3),
    "natural_complete": lambda r: r.step_spline_natural("x", deg_free=2, complete_set=True),
}


@pytest.mark.parametrize("name", R["steps"])
def test_new_rows_bake_as_in_r(name):
    found, expected = STEPS[name](RECIPE).prep().bake(NEW), unpack(R["steps"][name])
    assert_same_values(found, expected, atol=1e-10)
    for column in found:
        if isinstance(column.dtype, pl.Enum):
            assert column.dtype == expected.schema[column.name]


def test_open_bins_still_report_the_training_range():
    assert STEPS["cut_outside"](RECIPE).prep().tidy(1)["value"].to_list() == R["cut_breaks"]


def test_a_value_beyond_the_bins_is_reported():
    with pytest.warns(ti.TidyimbWarning, match="step_cut.. is undefined for 15"):
        STEPS["cut_wide"](RECIPE).prep().bake(NEW)


def encoding(recipe, **arguments):
    return recipe.step_lencode_mixed("shop", folds=None, **arguments).prep().tidy(1)["value"].to_list()


def test_mixed_encoding_gives_lme4s_values():
    assert encoding(RECIPE) == pytest.approx(R["encodings"]["classes"], abs=2e-4)
    assert encoding(RECIPE, outcome="amount") == pytest.approx(R["encodings"]["amounts"], abs=1e-5)
    counted = RECIPE.add_case_weights(ti.frequency_weights("weight"))
    assert encoding(counted) == pytest.approx(R["encodings"]["repeated"], abs=2e-4)


@pytest.mark.parametrize("outcome", ["y", "amount"])
def test_mixed_encoding_of_an_identifier_stays_finite(outcome):
    rows = TRAIN.with_columns(shop=pl.int_range(pl.len()).cast(pl.String))
    assert np.isfinite(encoding(ti.recipe("y ~ .", rows), outcome=outcome)).all()


def test_numbers_become_the_same_levels_whether_they_come_as_integers_or_floats():
    prepped = RECIPE.step_mutate_at("flag", fn="factor").step_dummy("flag").prep()
    assert prepped.bake(TRAIN.cast({"flag": pl.Float64})).equals(prepped.bake(TRAIN))


def test_an_outcome_turned_into_a_factor_has_its_first_level_as_the_event(tmp_path):
    recipe = ti.recipe("flag ~ x + code").step_mutate_at("flag", "code", fn="factor")
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(TRAIN)
    assert fit.event == "0"
    assert fit.tidy()["term"].to_list()[2:5] == ["code2", "code2.5", "code3"]
    ti.save(fit, tmp_path / "fit")
    assert ti.load(tmp_path / "fit").predict(NEW.drop("flag"), "prob").equals(fit.predict(NEW, "prob"))


def test_renaming_keeps_the_levels_that_were_dropped_or_reserved():
    recipe = ti.recipe("y ~ shop", TRAIN).step_filter("shop <> 'b'").step_rename(store="shop").step_dummy()
    assert "store_b" in recipe.prep().juice()
    recipe = ti.recipe("y ~ shop").step_novel().step_rename(store="shop")
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(TRAIN)
    assert fit.predict(pl.DataFrame({"shop": ["unseen"]})).null_count().item() == 0


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda r: r.step_cut("x", breaks=[1, 1]), "different numbers"),
        (lambda r: r.step_cut("x", breaks="12"), "different numbers"),
        (lambda r: r.step_mutate_at("x", fn="log"), "or a function"),
        (lambda r: r.step_mutate_at("x", fn=str), "gave a str"),
        (lambda r: r.step_mutate_at("x", fn=float), "it failed"),
        (lambda r: r.step_mutate_at("x", fn=lambda x: x - x.mean()), "across rows"),
        (lambda r: r.step_bin2factor("flag", levels=["a"]), "two different texts"),
        (lambda r: r.step_ordinalscore("shop"), "no declared order"),
        (lambda r: r.step_rename(target="y"), "Only predictors"),
        (lambda r: r.step_rename(amount="x"), "overwrite"),
        (lambda r: r.step_rename(a="x", b="x"), "only one new name"),
    ],
)
def test_mistakes_are_explained(add, message):
    with pytest.raises(ti.TidyimbError, match=message):
        add(RECIPE).prep()
