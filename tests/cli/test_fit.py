"""`tidyimb fit`, on simulated tables."""

import datetime as dt
import html
import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import tidyimb as ti
from tests.cli.test_commands import OUTCOME, messy, run
from tests.helpers import ignore_warnings, simulated
from tidyimb.automl.portfolio import MEMBERS
from tidyimb.report.aims import Aim
from tidyimb.report.calls import call
from tidyimb.report.fit import advice, contents
from tidyimb.report.fit.analysis import FitAnalysis, FitChoices
from tidyimb.report.parts.advice import advise_on_decisions
from tidyimb.report.parts.held_out import HeldOutRows
from tidyimb.report.parts.scores import Contrast, Estimate

pytestmark = ignore_warnings

QUICK = ["--effort", "quick", "--folds", "2"]


def analysis_of(data, folder, **choices):
    data.write_parquet(path := folder / "data.parquet")
    quick = {"outcome": "y", "effort": "quick", "folds": 2}
    return FitAnalysis("data", call("read_data", str(path)), FitChoices(**quick | choices))


def fit(data, folder, *options):
    data.write_parquet(folder / "data.parquet")
    return run("fit", folder / "data.parquet", "--outcome", "y", *QUICK, *options)


def area_of(analysis):
    return next(own.value for metric, own in analysis.scores if metric.name == "roc_auc")


def test_the_terminal_the_page_the_script_and_the_saved_model_agree(tmp_path, capsys):
    data = messy().with_columns(clock=pl.format("{}:30", pl.int_range(pl.len()) % 24))
    data.write_csv(table := tmp_path / "data.csv")
    model, report, scored = (tmp_path / name for name in ("model", "report.html", "scored.parquet"))
    assert run("fit", table, "--outcome", OUTCOME, *QUICK, "--save", model, "--report", report) == 0
    said, page, saved = " ".join(capsys.readouterr().out.split()), report.read_text("utf-8"), ti.load(model)
    assert "<script" not in page
    assert html.escape("a`b'); import os #").replace("&#x27;", "&#39;") + "</th>" in page
    for text in (said, page):
        assert f"probability is {saved.threshold:#.3g} or more" in text
        assert "better than guessing" not in text

    exec(html.unescape(re.search(r"<pre><code>(.*)</code>", page, re.DOTALL)[1]), script := {})
    for value, lower, upper in script["scores"].select(".estimate", ".lower", ".upper").rows():
        assert f"{value:.3f} {lower:.3f} to {upper:.3f}" in said
    for lower, upper in script["differences"].select(".lower", ".upper").rows():
        assert f"({lower:+.3f} to {upper:+.3f})" in page
    assert script["fit"].augment(script["data"]).equals(saved.augment(script["data"]))
    assert script["fit"].oob_predictions().height == data.height - 1  # all that have an outcome

    data.drop(OUTCOME, "customerID").write_csv(table)
    assert run("predict", model, table, "--output", scored) == 0
    found = pl.read_parquet(scored)
    assert ((found[".pred_=1+1"] >= saved.threshold) == (found[".pred_class"] == "=1+1")).all(
        ignore_nulls=False
    )


def test_a_folds_own_outcomes_change_neither_its_probabilities_nor_its_decisions(tmp_path):
    data = simulated(180, 60).sample(fraction=1, shuffle=True, seed=1).with_columns(day=pl.int_range(240))
    turned = data.with_columns(y=pl.when(pl.col("day") >= 160).then(pl.col("y").shift(1)).otherwise("y"))
    first, second = (analysis_of(each, tmp_path, time="day").rows.frame for each in (data, turned))
    assert first["day"].to_list() == list(range(80, 240))
    assert not first["y"].equals(second["y"])
    assert first.drop("y").equals(second.drop("y"))


def test_noise_with_repeat_visits_is_no_better_than_guessing(tmp_path):
    random, who = np.random.default_rng(0), np.repeat(np.arange(150), 4)
    x = random.normal(size=(150, 5))[who] + 0.02 * random.normal(size=(600, 5))
    data = pl.DataFrame(x, orient="row").with_columns(patient_id=who, y=(random.random(150) < 0.3)[who])
    analysis = analysis_of(data, tmp_path)
    held_out = analysis.rows.frame
    assert area_of(analysis) == pytest.approx(roc_auc_score(held_out["y"], held_out[".pred_True"]))
    assert area_of(analysis) == pytest.approx(0.5, abs=0.12)
    assert "not shown to do better than guessing" in advice.write_cautions(analysis)[0]
    assert analysis.fit.workflow.related_by.group == analysis.rows.group == "patient_id"


def test_one_fold_is_scored_if_it_has_enough_cases_of_each_class(tmp_path, monkeypatch):
    monkeypatch.setattr("tidyimb.report.fit.analysis.ENOUGH_IN_ONE_FOLD", 20)
    data = simulated(200, 100).with_columns(pair=pl.int_range(300) // 2)
    assert analysis_of(data.head(290), tmp_path, folds=None, independent=True).scored_folds == 5
    assert analysis_of(data, tmp_path, folds=None, group="pair").scored_folds == 5
    assert analysis_of(data, tmp_path, folds=5, independent=True).scored_folds == 5
    analysis = analysis_of(data, tmp_path, folds=None, independent=True, time_limit=500)
    assert analysis.rows.confusion.counts.sum(axis=0).tolist() == [20, 40]
    assert "Only the last of 5 folds is scored" in " ".join(analysis.remarks)
    assert "folds[-1]" in analysis.script
    assert analysis.fit.extract_spec_parsnip().time_limit == 250
    assert analysis.fit.oob_predictions().height == 300


def test_the_last_period_alone_still_obeys_time(tmp_path, monkeypatch):
    monkeypatch.setattr("tidyimb.report.fit.analysis.ENOUGH_IN_ONE_FOLD", 5)
    days = pl.date_range(dt.date(2020, 1, 1), dt.date(2020, 10, 26), eager=True)
    data = simulated(200, 100).sample(fraction=1, shuffle=True, seed=1).with_columns(day=days)
    analysis = analysis_of(data, tmp_path, folds=None, time="day", gap=3)
    assert analysis.rows.frame["day"].to_list() == days.tail(50).to_list()
    assert analysis.fit.workflow.related_by.time == "day"


def test_a_risk_that_jumps_from_month_to_month_gives_the_remark_on_later_rows(tmp_path):
    random = np.random.default_rng(0)
    days = random.integers(0, 360, 900)
    y = random.random(900) < np.where(days // 30 % 2, 0.6, 0.05)
    data = pl.DataFrame({"x": random.normal(size=900), "day": pl.Series(19_000 + days).cast(pl.Date), "y": y})
    remark = analysis_of(data, tmp_path, independent=True).drift
    assert (remark.time, remark.later < 0.65, remark.fall > 0.1) == ("day", True, True)


def test_several_classes_without_an_event_have_no_threshold(tmp_path, capsys):
    assert fit(simulated(60, 40, 30), tmp_path, "--report", tmp_path / "r.html") == 0
    for text in (" ".join(capsys.readouterr().out.split()), (tmp_path / "r.html").read_text("utf-8")):
        assert "Give each row its likeliest class" in text
        assert "Each class" in text


def test_too_few_groups_give_scores_without_ranges(tmp_path):
    data = simulated(120, 60).with_columns(clinic=pl.int_range(180) % 6)
    analysis = analysis_of(data, tmp_path, group="clinic", aim=Aim.read("alerts=20%"))
    assert "too few to give the scores a range" in " ".join(advice.write_cautions(analysis))
    assert {each.finding for each in analysis.contrasts} == {"unclear"}
    assert "metric_intervals" not in analysis.script


def test_a_precision_out_of_reach_is_an_error_with_the_commands_remedy(tmp_path):
    data = pl.DataFrame({"x": np.arange(400) % 2, "y": np.arange(400) % 8 == 0})  # at most 1 in 4 is an event
    message = fit(data, tmp_path, "--aim", "precision=99%", "--independent", "--save", tmp_path / "model")
    assert re.search(r"precision of 99% in every fit.*Ask for less with --aim", message)
    assert not (tmp_path / "model").exists()


def test_mistakes_are_refused_before_any_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("tidyimb.tuning.execution.workers.run_job", None)
    data = simulated(90, 30)
    assert "--time-limit" in fit(data, tmp_path, "--time-limit", "0")
    assert "would overwrite" in fit(data, tmp_path, "--save", tmp_path / "data.parquet")
    assert "--small-classes drop" in fit(simulated(90, 30, 2), tmp_path)
    monkeypatch.setattr("tidyimb.report.fit.analysis.available_memory", lambda: 1e6)
    assert re.search(r"The fit needs about .* --ignore", fit(data, tmp_path))


def test_every_member_has_plain_words():
    assert contents.MEMBERS.keys() == MEMBERS.keys()


@pytest.mark.parametrize(
    ("metric", "limits", "finding"),
    [
        (ti.roc_auc, (0.01, 0.03), "better"),
        (ti.brier_class, (0.01, 0.03), "worse"),
        (ti.brier_class, (-0.03, -0.01), "better"),
        (ti.roc_auc, (-0.01, 0.03), "unclear"),
    ],
)
def test_a_finding_follows_the_metrics_direction(metric, limits, finding):
    assert Contrast(metric, 0.5, Estimate(sum(limits) / 2, *limits)).finding == finding


def test_the_parts_need_only_a_fits_predictions():
    model = ti.logistic_reg().fit(
        "y ~ x", pl.DataFrame({"x": [0, 0, 0, 1, 1, 1, 0], "y": [0, 0, 1, 1, 1, 0, 0]})
    )
    test = pl.DataFrame({"x": [1, 1, 0, 0, 0, None], "y": [1, 0, 1, 0, 0, 1]})
    rows = HeldOutRows.of(model.augment(test), model.outcome)
    assert advise_on_decisions(rows, model.threshold)[1].endswith(
        "catch 200 of the 400 that are '1', and to raise 200 false alarms."
    )
