"""Requests that cannot fit are refused before the work starts, and steps load only when they are used."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tidyimb.data import levels

ROWS = 1_000_000
REQUESTS = {
    "dummies": lambda data: ti.recipe("y ~ .", data).step_dummy().prep(),
    "interactions": lambda data: ti.recipe("y ~ .", data).step_interact("~ id:x").prep(),
    "imputation": lambda data: ti.recipe("y ~ .", data).step_impute_linear("x").prep(),
    "formula": lambda data: ti.logistic_reg().fit("y ~ .", data),
}


@pytest.fixture(scope="module")
def identified():
    rows = np.arange(ROWS)
    return pl.DataFrame({"id": pl.Series(rows).cast(pl.String), "x": rows / 2, "y": rows % 2})


@pytest.mark.parametrize("name", REQUESTS)
def test_an_identifier_is_refused_before_its_levels_are_sorted(name, identified, monkeypatch):
    monkeypatch.setattr(levels, "sorted_labels", lambda labels: pytest.fail("The levels were sorted."))
    with pytest.raises(ti.DataError, match=r"1,000,000 rows .* over the limit .*id.* is an identifier"):
        REQUESTS[name](identified)


def test_the_dummies_of_all_columns_count_together(identified):
    data = identified.select(*((pl.col("x") * 2 % 1500).cast(pl.String).alias(name) for name in "ab"), "y")
    with pytest.raises(ti.DataError, match="1,000,000 rows and 3,000 columns"):
        ti.recipe("y ~ .", data).step_dummy().prep()


def test_unused_levels_count_as_dummies(identified):
    data = identified.head(10).with_columns(pl.col("id").cast(pl.Enum(identified["id"].head(100_001))))
    with pytest.raises(ti.DataError, match="100,001 columns, over the limit of 100,000"):
        ti.recipe("y ~ .", data).step_dummy().prep()


def test_a_family_of_steps_loads_on_first_use():
    code = "import sys, tidyimb as ti; ti.recipe('y ~ .').step_center(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert "tidyimb.recipes.steps.scale.scaling" in loaded.split()
    assert "tidyimb.recipes.steps.expand.pca" not in loaded.split()


def test_labels_sort_whatever_characters_they_hold():
    labels = ["b\x7f", "B", "", "a\U000f0000", "b", "\u0301", "á"]
    assert levels.sorted_labels(labels) == ["", "\u0301", "á", "a\U000f0000", "b", "B", "b\x7f"]
