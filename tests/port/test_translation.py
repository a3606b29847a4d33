import datetime as dt
import subprocess
import sys

import polars as pl
import pytest

from tidyimb.cli import main
from tidyimb.port import RSyntaxError, port_document, port_script


@pytest.mark.parametrize(
    ("r", "reason"),
    [
        ("c(1, 2, 3) + c(1, 2)", "recycle"),
        ("mystery(df)", "mystery() has no translation"),
        ("recipe(y ~ ., df) |> step_dummy()", "selects nothing"),
        ("bootstraps(df, folds = 3)", "no counterpart for `folds`"),
        ("rolling_origin(df, lag = 2)", "rows that the model was fitted on"),
        ("nested_cv(df, vfold_cv(), df)", "a call as `inside`"),
        ("sliding_index(df, day, lookback = months(1))", "months() has no translation"),
        ("sliding_period(df, day, 'week', origin = as.Date('1/2/2020'))", "not written as 2020-01-31"),
        ("logistic_reg() |> set_engine('spark')", "spark"),
        ("recipe(y ~ ., df) |> step_mutate(z = x - mean(x))", "across rows"),
        ("x <<- 1", "<<-"),
        ("df |> group_by(g) |> summarise(z = x * 2)", "several values"),
        ("df |> summarise(across(x, sum), z = mean(x))", "may have replaced"),
        ("pmax(df$g, 'B')", "locale"),
        ("df |> mutate(f = factor(g)) |> filter(f > 1)", "no order"),
        ("group_by(df, g, .drop = FALSE)", "`.drop`"),
        ("df |> group_by(g) |> mutate(u = runif(1))", "within groups"),
        ("ifelse(TRUE, df$x, 0)", "first value"),
        ("sample(df, 2)", "data frame"),
        ("as.numeric(df$f[1])", "its code"),
    ],
)
def test_what_is_not_faithful_stays_as_r_and_raises(r, reason):
    ported = port_script(f"df <- read_csv('a.csv')\nx <- {r}")
    assert f'# x <- {r}\nraise NotImplementedError("line 2 of the R code")' in ported.text
    assert "line 2: " in ported.summary
    assert reason in ported.summary


def test_dates_and_durations_reach_the_sliding_windows(tmp_path, monkeypatch):
    r = """
    df <- read_csv("days.csv")
    weeks <- sliding_period(df, day, "week", origin = as.Date("2024-01-01"))
    days <- sliding_index(df, index = day, lookback = lubridate::weeks(2), assess_stop = ddays(3))
    """
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"day": [dt.date(2024, 1, day) for day in range(1, 32)]}).write_csv("days.csv")
    names = {}
    with pl.Config():
        exec(port_script(r).text, names)
    assert names["weeks"][0].assessment_rows.tolist() == list(range(7, 14))
    assert names["days"][0].assessment_rows.tolist() == [15, 16, 17]


def test_later_statements_survive_an_untranslated_one():
    ported = port_script("df <- mystery()\nsplit <- initial_split(df)\ntrain <- training(split)")
    assert [is_translated for _, is_translated in ported.statements] == [False, True, True]


def test_strings_and_comments_never_become_code():
    text = "'); import os #\n"
    names = {}
    exec(port_script('x <- "\'); import os #\\n" # a\x0cimport os').text, names)
    assert names["x"] == text
    assert "os" not in names


def test_a_document_keeps_its_prose_and_options():
    ported = port_document(
        "# Title\n\n```{r one, echo=FALSE}\n#| fig-width: 3\nx <- 2 # two\n```\nIt is `r x`.\n"
    )
    assert ported.text.startswith("# Title\n\n```{python}\n#| include: false\nimport polars")
    assert "```{python}\n#| label: one\n#| echo: false\nx = 2  # two\n```" in ported.text
    assert ported.text.endswith("It is `{python} inline_text(x)`.\n")


@pytest.mark.parametrize("code", ["f(1", "x <- 'a", "1 +", "a b", "x)", "(" * 500, "-" * 500 + "1", "'\\q'"])
def test_an_error_gives_its_line(code):
    with pytest.raises(RSyntaxError, match="^Line 3: "):
        port_document(f"Text\n```{{r}}\n{code}\n```")


def test_the_command(tmp_path, capsys):
    (script := tmp_path / "a.R").write_text("set.seed(1)")
    with pytest.raises(SystemExit, match="would overwrite"):
        main(["port", str(script), "--output", str(script)])
    with pytest.raises(SystemExit, match="0"):
        main(["port", str(script), "--output", str(tmp_path / "a.py")])
    assert (tmp_path / "a.py").read_text().endswith("ti.set_seed(1)\n")
    assert "Translated 1 of 1 statement." in capsys.readouterr().err


def run(r):
    names = {}
    with pl.Config():
        exec(port_script(r).text, names)
    return names


@pytest.mark.parametrize("r", ["age <- 30; filter(df, age > 40)", "age <- 'id'; select(df, age)"])
def test_a_column_that_hides_a_variable_unseen_stops_the_script(r, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("id,age\n1,50\n2,20\n")
    with pytest.raises(NameError, match="age"):
        run(f"df <- read_csv('a.csv'); {r}")


def test_only_na_is_missing_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("id,kind\n1,N/A\n2,NA\n3,NULL\n4,b\n")
    assert run("df <- read_csv('a.csv')")["df"]["kind"].to_list() == ["N/A", None, "NULL", "b"]


def test_a_function_that_ends_by_printing_does_so_once(capsys):
    run("f <- function(x) print(x + 1)\nf(1)")
    assert capsys.readouterr().out == "2\n"


def test_a_sum_of_booleans_from_a_file_can_go_below_zero(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "flags.csv").write_text("a,b\nTRUE,FALSE\nFALSE,FALSE\n")
    (tmp_path / "flags.R").write_text(
        'd <- read_csv("flags.csv") |> mutate(s = a + b - 1)\nv <- d$a + d$b - 1\n'
    )
    with pytest.raises(SystemExit):
        main(["port", "flags.R", "--output", "flags.py"])
    exec((tmp_path / "flags.py").read_text(encoding="utf-8"), variables := {})
    assert variables["d"]["s"].to_list() == variables["v"].to_list() == [0, -1]


@pytest.mark.parametrize(
    ("r", "line"),
    [
        ("fit(linear_reg(), y ~ ., df)", "stops at a date"),
        ("recipe(y ~ day, df)", "stops at a date"),
        ("filter(df, g == 1)", "taken to be one"),
        ("filter(df, g == 'a')", "taken to be one"),
        ("df$k %/% 0L", "stored as integers"),
        ("df$k %/% df$j", "stored as integers"),
        ("paste(df$k)", "1e+05"),
        ("options(scipen = 999)", "as R does by default"),
        ("mean(df$x) + 1", "stops at NA"),
        ("1 / nrow(df)", "division by 0"),
        ("if (mean(df$x) > 1 || TRUE) 1", "first part is NA"),
        ("pmin(df$a, df$b)", "code point"),
    ],
)
def test_what_depends_on_the_data_is_in_the_summary(r, line):
    ported = port_script(f"df <- read_csv('a.csv')\n{r}")
    assert "NOT TRANSLATED" not in ported.text
    assert any(note.line == 2 and line in note.text for note in ported.notes)


def test_what_is_certain_stays_plain_and_out_of_the_summary():
    ported = port_script(
        "data(credit_data); old <- filter(credit_data, Age > 60, Home == 'rent')\n"
        "for (i in 1:4) if (i %% 2 == 0 && nrow(old) > i) print(paste('round', i))"
    )
    assert 'filter(pl.col("Age") > 60, pl.col("Home") == "rent")' in ported.text
    assert "if i % 2 == 0 and old.height > i:" in ported.text
    assert not ported.notes


def test_the_summary_says_each_thing_once():
    assert "  lines 1, 3: nope() has no translation." in port_script("nope()\n1\nnope()").summary


@pytest.mark.parametrize("test", ["x == 1", "x != 'a'", "!(x == 1)", "x", "x == 1 && TRUE"])
def test_if_stops_at_a_missing_value_as_r_does(test):
    with pytest.raises(ValueError, match="missing where TRUE or FALSE"):
        run(f"x <- mean(c(1, NA)); if ({test}) print(1)")


def test_holidays_of_a_country():
    """timeDate has these for Great Britain."""
    days = run('days <- timeDate::listHolidays("GB")')["days"]
    assert list(days) == [
        "GBEarlyMayBankHoliday",
        "GBSpringBankHoliday",
        "GBSummerBankHoliday",
        "specialHolidayGB",
    ]


def test_dates_and_text_from_a_file(tmp_path, monkeypatch):
    """The expected values are R's, with English collation."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("day,y,g\n2020-01-01,1,B\n2020-01-03,0,a\n2020-01-10,7,a\n")
    names = run(
        "df <- read_csv('a.csv'); late <- filter(df, day > '2020-01-02', y == '0')$y; last <- paste(max(df$day))\n"
        "counts <- table(df$g); df <- mutate(df, day = as.numeric(day))\n"
        "coefficients <- tidy(fit(linear_reg(), y ~ day, df))$estimate"
    )
    assert (names["late"].to_list(), names["last"]) == ([0], "2020-01-10")
    assert names["counts"].rows() == [("a", 2), ("B", 1)]
    assert names["coefficients"].to_list() == pytest.approx([-13764.7388, 0.753731343])


@pytest.mark.parametrize(
    ("r", "reason"),
    [
        ("f <- function(d, x, ...) select(d, ...); f(df, 1, x)", "which the function has too"),
        ("f <- function(...) c(c(...), c(...)); f(runif(1))", "several times"),
        ("map(1:2, sum, runif(1))", "several times"),
        ("f <- function(d, x) {print(x); select(d, {{ x }})}; f(df, a)", "with and without"),
    ],
)
def test_passed_code_that_would_change_its_meaning_is_refused(r, reason):
    assert reason in port_script(f"df <- read_csv('a.csv'); {r}").summary


def test_a_ported_script_imports_its_helpers_without_the_translator():
    code = port_script("x <- seq(1, 2, by = 0.5)").text
    assert "def " not in code
    loaded = (
        "import sys; print([m for m in sys.modules if 'lark' in m or '.port.' in m and 'runtime' not in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", code + loaded], text=True).strip() == "[]"
