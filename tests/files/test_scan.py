from datetime import date

import polars as pl
import pytest

import tidyimb as ti


def test_only_the_typed_columns_are_parsed(saved):
    path = saved("id;x;n;ok;day;zone;note\n01;1,5;2,0;1;31/01/2024;NA;NA\n02;NA;3;FALSE;01/02/2024;eu;7\n")
    types = {"x": pl.Float64, "n": pl.Int64, "ok": pl.Boolean, "day": pl.Date, "absent": pl.String}
    frame = ti.scan_data(path, types=types | {"zone": pl.Enum(["EU", "NA"])}).collect()
    assert frame.schema["zone"] == pl.String
    assert frame.rows() == [
        ("01", 1.5, 2, True, date(2024, 1, 31), "NA", "NA"),
        ("02", None, 3, False, date(2024, 2, 1), "EU", "7"),
    ]


@pytest.mark.usefixtures("small_blocks")
def test_rows_are_parsed_only_as_they_are_needed(saved, tmp_path):
    path = saved("a,b\n" + "".join(f"{row},x\n" for row in range(2_000)) + "oops,x\n")
    rows = ti.scan_data(path, types={"a": pl.Float64})
    assert rows.head(300).filter(pl.col("a") > 297).select("a").collect()["a"].to_list() == [298, 299]
    with pytest.raises(ti.DataError, match="data.csv: Column 'a' holds 'oops' in data row 2,001"):
        rows.sink_parquet(tmp_path / "out.parquet")


@pytest.mark.usefixtures("small_blocks")
def test_later_rows_keep_the_order_of_day_and_month(saved):
    path = saved("day\n1/31/2024\n" + "2/1/2024\n" * 200)
    assert ti.scan_data(path, types={"day": pl.Date}).collect()["day"][-1] == date(2024, 2, 1)


def test_parquet_columns_are_converted(tmp_path):
    path = tmp_path / "a.parquet"
    pl.DataFrame(
        {"n": [1, 2], "x": ["1.5", "NA"], "level": [1.0, 2.0], "ok": [1, 0], "y": [1.0, 0.5]}
    ).write_parquet(path)
    types = {"n": pl.Float64, "x": pl.Float64, "level": pl.Enum(["1", "2"]), "ok": pl.Boolean}
    assert ti.scan_data(path, types=types).collect().rows() == [
        (1, 1.5, "1", True, 1),
        (2, None, "2", False, 0.5),
    ]
    with pytest.raises(ti.DataError, match="'y' holds '0.5'"):
        ti.scan_data(path, types={"y": pl.Int64}).collect()


def test_a_header_alone_gives_no_rows(saved):
    assert ti.scan_data(saved("a,b\n"), types={"a": pl.Int64}).collect().schema == {
        "a": pl.Int64,
        "b": pl.String,
    }
