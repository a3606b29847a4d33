"""Tuning results from files. fixtures/port_results.R stored R's file, and what R reads from it."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import tidyimb as ti
from tidyimb.port import port_script, runtime

FILE = Path(__file__).parents[1] / "fixtures" / "port_results.rds"
IN_R = json.loads(FILE.with_suffix(".json").read_text())
QUESTIONS = """
metrics <- collect_metrics(results)
best <- show_best(results, metric = "rmse", n = 2)
chosen <- select_best(results, metric = "rsq")
simplest <- select_by_one_std_err(results, desc(min_n), metric = "rmse")
predicted <- summarise(collect_predictions(results), rows = n(), mean = mean(.pred), last = max(.row))
"""
SEARCH = """set.seed(1)
results <- tune_grid(
  decision_tree("regression", min_n = tune()), mpg ~ wt, vfold_cv(mtcars[c("mpg", "wt")], 3),
  grid = tibble(min_n = c(2, 8, 12, 20)), metrics = metric_set(rsq, rmse), control = control_grid(save_pred = TRUE)
)
dir.create("out"); stopifnot(dir.exists("out")); setwd("out"); saveRDS(results, "results.rds")
"""


def run(r):
    ported, names = port_script(r), {}
    assert ported.runs_to_end, ported.summary
    with pl.Config():
        exec(ported.text, names)
    return names


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("saved_by", ["R", "ported code"])
def test_results_from_a_file_give_the_answers_of_r(saved_by):
    shutil.copy(FILE, "results.rds") if saved_by == "R" else run(SEARCH)
    names = run(f'results <- readRDS("results.rds"){QUESTIONS}')
    for name, table in IN_R.items():
        found = names[name if name in names and isinstance(names[name], pl.DataFrame) else f"{name}_"]
        assert found.columns == list(table)
        for column, values in table.items():
            assert found[column].to_list() == pytest.approx(values), (name, column)


@pytest.mark.parametrize("use", ["training(x)", "workflow() |> add_recipe(x)", "fit_best(x)"])
def test_what_no_file_can_give_is_marked(use):
    assert "only frames, fits and tuning scores" in port_script(f'x <- readRDS("x.rds")\ny <- {use}').summary


def test_a_week_of_tidy_tuesday_is_found_by_its_date_or_its_number():
    for name, text in {
        "static/tt_data_type.csv": "Week,Date,year,data_files\n2,2020-01-07,2020,rain.csv\n",
        "data/2020/2020-01-07/rain.csv": "mm\n3\n",
    }.items():
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(text)
    assert runtime.tt_load("2020-01-07", repository=".")["rain"].item() == 3
    assert list(runtime.tt_load(2020, 2, repository=".")) == ["rain"]
    with pytest.raises(ti.DataError, match="lists no data for 2021"):
        runtime.tt_load(2021, 2, repository=".")
