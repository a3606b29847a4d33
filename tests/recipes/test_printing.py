"""How a recipe prints."""

import tidyimb as ti


def test_predictors_are_counted_in_the_plural_and_other_roles_keep_their_names():
    recipe = ti.recipe("Status ~ .", ti.datasets.credit_data())
    text = repr(recipe.update_role("Age", "Time", new_role="set aside"))
    assert all(part in text for part in ("11 predictors", "2 set aside", "1 outcome"))
    assert "outcomes" not in text


def test_a_long_list_of_columns_gets_a_line_of_its_own():
    recipe = ti.recipe("Status ~ .", ti.datasets.credit_data()).step_impute_median().step_log("Age")
    call, columns, short = repr(recipe.prep()).splitlines()[2:]
    assert call == "  1. step_impute_median(all_numeric_predictors())"
    assert columns.startswith("       on 'Seniority', 'Time'")
    assert short.startswith("  2. step_log(")
    assert short.endswith(" on 'Age'")
