"""`--aim`, `--threshold` and `--workers`, on simulated data."""

import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.cli.test_commands import QUICK, run
from tests.helpers import ignore_warnings, simulated
from tidyimb.cli.compare import compare_command
from tidyimb.cli.table import TableFlags
from tidyimb.report.aims import Aim
from tidyimb.report.calls import call
from tidyimb.report.compare.analysis import CompareAnalysis, CompareChoices

pytestmark = ignore_warnings


def analysis_of(data, folder, **choices):
    data.write_parquet(path := folder / "data.parquet")
    quick = {"outcome": "y", "models": ["logistic"], "strategies": ["weights"], "folds": 3}
    return CompareAnalysis("data", call("read_data", str(path)), CompareChoices(**quick | choices))


def compare(data, folder, *options):
    data.write_parquet(folder / "data.parquet")
    return run("compare", folder / "data.parquet", "--outcome", "y", *QUICK, *options)


@pytest.mark.parametrize("text", ["alerts=2%", "alerts=0.02", "alerts=.02", "Alerts = 20/1000"])
def test_a_share_has_several_spellings(text):
    assert Aim.read(text) == Aim("alerts", 0.02)
    assert "at most 20 alerts in 1,000 rows" in Aim.read(text).description


@pytest.mark.parametrize(
    "text",
    ["f2", "cost", "cost=0", "cost=5%", "cost=nan", "recall=90", "recall=-1", "alerts=1", "alerts=1/0"],
)
def test_a_bad_aim_is_refused_with_an_example(text):
    assert run("compare", "--aim", text).startswith("Error: --aim ")


# The best threshold for costs is 1 / (1 + cost). The other aims are checked on the decisions.
@pytest.mark.parametrize(
    ("text", "ranked_by", "measure", "expected", "within"),
    [
        ("cost=9", "decision_cost", "threshold", 0.1, 0.04),
        ("precision=70%", "recall", "precision", 0.7, 0.05),
        ("recall=90%", "precision", "recall", 0.9, 0.03),
        ("alerts=50/1000", "recall", "alerts", 0.05, 0.01),
    ],
)
def test_the_ranking_the_script_and_the_saved_model_follow_the_aim(
    tmp_path, text, ranked_by, measure, expected, within
):
    data = simulated(4000, 1000)
    analysis = analysis_of(data, tmp_path, aim=Aim.read(text))
    table = analysis.comparison.table
    assert [metric.name for metric in analysis.comparison.judged] == [ranked_by]
    assert table[ranked_by].is_sorted(descending=ranked_by != "decision_cost")

    ti.save(analysis.fit, tmp_path / "model")
    saved = ti.load(tmp_path / "model")
    alert, event = (saved.predict(data)[".pred_class"] == "b").to_numpy(), (data["y"] == "b").to_numpy()
    found = {"precision": event[alert].mean(), "recall": alert[event].mean(), "alerts": alert.mean()}
    assert (found | {"threshold": saved.threshold})[measure] == pytest.approx(expected, abs=within)

    exec(analysis.script, script := {})
    assert script["comparison"].table.equals(table)
    assert script["fit"].threshold == saved.threshold == analysis.threshold


def test_several_classes_need_an_event_for_an_aim(tmp_path):
    data = simulated(200, 60, 60)
    assert "Name it with --event" in compare(data, tmp_path, "--aim", "cost=5")
    assert compare(data, tmp_path, "--aim", "cost=5", "--event", "b", "--save", tmp_path / "model") == 0
    assert ti.load(tmp_path / "model").threshold < 0.4


def test_a_precision_out_of_reach_in_any_fold_gives_no_winner(tmp_path):
    noise = simulated(540, 60, shift=0)  # by luck, one fold's top row is an event
    message = compare(noise, tmp_path, "--aim", "precision=99%", "--save", tmp_path / "model")
    assert "a precision of 99% in every fold. Ask for less with --aim" in message
    assert "logistic, none: " in message
    assert not (tmp_path / "model").exists()


def test_a_model_that_cannot_reach_the_precision_leaves_the_others(tmp_path):
    x = np.tile([-1.0, 0, 1], 100)  # the events are in the middle, where no line can single them out
    data = pl.DataFrame({"x": x, "y": np.where(x == 0, "b", "a")})
    aim = Aim.read("precision=90%")
    analysis = analysis_of(data, tmp_path, aim=aim, models=["logistic", "boosting"], independent=True)
    assert analysis.comparison.winner == ("boosting", "none")
    assert set(analysis.comparison.table.filter(model="logistic")["finding"]) == {"incomplete"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("precision=80%", "a precision of 60%, not 80%"),
        ("precision=61%", None),
        ("recall=50%", "a recall of 30%, not 50%"),
        ("alerts=2%", "50 alerts in 1,000 rows, not 20"),
        ("alerts=5%", None),
        ("cost=3", None),
    ],
)
def test_a_missed_limit_is_put_into_words(text, words):
    rows = [("b", "b")] * 3 + [("a", "b")] * 2 + [("b", "a")] * 7 + [("a", "a")] * 88
    confusion = ti.conf_mat(pl.DataFrame(rows, ["y", ".pred_class"], orient="row"), "y")
    remark = Aim.read(text).shortfall(confusion, "b")
    assert remark is None if words is None else words in remark


def test_workers_reach_the_run_and_change_no_result(tmp_path):
    one, two = (analysis_of(simulated(200, 40), tmp_path, workers=count) for count in (1, 2))
    assert "workers=2" in two.script
    assert one.comparison.table.equals(two.comparison.table)
    assert "--workers must be" in run("compare", "--workers", 0)


@pytest.mark.parametrize("counts", [(90, 30), (90, 30, 30)])
def test_predict_takes_another_threshold(tmp_path, counts):
    data, post = simulated(*counts), ti.tailor().adjust_probability_threshold(0.6)
    model = ti.logistic_reg() if len(counts) == 2 else ti.multinom_reg()
    ti.save(fit := ti.workflow("y ~ .", model, post, event="b").fit(data), tmp_path / "model")
    (new := data.with_columns(data["x1"].scatter(3, None))).write_parquet(tmp_path / "new.parquet")
    files = [tmp_path / "model", tmp_path / "new.parquet", "--output", tmp_path / "out.parquet"]
    assert run("predict", *files, "--threshold", 0.1) == 0
    scored, usual = pl.read_parquet(tmp_path / "out.parquet"), fit.augment(new)
    assert (scored[".pred_class"] == "b").to_list() == (usual[".pred_b"] >= 0.1).to_list()
    assert scored.drop(".pred_class").equals(usual.drop(".pred_class"))
    assert not scored.equals(usual)
    for value in (20, "nan"):
        assert "from 0 to 1" in run("predict", *files, "--threshold", value)


@pytest.mark.parametrize(
    ("formula", "model", "message"),
    [("y ~ .", ti.multinom_reg(), "needs an event"), ("x1 ~ x2", ti.linear_reg(), "is for classes")],
)
def test_a_threshold_needs_an_event(tmp_path, formula, model, message):
    (data := simulated(30, 30, 30)).write_csv(tmp_path / "new.csv")
    ti.save(model.fit(formula, data=data), tmp_path / "model")
    assert message in run("predict", tmp_path / "model", tmp_path / "new.csv", "--threshold", 0.2)


def test_the_command_warns_of_a_missed_limit(monkeypatch):
    monkeypatch.setattr(CompareAnalysis, "threshold", 0.9)  # far too high to catch nine events in ten
    with pytest.warns(ti.TidyimbWarning, match="The aim is missed on held-out rows"):
        compare_command(
            table=TableFlags(aim="recall=90%", folds=3), models=["logistic"], strategies=["weights"]
        )
