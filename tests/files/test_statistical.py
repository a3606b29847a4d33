"""Stata, SPSS and SAS. R's haven wrote the fixtures."""

from datetime import date, datetime, time, timedelta
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pyreadstat
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti

FROM_R = Path(__file__).parent.parent / "fixtures" / "files"
SURVEY = pl.DataFrame(
    {
        "ill": ["No", "Yes", "No", None],
        "risk": pl.Series(["low", "high", "low", "medium"], dtype=pl.Enum(["low", "medium", "high"])),
        "scale": [1.0, 2.0, 5.0, 4.0],
        "city": ["Köln", None, "Lyon", "Lyon"],
        "seen": [date(2024, 1, 31), None, date(1959, 12, 31), date(2024, 2, 29)],
        "moment": [datetime(2024, 7, 1, 12, 30, 15), None, datetime(1950, 1, 1, 23, 59, 59), None],
    }
)
CODES = SURVEY.with_columns(ill=pl.Series([0.0, 1, 0, None]), risk=pl.Series([1.0, 3, 1, 2]))
FILES = {
    "survey.dta": SURVEY,
    "survey_10.dta": SURVEY.drop("city"),
    "survey.sav": SURVEY,
    "survey.zsav": SURVEY,
    "survey.xpt": CODES,
    "survey.sas7bdat.gz": CODES,
}


@pytest.mark.parametrize("name", FILES)
def test_labels_missing_codes_and_dates(saved, name):
    path = saved((FROM_R / name).read_bytes(), "known by its contents")
    assert_frame_equal(ti.read_data(path), FILES[name])
    assert ti.scan_data(path, n_max=2).collect().rows() == FILES[name].rows()[:2]


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short(saved, name):
    whole = (FROM_R / name).read_bytes()
    with pytest.raises(ti.DataError, match="cut short"):
        ti.read_data(saved(whole[: len(whole) * 2 // 3 + 1], name))


def test_a_type_chooses_between_codes_and_labels():
    types = {"ill": pl.Boolean, "risk": pl.Enum(["1", "2", "3"]), "scale": pl.Enum(["never", "always"])}
    frame = ti.scan_data(FROM_R / "survey.sav", types=types).collect()
    assert frame.select(*types).rows()[:2] == [(False, "1", "never"), (True, "3", "2")]


def labelled(tmp_path, values, labels):
    pyreadstat.write_dta(pl.DataFrame({"x": values}), tmp_path / "a.dta", variable_value_labels={"x": labels})
    return tmp_path / "a.dta"


def test_a_code_for_no_answer_is_not_an_amount(tmp_path):
    path = labelled(tmp_path, [31, 99, 90], {90: "90 or over", 99: "Don't know"})
    with pytest.warns(ti.TidyimbWarning, match="Don't know"):
        assert ti.read_data(path)["x"].to_list() == [31, None, 90]
    assert ti.read_data(path, null_values=[])["x"].to_list() == [31, 99, 90]
    assert ti.read_data(path, null_values=["90", "Don't know"])["x"].to_list() == [31, None, None]


def test_codes_that_share_a_label_stay_apart(tmp_path):
    path = labelled(tmp_path, [1, 2, 3], {1: "Springfield", 2: "Springfield", 3: "Salem"})
    assert ti.read_data(path)["x"].to_list() == ["Springfield (1)", "Springfield (2)", "Salem"]


@pytest.mark.parametrize(
    ("kind", "form", "number", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", 366, date(1961, 1, 1)),
        ("dta", "%tm", -1, date(1959, 12, 1)),
        ("dta", "%tq", 5, date(1961, 4, 1)),
        ("dta", "%tw", 53, date(1961, 1, 8)),
        ("dta", "%tc", 1_500, datetime(1960, 1, 1, 0, 0, 1, 500_000)),
        ("dta", "%ty", 2024, 2024),
        ("sav", "EDATE10", 86_400, date(1582, 10, 15)),
        ("sav", "TIME8", 3_660, time(1, 1)),
        ("sav", "TIME8", 90_000, timedelta(hours=25)),
        ("sav", "DTIME11", 60, timedelta(minutes=1)),
        ("por", "ADATE10", 86_400, date(1582, 10, 15)),
        ("xport", "MONYY7.", 31, date(1960, 2, 1)),
        ("xport", "DOLLAR8.2", 31, 31),
    ],
)
def test_display_formats(tmp_path, kind, form, number, expected):
    write = getattr(pyreadstat, f"write_{kind}")
    write(pl.DataFrame({"X": [float(number)]}), tmp_path / "a", variable_format={"X": form})
    assert ti.read_data(tmp_path / "a").item() == expected


def test_a_sas_catalog_beside_the_table_gives_its_labels(tmp_path, monkeypatch):
    """Only SAS can write a catalog, so its reader is replaced."""
    catalog = SimpleNamespace(value_labels={"ILL.": {0.0: "No", 1.0: "Yes"}})
    monkeypatch.setattr("pyreadstat.read_sas7bcat", lambda *_, **__: ({}, catalog))
    pyreadstat.write_xport(
        pl.DataFrame({"X": [1.0, 0.0]}), tmp_path / "a.xpt", variable_format={"X": "ILL3."}
    )
    assert ti.read_data(tmp_path / "a.xpt")["X"].to_list() == [1, 0]
    (tmp_path / "formats.sas7bcat").write_bytes(b"catalog")
    assert ti.read_data(tmp_path / "a.xpt")["X"].to_list() == ["Yes", "No"]


def test_the_limit_on_cells(monkeypatch):
    monkeypatch.setattr("tidyimb.files.source.file.MAX_CELLS", 12)
    for name in ("survey.zsav", "survey.xpt"):
        with pytest.raises(ti.DataError, match="more than 12 cells"):
            ti.read_data(FROM_R / name)
        assert ti.read_data(FROM_R / name, n_max=2).height == 2
