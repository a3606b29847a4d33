import csv
import html
import io
import os
import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.cli import main
from tidyimb.cli.remedies import arguments_to_flags

pytestmark = pytest.mark.filterwarnings("always::tidyimb.TidyimbWarning")

QUICK = ["--models", "logistic", "--strategies", "smote", "weights", "--folds", "3"]
OUTCOME = '<script>alert("y")</script>'


def messy(rows=300):
    """Simulated. Its names and labels are ones that a page, a script or a spreadsheet could mistake for code."""
    rng, data = np.random.default_rng(0), simulated(rows - 45, 45, shift=1.5)
    return pl.DataFrame(
        {
            "customerID": [f"00{number}" for number in range(rows)],
            "=cost": data["x1"].scatter([3, 8], None),
            "a`b'); import os #": data["x2"],
            "kind": rng.choice(["@home", "unknown", "other", "-5", None], rows).tolist(),
            "flag": rng.choice([True, False, None], rows).tolist(),
            "day": pl.Series(19_000 + rng.integers(0, 900, rows), dtype=pl.Int32).cast(pl.Date),
            "same": 1,
            OUTCOME: data["y"].replace({"a": "$ok^$", "b": "=1+1"}).scatter([0], None),
        }
    )


def run(*arguments):
    """The exit status, or the message that replaces it."""
    try:
        main(list(map(str, arguments)))
    except SystemExit as exit:
        return exit.code or 0
    return 0


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With `data.csv`, and the report, model and output of one comparison in a process of its own."""
    folder = tmp_path_factory.mktemp("cli")
    messy().write_csv(folder / "data.csv")
    arguments = [
        "compare",
        "data.csv",
        "--outcome",
        OUTCOME,
        "--report",
        "report.html",
        "--save",
        "model",
        *QUICK,
    ]
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "tidyimb", *arguments],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr == "Saved the winner in model.\nWrote the report to report.html.\n"
    (folder / "output.txt").write_text(done.stdout, encoding="utf-8")
    return folder


def test_compare_says_what_it_set_aside_and_gives_a_verdict(folder):
    output = (folder / "output.txt").read_text(encoding="utf-8")
    assert "299 rows and 5 predictors." in output
    assert "Left out: 1 row with no outcome." in output
    assert "Set aside: 'customerID' (an identifier).\nSet aside: 'same' (constant)." in output
    assert "No strategy is shown to beat moving the threshold." in output
    assert "The event is '=1+1'." in output
    assert len(re.findall(r"^logistic (none|smote|weights) ", output, re.MULTILINE)) == 3


def test_the_report_is_one_page_in_which_names_stay_text(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert OUTCOME in html.unescape(page)
    assert re.findall(r'(?:src|href)="(.{22})', page) == ["data:image/png;base64,"] * 8
    counts = re.findall(r"<td>(\d+)</td>", page)
    assert sum(map(int, counts)) == 299


def test_the_reports_script_gives_its_table_and_the_saved_model(folder, monkeypatch):
    page = (folder / "report.html").read_text(encoding="utf-8")
    monkeypatch.chdir(folder)
    exec(html.unescape(re.search(r"<pre><code>(.*)</code></pre>", page, re.DOTALL)[1]), variables := {})
    assert "os" not in variables
    for value in variables["comparison"].table["brier_class"]:
        assert f"<td>{value:.3f}</td>" in page
    assert variables["fit"].predict(messy(), "prob").equals(ti.load("model").predict(messy(), "prob"))


def test_predict_keeps_every_row_and_column_and_writes_no_formula(folder, tmp_path, capfd):
    new = (
        messy()
        .drop(OUTCOME)
        .with_columns(pl.col("kind").replace("other", "never seen"), pl.col("day").shift(1))
    )
    new.write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True)
    assert run("predict", folder / "model", tmp_path / "new.csv") == 0
    output, warnings = capfd.readouterr()
    assert "'kind' has the new level 'never seen'" in warnings
    header, *rows = csv.reader(io.StringIO(output))
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert header[:5] == [".pred_class", ".pred_=1+1", ".pred_$ok^$", "customerID", "'=cost"]
    assert list(columns["customerID"]) == new["customerID"].to_list()
    assert set(columns[".pred_class"]) == {"'=1+1", "$ok^$"}
    assert set(columns["kind"]) == {"'@home", "unknown", "never seen", "-5", ""}
    expected = ti.load(folder / "model").predict(new, "prob")[".pred_=1+1"]
    assert list(map(float, columns[".pred_=1+1"])) == pytest.approx(expected.to_list())


def test_labels_in_another_case_get_the_same_predictions(folder, tmp_path):
    messy().with_columns(pl.col("kind").str.to_uppercase()).write_csv(tmp_path / "new.csv")
    assert run("predict", folder / "model", tmp_path / "new.csv", "--output", tmp_path / "out.parquet") == 0
    expected = ti.load(folder / "model").predict(messy(), "prob")[".pred_=1+1"]
    assert pl.read_parquet(tmp_path / "out.parquet")[".pred_=1+1"].to_list() == pytest.approx(
        expected.to_list()
    )


@pytest.mark.parametrize("codes", [[1, 2, 10], [1.0, 2.0, 10.0]])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_codes_that_another_program_made_numbers_keep_their_meaning(tmp_path, codes, kind):
    data = simulated(90, 30).with_columns(code=pl.Series(["01", "02", "10"] * 40))
    fit = ti.workflow("y ~ code", ti.logistic_reg()).fit(data)
    ti.save(fit, tmp_path / "model")
    getattr(pl.DataFrame({"code": codes}), f"write_{kind}")(new := tmp_path / f"new.{kind}")
    assert run("predict", tmp_path / "model", new, "--output", tmp_path / "out.parquet") == 0
    assert pl.read_parquet(tmp_path / "out.parquet").equals(fit.augment(data[:3].select("code")))


def test_a_row_that_cannot_be_scored_gets_nulls_beside_an_outcome_read_as_text(tmp_path, capfd):
    data = simulated(90, 30).with_columns((pl.col("y") == "b").cast(pl.Int64))
    ti.save(ti.workflow(ti.recipe("y ~ .").step_normalize(), ti.logistic_reg()).fit(data), tmp_path / "model")
    data.with_columns(data["x1"].scatter(3, np.inf)).write_csv(tmp_path / "new.csv")
    assert run("predict", tmp_path / "model", tmp_path / "new.csv", "--output", tmp_path / "out.csv") == 0
    assert "infinite values in 'x1'" in capfd.readouterr().err
    assert pl.read_csv(tmp_path / "out.csv")[".pred_1"].is_null().arg_true().to_list() == [3]


def test_a_terminal_may_lack_the_letters_of_a_label(tmp_path):
    simulated(90, 30).with_columns(pl.col("y").replace("b", "是")).write_csv(path := tmp_path / "data.csv")
    command = [sys.executable, "-m", "tidyimb", "compare", path, "--outcome", "y", *QUICK]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert b"The event is '\\u662f'" in output


def test_the_option_that_a_message_names_settles_the_matter(tmp_path, capsys):
    data = simulated(90, 30).with_columns(pl.col("x1").cast(pl.String), zip=pl.int_range(120) % 3)
    data[5, "x1"] = "?"
    data.write_csv(path := tmp_path / "data.csv")
    assert "--null-values='?'" in run("compare", path, "--outcome", "y")
    options = ["--null-values=?", "--types", "zip=text", "--report", tmp_path / "r.html"]
    assert run("compare", path, "--outcome", "y", *options, *QUICK) == 0
    script = html.unescape((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert "import polars as pl" in script
    assert 'types={"zip": pl.String}' in script


def test_parquet_holds_the_values_unchanged(folder, tmp_path):
    messy().write_parquet(tmp_path / "new.parquet")
    assert (
        run("predict", folder / "model", tmp_path / "new.parquet", "--output", tmp_path / "out.parquet") == 0
    )
    assert pl.read_parquet(tmp_path / "out.parquet").equals(ti.load(folder / "model").augment(messy()))


def test_no_input_is_overwritten_under_any_name(folder, tmp_path):
    data = tmp_path / "data.csv"
    data.write_bytes(original := (folder / "data.csv").read_bytes())
    (tmp_path / "hard.csv").hardlink_to(data)
    for alias in (data, tmp_path / "hard.csv", tmp_path / ".." / tmp_path.name / "data.csv"):
        assert "would overwrite" in run("predict", folder / "model", data, "--output", alias)
        assert "would overwrite" in run("compare", data, "--outcome", OUTCOME, "--save", alias)
    assert "the file for --report" in run("compare", "--report", tmp_path / "x", "--save", tmp_path / "x")
    assert data.read_bytes() == original


def test_a_late_fault_leaves_the_old_output(folder, tmp_path):
    rows = pl.concat([messy()] * 400).with_columns(pl.col("=cost").cast(pl.String))
    rows[-1, "=cost"] = "twelve"
    rows.write_csv(tmp_path / "new.csv")
    (output := tmp_path / "out.csv").write_text("old")
    message = run("predict", folder / "model", tmp_path / "new.csv", "--output", output)
    assert re.match(r"Error: .*twelve", message)
    assert output.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "out.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "data.csv"], "--outcome"),
        (["compare", "absent.csv", "--outcome", "y"], "absent.csv"),
        (["compare", "data.csv", "--outcome", "Kind"], "Did you mean 'kind'"),
        (["compare", "data.csv", "--outcome", "=cost"], "is an amount"),
        (["compare", "data.csv", "--outcome", "same"], "at least two classes"),
        (["compare", "data.csv", "--outcome", "customerID"], "under 5 rows"),
        (["compare", "data.csv", "--outcome", "flag", "--event", "yes"], "--event names the class 'yes'"),
        (["compare", "--models", "forrest"], "Did you mean 'forest'"),
        (["compare", "--strategies", "smot"], "Did you mean 'smote'"),
        (["compare", "--smallest-gain", "10"], "--smallest-gain must be"),
        (["compare", "--folds", "1"], "--folds must be"),
        (["compare", "--ignore", "age"], "Did you mean 'Age'"),
        (["compare", "--report", "no/such/report.html"], "cannot write in"),
        (["predict", "data.csv", "data.csv"], "data.csv"),
        (["predict", "model", "data.csv", "--output", "out.xlsx"], "must end in"),
        (["predict", "model", "report.html"], "."),
    ],
)
def test_a_mistake_gets_one_message(folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    assert re.fullmatch(f"Error: [^\n]*{message}[^\n]*", run(*arguments))


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
def test_the_model_is_saved_although_nobody_reads_the_output(tmp_path):
    command = [sys.executable, "-m", "tidyimb", "compare", "--save", tmp_path / "model", *QUICK]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        child.stdout.close()
    assert child.returncode == 0
    assert ti.load(tmp_path / "model").event == "bad"


def test_with_no_file_it_uses_the_bundled_data(capsys):
    assert run("compare", *QUICK) == 0
    assert "4,454 rows and 13 predictors. 'Status' is 'bad' in 1,254" in capsys.readouterr().out


def test_three_classes_coded_as_numbers(tmp_path, capsys):
    simulated(90, 40, 30).with_columns(pl.col("y").rank("dense")).write_parquet(tmp_path / "d.parquet")
    assert (
        run("compare", tmp_path / "d.parquet", "--outcome", "y", "--report", tmp_path / "r.html", *QUICK) == 0
    )
    assert "beat the untreated model" in capsys.readouterr().out
    assert "no threshold" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_arguments_become_options_but_quoted_values_stay():
    message = "'sheet=1' is unclear. Pass date_format='%d', `skip` or col_names=False."
    assert (
        arguments_to_flags(message) == "'sheet=1' is unclear. Pass --date-format='%d', --skip or --no-header."
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_port_reads_the_encodings_that_read_data_does(tmp_path, encoding):
    (script := tmp_path / "a.R").write_bytes('city <- "Köln"\n'.encode(encoding))
    with pytest.raises(SystemExit, match="^0$"):
        main(["port", str(script), "--output", str(tmp_path / "a.py")])
    assert 'city = "Köln"' in (tmp_path / "a.py").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name must be Unicode")
def test_a_file_whose_name_is_not_utf8_gets_its_report(tmp_path):
    file, report = tmp_path / os.fsdecode(b"caf\xe9.csv"), tmp_path / "report.html"
    file.write_text(simulated(80, 20).write_csv(), encoding="utf-8")
    assert run("compare", file, "--outcome", "y", "--report", report, "--repeats", 1, *QUICK) == 0
    assert "a problem in caf?.csv" in report.read_text(encoding="utf-8")


def test_a_small_score_does_not_show_as_zero(tmp_path, capsys):
    file, report = tmp_path / "data.csv", tmp_path / "report.html"
    simulated(80, 20, shift=50).write_csv(file)
    assert run("compare", file, "--outcome", "y", "--report", report, "--repeats", 1, *QUICK) == 0
    small = r"(0\.000\d+|\d(\.\d)?e-\d+)"  # the Brier score of classes that are far apart
    assert re.search(rf"^logistic none .* {small} ", capsys.readouterr().out, re.MULTILINE)
    assert re.search(rf"<td>1.000</td><td>{small}</td>", report.read_text(encoding="utf-8"))
