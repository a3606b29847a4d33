"""R data, Excel and Parquet."""

import gzip
import zipfile
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import tidyimb as ti

FROM_R = Path(__file__).parent.parent / "fixtures" / "files"
VISITS = pl.DataFrame(
    {
        "weight": [61.5, None, 1e5, 0.125],
        "count": [1, 2, None, 4],
        "city": ["Köln", None, "São Paulo", 'a, "b"'],
        "risk": pl.Series(["low", "high", None, "low"], dtype=pl.Enum(["low", "none", "high"])),
        "smoker": [True, None, False, True],
        "seen": [date(2024, 1, 31), None, date(1969, 12, 31), date(2024, 2, 29)],
    }
)
AS_TEXT = VISITS.cast({"risk": pl.String})


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
    return path


@pytest.mark.parametrize("name", ["visits.rds", "visits_xz.rds", "visits_ascii.rds", "one_frame.RData"])
def test_r_data_keep_their_types_and_levels(name):
    assert_frame_equal(ti.read_data(FROM_R / name), VISITS)


@pytest.mark.parametrize("name", ["write_csv.csv", "write_csv2.csv", "write_table.txt", "write_table.tsv"])
def test_text_written_by_r(name):
    assert_frame_equal(ti.read_data(FROM_R / name), AS_TEXT)


def test_row_names_are_kept_when_they_are_words():
    cars = ti.read_data(FROM_R / "two_frames.RData", object_name="cars")
    assert cars.row(0, named=True) == {"row_names": "Mazda RX4", "mpg": 21, "cyl": 6}
    assert cars.rows() == ti.read_data(FROM_R / "cars.csv").rows()


def test_rarer_r_columns():
    noon = datetime(2024, 7, 1, 12, 30, tzinfo=ZoneInfo("Europe/Paris"))
    assert ti.read_data(FROM_R / "odd_columns.rds").rows() == [
        (1, noon, "b", "é", -1),
        (2, None, None, "NA", 1),
    ]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("two_frames.RData", {}, "'visits', 'cars'.*object_name="),
        ("two_frames.RData", {"object_name": "car"}, "Did you mean 'cars'"),
        ("vector.rds", {}, "no data frame"),
        ("list_column.rds", {}, "'nested' is a list"),
    ],
)
def test_r_files_without_one_plain_frame(name, options, message):
    with pytest.raises(ti.DataError, match=message):
        ti.read_data(FROM_R / name, **options)


def test_a_sheet_is_read_as_its_csv_file_would_be(tmp_path):
    rows = [[None, *("NA" if value is None else value for value in row)] for row in AS_TEXT.rows()]
    sheet = [[], [None, "Visits"], [], [None, *AS_TEXT.columns], *rows[:2], [], *rows[2:]]
    path = workbook(tmp_path / "visits.xlsx", blank=[], visits=sheet)
    assert_frame_equal(ti.read_data(path), AS_TEXT)
    assert_frame_equal(ti.read_data(path, skip=3, sheet=2), AS_TEXT)
    assert_frame_equal(ti.scan_data(path, types=VISITS.schema).collect(), AS_TEXT)


def test_cells_lose_no_digits(tmp_path):
    rows = [("007", 0.123456789012345, "1,5", datetime(2024, 1, 1, 9, 30)), ("012", 1e-12, "2", None)]
    frame = ti.read_data(workbook(tmp_path / "a.xlsx", a=[["id", "x", "typed", "time"], *rows]))
    assert frame.drop("typed").rows() == [(id_, x, time) for id_, x, _, time in rows]
    assert frame["typed"].to_list() == [1.5, 2]


def test_several_sheets(tmp_path):
    path = workbook(tmp_path / "a.xlsx", train=[["a"], [1]], test=[["a"], [2]])
    with pytest.raises(ti.DataError, match="'train', 'test'.*sheet="):
        ti.read_data(path)
    with pytest.raises(ti.DataError, match="Did you mean 'test'"):
        ti.read_data(path, sheet="tests")
    assert ti.read_data(path, sheet="test").item() == 2


def test_parquet_is_known_by_its_contents(tmp_path):
    path = tmp_path / "a=1" / "[visits].bin"
    path.parent.mkdir()
    VISITS.with_row_index("__index_level_0__").write_parquet(path)
    assert_frame_equal(ti.read_data(path), VISITS)


def test_truncated_files(tmp_path, saved):
    VISITS.write_parquet(tmp_path / "whole.parquet")
    wholes = [
        (tmp_path / "whole.parquet").read_bytes(),
        workbook(tmp_path / "whole.xlsx", a=[["a"], [1]]).read_bytes(),
        (FROM_R / "visits.rds").read_bytes(),
        gzip.decompress((FROM_R / "visits.rds").read_bytes()),
    ]
    for whole in wholes:
        for share in (0.1, 0.5, 0.98):
            with pytest.raises(ti.DataError, match="cut short"):
                ti.read_data(saved(whole[: int(share * len(whole))], "cut"))


def test_a_zip_archive_is_not_a_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "a\n1\n")
    with pytest.raises(ti.DataError, match="zip archive of 'a.csv'"):
        ti.read_data(tmp_path / "a.zip")
