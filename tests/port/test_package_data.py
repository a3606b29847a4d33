"""Which data set a name stands for. The sizes and sums are R's."""

import shutil

import pandas as pd
import polars as pl
import pytest
import rdata

from tidyimb import DataError
from tidyimb.port import port_script
from tidyimb.port.runtime import package_data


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
        "library(tidymodels); nrow(datasets::penguins)",
        "data(Sonar)",
        "library(dplyr); nrow(starwars)",
    ],
)
def test_another_data_set_of_the_same_name_is_never_taken(r):
    text = port_script(r).text
    assert "NOT TRANSLATED" in text
    assert "from_r" not in text


@pytest.mark.parametrize(
    ("r", "name", "repository"),
    [
        ("library(ISLR); library(ISLR2); nrow(Credit)", "Credit", "cran/ISLR2"),
        ("library(mlbench); data(Sonar)", "Sonar", "cran/mlbench"),
        ("d <- dsbox::dcbikeshare", "dcbikeshare", "tidyverse/dsbox"),
        ("data(wage1, package = 'wooldridge')", "wage1", "cran/wooldridge"),
    ],
)
def test_a_data_set_without_a_copy_comes_from_its_package(r, name, repository):
    call = f'package_data("{name}","https://github.com/{repository}/archive/HEAD.tar.gz"'
    assert call in "".join(port_script(r).text.split())


def test_the_name_of_a_package_cannot_change_the_address():
    assert "NOT TRANSLATED" in port_script("data(x, package = '../other/thing')").text


@pytest.fixture
def archive(tmp_path):
    """A made-up package."""
    rows = pd.DataFrame(
        {"x": [1.5, 2], "g": pd.Categorical(["a", "b"], pd.Index(["b", "a"], object))}, index=[7, 8]
    )
    rows.columns = rows.columns.astype(object)  # rdata cannot write pandas' own text
    (data := tmp_path / "toy" / "data").mkdir(parents=True)
    rdata.write_rda(data / "one.rda", {"one": rows})
    rdata.write_rda(data / "shared.RData", {"two": rows.tail(1), "three": rows.head(1)})
    (data / "damaged.rda").write_text("not R's")
    (data / "plain.csv").write_text("x;g\n1;b\n2;a\n")
    return shutil.make_archive(tmp_path / "toy", "gztar", tmp_path, "toy")


def test_an_archive_gives_its_frames_with_their_levels(archive):
    one = package_data("one", archive)
    assert one.rows() == [(1.5, "a"), (2, "b")]
    assert one.schema["g"] == pl.Enum(["b", "a"])
    assert package_data("two", archive, row_names="id").rows() == [("8", 2, "b")]
    assert package_data("plain", archive).schema["g"] == pl.Enum(["a", "b"])


def test_what_an_archive_lacks_is_named(archive):
    with pytest.raises(DataError, match="no data frame 'plan'. Did you mean 'plain'"):
        package_data("plan", archive)
    with pytest.raises(DataError, match="not the archive of an R package"):
        package_data("one", __file__)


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
