from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import tidyimb as ti


def write(frame, path):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for line, row in enumerate([(frame.index.name, *frame.columns), *frame.itertuples()]):
                sheet.write_row(line, 0, row)
    else:
        getattr(frame, f"to_{path.suffix[1:]}")(path)
    return path


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("index", "name"),
    [
        (pd.RangeIndex(3), None),
        (pd.RangeIndex(1, 4), None),
        (pd.Index([0, 1, 2]), None),
        (pd.Index([1001, 2040, 7]), "row_names"),
        (pd.Index([0, 2, 1]), "row_names"),
        (pd.Index([0, 1, 0]), "row_names"),
        (pd.Index(["001", "002", "003"]), "row_names"),
        (pd.Index(["ann", "bo", "ann"]), "row_names"),
        (pd.RangeIndex(1001, 1004), "row_names"),
        (pd.RangeIndex(4, -2, -2), "row_names"),
        (pd.RangeIndex(3, name="customer"), "customer"),
        (pd.Index([1001, 2040, 7], name="customer"), "customer"),
    ],
)
def test_an_index_is_left_out_only_if_it_counts_the_rows(tmp_path, kind, index, name):
    path = write(pd.DataFrame({"x": [1.5, 2.5, 3.5]}, index), tmp_path / f"a.{kind}")
    expected = {"x": [1.5, 2.5, 3.5]} | ({name: list(index)} if name else {})
    for frame in (ti.read_data(path), ti.scan_data(path).collect()):
        assert frame.to_dict(as_series=False) == expected


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_several_levels_of_an_index_take_names_that_are_free(tmp_path, kind):
    index = pd.MultiIndex.from_arrays([[0, 1], ["a", "b"]])
    frame = ti.read_data(write(pd.DataFrame({"row_names": [5, 6]}, index), tmp_path / f"a.{kind}"))
    assert frame.row(1, named=True) == {"row_names_2": 1, "row_names_3": "b", "row_names": 6}


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("last", "columns"), [(1_200, ["x"]), (1_201, ["row_names", "x"])])
def test_every_row_must_count(saved, last, columns):
    path = saved(",x\n" + "".join(f"{row},5\n" for row in [*range(1_200), last]))
    assert ti.read_data(path).columns == ti.scan_data(path).collect().columns == columns


def test_a_type_keeps_row_numbers(saved):
    assert ti.read_data(saved(",x\n0,5\n1,6\n"), types={"row_names": pl.Int64}).rows() == [(0, 5), (1, 6)]


def test_r_row_names_that_are_numbers():
    frame = ti.read_data(Path(__file__).parent.parent / "fixtures" / "files" / "customers.rds")
    assert frame["row_names"].to_list() == [1001, 2040, 7]


def test_a_short_header_among_commas_could_lack_its_last_name(saved):
    path = saved("name,age\nann,31,x\nbo,45,y\n")
    with pytest.raises(ti.DataError, match="one cell fewer.*col_names=True"):
        ti.read_data(path)
    assert ti.read_data(path, col_names=True).columns == ["row_names", "name", "age"]


INDEXED = ti.datasets.haberman().with_row_index("row_names").with_columns(row_names_2=pl.col("Age") % 7)


@pytest.mark.parametrize("preprocessor", ["Survival ~ .", "Survival ~ .^2", ti.recipe("Survival ~ .")])
def test_a_dot_leaves_row_names_out(preprocessor):
    workflow, plain = ti.workflow(preprocessor, ti.logistic_reg()), ti.datasets.haberman()
    assert workflow.fit(INDEXED).predict(plain, "prob").equals(workflow.fit(plain).predict(plain, "prob"))


@pytest.mark.parametrize(
    ("preprocessor", "is_used"),
    [
        ("Survival ~ . + row_names", True),
        ("Survival ~ . - row_names", False),
        (ti.recipe("Survival ~ . + row_names"), True),
        (ti.recipe("Survival ~ .").update_role("row_names", new_role="predictor"), True),
        (ti.recipe("Survival ~ .").update_role("row_names", new_role="id"), False),
    ],
)
def test_row_names_can_be_named(preprocessor, is_used):
    terms = ti.workflow(preprocessor, ti.logistic_reg()).fit(INDEXED).tidy()["term"]
    assert [term for term in terms if term.startswith("row_names")] == ["row_names"] * is_used
