"""`compare --time`, and what `compare` says of dates without it. The tables are simulated."""

import datetime as dt
import html
import re

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.cli.test_commands import run
from tests.helpers import ignore_warnings
from tests.report.test_related_rows import visits

pytestmark = ignore_warnings
QUICK = ["--outcome", "y", "--strategies", "weights"]


def hourly(rows=1200):
    """In no order."""
    random = np.random.default_rng(0)
    hour, x = random.permutation(rows), random.normal(size=rows)
    at = pl.Series([dt.datetime(2024, 1, 1) + dt.timedelta(hours=int(each)) for each in hour])
    return pl.DataFrame({"at": at, "x": x, "y": (3 * x + random.logistic(size=rows) > 2) * 1})


def compare(data, folder, *options):
    data.write_csv(folder / "data.csv")
    model = [] if "--models" in options else ["--models", "logistic"]
    return run("compare", folder / "data.csv", *QUICK, *model, *options)


def area(output, model="logistic"):
    return float(re.search(rf"^{model} +none +\S+ +\S+ +(\S+)", output, re.M)[1])


def test_only_later_rows_are_scored_and_the_page_counts_those(tmp_path, capsys):
    data = pl.concat([hourly(), hourly()[:1].with_columns(at=None)], how="vertical_relaxed")
    files = ["--report", tmp_path / "r.html", "--save", tmp_path / "model"]
    assert compare(data, tmp_path, "--time", "at", "--gap", "2", *files) == 0
    output, errors = capsys.readouterr()
    assert "Left out: 1 row with no 'at'." in output
    assert "after a gap of 2 days" in output
    assert "Warning" not in errors
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    exec(html.unescape(re.search("<code>(import.*)</code>", page, re.S)[1]), script := {})
    for split in script["folds"]:
        assert split.assessment()["at"].min() - split.analysis()["at"].max() > dt.timedelta(days=2)
    assert "1,000 of 1,200 rows" in page
    fit, held_out = ti.load(tmp_path / "model"), script["comparison"].results_of().collect_predictions()
    flagged = held_out.filter(pl.col(".pred_1") >= fit.threshold)["y"].cast(pl.String)
    called = re.findall(r"\d+", re.search("called 1</th>(.*?)</tr>", page)[1])
    assert list(map(int, called)) == [(flagged == "1").sum(), (flagged == "0").sum()]
    assert fit.predict(hourly(), "prob").equals(script["fit"].predict(hourly(), "prob"))


def test_a_patient_is_not_scored_by_their_own_earlier_visits(tmp_path, capsys):
    data = visits(200).with_columns(week=pl.int_range(1200) % 6)
    options = ["--time", "week", "--models", "boosting", "--folds", "2"]
    assert compare(data, tmp_path, *options) == 0
    assert area(output := capsys.readouterr().out, "boosting") < 0.7
    assert "Set aside: 'week' (it orders the rows)." in output
    assert compare(data, tmp_path, *options, "--independent") == 0
    assert area(capsys.readouterr().out, "boosting") > 0.85


@pytest.mark.parametrize("kind", ["timestamp", "time", "duration", "text"])
def test_the_hour_predicts(tmp_path, capsys, kind):
    data, at = hourly(480).with_columns(y=(pl.col("at").dt.hour() >= 20) * 1), pl.col("at")
    spellings = {
        "timestamp": at,
        "time": at.dt.time(),
        "duration": at - at.dt.truncate("1d"),
        "text": at.dt.strftime("%H:%M"),
    }
    data.with_columns(spellings[kind], at_month=1).write_parquet(path := tmp_path / "data.parquet")
    assert (
        run("compare", path, *QUICK, "--models", "logistic", "--folds", "2", "--save", tmp_path / "model")
        == 0
    )
    assert area(capsys.readouterr().out) == 1
    assert run("predict", tmp_path / "model", path, "--output", tmp_path / "out.csv") == 0
    assert (pl.read_csv(tmp_path / "out.csv")[".pred_class"] == data["y"]).mean() > 0.95
    assert "Warning" not in capsys.readouterr().err


def test_a_fall_on_later_rows_is_reported_with_both_figures(tmp_path, capsys):
    assert compare(hourly(), tmp_path) == 0
    assert "Scores fall" not in capsys.readouterr().out
    # The trees learn which months had many events, which says nothing of the next one.
    days = (pl.col("at") - pl.col("at").min()).dt.total_hours() // 4
    data = hourly().with_columns(at=pl.lit(dt.date(2024, 1, 1)) + pl.duration(days=days))
    data = data.with_columns(y=(pl.col("y").shuffle(1) + pl.col("at").dt.month() % 2 == 2) * 1)
    options = ["--models", "boosting", "--folds", "2"]
    assert compare(data, tmp_path, *options) == 0
    output = capsys.readouterr().out
    found = re.search(r"AUC is (\S+) on shuffled folds, but (\S+) ", " ".join(output.split()))
    assert float(found[1]) == area(output, "boosting") > 0.75
    assert float(found[2]) < 0.6


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (pl.col("y") * (pl.col("at").dt.month() == 2), [], "Too few periods have the class '1'.* learn from"),
        (
            pl.col("y") * (pl.col("at").dt.day() < 9) * (pl.col("at").dt.month() == 1),
            [],
            "periods.* to score",
        ),
        (pl.col("at").dt.month(), [], "Too few periods for 2 folds: 'at' has 2 values"),
        (pl.col("at").dt.strftime("week %W"), [], "--time needs dates"),
        (pl.col("at"), ["--gap", "-1"], "--gap must be"),
        (pl.col("at"), ["--gap", "900"], "gap of 900 days"),
        (pl.col("at"), ["--group", "at"], "different columns"),
        (pl.col("at"), ["--group", "x", "--independent"], "not both"),
    ],
)
def test_a_mistake_names_its_cause(tmp_path, change, options, message):
    assert re.search(message, compare(hourly().with_columns(change), tmp_path, "--time", "at", *options))
