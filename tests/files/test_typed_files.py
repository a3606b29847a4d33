"""R data, Excel and Parquet."""

import gzip
from datetime import date, datetime, time, timedelta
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
HOUR = timedelta(hours=1)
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


def test_r_text_that_is_still_numbers_is_what_r_shows():
    shown = pl.read_csv(FROM_R / "deferred.csv", infer_schema=False, null_values="NA")
    assert shown["integers"][:3].to_list() == ["1", None, "100000"]
    assert_frame_equal(ti.read_data(FROM_R / "deferred.rds"), shown)


def times_workbook(path, number_format, days, **settings):
    with xlsxwriter.Workbook(path, settings) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["x", "wait"])
        sheet.write_column(3, 1, range(len(days)))
        sheet.write_column(3, 2, days, book.add_format({"num_format": number_format}))
    return path


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize(
    ("number_format", "days", "expected"),
    [
        ("[h]:mm:ss", [0.25, None, 1.75, -0.5], [6 * HOUR, None, 42 * HOUR, -12 * HOUR]),
        ("[h]:mm", ["NA", 100, 365], [None, 2_400 * HOUR, 8_760 * HOUR]),
        ("[mm]:ss.0", [1.5 / 86_400], [timedelta(seconds=1.5)]),
        ("h:mm AM/PM", [0, 0.75, None], [time(0), time(18), None]),
        ("hh:mm", [0.5, 1], [12 * HOUR, 24 * HOUR]),
    ],
)
def test_a_sheets_times_are_not_dates(tmp_path, number_format, days, expected, date_1904):
    path = times_workbook(tmp_path / "a.xlsx", number_format, days, date_1904=date_1904)
    assert ti.read_data(path)["wait"].to_list() == expected
    assert ti.scan_data(path, types={"x": pl.Float64}).collect()["wait"].to_list() == expected


def test_a_sheets_early_dates_stay_dates_but_a_zero_is_none(tmp_path):
    path = times_workbook(tmp_path / "a.xlsx", "yyyy-mm-dd", [367, 45_292])
    assert ti.read_data(path)["wait"].to_list() == [date(1901, 1, 1), date(2024, 1, 1)]
    path = times_workbook(tmp_path / "b.xlsx", "yyyy-mm-dd", [45_292, 0, 45_293])
    with pytest.raises(ti.DataError, match="'0:00:00'.*null_values="):
        ti.read_data(path)
    assert ti.read_data(path, null_values="0:00:00")["wait"].to_list() == [
        date(2024, 1, 1),
        None,
        date(2024, 1, 2),
    ]


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#N/A"])
def test_error_cells_are_missing_in_a_sheet_and_in_its_csv_file(tmp_path, saved, error):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([["x", "label", "n"], [None, None, 1], [2.5, "a", 2]]):
            sheet.write_row(line, 0, row)
        for column in (0, 1):
            sheet.write_formula(1, column, "=1/0", None, error)
    for path in (tmp_path / "a.xlsx", saved(f"x,label,n\n{error},{error},1\n2.5,a,2\n")):
        assert ti.read_data(path).rows() == [(None, None, 1), (2.5, "a", 2)]


TABLE = [["age", "ill"], [61, "yes"], [45, "no"], [38, "no"]]
PROSE = [[f"Remark {letter} on the data."] for letter in "abcdefghijkl"]
CODEBOOK = [["variable", "meaning"], *([f"v{letter}", f"about {letter}"] for letter in "abcdef")]


@pytest.mark.parametrize(
    "others",
    [
        {"Sheet2": PROSE},
        {"Codebook": CODEBOOK, "About": PROSE},
        {"Notes": [["Source", "WHO"], ["Year", 2024]]},
    ],
)
def test_sheets_of_notes_are_passed_over(tmp_path, others):
    assert ti.read_data(workbook(tmp_path / "a.xlsx", **others, Sheet1=TABLE)).shape == (3, 2)


@pytest.mark.parametrize(
    "others",
    [
        {"summary": [["mean"], [48]]},
        {"notes": [["ward", "day"], *(["A", day] for day in range(9))]},
        {"more": [["age", "ill"], ["old", "yes"]]},
        {"people": CODEBOOK},
    ],
)
def test_a_sheet_that_may_be_a_table_is_not_passed_over(tmp_path, others):
    with pytest.raises(ti.DataError, match="sheet="):
        ti.read_data(workbook(tmp_path / "a.xlsx", **others, Sheet1=TABLE))


def test_a_zoned_time_keeps_its_day(tmp_path, saved):
    early = datetime(2024, 1, 1, 0, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    pl.DataFrame({"t": [early]}).write_parquet(tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", saved(f"t\n{early.isoformat()}\n")):
        assert ti.read_data(path, types={"t": pl.Date}).item() == date(2024, 1, 1)
        assert ti.read_data(path, types={"t": pl.Datetime}).item() == datetime(2024, 1, 1, 0, 30)
        assert ti.read_data(path, types={"t": pl.Datetime("us", "UTC")}).item().hour == 23


@pytest.mark.parametrize(
    "times",
    [
        ["2024-01-01T00:00:00+01:00"],
        ["2024-01-01T23:30:00-08:00", "2024-07-01T23:30:00-08:00"],
        ["2024-01-01T00:00:00+05:30"],
        ["2024-01-01T00:00:00+01:00", "2024-07-01T00:00:00+02:00"],
        ["2024-11-03T01:30:00-04:00", "2024-11-03T01:30:00-05:00", "2024-11-03T23:00:00-05:00"],
    ],
)
def test_times_with_offsets_keep_their_instant_and_their_day(saved, times):
    path = saved("\n".join(["t", *times, ""]))
    for frame in (ti.read_data(path), ti.scan_data(path).collect()):
        assert [time.isoformat() for time in frame["t"]] == times


def test_an_offset_in_a_given_format(saved):
    path, fmt = saved("t,n\n01/02/2024 00:30 +0100,1\n"), "%d/%m/%Y %H:%M %z"
    assert ti.read_data(path, date_format=fmt)["t"][0].isoformat() == "2024-02-01T00:30:00+01:00"
    assert ti.read_data(path, date_format=fmt, types={"t": pl.Date})["t"][0] == date(2024, 2, 1)


def test_offsets_of_several_zones_give_utc_unless_a_day_would_change(saved):
    text = "t\n2024-01-01T12:00:00+09:00\n2024-01-01T{}:00:00-05:00\n"
    assert ti.read_data(saved(text.format(12)))["t"].dt.hour().to_list() == [3, 17]
    with pytest.raises(ti.DataError, match="'t' has several offsets.*23:00:00.*types="):
        ti.read_data(path := saved(text.format(23)))
    assert ti.read_data(path, types={"t": pl.Datetime})["t"].dt.hour().to_list() == [12, 23]


@pytest.mark.usefixtures("small_blocks")
def test_summer_time_that_begins_in_a_later_batch_cannot_change_a_day(saved):
    path = saved("t\n" + "2024-01-01T00:00:00+01:00\n" * 1_200 + "2024-07-01T00:00:00+02:00\n")
    assert ti.read_data(path)["t"].dt.day().unique().to_list() == [1]
    with pytest.raises(ti.DataError, match="'t' has several offsets"):
        ti.scan_data(path).collect()
