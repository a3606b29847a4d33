"""What `tidyimb predict` must pass through, and output that nobody reads."""

import errno
import io
from contextlib import suppress
from datetime import time, timedelta
from pathlib import Path

import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.cli import main

QUICK = ["--models", "logistic", "--strategies", "weights", "--folds", "2"]


def run(*arguments):
    try:
        main(list(map(str, arguments)))
    except SystemExit as exit:
        return exit.code or 0
    return 0


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    ti.save(
        ti.workflow(ti.recipe("y ~ x1").step_impute_median(), ti.logistic_reg()).fit(simulated(90, 30)), path
    )
    return path


@pytest.fixture
def passed_through(model, tmp_path):
    def score(path, *options):
        assert run("predict", model, path, "--output", tmp_path / "out.csv", *options) == 0
        scored = pl.read_csv(tmp_path / "out.csv")
        assert scored[".pred_class"].null_count() == 0
        return scored[:, 3:].to_dict(as_series=False)

    return score


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x1,b\n,\n1.5,u\n,\n\n,\n", [], {"x1": [None, 1.5, None, None], "b": [None, "u", None, None]}),
        ('x1\n\n1.5\n""\n2.5\n\n', [], {"x1": [None, 1.5, None, 2.5, None]}),
        ("x1\r\r\n1.5\r\r\n2.5\r\r\n", [], {"x1": [1.5, 2.5]}),
        ("x1;b\n;\n", [], {"x1": [None], "b": [None]}),
        ("Title,\n,\nx1,b\n1.5,u\n", [], {"x1": [1.5], "b": ["u"]}),
        (",\n1.5,u\n", ["--col-names", "x1", "b"], {"x1": [None, 1.5], "b": [None, "u"]}),
        (",x1\n1001,1.5\n2040,\n", [], {"row_names": [1001, 2040], "x1": [1.5, None]}),
        (",x1\n0,1.5\n1,2.5\n", [], {"row_names": [0, 1], "x1": [1.5, 2.5]}),
    ],
)
def test_text(passed_through, tmp_path, text, options, expected):
    (tmp_path / "new.csv").write_bytes(text.encode())
    assert passed_through(tmp_path / "new.csv", *options) == expected


@pytest.mark.parametrize("index", [[1001, 2040], range(1, 3), range(7, 9), pd.Index([5, 3], name="customer")])
def test_parquet(passed_through, tmp_path, index):
    (frame := pd.DataFrame({"x1": [None, 1.5]}, index)).to_parquet(tmp_path / "new.parquet")
    expected = {frame.index.name or "row_names": list(index), "x1": [None, 1.5]}
    assert passed_through(tmp_path / "new.parquet") == expected


def test_r(passed_through):
    scored = passed_through(Path(__file__).parent.parent / "fixtures" / "files" / "customers.rds")
    assert (scored["row_names"], scored["x1"]) == ([1001, 2040, 7], [1.5, None, 3.5])


def test_a_sheet(passed_through, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "new.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x1", "wait"])
        sheet.write_column(1, 0, [None, 1.5, None, 2.5])
        sheet.write_column(1, 1, [None, 1.75, None, 0.25], book.add_format({"num_format": "[h]:mm:ss"}))
    expected = {"x1": [None, 1.5, None, 2.5], "wait": [None, "42:00:00", None, "6:00:00"]}
    assert passed_through(tmp_path / "new.xlsx") == expected


def test_times_are_written_as_a_spreadsheet_reads_them(passed_through, tmp_path):
    frame = pl.DataFrame({"x1": [1.5], "wait": [-timedelta(seconds=61.5)], "at": [time(9, 30)]})
    frame.write_parquet(tmp_path / "new.parquet")
    assert passed_through(tmp_path / "new.parquet") == {
        "x1": [1.5],
        "wait": ["-0:01:01.500"],
        "at": ["09:30:00"],
    }


def test_labelled_codes_from_compare_to_predict(tmp_path):
    data = simulated(90, 30).with_columns(
        (pl.col("y") == "b").cast(pl.Float64), scale=pl.int_range(120) % 3 + 1.0
    )
    labels = {"y": {0: "No", 1: "Yes"}, "scale": {1: "never", 3: "always"}}
    pyreadstat.write_sav(data, tmp_path / "old.sav", variable_value_labels=labels)
    pyreadstat.write_sav(
        data[:1], tmp_path / "new.sav", variable_value_labels=labels
    )  # whose code has a label
    assert run("compare", tmp_path / "old.sav", "--outcome", "y", "--save", tmp_path / "model", *QUICK) == 0
    assert run("predict", tmp_path / "model", tmp_path / "new.sav", "--output", tmp_path / "out.parquet") == 0
    fit = ti.load(tmp_path / "model")
    assert fit.event == "Yes"
    assert (
        pl.read_parquet(tmp_path / "out.parquet")[".pred_Yes"][0]
        == fit.predict(data[:1], "prob")[".pred_Yes"][0]
    )


def test_the_options_for_rival_spellings_work(tmp_path):
    simulated(90, 30).with_columns(state=pl.Series(["NY", "ny", "TX"] * 40)).write_csv(
        path := tmp_path / "a.csv"
    )
    message = run("compare", path, "--outcome", "y")
    assert "--types COLUMN=text" in message
    assert "--types COLUMN=a,b" in message
    assert (
        run("compare", path, "--outcome", "y", "--types", "state=NY,TX", "--save", tmp_path / "m", *QUICK)
        == 0
    )
    assert set(ti.load(tmp_path / "m")._input_types["state"].categories) == {"NY", "TX"}


class ClosedPipeOnWindows(io.RawIOBase):
    def writable(self):
        return True

    def write(self, _data):
        raise OSError(errno.EINVAL, "Invalid argument")


def test_a_closed_pipe_on_windows(model, tmp_path, monkeypatch):
    simulated(90, 30).write_csv(path := tmp_path / "a.csv")
    monkeypatch.setattr("sys.stdout", stream := io.TextIOWrapper(ClosedPipeOnWindows()))
    assert run("compare", path, "--outcome", "y", "--save", tmp_path / "model", *QUICK) == 0
    assert ti.load(tmp_path / "model").event == "b"
    assert run("predict", model, path) == 0
    with suppress(OSError):
        stream.close()
