"""Files, URLs and saved objects in ported scripts. fixtures/readers.R stored how R reads the files."""

import json
import os
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import polars as pl
import pooch
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tidyimb.port import port_script, runtime

FILES = Path(__file__).parents[1] / "fixtures" / "readers"
IN_R = json.loads(FILES.with_suffix(".json").read_text())
CLASSES = {"numeric": pl.Float64, "integer": pl.Int64, "logical": pl.Boolean, "character": pl.String}
CLASSES |= {"factor": pl.Enum, "Date": pl.Date, "POSIXct": pl.Datetime, "hms": pl.Time}


def run(r):
    names = {}
    with pl.Config():
        exec(port_script(r).text, names)
    return names


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def read():
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(FILES)
        names = run("\n".join(f"d{at} <- {call}" for at, call in enumerate(IN_R)))
    return {call: names[f"d{at}"] for at, call in enumerate(IN_R)}


@pytest.mark.parametrize("call", IN_R)
def test_names_types_and_values_are_those_of_r(call, read):
    assert read[call].columns == list(IN_R[call])
    for column in read[call]:
        expected = IN_R[call][column.name]
        assert column.dtype == CLASSES[expected["class"]], column.name
        assert (runtime.levels(column) or []) == expected["levels"]
        values = runtime.as_numeric(column) if column.dtype.is_temporal() else column
        assert values.to_list() == expected["values"], column.name


def test_a_column_of_row_numbers_stays():
    names = run("""write.csv(data.frame(w = c(10, 20), h = c(1, 2)), "a.csv")
        d <- read_csv("a.csv") |> select(-1); base <- names(read.csv("a.csv"))""")
    assert names["d"].to_dict(as_series=False) == {"w": [10, 20], "h": [1, 2]}
    assert list(names["base"]) == ["X", "w", "h"]


def test_text_among_numbers_makes_a_column_text():
    names = run("""write_csv(tibble(kg = c("61", "N/A", "70")), "a.csv"); d <- read.csv("a.csv")
        marked <- d |> filter(kg == "N/A") |> nrow(); missing <- sum(is.na(d$kg))""")
    assert (names["marked"], names["missing"]) == (1, 0)


def test_a_value_that_does_not_fit_its_type_is_reported():
    with pytest.warns(ti.TidyimbWarning, match="'kg' holds 'N/A'"):
        assert runtime.read_csv(FILES / "mixed.csv", col_types={"kg": "d"})["kg"].to_list() == [61, None, 70]


def test_a_row_with_too_many_cells_is_an_error():
    Path("a.csv").write_text("a,b\n1,2,3\n")
    with pytest.raises(ti.DataError, match="a.csv.*names 2 columns"):
        runtime.read_csv("a.csv")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.text('a ,"\né')), min_size=1))
def test_what_polars_writes_is_read_back(tmp_path_factory, rows):
    written = pl.DataFrame([(x, f"<{text}>") for x, text in rows], ["x", "text"], orient="row")
    written.write_csv(path := tmp_path_factory.mktemp("csv") / "a.csv")
    assert runtime.read_csv(path).equals(written)
    assert runtime.read_table(path, header=True, sep=",").equals(written)


def test_a_url_is_downloaded_once_and_only_by_the_script(tmp_path, monkeypatch):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=FILES)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            r = f"""site <- "http://127.0.0.1:{server.server_port}/commas.csv"
                a <- read_csv2(site); b <- read.csv2(url(site)); download.file(site, "copy.csv")"""
            port_script(r)
            assert not requests
            names = run(r)
            with pytest.raises(OSError, match="404"):
                runtime.read_csv(f"http://127.0.0.1:{server.server_port}/absent.csv")
        finally:
            server.shutdown()
    assert requests.count("/commas.csv") == 1
    assert names["a"].rows() == names["b"].rows() == [(1.5, "x"), (2, "y")]
    assert Path("copy.csv").read_bytes() == (FILES / "commas.csv").read_bytes()


def test_here_starts_at_the_project(tmp_path, monkeypatch):
    (tmp_path / "course.Rproj").touch()
    (tmp_path / "labs").mkdir()
    monkeypatch.chdir(tmp_path / "labs")
    assert Path(run("p <- here::here('data', 'a.csv')")["p"]) == tmp_path / "data" / "a.csv"


def test_a_fit_is_saved_and_read_by_this_script_and_by_another():
    """R predicts Class1."""
    Path("fit.rds").write_bytes(b"R's own file")
    os.utime("fit.rds", (0, 0))
    predict = "p <- predict(readRDS('fit.rds'), tibble(A = 2))"
    save = "data(two_class_dat); m <- fit(logistic_reg(), Class ~ A, data = two_class_dat); saveRDS(m, 'fit.rds')"
    assert run(f"{save}; {predict}")["p"].rows() == run(predict)["p"].rows() == [("Class1",)]
    assert Path("fit.rds").read_bytes() == b"R's own file"


def test_save_and_load_restore_variables_by_name():
    names = run("a.b <- tibble(g = factor('x')); save(a.b, file = 'w.rda'); a.b <- 1; load('w.rda')")
    assert names["a_b"].schema == {"g": pl.Enum(["x"])}
    assert run("if (file.exists('w.rda')) load('w.rda'); n <- nrow(a.b)")["n"] == 1


def test_what_has_no_file_format_lasts_for_the_run():
    with pytest.warns(ti.TidyimbWarning, match="only while the script runs"):
        assert list(run("write_rds(c(1, 2), 'v.rds'); v <- read_rds('v.rds')")["v"]) == [1, 2]
    assert not runtime.file_exists("v.rds")
    shutil.copytree("v.rds.saved", "moved.rds.saved")
    with pytest.raises(ti.DataError, match="only frames, fits and scores are saved"):
        runtime.read_rds("moved.rds")


def test_a_newer_workspace_from_r_wins_and_its_ordered_factors_are_reported():
    runtime.save_objects({"halves": pl.DataFrame({"y": [9.0]})}, "two.rda")
    os.utime("two.rda.saved/halves.parquet", (0, 0))
    shutil.copyfile(FILES / "two.rda", "two.rda")
    with pytest.warns(ti.TidyimbWarning, match="ordered factors 'grade'"):
        names = run("load('two.rda'); both <- bind_cols(grades, halves)")
    assert names["both"].rows() == [(1, "lo", 0.5), (2, "hi", 1.5)]


def test_text_in_an_unknown_encoding_is_read_as_r_reads_it(tmp_path):
    (file := tmp_path / "mac.csv").write_bytes("name,x\nçà,1\nèà,2\n".encode("mac_roman"))
    with pytest.warns(ti.TidyimbWarning, match="not UTF-8"):
        rows = runtime.read_csv(str(file))
    assert (rows["name"].n_unique(), rows["x"].to_list()) == (2, [1, 2])


def test_what_a_file_holds_is_told_by_its_use():
    read = "a <- readRDS('a.rds'); d <- readRDS('model_data.rds'); "
    ported = port_script(read + "p <- predict(a, d); n <- dim(d)")
    assert "NOT TRANSLATED" not in ported.text
    assert [note.text[:3] for note in ported.notes] == ["`a`"]
    assert "only frames, fits and" in port_script(read + "best <- fit_best(a)").summary
