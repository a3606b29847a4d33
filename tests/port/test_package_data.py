"""Which data set a name stands for. The sizes and sums are R's."""

import polars as pl
import pytest

from tidyimb.port import port_script


def run(r):
    names = {}
    with pl.Config():
        exec(port_script(r).text, names)
    return names


def test_data_arrive_by_data_by_a_bare_name_and_by_a_qualified_one():
    names = run("library(tidymodels); data(cells); a <- dim(cells); b <- dim(iris); d <- dim(ISLR2::Boston)")
    assert [list(names[each]) for each in "abd"] == [[2019, 58], [150, 5], [506, 13]]


@pytest.mark.parametrize(
    ("libraries", "package"),
    [
        ("library(tidymodels); library(palmerpenguins)", "palmerpenguins"),
        ("library('palmerpenguins'); library(tidymodels)", "modeldata"),
        ("library(modeldata); library(palmerpenguins); library(tidymodels)", "palmerpenguins"),
    ],
)
def test_the_package_attached_last_masks_the_others(libraries, package):
    assert f'from_r("penguins", "{package}")' in port_script(f"{libraries}; nrow(penguins)").text


@pytest.mark.parametrize(
    "r",
    [
        "nrow(Default)",
        "library(ISLR); library(ISLR2); nrow(Credit)",
        "library(tidymodels); nrow(datasets::penguins)",
        "data(Sonar, package = 'mlbench')",
    ],
)
def test_another_data_set_of_the_same_name_is_never_taken(r):
    text = port_script(r).text
    assert "NOT TRANSLATED" in text
    assert "from_r" not in text


def test_a_column_or_a_loop_variable_is_no_data_set():
    r = "d <- tibble(cars = 1); filter(d, cars > 0, women > 0); for (trees in 1:2) print(trees)"
    assert "from_r" not in port_script(r).text


def test_a_loop_does_not_load_the_data_again():
    assert run("for (i in 1:2) women <- mutate(women, height = height + 1)")["women"]["height"][0] == 60


def test_row_names_can_be_asked_for():
    names = run("data(USArrests); d <- rownames_to_column(USArrests, 'state'); models <- rownames(mtcars)")
    assert names["d"].row(0) == ("Alabama", 13.2, 236, 58, 21.2)
    assert names["models"][-1] == "Volvo 142E"


def test_the_ordered_factors_of_a_data_set_get_polynomial_contrasts():
    r = "baked <- recipe(ncases ~ alcgp, esoph) |> step_dummy(all_nominal_predictors()) |> prep() |> bake(NULL)"
    assert run(r)["baked"].row(0) == pytest.approx((0, -0.6708204, 0.5, -0.2236068))


def test_a_column_named_as_a_data_set_orders_nothing():
    r = "library(tidymodels); d <- read_csv('a.csv'); count(d, attrition); fit(linear_reg(), y ~ ., d)"
    assert "contr.poly" not in port_script(r).text


def test_a_name_that_is_ordered_in_only_one_frame_is_flagged():
    r = "d <- mutate(esoph, agegp = as.character(agegp)); step_dummy(recipe(ncases ~ ., esoph), agegp)"
    assert "`agegp` is taken to be unordered" in port_script(r).summary


def test_a_loop_that_is_not_translated_does_not_keep_the_data_from_loading():
    assert 'women = ti.datasets.from_r("women"' in port_script("for (i in nope(women)) i; nrow(women)").text
