"""Ordered factors. tests/fixtures/port/ordered.R compares their coefficients with R's."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti


def graded(count, seed=0):
    levels, random = [f"g{number}" for number in range(count, 0, -1)], np.random.default_rng(seed)
    grade = pl.Series(levels * 4, dtype=pl.Enum(levels))
    return pl.DataFrame(
        {"y": random.normal(size=4 * count), "x": random.normal(size=4 * count), "grade": grade}
    )


@pytest.mark.parametrize("count", [2, 3, 7, 20])
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ x * grade", "y ~ x:grade"])
def test_contrasts_change_no_prediction_of_least_squares(count, formula):
    rows = graded(count, seed=count)
    plain, ordered = (ti.linear_reg().fit(formula + end, rows) for end in ("", " + contr.poly(grade)"))
    assert ordered.predict(rows)[".pred"].to_list() == pytest.approx(plain.predict(rows)[".pred"].to_list())


def test_fits_with_contrasts_are_saved_and_report_a_new_level(tmp_path):
    rows = graded(5)
    dummies = ti.recipe("y ~ .", rows).step_dummy(contrasts={"grade": "contr.poly"})
    for preprocessor, last in (("y ~ . + contr.poly(grade)", "grade^4"), (dummies, "grade_4")):
        fit = ti.workflow(preprocessor, ti.linear_reg()).fit(rows)
        ti.save(fit, tmp_path / "fit.tidyimb")
        loaded = ti.load(tmp_path / "fit.tidyimb")
        assert loaded.tidy()["term"][-1] == last
        assert loaded.predict(rows).equals(fit.predict(rows))
        with pytest.warns(ti.TidyimbWarning, match="new level"):
            assert loaded.predict(pl.DataFrame({"x": 1.0, "grade": "new"})).item() is None


def test_only_a_bare_name_must_be_a_column():
    assert ti.linear_reg().fit('y ~ x + contr.poly("size")', graded(3)).tidy().height == 2
    with pytest.raises(ti.DataError, match="size"):
        ti.linear_reg().fit("y ~ x + contr.poly(size)", graded(3))
    with pytest.raises(ti.ArgumentError, match="Write it like"):
        ti.linear_reg().fit("y ~ x + contr.poly(3)", graded(3))


def test_a_recipe_takes_a_formula_with_the_declaration():
    assert ti.recipe('y ~ . + contr.poly("grade")', graded(3)).prep().bake(None).width == 3


def test_step_dummy_checks_each_contrast():
    with pytest.raises(ti.ArgumentError, match="contr.poly"):
        ti.recipe("y ~ .", graded(3)).step_dummy(contrasts={"grade": "poly"})


def test_a_misspelt_column_in_contrasts_is_named():
    with pytest.warns(ti.TidyimbWarning, match="'grdae', which is no column. Did you mean 'grade'"):
        ti.recipe("y ~ .", graded(3)).step_dummy(contrasts={"grdae": "contr.poly"}).prep()
